/* The changes to a pooled model that gradient steps cannot make. */
#include "models/pooled/pooled.h"

#include <math.h>

#include "model/parameters.h"

/* An entry of M is negligible below this share of the largest in its column. */
static const double NEGLIGIBLE_SHARE = 1e-3;

/* Zeroes the negligible entries, which makes the passes cheaper. Before the end of a fit that must
 * be worth the optimiser's history. */
static bool prune(unnorm_model *model, bool settled) {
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
    return n_pruned > (settled ? 0 : n_entries / 5);
}

unnorm_status un_pooled_revise(unnorm_model *model, un_training *training, bool settled,
                               bool *changed) {
    if (un_is_free(model, POOLED_POOLING)) {
        *changed = prune(model, settled);
        return UNNORM_OK;
    }
    /* A caller's start keeps its order. */
    if (model->arrays[POOLED_WHITENED_FILTERS].given || model->arrays[POOLED_FILTERS].given ||
        !un_is_free(model, POOLED_WHITENED_FILTERS))
        return UNNORM_OK;
    return un_pooled_arrange(model, training->view, NULL, changed);
}
