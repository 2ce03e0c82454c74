/* Preconditioned stochastic gradient descent with Nesterov's momentum, for a few epochs. The result
 * is the mean of the last epoch's points (Polyak and Juditsky 1992): every row has pulled on it
 * equally, so the noise of the batches cancels to first order. */
#include <math.h>

#include "core/parameters.h"
#include "data/epochs.h"
#include "estimators/descent.h"
#include "numeric/dense.h"

enum {
    ROWS_PER_COLUMN = 15, /* In a batch. With fewer, noise forces a shorter step. */
    LEAST_BATCH_ROWS = 960,
    LEAST_BATCHES = 8,
    MOST_BATCHES = 100,
    LEAST_STEPS = 72,
    STEPS_PER_LINE_SEARCH = 16
};

static const double N_EPOCHS = 2.6, MOMENTUM = 0.75;

/* The step's length, as a share of the best one for a single batch, and how that falls. */
static const double FIRST_SHARE = 0.48, LAST_SHARE = 0.11, DECAY_POWER = 1.3;

/* A batch with a wild row may pull no harder than this many times the usual. */
static const double MOST_PULL = 1.5;

typedef struct walk {
    un_descent *d;
    un_view *batch;
    double *x, *gradient, *direction, *velocity;
    double value, slope; /* On the batch: the loss, and the gradient times the direction. */
    double usual_slope;
    double best_length;
} walk;

static int64_t most_batch_rows(const un_view *view) {
    return un_max(LEAST_BATCH_ROWS, ROWS_PER_COLUMN * view->n_cols);
}

static int64_t rows_per_epoch(const un_view *view) {
    return un_min(llround(un_sample_size(view->dataset, UN_FOR_DRAWS)),
                  MOST_BATCHES * most_batch_rows(view));
}

bool un_suits_stochastic_warm_up(const un_descent *d) {
    const un_view *view = d->fit->training.view;
    return d->hints->improve_start && !un_has_fixed_array(d->fit->model) &&
           most_batch_rows(view) <= UN_POOL_CELLS / view->dataset->n_cols &&
           rows_per_epoch(view) >= LEAST_BATCHES * most_batch_rows(view);
}

static unnorm_status find_direction(walk *w) {
    un_descent *d = w->d;
    UN_TRY(un_descent_evaluate(d, w->batch, w->x, &w->value, w->gradient));
    un_pack(d->fit->model, w->x); /* Rows that must have unit length have it again. */
    UN_TRY(d->hints->precondition_once(d->fit->model, w->gradient, w->direction));
    w->slope = un_dot(d->n, w->gradient, w->direction);
    return un_descent_agree(d, &w->slope, 1);
}

/* The minimum of a parabola along the direction, but at most twice the length that was best. */
static unnorm_status search_line(walk *w) {
    const un_descent *d = w->d;
    const double length = w->best_length / 2;
    double value = 0;
    un_copy(d->n, w->x, d->packed);
    un_add_scaled(d->n, -length, w->direction, d->packed);
    UN_TRY(un_descent_evaluate(d, w->batch, d->packed, &value, NULL));
    const double bend = 2 * (value - w->value + length * w->slope) / (length * length * w->slope);
    w->best_length = isfinite(bend) ? 1 / fmax(bend, 0.5 / w->best_length) : length / 4;
    return un_descent_agree(d, &w->best_length, 1);
}

static bool is_time_to_search(int64_t step) {
    return step % STEPS_PER_LINE_SEARCH == 0 || step == 1 || step == 4;
}

static void take_step(walk *w, double progress) {
    const double share = LAST_SHARE + (FIRST_SHARE - LAST_SHARE) * pow(1 - progress, DECAY_POWER);
    const double length = share * w->best_length;
    const double slope = fmin(w->slope, MOST_PULL * MOST_PULL * w->usual_slope);
    const double clipping = sqrt(slope / w->slope);
    w->usual_slope = progress == 0 ? slope : (3 * w->usual_slope + slope) / 4;
    for (int64_t i = 0; i < w->d->n; i++) {
        const double pull = clipping * w->direction[i];
        w->velocity[i] = MOMENTUM * w->velocity[i] + pull;
        w->x[i] -= length * (MOMENTUM * w->velocity[i] + pull);
    }
}

unnorm_status un_descend_stochastically(un_descent *d) {
    un_training *training = &d->fit->training;
    const int64_t n_rows = rows_per_epoch(training->view);
    const int64_t n_batches = un_divide_up(n_rows, most_batch_rows(training->view));
    const int64_t n_steps = un_max(LEAST_STEPS, llround(N_EPOCHS * (double)n_batches));
    UN_ARENA(arena);
    walk w = {.d = d, .usual_slope = INFINITY, .best_length = 1};
    double *mean = NULL, **vectors[] = {&w.x, &w.gradient, &w.direction, &w.velocity, &mean};
    for (int i = 0; i < UN_COUNT(vectors); i++)
        *vectors[i] = un_vector(&arena, d->n);
    un_epochs epochs;
    UN_TRY(un_epochs_start(&epochs, training->view, n_rows, n_batches,
                           un_random_branch(&training->random, -n_rows), &arena));
    UN_TRY(d->hints->improve_start(d->fit->model, &epochs));
    un_pack(d->fit->model, w.x);
    UN_TRY(un_descent_agree(d, w.x, d->n));
    for (int64_t step = 0; step < n_steps; step++) {
        UN_TRY(un_epochs_next(&epochs, &w.batch));
        UN_TRY(find_direction(&w));
        if (isfinite(w.slope) && w.slope > 0) {
            if (is_time_to_search(step))
                UN_TRY(search_line(&w));
            take_step(&w, (double)step / (double)n_steps);
            UN_TRY(un_descent_agree(d, w.x, d->n));
        }
        if (step >= n_steps - n_batches)
            un_add_scaled(d->n, 1 / (double)n_batches, w.x, mean);
    }
    un_descent_unpack(d, mean);
    un_pack(d->fit->model, d->packed);
    return UNNORM_OK;
}
