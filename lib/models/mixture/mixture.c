/* The Gaussian and Student mixtures: their options, their arrays and the checks of those. */
#include "models/mixture/mixture.h"

#include <float.h>
#include <math.h>

#include <unnorm/gaussian_mixture.h>
#include <unnorm/student_mixture.h>

#include "models/mixture/student.h"
#include "models/mixture/weights.h"
#include "numeric/dense.h"

static const char *const sizes[] = {
    "n_features",      "n_components",         "n_covariances", "covariance_rows",
    "covariance_cols", "n_outlier_components", "n_bounds",      NULL};
static const char *const assignments[] = {"soft", "hard", NULL};
static const char *const starts[] = {"kmeans", "k-means++", "random_from_data", "random", NULL};
static const char *const outlier_components[] = {"none", "uniform", NULL};
static const char *const tails[] = {"separate", "tied", NULL};

/* clang-format off */
#define COMMON_OPTIONS \
    [MIXTURE_COVARIANCE] = {"covariance", un_constraint_names, .structural = true}, \
    [MIXTURE_ASSIGNMENT] = {"assignment", assignments}, \
    [MIXTURE_START] = {"start", starts}, \
    [MIXTURE_FLOOR] = {"variance_floor", NULL, 1e-9, 0, 1}, \
    [MIXTURE_RIDGE] = {"ridge", NULL, 0, 0, DBL_MAX}, \
    [MIXTURE_OUTLIER_COMPONENT] = {"outlier_component", outlier_components, .structural = true}

#define AS_COVARIANCES \
    3, {MIXTURE_N_COVARIANCES, MIXTURE_COVARIANCE_ROWS, MIXTURE_COVARIANCE_COLUMNS}

#define COMMON_ARRAYS \
    [MIXTURE_WEIGHTS] = {"weights", UN_PARAMETER, 1, {MIXTURE_N_COMPONENTS}, UN_NON_NEGATIVE}, \
    [MIXTURE_MEANS] = {"means", UN_PARAMETER, 2, {MIXTURE_N_COMPONENTS, UN_N_FEATURES}}, \
    [MIXTURE_COVARIANCES] = {"covariances", UN_PARAMETER, AS_COVARIANCES}, \
    [MIXTURE_PRECISIONS] = {"precisions", UN_ALIAS, AS_COVARIANCES, UN_FREE, MIXTURE_COVARIANCES}, \
    [MIXTURE_FACTORS] = {"precision_factors", UN_DERIVED, AS_COVARIANCES}, \
    [MIXTURE_LOG_PEAKS] = {"log_peaks", UN_DERIVED, 1, {MIXTURE_N_COMPONENTS}}, \
    [MIXTURE_COLLAPSED] = {"collapsed", UN_RESULT, 1, {MIXTURE_N_COMPONENTS}}, \
    [MIXTURE_OUTLIER_WEIGHT] = {"outlier_weight", UN_PARAMETER, 1, \
                                {MIXTURE_N_OUTLIER_COMPONENTS}, UN_NON_NEGATIVE, .optional = true}, \
    [MIXTURE_OUTLIER_BOUNDS] = {"outlier_bounds", UN_STATISTIC, 2, \
                                {UN_N_FEATURES, MIXTURE_N_BOUNDS}, .optional = true}
/* clang-format on */

static const un_option_spec gaussian_options[] = {COMMON_OPTIONS, {0}};
static const un_option_spec student_options[] = {
    COMMON_OPTIONS, [MIXTURE_TAILS] = {"tails", tails}, {0}};

static const un_array_spec gaussian_arrays[] = {COMMON_ARRAYS, {0}};
static const un_array_spec student_arrays[] = {
    COMMON_ARRAYS,
    [MIXTURE_DEGREES] =
        {"degrees_of_freedom", UN_PARAMETER, 1, {MIXTURE_N_COMPONENTS}, UN_POSITIVE},
    {0},
};

/* What the caller's rounding, perhaps to single precision, may leave of a constraint. */
static const double SLACK = 1e-5;

const un_mixture_constraint *un_mixture_constraint_of(const unnorm_model *model) {
    return un_constraints[un_choice(model, MIXTURE_COVARIANCE)];
}

un_mixture_layout un_mixture_layout_of(const unnorm_model *model) {
    return un_constraint_layout(un_mixture_constraint_of(model), model->sizes[MIXTURE_N_COMPONENTS],
                                model->sizes[UN_N_FEATURES]);
}

void un_mixture_add_outer(const un_mixture_layout *layout, double factor, const double *v,
                          double *covariance) {
    const int64_t d = layout->d;
    const double share = layout->scalars ? factor / (double)d : factor;
    for (int64_t j = 0; j < d; j++) {
        if (layout->matrices)
            un_add_scaled(d, factor * v[j], v, covariance + j * d);
        else
            covariance[j * layout->diagonal_step] += share * v[j] * v[j];
    }
}

unnorm_status un_mixture_reorder(unnorm_model *model, const int64_t *order) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    const int64_t n = layout.n_components;
    UN_TRY(un_reorder_rows(n, 1, order, un_values(model, MIXTURE_WEIGHTS)));
    UN_TRY(un_reorder_rows(n, layout.d, order, un_values(model, MIXTURE_MEANS)));
    if (!layout.shared)
        UN_TRY(un_reorder_rows(n, layout.length, order, un_values(model, MIXTURE_COVARIANCES)));
    if (un_mixture_is_student(model))
        UN_TRY(un_reorder_rows(n, 1, order, un_values(model, MIXTURE_DEGREES)));
    if (un_values(model, MIXTURE_COLLAPSED))
        UN_TRY(un_reorder_rows(n, 1, order, un_values(model, MIXTURE_COLLAPSED)));
    return UNNORM_OK;
}

