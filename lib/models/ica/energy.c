/* Both ICA models are f = Σₖ αₖ G(wₖ·z). The overcomplete one learns α and has unit rows w; the
 * square one has α = 1 and w = s·(a unit row). */
#include "models/ica/ica.h"

#include <math.h>

#include "models/ica/curvature.h"
#include "models/ica/sparse_frame.h"
#include "numeric/dense.h"

static double scale_of(const unnorm_model *model, int64_t k) {
    return model->kind == &un_ica ? un_values(model, ICA_GAINS)[k] : 1;
}

static double alpha_of(const unnorm_model *model, int64_t k) {
    return model->kind == &un_ica ? 1 : un_values(model, ICA_GAINS)[k];
}

static const double *row_of(const unnorm_model *model, int64_t k) {
    return un_values(model, ICA_WHITENED_FILTERS) + k * model->sizes[UN_N_COMPONENTS];
}

static int64_t n_filters_of(const unnorm_model *model) {
    return model->sizes[ICA_N_FILTERS];
}

static double squared_length_of(const unnorm_model *model, int64_t k) {
    const double *row = row_of(model, k);
    return pow(scale_of(model, k), 2) * un_dot(model->sizes[UN_N_COMPONENTS], row, row);
}

unnorm_status un_ica_make_state(const unnorm_model *model, unnorm_precision precision,
                                un_arena *arena, un_ica_state *state) {
    const int64_t n_filters = n_filters_of(model), m = model->sizes[UN_N_COMPONENTS];
    double *alpha = un_vector(arena, n_filters), *squared_lengths = un_vector(arena, n_filters);
    double *scaled = model->kind == &un_ica ? un_matrix(arena, n_filters, m) : NULL;
    double *weighted_w_t = un_take_uncleared(arena, un_times(m, n_filters), sizeof(double));
    UN_TRY(arena->status);
    for (int64_t k = 0; k < n_filters; k++) {
        alpha[k] = alpha_of(model, k);
        squared_lengths[k] = squared_length_of(model, k);
        if (scaled)
            un_add_scaled(m, scale_of(model, k), row_of(model, k), scaled + k * m);
    }
    const double *w = scaled ? scaled : row_of(model, 0);
    for (int64_t first = 0; first < n_filters; first += 8) /* A cache line is written at once. */
        for (int64_t j = 0; j < m; j++)
            for (int64_t k = first; k < un_min(first + 8, n_filters); k++)
                weighted_w_t[j * n_filters + k] = alpha[k] * w[k * m + j];
    *state = (un_ica_state){
        .n_filters = n_filters,
        .n_components = m,
        .potential = (un_potential)un_choice(model, ICA_POTENTIAL),
        .w = un_as_reals(n_filters * m, w, precision, arena),
        .alpha = un_as_reals(n_filters, alpha, precision, arena),
        .weighted_w_t = un_as_reals(n_filters * m, weighted_w_t, precision, arena),
        .squared_lengths = un_as_reals(n_filters, squared_lengths, precision, arena),
        .light_tails = un_values(model, ICA_LIGHT_TAILS),
    };
    return arena->status;
}

static un_needs needs_of(const un_ica_state *state, int n_products) {
    const int64_t k = state->n_filters, m = state->n_components;
    return (un_needs){.flops_per_row = (double)k * (2.0 * n_products * (double)m + 60),
                      .panels = 3 * k + m};
}

static unnorm_status bind(const unnorm_model *model, unnorm_precision precision, un_arena *arena,
                          un_energy *energy) {
    un_ica_state *state = un_take(arena, 1, sizeof *state);
    UN_TRY(arena->status);
    UN_TRY(un_ica_make_state(model, precision, arena, state));
    const un_ica_kernels *kernels = un_ica_kernels_for(precision);
    *energy = (un_energy){.state = state,
                          .needs = needs_of(state, 2),
                          .forward = kernels->forward,
                          .backward = kernels->backward,
                          .score = kernels->score};
    return UNNORM_OK;
}

/* From (∂/∂wₖ)/αₖ and ∂/∂αₖ to derivatives in the model's own arrays. */
static void finish_gradient(const unnorm_model *model, double *gradient) {
    const int64_t n_filters = n_filters_of(model), m = model->sizes[UN_N_COMPONENTS];
    for (int64_t k = 0; k < n_filters; k++) {
        if (model->kind == &un_ica)
            gradient[n_filters * m + k] = un_dot(m, row_of(model, k), gradient + k * m);
        un_scale(m, un_values(model, ICA_GAINS)[k], gradient + k * m);
    }
}

/*  J      = Σₖ αₖ |wₖ|² E g′ₖ + E|ψ|²/2
 *  ∂J/∂wₖ = αₖ E[(|wₖ|² g″ₖ + g′ₖuₖ) z + gₖψ + 2 g′ₖwₖ]
 *  ∂J/∂αₖ = E[|wₖ|² g′ₖ + gₖuₖ] */
static unnorm_status score_matching(const unnorm_model *model, un_view *view, double *loss,
                                    double *gradient) {
    const int64_t n_filters = n_filters_of(model), m = model->sizes[UN_N_COMPONENTS];
    UN_ARENA(arena);
    un_ica_state state;
    UN_TRY(un_ica_make_state(model, view->precision, &arena, &state));
    state.with_gradient = gradient != NULL;
    const un_summand summand = {.add = un_ica_kernels_for(view->precision)->score_matching,
                                .state = &state,
                                .length = 1 + n_filters * (gradient ? 2 + m : 1),
                                .needs = needs_of(&state, gradient ? 5 : 2)};
    double *means = un_vector(&arena, summand.length);
    UN_TRY(arena.status);
    UN_TRY(un_sum_rows(view, &summand, means));

    const double *bend = means + 1;
    *loss = means[0];
    for (int64_t k = 0; k < n_filters; k++)
        *loss += alpha_of(model, k) * squared_length_of(model, k) * bend[k];
    if (!gradient)
        return UNNORM_OK;
    const double *cross = bend + n_filters;
    un_copy(n_filters * m, cross + n_filters, gradient);
    for (int64_t k = 0; k < n_filters; k++) {
        un_add_scaled(m, 2 * bend[k] * scale_of(model, k), row_of(model, k), gradient + k * m);
        gradient[n_filters * m + k] = squared_length_of(model, k) * bend[k] + cross[k];
    }
    finish_gradient(model, gradient);
    return UNNORM_OK;
}

static bool has_kinks(const unnorm_model *model) {
    return un_choice(model, ICA_POTENTIAL) == UN_LAPLACE;
}

const un_energy_ops un_ica_energy = {.bind = bind,
                                     .finish_gradient = finish_gradient,
                                     .score_matching = score_matching,
                                     .has_kinks = has_kinks};

const un_optimizer_hints un_ica_hints = {.preconditioner = un_ica_preconditioner,
                                         .tolerance = 1e-6};

const un_energy_ops un_overcomplete_ica_energy = {.bind = bind,
                                                  .finish_gradient = finish_gradient,
                                                  .score_matching = score_matching,
                                                  .has_kinks = has_kinks};

/* Overcomplete filters drift along nearly flat valleys long after the objective has converged. */
const un_optimizer_hints un_overcomplete_ica_hints = {
    .preconditioner = un_overcomplete_ica_preconditioner,
    .improve_start = un_start_sparse_frame,
    .precondition_once = un_overcomplete_ica_precondition_once,
    .tolerance = 1e-3};
