/* Noise at its floor, and what such a fit is worth.
 *
 * In a Heywood case the factors explain a column wholly, and the likelihood stays bounded. A
 * component has collapsed only if its covariance is singular but for the floor. The two differ in
 * sⱼ = ψⱼ(Σ⁻¹)ⱼⱼ = 1 − gⱼᵀWⱼ, the share of noise in what the other columns cannot predict of
 * column j: over the columns at the floor, it sums to the number of singular directions. */
#include <math.h>

#include "models/factor_mixture/collapse.h"
#include "numeric/dense.h"

/* A column takes part in a singular direction if its sⱼ is above this. */
static const double LEAST_SHARE = 0.01;

/* A point lies in a component's singular directions if no misfit is above this many deviations. */
static const double MOST_MISFIT = 10;

bool un_mfa_is_floored(const un_mfa_fit *fit, const unnorm_model *model, int64_t component,
                       int64_t j) {
    return !un_is_fixed(model, MFA_NOISE) &&
           un_mfa_component(model, component).noise[j] <= 1.05 * fit->floors[j];
}

/* Gives sⱼ for the columns at the floor, and 0 for the others. */
static unnorm_status find_shares(const un_mfa_fit *fit, const unnorm_model *model, int64_t c,
                                 double *shares) {
    const un_factors f = un_mfa_component(model, c);
    UN_ARENA(arena);
    un_recognition r = {0};
    for (int64_t j = 0; j < f.d; j++) {
        if (!un_mfa_is_floored(fit, model, c, j))
            continue;
        if (!r.filters)
            UN_TRY(un_recognize(&f, &arena, &r));
        shares[j] = 1;
        for (int64_t a = 0; a < f.k; a++)
            shares[j] -= f.loadings[a * f.d + j] * r.filters[a * f.d + j];
    }
    return UNNORM_OK;
}

/* A column is constant, or follows from others, in the data as a whole if it is singular in every
 * component, and every mean obeys the heaviest component's equation for it. */
static unnorm_status find_dependent_columns(const unnorm_model *model, const double *shares,
                                            bool *is_dependent) {
    const un_factors f = un_mfa_component(model, un_mfa_heaviest(model));
    const int64_t d = f.d;
    UN_ARENA(arena);
    un_recognition r;
    double *gap = un_vector(&arena, d), *misfits = un_vector(&arena, d);
    UN_TRY(un_recognize(&f, &arena, &r));
    for (int64_t j = 0; j < d; j++)
        is_dependent[j] = true;
    for (int64_t c = 0; c < model->sizes[MFA_N_COMPONENTS]; c++) {
        if (un_values(model, MFA_WEIGHTS)[c] == 0)
            continue;
        un_copy(d, un_mfa_component(model, c).mean, gap);
        un_add_scaled(d, -1, f.mean, gap);
        un_copy(d, gap, misfits);
        for (int64_t a = 0; a < f.k; a++)
            un_add_scaled(d, -un_dot(d, r.filters + a * d, gap), f.loadings + a * d, misfits);
        for (int64_t j = 0; j < d; j++)
            is_dependent[j] &= shares[c * d + j] > LEAST_SHARE &&
                               fabs(misfits[j]) < MOST_MISFIT * sqrt(f.noise[j]);
    }
    return UNNORM_OK;
}

unnorm_status un_mfa_find_collapse(const un_mfa_fit *fit, const unnorm_model *model,
                                   un_arena *arena, un_mfa_collapse *found) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[MFA_N_COMPONENTS];
    double *shares = un_matrix(arena, k, d);
    *found = (un_mfa_collapse){un_take(arena, d, sizeof(bool)), un_take(arena, k, sizeof(bool))};
    UN_TRY(arena->status);
    if (un_mfa_is_regularized(model))
        return UNNORM_OK;
    for (int64_t c = 0; c < k; c++)
        UN_TRY(find_shares(fit, model, c, shares + c * d));
    if (un_largest(k * d, shares) <= LEAST_SHARE)
        return UNNORM_OK;
    UN_TRY(find_dependent_columns(model, shares, found->is_dependent));
    for (int64_t c = 0; c < k; c++) {
        double n_directions = 0;
        for (int64_t j = 0; j < d; j++)
            n_directions += found->is_dependent[j] ? 0 : shares[c * d + j];
        found->has_collapsed[c] = n_directions > 0.5;
    }
    return UNNORM_OK;
}

unnorm_status un_mfa_widen_collapsed(const un_mfa_fit *fit, unnorm_model *model, bool *any) {
    UN_ARENA(arena);
    un_mfa_collapse found;
    UN_TRY(un_mfa_find_collapse(fit, model, &arena, &found));
    *any = false;
    for (int64_t c = 0; c < model->sizes[MFA_N_COMPONENTS]; c++) {
        const un_factors f = un_mfa_component(model, c);
        *any |= found.has_collapsed[c];
        for (int64_t j = 0; found.has_collapsed[c] && j < f.d; j++)
            if (!found.is_dependent[j] && un_mfa_is_floored(fit, model, c, j))
                f.noise[j] = fmax(f.noise[j], pow(fit->columns.spreads[j], 2));
    }
    return UNNORM_OK;
}

unnorm_status un_mfa_assess(void *state, unnorm_model *model, un_training *training,
                            un_em_score *score) {
    UN_ARENA(arena);
    unnorm_model widened = *model;
    widened.arrays[MFA_NOISE].values = un_vector(&arena, un_length(model, MFA_NOISE));
    UN_TRY(arena.status);
    un_copy(un_length(model, MFA_NOISE), un_values(model, MFA_NOISE),
            un_values(&widened, MFA_NOISE));
    const unnorm_status status = un_mfa_widen_collapsed(state, &widened, &score->degenerate);
    double n_collapsed = score->degenerate; /* All processes must agree on the pass to come. */
    UN_TRY(un_comm_sum(&training->view->dataset->comm, status, &n_collapsed, 1));
    score->degenerate = n_collapsed > 0;
    score->discounted = INFINITY;
    return score->degenerate ? un_mfa_objective(&widened, training->view, &score->discounted)
                             : UNNORM_OK;
}
