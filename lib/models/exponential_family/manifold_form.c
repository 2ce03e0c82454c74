/* The score-matching loss of a family on the sphere or the simplex, as a dense quadratic form.
 * Every direction there moves all the columns, so Γ has no blocks. */
#include "models/exponential_family/manifold.h"
#include "numeric/dense.h"

/* Γ then takes 290 MB, and a few seconds to invert. */
enum {
    MOST_DENSE_TERMS = 6000
};

/* Leaves Γ for the terms, and then −q. */
static unnorm_status sum_terms(const unnorm_model *model, un_view *view, double *sums) {
    const int64_t p = un_manifold_layout_of(model).n_terms;
    UN_ARENA(arena);
    un_family s;
    un_summand summand = {un_manifold_kernels_for(UNNORM_DOUBLE)->add_blocks, &s, (p + 1) * p};
    UN_TRY(un_family_bind(model, &arena, &s, &summand.needs));
    summand.needs.panels += 2 * p;
    summand.needs.flops_per_row += 2 * (double)p * (double)p;
    UN_TRY(un_sum_rows(view, &summand, sums));
    for (int64_t a = 0; a < p; a++) {
        for (int64_t b = 0; b <= a; b++) {
            const double lower = sums[a * p + b], upper = sums[b * p + a];
            sums[a * p + b] = sums[b * p + a] =
                s.manifold->in_log_ratios ? -(lower + upper) / 2 : -lower;
        }
    }
    return UNNORM_OK;
}

/* The slots hold the entries of K off its diagonal, and then the rest. Returns how many those are.
 */
static int64_t order_slots(const un_manifold_layout *layout, int32_t *parameters, int32_t *edges) {
    int64_t n_edges = 0;
    for (int64_t i = 0; i < 2 * layout->n_statistics; i++)
        edges[i] = -1;
    for (int32_t j = 0; j < layout->n_coupled; j++) {
        for (int32_t k = j + 1; k < layout->n_coupled; k++) {
            const int64_t at = un_coupling_at(layout, j, k);
            parameters[n_edges++] = (int32_t)at;
            edges[2 * at] = j;
            edges[2 * at + 1] = k;
        }
    }
    for (int64_t i = 0, slot = n_edges; i < layout->n_statistics; i++)
        if (edges[2 * i] < 0)
            parameters[slot++] = (int32_t)i;
    return layout->n_statistics - n_edges;
}

/* The terms' coefficients are Tθ + c, where c has any concentrations that are held. So the form in
 * θ has TᵀΓT and Tᵀ(q − Γc). */
unnorm_status un_manifold_form(const unnorm_model *model, un_view *view, un_arena *arena,
                               un_quadratic *form) {
    const un_manifold_layout layout = un_manifold_layout_of(model);
    const int64_t n = layout.n_terms, p = layout.n_statistics;
    if (n > MOST_DENSE_TERMS)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the %s family has %" PRId64 " coefficients for %" PRId64
                       " columns, and its closed form takes up to %d; use fewer columns, or score "
                       "matching by L-BFGS",
                       un_family_title(model), p, layout.d, MOST_DENSE_TERMS);
    UN_ARENA(work);
    double *gamma = un_matrix(&work, n + 1, n), *held = un_vector(&work, n);
    int32_t *parameters = un_take(arena, p, sizeof(int32_t));
    int32_t *edges = un_take(arena, 2 * p, sizeof(int32_t));
    *form = (un_quadratic){.n_parameters = p,
                           .n_blocks = 1,
                           .side = p,
                           .parameters = parameters,
                           .n_grams = 1,
                           .grams = un_matrix(arena, p, p),
                           .linear = un_vector(arena, p),
                           .n_columns = layout.d,
                           .edges = edges};
    UN_TRY(work.status);
    UN_TRY(arena->status);
    UN_TRY(sum_terms(model, view, gamma));
    double *slopes = gamma + n * n;
    un_manifold_unfold(model, NULL, held);
    for (int64_t a = 0; a < n; a++) {
        const double pull = un_dot(n, gamma + a * n, held);
        form->constant += held[a] * (slopes[a] + pull / 2);
        slopes[a] += pull;
    }
    un_manifold_fold(&layout, n, gamma);
    for (int64_t a = 0; a <= n; a++)
        un_manifold_fold(&layout, 1, gamma + a * n);
    form->n_intercepts = order_slots(&layout, parameters, edges);
    for (int64_t a = 0; a < p; a++) {
        form->linear[a] = -slopes[parameters[a]];
        for (int64_t b = 0; b <= a; b++)
            form->grams[a * p + b] = form->grams[b * p + a] =
                gamma[parameters[a] * n + parameters[b]];
    }
    return UNNORM_OK;
}
