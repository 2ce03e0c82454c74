/* A square pooled model whose pooling is held, as a likelihood. */
#include "models/pooled/pooled.h"

#include "core/parameters.h"
#include "numeric/dense.h"

static const char *obstacle(const unnorm_model *model) {
    const int64_t k = model->sizes[POOLED_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    if (un_is_free(model, POOLED_POOLING))
        return "the model's pooling is to be learned";
    const bool is_overcomplete = k > (m ? m : model->sizes[UN_N_FEATURES]);
    return is_overcomplete ? "the model has more filters than components" : NULL;
}

static unnorm_status start(unnorm_model *model, un_training *training, un_likelihood_rules rules) {
    if (rules.orthogonal && un_values(model, POOLED_WHITENED_FILTERS))
        UN_TRY(un_input_check_white(model, training, false));
    return un_pooled_start(model, training, /*default_epsilon*/ 0.1);
}

/* Filters that the model could rotate or shift into each other share a length. */
static un_unmixing shape(const unnorm_model *model) {
    const int64_t k = model->sizes[POOLED_N_FILTERS];
    const int64_t n_tied[] = {
        [UN_SUBSPACES] = model->sizes[POOLED_SUBSPACE_SIZE], [UN_TORUS] = k, [UN_ANY_POOLING] = k};
    const bool is_held = un_is_fixed(model, POOLED_WHITENED_FILTERS);
    return (un_unmixing){k, n_tied[un_layout_of(model)], is_held, is_held};
}

static void get(const unnorm_model *model, double *w) {
    un_copy(un_length(model, POOLED_WHITENED_FILTERS), un_values(model, POOLED_WHITENED_FILTERS),
            w);
}

static void set(unnorm_model *model, const double *w) {
    if (!un_is_fixed(model, POOLED_WHITENED_FILTERS))
        un_copy(un_length(model, POOLED_WHITENED_FILTERS), w,
                un_values(model, POOLED_WHITENED_FILTERS));
}

/* Turning two filters of one pool into each other does not change that pool. So the curvature that
 * it gives a filter, E yᵢ² yⱼ² Σₕ Mₕᵢ² rₕ³, counts only for the share of its pools that j is not
 * in. */
static void allow_for_sharing(const un_sparse *pools, int64_t k, const double *losses,
                              double *totals, double *curvatures) {
    for (int64_t e = 0; e < un_count_nonzeros(pools); e++)
        totals[pools->columns[e]] += pools->values[e] * pools->values[e];
    for (int64_t h = 0; h < pools->n_rows; h++) {
        for (int64_t e = pools->starts[h]; e < pools->starts[h + 1]; e++) {
            const int64_t i = pools->columns[e];
            for (int64_t other = pools->starts[h]; other < pools->starts[h + 1]; other++)
                if (other != e)
                    curvatures[i * k + pools->columns[other]] +=
                        losses[i] * pools->values[e] * pools->values[other] / totals[i];
        }
    }
}

static unnorm_status measure(const unnorm_model *model, un_view *view, un_likelihood_rules rules,
                             un_detail detail, double *means) {
    (void)rules;
    const int64_t k = model->sizes[POOLED_N_FILTERS], length = un_detail_length(detail, k);
    UN_ARENA(arena);
    un_pooled_state state;
    UN_TRY(un_pooled_make_state(model, view->precision, &arena, &state));
    state.detail = detail;
    const int64_t n_pools = state.pools.n_rows;
    const int64_t flops = 4 * k * k + 8 * un_count_nonzeros(&state.pools) + 30 * n_pools;
    const un_summand summand = {
        .add = un_pooled_kernels_for(view->precision)->likelihood,
        .state = &state,
        .length = length + (detail == UN_CURVATURES ? k : 0),
        .needs = {.flops_per_row = (double)flops, .panels = 4 * k + n_pools}};
    double *sums = un_vector(&arena, summand.length), *totals = un_vector(&arena, k);
    UN_TRY(arena.status);
    UN_TRY(un_sum_rows(view, &summand, sums));
    un_copy(length, sums, means);
    if (detail == UN_CURVATURES)
        allow_for_sharing(&state.pools, k, sums + length, totals, means + 1 + k * k);
    double log_partition = 0;
    if (un_pooled_log_partition(model, &log_partition))
        means[0] += log_partition;
    return UNNORM_OK;
}

static unnorm_status propose_move(unnorm_model *model, un_training *training,
                                  un_likelihood_rules rules, bool *changed) {
    (void)rules;
    return un_pooled_regroup(model, training->view, changed);
}

const un_likelihood_ops un_pooled_likelihood = {
    .obstacle = obstacle,
    .start = start,
    .shape = shape,
    .get = get,
    .set = set,
    .measure = measure,
    .propose_move = propose_move,
    .tolerance = 1e-4,
};