static unnorm_status resolve_outlier_sizes(unnorm_model *model) {
    if (un_mixture_has_outliers(model)) {
        UN_TRY(un_set_size(model, MIXTURE_N_OUTLIER_COMPONENTS, 1));
        return un_set_size(model, MIXTURE_N_BOUNDS, 2);
    }
    if (model->sizes[MIXTURE_N_OUTLIER_COMPONENTS] || model->sizes[MIXTURE_N_BOUNDS])
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "this mixture has no component for outliers; set the "
                                              "option 'outlier_component' first");
    return UNNORM_OK;
}

static unnorm_status resolve_sizes(unnorm_model *model) {
    UN_TRY(resolve_outlier_sizes(model));
    const un_mixture_layout layout = un_mixture_layout_of(model);
    UN_TRY(un_check_range("n_components", layout.n_components, 1, UN_MAX_SIZE));
    UN_TRY(un_set_size(model, MIXTURE_N_COVARIANCES, layout.n_covariances));
    UN_TRY(un_set_size(model, MIXTURE_COVARIANCE_ROWS, layout.matrices ? layout.d : 1));
    return un_set_size(model, MIXTURE_COVARIANCE_COLUMNS, layout.scalars ? 1 : layout.d);
}

static unnorm_status check_symmetric(const unnorm_model *model, int array) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    const int64_t d = layout.d;
    for (int64_t k = 0; layout.matrices && k < layout.n_covariances; k++) {
        double *matrix = un_values(model, array) + k * layout.length;
        for (int64_t i = 0; i < d; i++)
            for (int64_t j = 0; j < i; j++) {
                const double size = sqrt(matrix[i * d + i]) * sqrt(matrix[j * d + j]);
                if (fabs(matrix[i * d + j] - matrix[j * d + i]) > SLACK * size)
                    return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                                   "entry %" PRId64 " of '%s' is not symmetric", k,
                                   model->kind->arrays[array].name);
                matrix[j * d + i] = matrix[i * d + j];
            }
    }
    return UNNORM_OK;
}

/* Makes the covariances from the precisions, or the other way about. */
static unnorm_status invert(unnorm_model *model, int from, int to) {
    UN_TRY(check_symmetric(model, from));
    UN_TRY(un_make_array(model, to));
    UN_TRY(un_make_array(model, MIXTURE_FACTORS));
    if (un_mixture_invert(model, from, un_values(model, MIXTURE_FACTORS), un_values(model, to)) !=
        UNNORM_OK)
        return UNNORM_ERROR_ARGUMENT;
    return UNNORM_OK;
}

static unnorm_status derive(unnorm_model *model) {
    double *weights = un_values(model, MIXTURE_WEIGHTS);
    if (weights)
        UN_TRY(un_check_weights(model->sizes[MIXTURE_N_COMPONENTS], weights));
    UN_TRY(un_outliers_check(model));
    UN_TRY(un_student_check(model));
    if (!un_values(model, MIXTURE_COVARIANCES) && un_values(model, MIXTURE_PRECISIONS))
        UN_TRY(invert(model, MIXTURE_PRECISIONS, MIXTURE_COVARIANCES));
    if (!un_values(model, MIXTURE_COVARIANCES))
        return UNNORM_OK;
    UN_TRY(invert(model, MIXTURE_COVARIANCES, MIXTURE_PRECISIONS));
    if (weights && (!un_mixture_is_student(model) || un_values(model, MIXTURE_DEGREES))) {
        UN_TRY(un_make_array(model, MIXTURE_LOG_PEAKS));
        un_mixture_log_peaks(model, un_values(model, MIXTURE_FACTORS),
                             un_values(model, MIXTURE_LOG_PEAKS));
    }
    return UNNORM_OK;
}

#define COMMON_MEMBERS                                                                             \
    .sizes = sizes, .takes_missing = true, .takes_labels = true, .resolve_sizes = resolve_sizes,   \
    .derive = derive, .transform = un_mixture_bind_responsibilities,                               \
    .impute = un_mixture_bind_impute, .log_density = un_mixture_bind_log_density,                  \
    .score = un_mixture_bind_score, .sample = un_mixture_sample, .em = &un_mixture_em

const un_kind un_gaussian_mixture = {.name = "gaussian_mixture",
                                     .options = gaussian_options,
                                     .arrays = gaussian_arrays,
                                     COMMON_MEMBERS};

const un_kind un_student_mixture = {.name = "student_mixture",
                                    .options = student_options,
                                    .arrays = student_arrays,
                                    COMMON_MEMBERS};

static unnorm_status create(const un_kind *kind, int64_t n_features, int64_t n_components,
                            unnorm_model **model) {
    const int64_t requested[UN_MAX_SIZES] = {
        [UN_N_FEATURES] = n_features, [MIXTURE_N_COMPONENTS] = n_components};
    UN_TRY(un_check_range("n_components", n_components, 1, UN_MAX_SIZE));
    return un_model_create(kind, requested, model);
}

unnorm_status unnorm_gaussian_mixture_create(int64_t n_features, int64_t n_components,
                                             unnorm_model **model) {
    return create(&un_gaussian_mixture, n_features, n_components, model);
}

unnorm_status unnorm_student_mixture_create(int64_t n_features, int64_t n_components,
                                            unnorm_model **model) {
    return create(&un_student_mixture, n_features, n_components, model);
}
