/* Using a fitted mixture: densities, causes, imputation and samples. */
#include <string.h>

#include <unnorm/gaussian_mixture.h>

#include "models/mixture/mixture.h"
#include "numeric/dense.h"

/* The heaviest component's mean, which no far component can drag away from the rows. */
static const double *centre_of(const unnorm_model *model) {
    const double *weights = un_values(model, MIXTURE_WEIGHTS);
    int64_t heaviest = 0;
    for (int64_t k = 1; k < model->sizes[MIXTURE_N_COMPONENTS]; k++)
        heaviest = weights[k] > weights[heaviest] ? k : heaviest;
    return un_values(model, MIXTURE_MEANS) + heaviest * model->sizes[UN_N_FEATURES];
}

/* Rows that will be narrowed are first taken about the centre. */
static unnorm_status bind_fitted(const unnorm_model *model, unnorm_precision precision,
                                 un_arena *arena, un_map *map, un_mixture_state **state) {
    const double *shift = precision == UNNORM_FLOAT ? centre_of(model) : NULL;
    *state = un_take(arena, 1, sizeof **state);
    UN_TRY(arena->status);
    *map = (un_map){.shift = shift};
    const un_mixture_factors factors = {un_values(model, MIXTURE_PRECISIONS),
                                        un_values(model, MIXTURE_FACTORS),
                                        un_values(model, MIXTURE_LOG_PEAKS)};
    return un_mixture_bind(model, &factors, shift, precision, false, arena, *state);
}

#define DEFINE_BIND(name, kernel, n_outputs)                                                       \
    unnorm_status name(const unnorm_model *model, unnorm_precision precision, un_arena *arena,     \
                       un_map *map, un_row_function *function) {                                   \
        un_mixture_state *state = NULL;                                                            \
        UN_TRY(bind_fitted(model, precision, arena, map, &state));                                 \
        *function = (un_row_function){un_mixture_kernels_for(precision)->kernel, state, n_outputs, \
                                      un_mixture_needs(state)};                                    \
        return UNNORM_OK;                                                                          \
    }

static un_bind_fn bind_predict;

DEFINE_BIND(un_mixture_bind_log_density, log_density, 1)
DEFINE_BIND(un_mixture_bind_responsibilities, responsibilities, state->layout.n_components)
DEFINE_BIND(bind_predict, predict, 1)
DEFINE_BIND(un_mixture_bind_impute, impute, state->layout.d)

unnorm_status un_mixture_objective(const unnorm_model *model, un_view *view, double *objective) {
    UN_ARENA(arena);
    un_map map;
    un_mixture_state *state = NULL;
    const unnorm_precision precision =
        un_mixture_suits_float(model, un_values(model, MIXTURE_FACTORS), centre_of(model))
            ? view->precision
            : UNNORM_DOUBLE;
    UN_TRY(bind_fitted(model, precision, &arena, &map, &state));
    state->hard = false;
    un_view shifted = un_view_of(view->dataset, map, precision);
    const un_summand summand = {un_mixture_kernels_for(precision)->expect, state, MIXTURE_COUNTS,
                                un_mixture_needs(state)};
    double means[MIXTURE_COUNTS];
    UN_TRY(un_sum_rows(&shifted, &summand, means));
    *objective = -means[MIXTURE_LIKELIHOOD];
    return UNNORM_OK;
}

/* The labels are computed as doubles, in their own place. */
unnorm_status unnorm_gaussian_mixture_predict(const unnorm_model *model, const unnorm_data *data,
                                              int64_t *labels, int64_t length) {
    UN_TRY(un_model_check_kind(model, &un_gaussian_mixture));
    UN_TRY(un_model_apply(model, bind_predict, data, (un_output){labels, length, UNNORM_DOUBLE}));
    for (int64_t i = 0; i < length; i++) {
        double label = 0;
        memcpy(&label, labels + i, sizeof label);
        labels[i] = (int64_t)label;
    }
    return UNNORM_OK;
}

static int64_t draw_component(const unnorm_model *model, un_random *random) {
    const double *weights = un_values(model, MIXTURE_WEIGHTS);
    double rest = un_random_uniform(random);
    int64_t chosen = 0;
    for (int64_t k = 0; k < model->sizes[MIXTURE_N_COMPONENTS] && rest > 0; k++) {
        chosen = weights[k] > 0 ? k : chosen;
        rest -= weights[k];
    }
    return chosen;
}

/* x = μₖ + Aₖ⁻¹z for a standard normal z. */
static void draw_rows(const unnorm_model *model, un_random *random, int64_t n_rows, double *rows,
                      int64_t *labels) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    const int64_t d = layout.d;
    for (int64_t i = 0; i < n_rows; i++) {
        const int64_t k = draw_component(model, random);
        const double *factor = un_values(model, MIXTURE_FACTORS) + k * layout.stride;
        double *x = rows + i * d;
        un_random_normals(random, x, d);
        for (int64_t j = 0; j < d; j++)
            x[j] = (x[j] - (layout.matrices ? un_dot(j, factor + j * d, x) : 0)) /
                   factor[j * layout.diagonal_step];
        un_add_scaled(d, 1, un_values(model, MIXTURE_MEANS) + k * d, x);
        if (labels)
            labels[i] = k;
    }
}

unnorm_status un_mixture_sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                                double *rows) {
    draw_rows(model, random, n_rows, rows, NULL);
    return UNNORM_OK;
}

unnorm_status unnorm_gaussian_mixture_sample(const unnorm_model *model, int64_t n_rows,
                                             uint64_t seed, double *rows, int64_t length,
                                             int64_t *labels) {
    UN_TRY(un_model_check_kind(model, &un_gaussian_mixture));
    UN_TRY(un_model_check_ready(model));
    UN_REQUIRE(rows);
    UN_REQUIRE(labels);
    UN_TRY(un_check_range("n_rows", n_rows, 1, UN_MAX_SIZE));
    UN_TRY(un_check_length("rows", length, n_rows * model->sizes[UN_N_FEATURES]));
    un_random random = un_random_seeded(seed);
    draw_rows(model, &random, n_rows, rows, labels);
    return UNNORM_OK;
}
