/* Far from the optimum a few rows point the way as well as all of them do. So L-BFGS takes a few
 * steps on each of several fresh samples, too few to overfit one, and then doubles their size.
 * The whole costs at most six passes. */
#include <math.h>

#include "core/parameters.h"
#include "data/batches.h"
#include "estimators/descent.h"
#include "numeric/dense.h"

enum {
    STEPS_PER_SAMPLE = 5,
    SAMPLES_PER_SIZE = 4,
    LEAST_ROWS = 960,
    LEAST_CELLS_PER_PARAMETER = 5,
    ROWS_PER_SAMPLED_ROW = 8
};

static unnorm_status descend_on_sample(un_descent *d) {
    UN_ARENA(arena);
    UN_TRY(un_view_cache(d->sample, &arena));
    const un_problem problem = un_descent_problem(d);
    un_lbfgs lbfgs;
    UN_TRY(un_lbfgs_start(&lbfgs, &problem, d->packed, &arena));
    un_step step = UN_STEP_TAKEN;
    for (int i = 0; i < STEPS_PER_SAMPLE && step == UN_STEP_TAKEN; i++) {
        UN_TRY(un_descent_update_preconditioner(d, lbfgs.point.x));
        UN_TRY(un_lbfgs_step(&lbfgs, &step));
    }
    un_descent_unpack(d, lbfgs.point.x);
    un_pack(d->fit->model, d->packed);
    return UNNORM_OK;
}

static unnorm_status descend_at_size(un_descent *d, int64_t n_rows) {
    UN_ARENA(arena);
    un_training *training = &d->fit->training;
    un_batches samples;
    UN_TRY(un_batches_start(&samples, training->view, n_rows, SAMPLES_PER_SIZE,
                            un_random_branch(&training->random, -n_rows), &arena));
    for (int i = 0; i < SAMPLES_PER_SIZE; i++) {
        UN_TRY(un_batches_next(&samples, &d->sample));
        UN_TRY(descend_on_sample(d));
    }
    return UNNORM_OK;
}

static int64_t least_rows(const un_descent *d) {
    return un_max(LEAST_ROWS, LEAST_CELLS_PER_PARAMETER * d->n / d->fit->training.view->n_cols);
}

static int64_t most_rows(const un_descent *d) {
    const un_dataset *dataset = d->fit->training.view->dataset;
    return un_min(llround(un_sample_size(dataset, UN_FOR_DRAWS)) / ROWS_PER_SAMPLED_ROW,
                  UN_POOL_CELLS / dataset->n_cols);
}

bool un_suits_subsampled_warm_up(const un_descent *d) {
    return least_rows(d) <= most_rows(d);
}

unnorm_status un_descend_on_samples(un_descent *d) {
    const int64_t most = most_rows(d);
    un_descent on_samples = *d;
    for (int halvings = ilogb((double)most / (double)least_rows(d)); halvings >= 0; halvings--)
        UN_TRY(descend_at_size(&on_samples, most >> halvings));
    return UNNORM_OK;
}
