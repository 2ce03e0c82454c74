#include "stats/row_covariance.h"

#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/products.h"

enum {
    LEAST_BLAS_SIDE = 40,
    BATCH = 240
};

/* Adds at least the lower triangle of a aᵀ, for a panel. */
static void add_gram(int64_t side, int64_t lanes, const double *a, double *sum) {
    if (side >= LEAST_BLAS_SIDE)
        un_add_gram_f64(side, lanes, a, sum);
    else
        un_products_for(UNNORM_DOUBLE)->add_outer(side, side, lanes, a, a, sum);
}

/* Leaves g at the front of the scratch, and a spare variable after it. */
static unnorm_status apply(const un_row_function *function, const un_tile *tile) {
    un_tile rest = *tile;
    rest.scratch = (double *)tile->scratch + (function->n_outputs + 1) * tile->lanes;
    return function->apply(function->state, &rest, tile->scratch);
}

/* The sum holds Σ w g gᵀ, and then Σ w g. */
static unnorm_status add_rows(const void *state, const un_tile *tile, double *sum) {
    const un_row_function *function = state;
    const int64_t p = function->n_outputs, lanes = tile->lanes;
    double *g = tile->scratch, *roots = g + p * lanes;
    UN_TRY(apply(function, tile));
    for (int64_t i = 0; i < lanes; i++)
        roots[i] = sqrt(((const double *)tile->weights)[i]);
    for (int64_t k = 0; k < p; k++)
        for (int64_t i = 0; i < lanes; i++)
            g[k * lanes + i] *= roots[i];
    add_gram(p, lanes, g, sum);
    un_products_for(UNNORM_DOUBLE)->add_outer(p, 1, lanes, g, roots, sum + p * p);
    return UNNORM_OK;
}

static unnorm_status of_rows(un_view *view, const un_row_function *function, un_needs needs,
                             double *mean, double *covariance) {
    const int64_t p = function->n_outputs;
    UN_ARENA(arena);
    double *moments = un_matrix(&arena, p + 1, p);
    UN_TRY(arena.status);
    needs.flops_per_row += (double)p * (double)p;
    UN_TRY(un_sum_rows(view, &(un_summand){add_rows, function, (p + 1) * p, needs}, moments));
    un_copy(p, moments + p * p, mean);
    for (int64_t k = 0; k < p; k++)
        for (int64_t l = 0; l <= k; l++)
            covariance[k * p + l] = covariance[l * p + k] = moments[k * p + l] - mean[k] * mean[l];
    return UNNORM_OK;
}

/* A group's total is Σ w g and then Σ w, which makes `side` numbers. */
typedef struct group_sums {
    const un_row_function *function;
    const un_groups *groups;
    int64_t rows_before, side, run, n_waiting;
    double *totals;  /* One for each slot. */
    double *waiting; /* A panel of those of finished groups. */
    double *gram;    /* Of all those before them; then their number. */
} group_sums;

static void add_waiting(group_sums *s) {
    add_gram(s->side, BATCH, s->waiting, s->gram);
    s->gram[s->side * s->side] += (double)s->n_waiting;
    un_fill(s->side * BATCH, 0, s->waiting);
    s->n_waiting = 0;
}

static void finish_group(group_sums *s, int64_t slot) {
    double *total = s->totals + slot * s->side;
    if (total[s->side - 1] == 0)
        return;
    for (int64_t k = 0; k < s->side; k++)
        s->waiting[k * BATCH + s->n_waiting] = total[k];
    un_fill(s->side, 0, total);
    if (++s->n_waiting == BATCH)
        add_waiting(s);
}

static void move_to(group_sums *s, int64_t row) {
    const un_run *runs = s->groups->runs;
    for (; s->run < s->groups->n_runs && runs[s->run].end <= row; s->run++)
        if (runs[s->run].closes)
            finish_group(s, runs[s->run].slot);
}

/* A group's rows lie in any tiles, so these come in order, on one thread, and change the state. The
 * product that is worth threads for independent rows is here needed only once for each group. */
static unnorm_status add_to_groups(const void *state, const un_tile *tile, double *sum) {
    group_sums *s = (group_sums *)state;
    const int64_t p = s->side - 1, lanes = tile->lanes, first = tile->first_row - s->rows_before;
    const double *weights = tile->weights;
    double *g = tile->scratch;
    UN_TRY(apply(s->function, tile));
    un_products_for(UNNORM_DOUBLE)->add_outer(p, 1, lanes, g, weights, sum);
    un_fill(lanes, 1, g + p * lanes);
    for (int64_t begin = 0, end = 0; begin < tile->n_rows; begin = end) {
        move_to(s, first + begin);
        const un_run *run = s->groups->runs + s->run;
        double *total = s->totals + run->slot * s->side;
        end = un_min(run->end - first, tile->n_rows);
        for (int64_t i = begin; i < end; i++)
            for (int64_t k = 0; k <= p; k++)
                total[k] += weights[i] * g[k * lanes + i];
    }
    return UNNORM_OK;
}

static unnorm_status finish_groups(group_sums *s, un_communicator *comm) {
    const int64_t n_shared = s->groups->n_shared;
    move_to(s, INT64_MAX);
    add_waiting(s);
    UN_TRY(un_comm_sum(comm, UNNORM_OK, s->gram, s->side * s->side + 1));
    if (n_shared == 0)
        return UNNORM_OK;
    UN_TRY(un_comm_sum(comm, UNNORM_OK, s->totals, n_shared * s->side));
    for (int64_t slot = 0; slot < n_shared; slot++)
        finish_group(s, slot);
    add_waiting(s);
    return UNNORM_OK;
}

static unnorm_status of_groups(un_view *view, const un_row_function *function, un_needs needs,
                               un_groups *groups, double *mean, double *covariance) {
    un_dataset *dataset = view->dataset;
    const int64_t p = function->n_outputs, side = p + 1;
    UN_ARENA(arena);
    group_sums s = {.function = function,
                    .groups = groups,
                    .rows_before = dataset->rows_before,
                    .side = side,
                    .totals = un_matrix(&arena, groups->n_slots, side),
                    .waiting = un_matrix(&arena, side, BATCH),
                    .gram = un_vector(&arena, side * side + 1)};
    UN_TRY(arena.status);
    needs.calling_thread = true;
    UN_TRY(un_sum_rows(view, &(un_summand){add_to_groups, &s, p, needs}, mean));
    UN_TRY(finish_groups(&s, &dataset->comm));
    const double total = dataset->total_weight * dataset->weight_unit,
                 *by_weight = s.gram + p * side;
    groups->count = s.gram[side * side];
    groups->effective_count = total * total / by_weight[p];
    if (groups->count < 2)
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "all the rows are in one group, which shows no sampling error; give more "
                       "groups, or shorter blocks");
    const double factor = groups->count / (groups->count - 1) / total / dataset->weight_unit;
    for (int64_t k = 0; k < p; k++)
        for (int64_t l = 0; l <= k; l++)
            covariance[k * p + l] = covariance[l * p + k] =
                factor * (s.gram[k * side + l] - by_weight[k] * mean[l] - mean[k] * by_weight[l] +
                          by_weight[p] * mean[k] * mean[l]);
    return UNNORM_OK;
}

unnorm_status un_row_covariance(un_view *view, const un_row_function *function, un_groups *groups,
                                double *mean, double *covariance) {
    un_needs needs = function->needs;
    needs.panels += function->n_outputs + 1;
    return groups ? of_groups(view, function, needs, groups, mean, covariance)
                  : of_rows(view, function, needs, mean, covariance);
}
