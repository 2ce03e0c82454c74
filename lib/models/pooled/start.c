/* The pooled model's start, which decides what a fit finds: from random filters, pools settle on
 * mixtures of subspaces. ICA puts each filter inside one subspace, so it comes first, and the
 * filters are then sorted into pools. */
#include "models/pooled/pooled.h"

#include <math.h>

#include "models/ica/fixed_point.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    MAX_ICA_STEPS = 50
};

/* Together, a learned pool's other filters start with this share of the weight of its own. */
static const double START_SHARE = 0.3;

/* Unit rows: an ICA basis, then random orthonormal bases for any further filters. */
static unnorm_status start_filters(unnorm_model *model, un_training *training) {
    const int64_t k = model->sizes[POOLED_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    UN_TRY(un_make_array(model, POOLED_WHITENED_FILTERS));
    double *w = un_values(model, POOLED_WHITENED_FILTERS);
    un_random_normals(&training->random, w, k * m);
    for (int64_t j = 0; j < k; j += m)
        UN_TRY(un_orthonormalize_rows(un_min(m, k - j), m, w + j * m));
    UN_TRY(un_input_check_white(model, training, false));
    return un_fixed_point_ica(training->view, false, MAX_ICA_STEPS, w);
}

/* Each pool grows around a filter of its own. With fewer pools than filters, each is the filter
 * that depends least on those chosen so far, and `homes` sends the others to their closest. */
static void choose_seeds(int64_t k, int64_t n_pools, const double *dependence, double *closeness,
                         int64_t *seeds, int64_t *homes) {
    un_fill(k, -INFINITY, closeness);
    for (int64_t h = 0; h < n_pools; h++) {
        seeds[h] = h % k;
        for (int64_t j = 0; n_pools < k && j < k; j++)
            if (closeness[j] < closeness[seeds[h]])
                seeds[h] = j;
        for (int64_t j = 0; h < k && j < k; j++) {
            const double to_seed = j == seeds[h] ? INFINITY : dependence[seeds[h] * k + j];
            if (to_seed > closeness[j]) {
                closeness[j] = to_seed;
                homes[j] = h;
            }
        }
    }
}

/* A pool starts with its own filters, and small random weights on those most like its seed. */
static unnorm_status start_pooling(unnorm_model *model, un_training *training) {
    const int64_t k = model->sizes[POOLED_N_FILTERS], n_pools = model->sizes[POOLED_N_POOLS];
    const int64_t size = un_min(k, (int64_t)model->options[POOLED_START_POOL_SIZE]);
    UN_ARENA(arena);
    double *dependence = un_matrix(&arena, k, k), *closeness = un_vector(&arena, k);
    int64_t *seeds = un_take(&arena, n_pools, sizeof *seeds);
    int64_t *homes = un_take(&arena, k, sizeof *homes), *order = un_take(&arena, k, sizeof *order);
    UN_TRY(arena.status);
    UN_TRY(un_make_array(model, POOLED_POOLING));
    UN_TRY(un_pooled_dependence(model, training->view, dependence));
    choose_seeds(k, n_pools, dependence, closeness, seeds, homes);
    double *pooling = un_values(model, POOLED_POOLING);
    for (int64_t h = 0; h < n_pools; h++) {
        UN_TRY(un_order_falling(k, dependence + seeds[h] * k, order));
        for (int64_t i = 0; i < size; i++)
            pooling[h * k + order[i]] =
                START_SHARE * (0.5 + un_random_uniform(&training->random)) / (double)size;
        pooling[h * k + seeds[h]] = 1;
    }
    for (int64_t j = 0; j < k; j++)
        pooling[homes[j] * k + j] = 1;
    return UNNORM_OK;
}

/* The factor on u that suits white rows. Any density has E ψ·z = −m, which here says
 * Σₕ E uₕ/√(uₕ + ε) = m; this solves it with each uₕ at its mean. */
static unnorm_status find_gain(const unnorm_model *model, double *gain) {
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    const int64_t n_pools = model->sizes[POOLED_N_POOLS];
    UN_ARENA(arena);
    double *means = un_vector(&arena, n_pools);
    UN_TRY(arena.status);
    un_pooled_mean_inputs(model, means);
    *gain = 1;
    for (int step = 0; step < 40; step++) {
        double sum = 0;
        for (int64_t h = 0; h < n_pools; h++)
            sum += *gain * means[h] / sqrt(*gain * means[h] + model->options[POOLED_EPSILON]);
        *gain *= 1.2 * (double)m / sum;
    }
    return UNNORM_OK;
}

static unnorm_status check_pooling(const unnorm_model *model, un_warnings *warnings) {
    const int64_t *sizes = model->sizes, k = sizes[POOLED_N_FILTERS];
    int64_t n_pooled = 0;
    for (int64_t j = 0; j < k; j++) {
        bool pooled = false;
        for (int64_t h = 0; h < sizes[POOLED_N_POOLS]; h++)
            pooled |= un_values(model, POOLED_POOLING)[h * k + j] > 0;
        n_pooled += pooled;
    }
    if (n_pooled < sizes[UN_N_COMPONENTS])
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "'pooling' uses %" PRId64 " filters, too few for a density in %" PRId64
                       " components; give each of its columns a positive entry",
                       n_pooled, sizes[UN_N_COMPONENTS]);
    if (un_layout_of(model) == UN_TORUS && k > 1 &&
        sizes[POOLED_NEIGHBORHOOD] >= un_max(sizes[POOLED_GRID_ROWS], sizes[POOLED_GRID_COLS]))
        un_warn(warnings, UNNORM_WARNING_NOT_IDENTIFIED,
                "every neighbourhood covers the whole %" PRId64 " x %" PRId64
                " grid, so any rotation of the filters fits as well; use a larger grid or a "
                "smaller radius",
                sizes[POOLED_GRID_ROWS], sizes[POOLED_GRID_COLS]);
    return UNNORM_OK;
}

