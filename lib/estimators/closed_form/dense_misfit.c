#include "estimators/closed_form/dense_misfit.h"

#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

unnorm_status un_pilot_covariance(un_fit *fit, const un_quadratic *form, double *covariance) {
    const int64_t p = form->n_parameters;
    UN_ARENA(arena);
    double *square = un_matrix(&arena, p, p);
    double *pilot = un_vector(&arena, p), *start = un_vector(&arena, p);
    UN_TRY(arena.status);
    un_copy(p * p, form->grams, square);
    un_copy(p, form->linear, pilot);
    un_cholesky(p, square);
    un_cholesky_solve(p, square, 1, pilot);
    un_copy(p, un_theta(fit), start);
    un_scatter(form, pilot, un_theta(fit));
    const unnorm_status status = fit->model->kind->quadratic->gradient_covariance(
        fit->model, fit->training.view, NULL, square);
    un_copy(p, start, un_theta(fit));
    for (int64_t slot = 0; slot < p; slot++)
        un_gather(form, square + form->parameters[slot] * p, covariance + slot * p);
    return status;
}

/* Lists the slots of the edges that are not zero, in the order in which they joined. */
static unnorm_status list_edges(const un_lasso *lasso, const double *entry_penalties,
                                int64_t *slots, int64_t *count) {
    const un_quadratic *form = lasso->form;
    const int64_t n_edges = form->side - form->n_intercepts;
    UN_ARENA(arena);
    double *keys = un_vector(&arena, n_edges);
    UN_TRY(arena.status);
    *count = 0;
    for (int64_t slot = 0; slot < n_edges; slot++) {
        const int32_t *nodes = un_nodes_of(lasso, form->parameters[slot]);
        const bool is_joined = lasso->theta[form->parameters[slot]] != 0;
        keys[slot] = is_joined ? entry_penalties[nodes[0] * form->n_columns + nodes[1]] : -1;
        *count += is_joined;
    }
    return un_order_falling(n_edges, keys, slots);
}

/* With their part of Γ as LLᵀ, row i of L⁻¹ gives the gradient of edge i given those before it. */
unnorm_status un_dense_misfit(const un_lasso *lasso, const double *covariance,
                              const double *entry_penalties, double *misfit) {
    const un_quadratic *form = lasso->form;
    UN_ARENA(arena);
    int64_t *slots = un_take(&arena, form->side, sizeof *slots), m = 0;
    UN_TRY(arena.status);
    UN_TRY(list_edges(lasso, entry_penalties, slots, &m));
    *misfit = 0;
    if (m == 0)
        return UNNORM_OK;
    double *factor = un_matrix(&arena, m, m), *noise = un_matrix(&arena, m, m);
    double *product = un_matrix(&arena, m, m), *q = un_vector(&arena, m);
    UN_TRY(arena.status);
    for (int64_t a = 0; a < m; a++) {
        q[a] = form->linear[slots[a]];
        for (int64_t b = 0; b < m; b++) {
            factor[a * m + b] = form->grams[slots[a] * form->side + slots[b]];
            noise[a * m + b] = covariance[slots[a] * form->side + slots[b]];
        }
    }
    if (un_cholesky(m, factor) < m) {
        *misfit = INFINITY;
        return UNNORM_OK;
    }
    un_invert_lower(m, factor);
    un_gemm_f64(UN_A_B, m, m, m, factor, noise, 0, product);
    for (int64_t a = 0; a < m; a++) {
        const double variance = un_dot(m, product + a * m, factor + a * m);
        *misfit -= variance > 0 ? pow(un_dot(m, factor + a * m, q), 2) / variance : 0;
    }
    return UNNORM_OK;
}
