#include "models/sparse/minibatch.h"

#include <math.h>

#include "models/sparse/atoms.h"
#include "numeric/dense.h"

enum {
    SAMPLE_SIZE = 2048,
    MOST_DRAWN_CELLS = 4 << 20
};

/* The running means mostly reflect the last 1/FORGETTING of the rows seen. Old codes came from
 * worse atoms and hold the new ones back, but a short memory is noisy. */
static const double FORGETTING = 8;

unnorm_status un_minibatches_open(const unnorm_model *model, un_training *training, un_arena *arena,
                                  un_minibatches *b) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const double most = ceil((double)MOST_DRAWN_CELLS / (double)(d + 3));
    const double n_rows =
        fmin(fmax(un_sample_size(training->view->dataset, UN_FOR_DIAGNOSIS), SAMPLE_SIZE), most);
    const int64_t batch_size = un_min(training->batch_size, (int64_t)n_rows);
    *b = (un_minibatches){.batch_size = batch_size, .n_batches = (int64_t)n_rows / batch_size};
    b->rows = un_take_uncleared(arena, b->n_batches * batch_size * d, sizeof(double));
    b->sample = un_matrix(arena, SAMPLE_SIZE, d);
    b->running = un_vector(arena, un_code_means_length(d, k, true));
    UN_TRY(arena->status);
    return un_draw_rows(training->view, &training->random, SAMPLE_SIZE, b->sample);
}

/* Every process has the drawn rows, and codes its share of them. */
static unnorm_status expect(const unnorm_model *model, un_view *whole, const double *rows,
                            int64_t n_rows, bool learning, double *means) {
    const int64_t d = whole->n_cols;
    unnorm_data share = un_own_rows(rows, n_rows, d);
    un_dataset batch = un_dataset_split(&share, whole->dataset, n_rows, 1);
    share.matrix = un_slice(&share.matrix, batch.rows_before, batch.n_local_rows);
    batch.takes_missing = true;
    un_view view = un_view_of(&batch, (un_map){0}, whole->precision);
    return un_sparse_expect(model, &view, learning, means);
}

unnorm_status un_minibatches_measure(const un_minibatches *b, const unnorm_model *model,
                                     un_training *training, double *means) {
    return expect(model, training->view, b->sample, SAMPLE_SIZE, false, means);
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
    const int64_t size = b->is_warm_start ? n_rows : b->batch_size;
    for (int64_t first = 0; first < n_rows; first += size) {
        UN_TRY(expect(model, training->view, b->rows + first * d, size, true, means));
        const double weight = FORGETTING * (double)size, share = weight / (weight + b->n_seen);
        for (int64_t i = 0; i < length; i++)
            b->running[i] = (1 - share) * b->running[i] + share * means[i];
        b->n_seen += b->is_warm_start ? weight : (double)size;
        un_add_scaled(k, (double)size / (double)n_rows, found.usage, usage);
        UN_TRY(un_update_atoms(model, &running, 1));
    }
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
