/* Using a fitted mixture: densities, causes, imputation and samples. */
#include <math.h>

#include <unnorm/gaussian_mixture.h>
#include <unnorm/student_mixture.h>

#include "models/mixture/mixture.h"
#include "models/mixture/weights.h"
#include "numeric/dense.h"

/* The heaviest component's mean, which no far component can drag away from the rows. */
static const double *centre_of(const unnorm_model *model) {
    const int64_t heaviest =
        un_heaviest_weight(model->sizes[MIXTURE_N_COMPONENTS], un_values(model, MIXTURE_WEIGHTS));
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

static un_bind_fn bind_predict, bind_score;

DEFINE_BIND(un_mixture_bind_log_density, log_density, 1)
DEFINE_BIND(un_mixture_bind_responsibilities, responsibilities, state->n_terms)
DEFINE_BIND(bind_predict, predict, 1)
DEFINE_BIND(un_mixture_bind_impute, impute, state->layout.d)
DEFINE_BIND(bind_score, score, state->layout.d)

unnorm_status un_mixture_bind_score(const unnorm_model *model, unnorm_precision precision,
                                    un_arena *arena, un_map *map, un_row_function *function) {
    if (precision != UNNORM_DOUBLE)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "a mixture's score is computed in double");
    UN_TRY(bind_score(model, precision, arena, map, function));
    function->needs.panels += 2 * function->n_outputs;
    function->needs.flops_per_row *= 3;
    return UNNORM_OK;
}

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
    bool is_labelled = false;
    UN_TRY(un_mixture_check_labels(model, view->dataset, &is_labelled));
    un_mixture_bind_labels(view->dataset, state);
    un_view shifted = un_view_of(view->dataset, map, precision);
    const un_summand summand = {un_mixture_kernels_for(precision)->expect, state, MIXTURE_COUNTS,
                                un_mixture_needs(state)};
    double means[MIXTURE_COUNTS];
    UN_TRY(un_sum_rows(&shifted, &summand, means));
    *objective = -means[MIXTURE_LIKELIHOOD];
    return UNNORM_OK;
}

unnorm_status un_mixture_predict(const unnorm_model *model, const unnorm_data *data,
                                 int64_t *labels, int64_t length) {
    UN_TRY(un_model_apply(model, bind_predict, data, (un_output){labels, length, UNNORM_DOUBLE}));
    un_labels_from_doubles(length, labels);
    return UNNORM_OK;
}

unnorm_status un_mixture_predict_inliers(const unnorm_model *model, const unnorm_data *data,
                                         int64_t *labels, int64_t length) {
    unnorm_model inliers = *model;
    inliers.options[MIXTURE_OUTLIER_COMPONENT] = 0;
    return un_mixture_predict(&inliers, data, labels, length);
}

unnorm_status unnorm_gaussian_mixture_predict(const unnorm_model *model, const unnorm_data *data,
                                              int64_t *labels, int64_t length) {
    UN_TRY(un_model_check_kind(model, &un_gaussian_mixture));
    return un_mixture_predict(model, data, labels, length);
}

unnorm_status unnorm_student_mixture_predict(const unnorm_model *model, const unnorm_data *data,
                                             int64_t *labels, int64_t length) {
    UN_TRY(un_model_check_kind(model, &un_student_mixture));
    return un_mixture_predict(model, data, labels, length);
}

static int64_t draw_component(const unnorm_model *model, un_random *random) {
    if (un_mixture_has_outliers(model) &&
        un_random_uniform(random) < un_mixture_outlier_weight(model))
        return -1;
    return un_draw_component(model->sizes[MIXTURE_N_COMPONENTS], un_values(model, MIXTURE_WEIGHTS),
                             random);
}

/* x = μₖ + Aₖ⁻¹z/√w for a standard normal z. For a Gaussian, w = 1. */
static void draw_row(const unnorm_model *model, const un_mixture_layout *layout, int64_t k,
                     un_random *random, double *x) {
    const int64_t d = layout->d;
    const double *factor = un_values(model, MIXTURE_FACTORS) + k * layout->stride;
    un_random_normals(random, x, d);
    for (int64_t j = 0; j < d; j++)
        x[j] = (x[j] - (layout->matrices ? un_dot(j, factor + j * d, x) : 0)) /
               factor[j * layout->diagonal_step];
    if (un_mixture_is_student(model)) {
        const double shape = un_values(model, MIXTURE_DEGREES)[k] / 2;
        un_scale(d, sqrt(shape / un_random_gamma(random, shape)), x);
    }
    un_add_scaled(d, 1, un_values(model, MIXTURE_MEANS) + k * d, x);
}

static void draw_outlier(const unnorm_model *model, un_random *random, double *x) {
    const double *bounds = un_values(model, MIXTURE_OUTLIER_BOUNDS);
    for (int64_t j = 0; j < model->sizes[UN_N_FEATURES]; j++, bounds += 2)
        x[j] = bounds[0] + un_random_uniform(random) * (bounds[1] - bounds[0]);
}

static void draw_rows(const unnorm_model *model, un_random *random, int64_t n_rows, double *rows,
                      int64_t *labels) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    for (int64_t i = 0; i < n_rows; i++) {
        const int64_t k = draw_component(model, random);
        if (k < 0)
            draw_outlier(model, random, rows + i * layout.d);
        else
            draw_row(model, &layout, k, random, rows + i * layout.d);
        if (labels)
            labels[i] = k;
    }
}

unnorm_status un_mixture_sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                                double *rows) {
    draw_rows(model, random, n_rows, rows, NULL);
    return UNNORM_OK;
}

static unnorm_status sample_with_labels(const unnorm_model *model, int64_t n_rows, uint64_t seed,
                                        double *rows, int64_t length, int64_t *labels) {
    UN_TRY(un_model_check_ready(model));
    UN_REQUIRE(rows);
    UN_REQUIRE(labels);
    UN_TRY(un_check_range("n_rows", n_rows, 1, UN_MAX_SIZE));
    UN_TRY(un_check_length("rows", length, n_rows * model->sizes[UN_N_FEATURES]));
    un_random random = un_random_seeded(seed);
    draw_rows(model, &random, n_rows, rows, labels);
    return UNNORM_OK;
}

unnorm_status unnorm_gaussian_mixture_sample(const unnorm_model *model, int64_t n_rows,
                                             uint64_t seed, double *rows, int64_t length,
                                             int64_t *labels) {
    UN_TRY(un_model_check_kind(model, &un_gaussian_mixture));
    return sample_with_labels(model, n_rows, seed, rows, length, labels);
}

unnorm_status unnorm_student_mixture_sample(const unnorm_model *model, int64_t n_rows,
                                            uint64_t seed, double *rows, int64_t length,
                                            int64_t *labels) {
    UN_TRY(un_model_check_kind(model, &un_student_mixture));
    return sample_with_labels(model, n_rows, seed, rows, length, labels);
}
