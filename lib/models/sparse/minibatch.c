#include "models/sparse/minibatch.h"

#include <math.h>

#include "core/online.h"
#include "models/sparse/atoms.h"
#include "numeric/dense.h"

enum {
    SAMPLE_SIZE = 2048,
    WARM_UP_ROWS_PER_ATOM = 200,
    FEWEST_ROUGH_ATOMS = 32, /* With fewer, exact codes cost little. */
    MOST_DRAWN_CELLS = 4 << 20
};

/* The running means mostly reflect the last 1/FORGETTING of the rows seen. Old codes came from
 * worse atoms and hold the new ones back, but a short memory is noisy. */
static const double FORGETTING = 16;

/* Likewise for the average of the atoms. */
static const double AVERAGING = 8;

/* Rough codes are in float, so α and its inverse, and a row's length over α, must be below these.
 */
static const double LARGEST_ROUGH_ALPHA = 1e6, LONGEST_ROUGH_ROW = 100;

unnorm_status un_minibatches_open(const unnorm_model *model, un_training *training, un_arena *arena,
                                  un_minibatches *b) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const double most = ceil((double)MOST_DRAWN_CELLS / (double)(d + 3));
    const double epoch =
        fmax(un_sample_size(training->view->dataset, UN_FOR_DIAGNOSIS), SAMPLE_SIZE);
    const double n_rows = fmin(epoch, most);
    const int64_t batch_size = un_min(training->batch_size, (int64_t)n_rows);
    *b = (un_minibatches){.batch_size = batch_size, .n_batches = (int64_t)n_rows / batch_size};
    b->n_to_warm_up =
        fmin(WARM_UP_ROWS_PER_ATOM * (double)k, epoch - fmod(epoch, (double)batch_size));
    b->rows = un_take_uncleared(arena, b->n_batches * batch_size * d, sizeof(double));
    b->sample = un_matrix(arena, SAMPLE_SIZE, d);
    b->weights = un_vector(arena, batch_size);
    b->latest = un_matrix(arena, k, d);
    b->average = un_matrix(arena, k, d);
    b->running = un_vector(arena, un_code_means_length(d, k, true));
    UN_TRY(arena->status);
    return un_draw_rows(training->view, &training->random, SAMPLE_SIZE, b->sample);
}

void un_minibatches_restart(un_minibatches *b, const unnorm_model *model) {
    b->n_seen = 0;
    b->is_warm_start = un_values(model, SPARSE_ATOMS) != NULL;
    b->is_warming_up = !b->is_warm_start;
}

typedef struct batch {
    const double *rows;
    const double *weights; /* Optional. Their mean is 1. */
    int64_t n_rows;
    un_code_use use;
} batch;

/* Every process has the drawn rows, and codes its share of them. */
static unnorm_status expect(const unnorm_model *model, un_view *whole, batch drawn, double *means) {
    unnorm_data share = un_own_rows(drawn.rows, drawn.n_rows, whole->n_cols);
    share.matrix.weights = drawn.weights;
    un_dataset dataset = un_dataset_split(&share, whole->dataset, drawn.n_rows, 1);
    share.matrix = un_slice(&share.matrix, dataset.rows_before, dataset.n_local_rows);
    dataset.takes_missing = true;
    un_view view =
        un_view_of(&dataset, (un_map){0},
                   drawn.use == SPARSE_TO_LEARN_ROUGHLY ? UNNORM_FLOAT : whole->precision);
    return un_sparse_expect(model, &view, drawn.use, means);
}

unnorm_status un_minibatches_measure(const un_minibatches *b, const unnorm_model *model,
                                     un_training *training, double *means) {
    return expect(model, training->view, (batch){b->sample, NULL, SAMPLE_SIZE, SPARSE_TO_MEASURE},
                  means);
}

static double observed_square(int64_t d, const double *row) {
    double square = un_dot(d, row, row);
    if (!isnan(square))
        return square;
    square = 0;
    for (int64_t j = 0; j < d; j++)
        square += isnan(row[j]) ? 0 : row[j] * row[j];
    return square;
}

