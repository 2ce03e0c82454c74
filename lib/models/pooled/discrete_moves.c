/* The changes to a pooled model that gradient steps cannot make. */
#include "models/pooled/pooled.h"

#include <math.h>

#include "core/parameters.h"
#include "numeric/dense.h"

static const double LARGEST_INPUT = 1e4;

/* An entry of M is negligible below this share of the largest in its column. */
static const double NEGLIGIBLE_SHARE = 1e-3;

/* Zeroes the negligible entries, which makes the passes cheaper. Before the end of a fit that must
 * be worth the optimiser's history. */
static bool prune(unnorm_model *model, bool converged) {
    const int64_t k = model->sizes[POOLED_N_FILTERS], n_pools = model->sizes[POOLED_N_POOLS];
    int64_t n_entries = 0, n_pruned = 0;
    for (int64_t j = 0; j < k; j++) {
        double *column = un_values(model, POOLED_POOLING) + j, largest = 0;
        for (int64_t h = 0; h < n_pools; h++)
            largest = fmax(largest, column[h * k]);
        for (int64_t h = 0; h < n_pools; h++) {
            n_entries += column[h * k] > 0;
            if (column[h * k] > 0 && column[h * k] < NEGLIGIBLE_SHARE * largest) {
                column[h * k] = 0;
                n_pruned++;
            }
        }
    }
    return n_pruned > (converged ? 0 : n_entries / 5);
}

/* A pool of n filters has a mean input of about n² on Laplacian rows. Far more means that the
 * density is closing in on some rows, long before the objective shows that it has no bound. */
static unnorm_status warn_of_collapse(const unnorm_model *model, un_warnings *warnings) {
    for (int64_t i = 0; i < warnings->count; i++)
        if (warnings->kinds[i] == UNNORM_WARNING_COLLAPSED)
            return UNNORM_OK;
    const int64_t k = model->sizes[POOLED_N_FILTERS], n_pools = model->sizes[POOLED_N_POOLS];
    UN_ARENA(arena);
    double *means = un_vector(&arena, n_pools);
    un_sparse pools;
    UN_TRY(un_sparse_of(n_pools, k, un_values(model, POOLED_POOLING), &arena, &pools));
    un_pooled_mean_inputs(model, means);
    if (un_largest(n_pools, means) > LARGEST_INPUT + 10 * pow((double)pools.longest_row, 2))
        un_warn(warnings, UNNORM_WARNING_COLLAPSED,
                "a pool has narrowed to under a hundredth of the data's spread, because many rows "
                "share a point or a plane (flat patches, discrete values, or too few rows); drop "
                "those rows, normalise their contrast, or add a little noise");
    return UNNORM_OK;
}

unnorm_status un_pooled_regroup(unnorm_model *model, un_view *view, bool *changed) {
    if (model->arrays[POOLED_WHITENED_FILTERS].given || model->arrays[POOLED_FILTERS].given ||
        !un_is_free(model, POOLED_WHITENED_FILTERS))
        return UNNORM_OK;
    return un_pooled_arrange(model, view, NULL, changed);
}

unnorm_status un_pooled_propose_move(unnorm_model *model, un_training *training, bool converged,
                                     bool *changed) {
    UN_TRY(warn_of_collapse(model, training->warnings));
    if (un_is_free(model, POOLED_POOLING)) {
        *changed = prune(model, converged);
        return UNNORM_OK;
    }
    return un_pooled_regroup(model, training->view, changed);
}