/* Whole subspaces, or an automatic grid, may not use up the rank. */
static void warn_if_dropping(const unnorm_model *model, un_warnings *warnings) {
    const int64_t *asked = model->requested;
    const int64_t m = model->sizes[UN_N_COMPONENTS], rank = model->sizes[UN_RANK];
    if (m >= rank || asked[UN_N_COMPONENTS] || asked[POOLED_GRID_ROWS] ||
        un_layout_of(model) == UN_ANY_POOLING)
        return;
    un_warn(warnings, UNNORM_WARNING_RANK_REDUCED,
            "the data have rank %" PRId64 ", but only the %" PRId64
            " strongest principal components fill %s, and the rest are dropped; set "
            "n_components to choose",
            rank, m, un_layout_of(model) == UN_TORUS ? "a near square grid" : "whole subspaces");
}

unnorm_status un_pooled_start(unnorm_model *model, un_training *training, double default_epsilon) {
    if (!model->chosen[POOLED_EPSILON])
        model->options[POOLED_EPSILON] = default_epsilon;
    if (!model->sizes[POOLED_N_FILTERS])
        UN_TRY(un_set_size(model, POOLED_N_FILTERS, model->sizes[UN_N_COMPONENTS]));
    if (!model->sizes[POOLED_N_POOLS])
        UN_TRY(un_set_size(model, POOLED_N_POOLS, model->sizes[POOLED_N_FILTERS]));
    UN_TRY(un_pooled_lay_out(model));
    const bool has_filters = un_values(model, POOLED_WHITENED_FILTERS) != NULL;
    const bool has_pooling = un_values(model, POOLED_POOLING) != NULL;
    if (has_pooling)
        UN_TRY(check_pooling(model, training->warnings));
    if (has_filters && has_pooling)
        return UNNORM_OK;

    bool changed = false;
    if (!has_filters) {
        warn_if_dropping(model, training->warnings);
        UN_TRY(start_filters(model, training));
    }
    UN_TRY(has_pooling ? un_pooled_arrange(model, training->view, &training->random, &changed)
                       : start_pooling(model, training));
    double gain = 1;
    UN_TRY(find_gain(model, &gain));
    const int scaled = has_pooling ? POOLED_WHITENED_FILTERS : POOLED_POOLING;
    un_scale(un_length(model, scaled), has_pooling ? sqrt(gain) : gain, un_values(model, scaled));
    return UNNORM_OK;
}