/* A row's weight is (1 + |x|² / its mean)⁻ᵖ, where p falls from 2 to 0. */
static void warm_up(const un_minibatches *b, const unnorm_model *model, batch *next) {
    const int64_t d = model->sizes[UN_N_FEATURES], n = next->n_rows;
    const double power = 2 * (1 - b->n_seen / b->n_to_warm_up), alpha = un_sparse_threshold(model);
    double *weights = b->weights, mean = 0, total = 0;
    for (int64_t i = 0; i < n; i++) {
        weights[i] = observed_square(d, next->rows + i * d);
        mean += weights[i] / (double)n;
    }
    if (!isnormal(mean))
        return;
    if (model->sizes[SPARSE_N_COMPONENTS] >= FEWEST_ROUGH_ATOMS &&
        sqrt(un_largest(n, weights)) < LONGEST_ROUGH_ROW * alpha &&
        fmax(alpha, 1 / alpha) < LARGEST_ROUGH_ALPHA)
        next->use = SPARSE_TO_LEARN_ROUGHLY;
    for (int64_t i = 0; i < n; i++) {
        weights[i] = pow(1 + weights[i] / mean, -power);
        total += weights[i];
    }
    un_scale(n, (double)n / total, weights);
    next->weights = weights;
}

/* The steps go on from the last one, except for atoms that have been replaced since. */
static void resume(const un_minibatches *b, unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const double *code_code = un_code_means_in(b->running, k, true).code_code;
    double *atoms = un_values(model, SPARSE_ATOMS);
    un_copy(k * d, atoms, b->average);
    for (int64_t a = 0; b->n_seen > 0 && a < k; a++)
        if (code_code[a * k + a] > 0)
            un_copy(d, b->latest + a * d, atoms + a * d);
}

static void adopt_average(const un_minibatches *b, unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    double *atoms = un_values(model, SPARSE_ATOMS);
    un_copy(k * d, atoms, b->latest);
    for (int64_t a = 0; a < k; a++)
        if (un_make_atom(model, b->average + a * d))
            un_copy(d, b->average + a * d, atoms + a * d);
}

unnorm_status un_minibatches_learn(un_minibatches *b, unnorm_model *model, un_training *training,
                                   double *means) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const int64_t length = un_code_means_length(d, k, true), n_rows = b->n_batches * b->batch_size;
    const un_code_means found = un_code_means_in(means, k, true),
                        running = un_code_means_in(b->running, k, true);
    UN_TRY(un_draw_rows(training->view, &training->random, n_rows, b->rows));
    UN_ARENA(arena);
    double *usage = un_vector(&arena, k);
    UN_TRY(arena.status);
    resume(b, model);
    const int64_t size = b->is_warm_start ? n_rows : b->batch_size;
    for (int64_t first = 0; first < n_rows; first += size) {
        batch next = {b->rows + first * d, NULL, size, SPARSE_TO_LEARN};
        if (b->is_warming_up)
            warm_up(b, model, &next);
        UN_TRY(expect(model, training->view, next, means));
        const double weight = FORGETTING * (double)size;
        un_blend(length, weight / (weight + b->n_seen), means, b->running);
        un_add_scaled(k, (double)size / (double)n_rows, found.usage, usage);
        UN_TRY(un_update_atoms(model, &running, 1));
        un_blend(k * d, fmin(1, AVERAGING * (double)size / (b->n_seen + (double)size)),
                 un_values(model, SPARSE_ATOMS), b->average);
        b->n_seen += b->is_warm_start ? weight : (double)size;
        b->is_warming_up &= b->n_seen < b->n_to_warm_up;
    }
    adopt_average(b, model);
    b->is_warm_start = false;
    un_copy(k, usage, found.usage);
    return UNNORM_OK;
}

void un_forget_atom(const unnorm_model *model, int64_t atom, double *means) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const un_code_means running = un_code_means_in(means, k, true);
    for (int64_t a = 0; a < k; a++)
        running.code_code[a * k + atom] = running.code_code[atom * k + a] = 0;
    un_fill(d, 0, running.code_row + atom * d);
}
