/* The field's energy on patches, and its score-matching loss. */
#include "models/field/field.h"

#include <math.h>

#include "core/parameters.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

static unnorm_status bind_filters(const unnorm_model *model, unnorm_precision precision,
                                  un_arena *arena, un_field *field, const double **filters) {
    const int64_t n_filters = model->sizes[FIELD_N_FILTERS], n_taps = model->sizes[FIELD_N_TAPS];
    const double *alpha = un_values(model, FIELD_WEIGHTS);
    double *w = un_matrix(arena, n_filters, n_taps);
    double *weighted_w_t = un_matrix(arena, n_taps, n_filters);
    UN_TRY(arena->status);
    un_field_filters(model, *un_values(model, FIELD_CONTRAST), w);
    for (int64_t k = 0; k < n_filters; k++)
        for (int64_t tap = 0; tap < n_taps; tap++)
            weighted_w_t[tap * n_filters + k] = alpha[k] * w[k * n_taps + tap];
    *filters = w;
    *field = (un_field){
        .height = model->sizes[FIELD_HEIGHT],
        .width = model->sizes[FIELD_WIDTH],
        .n_filters = n_filters,
        .filter_size = model->sizes[FIELD_FILTER_SIZE],
        .n_taps = n_taps,
        .potential = (un_potential)un_choice(model, FIELD_POTENTIAL),
        .w = un_as_reals(n_filters * n_taps, w, precision, arena),
        .alpha = un_as_reals(n_filters, alpha, precision, arena),
        .weighted_w_t = un_as_reals(n_filters * n_taps, weighted_w_t, precision, arena),
    };
    return arena->status;
}

unnorm_status un_field_bind(const unnorm_model *model, unnorm_precision precision, un_arena *arena,
                            un_field *field) {
    const double *filters = NULL;
    return bind_filters(model, precision, arena, field, &filters);
}

/* `n_images` counts the whole patches that the scratch holds. */
static un_needs needs_of(const un_field *field, int n_products, int n_images) {
    const int64_t n_pixels = field->height * field->width;
    const double n_responses = (double)field->n_filters * (double)n_pixels;
    return (un_needs){.flops_per_row =
                          n_responses * (2.0 * n_products * (double)field->n_taps + 40),
                      .panels = n_images * n_pixels + 2 * field->n_taps + 3 * field->n_filters};
}

/* There is no `backward`: a loss built on f alone would be biased by the patches' borders. */
static unnorm_status bind(const unnorm_model *model, unnorm_precision precision, un_arena *arena,
                          un_energy *energy) {
    un_field *field = un_take(arena, 1, sizeof *field);
    UN_TRY(arena->status);
    UN_TRY(un_field_bind(model, precision, arena, field));
    const un_field_kernels *kernels = un_field_kernels_for(precision);
    *energy = (un_energy){.state = field,
                          .needs = needs_of(field, 2, 0),
                          .forward = kernels->forward,
                          .score = kernels->score};
    return UNNORM_OK;
}

/* The same at every call, so that the loss is a function of the parameters and the rows alone. */
static unnorm_status make_noise(double deviation, unnorm_precision precision, un_arena *arena,
                                un_field_loss *state) {
    double *noise = un_vector(arena, FIELD_NOISE_PERIOD);
    int64_t *starts = un_take(arena, FIELD_NOISE_PERIOD, sizeof *starts);
    UN_TRY(arena->status);
    un_random random = un_random_seeded(0);
    un_random_normals(&random, noise, FIELD_NOISE_PERIOD);
    un_scale(FIELD_NOISE_PERIOD,
             deviation * sqrt(FIELD_NOISE_PERIOD) / un_norm(FIELD_NOISE_PERIOD, noise), noise);
    un_random_permutation(&random, starts, FIELD_NOISE_PERIOD);
    state->noise = un_as_reals(FIELD_NOISE_PERIOD, noise, precision, arena);
    state->noise_starts = starts;
    return arena->status;
}

/* J is the mean of ∂ₚψ(p) + ψ(p)²/2 over the interior: the pixels whose every clique lies in the
 * patch. In terms of the kernel's four sums, which are S, B, U and T in turn:
 *
 *     J         = S + Σₖ αₖ Σ_δ wₖ(δ)² Bₖ(δ)
 *     ∂J/∂αₖ    = Uₖ + Σ_δ wₖ(δ)² Bₖ(δ)
 *     ∂J/∂wₖ(δ) = αₖ (Tₖ(δ) + 2 wₖ(δ) Bₖ(δ)) */
static unnorm_status score_matching(const unnorm_model *model, un_view *view, double *loss,
                                    double *gradient) {
    UN_ARENA(arena);
    un_field_loss state = {.with_gradient = gradient != NULL};
    const un_field *field = &state.field;
    const double *w = NULL, *alpha = un_values(model, FIELD_WEIGHTS);
    UN_TRY(bind_filters(model, view->precision, &arena, &state.field, &w));
    if (model->options[FIELD_TRAINING_NOISE] > 0)
        UN_TRY(make_noise(model->options[FIELD_TRAINING_NOISE], view->precision, &arena, &state));
    const int64_t n_filters = field->n_filters, n_taps = field->n_taps;
    const un_summand summand = {.add = un_field_kernels_for(view->precision)->score_matching,
                                .state = &state,
                                .length = 1 + n_filters * (2 * n_taps + 1),
                                .needs = needs_of(field, 6, 2)};
    double *sums = un_vector(&arena, summand.length);
    UN_TRY(arena.status);
    UN_TRY(un_sum_rows(view, &summand, sums));
    const int64_t border = 2 * (field->filter_size - 1);
    un_scale(summand.length, 1 / (double)((field->height - border) * (field->width - border)),
             sums);

    const double *bends = sums + 1;
    double *by_weight = sums + 1 + n_filters * n_taps, *by_tap = by_weight + n_filters;
    const double unit = model->options[FIELD_FILTER_NORM] * *un_values(model, FIELD_CONTRAST);
    *loss = sums[0];
    for (int64_t k = 0; k < n_filters; k++) {
        for (int64_t at = k * n_taps; at < (k + 1) * n_taps; at++) {
            *loss += alpha[k] * w[at] * w[at] * bends[at];
            by_weight[k] += w[at] * w[at] * bends[at];
            by_tap[at] = unit * alpha[k] * (by_tap[at] + 2 * w[at] * bends[at]);
        }
    }
    if (gradient) {
        const int64_t m = model->sizes[FIELD_N_COMPONENTS];
        un_gemm_f64(UN_A_BT, n_filters, m, n_taps, by_tap, un_values(model, FIELD_WHITENING), 0,
                    gradient);
        un_copy(n_filters, by_weight, gradient + n_filters * m);
    }
    return UNNORM_OK;
}

static bool is_border(const unnorm_model *model, int64_t pixel) {
    const int64_t height = model->sizes[FIELD_HEIGHT], width = model->sizes[FIELD_WIDTH];
    const int64_t row = pixel / width, col = pixel % width;
    return un_min(un_min(row, height - 1 - row), un_min(col, width - 1 - col)) <
           model->sizes[FIELD_FILTER_SIZE] - 1;
}

const un_energy_ops un_field_energy = {
    .bind = bind, .score_matching = score_matching, .interior_only = true, .is_border = is_border};

const un_optimizer_hints un_field_hints = {.tolerance = 1e-3};
