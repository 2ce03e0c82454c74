#include "core/input.h"

#include <math.h>
#include <string.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "stats/moments.h"
#include "stats/principal_axes.h"
#include "stats/rounding_noise.h"
#include "stats/variances.h"

bool un_input_ready(const unnorm_model *model) {
    return !un_whitens(model) || un_values(model, UN_WHITENING);
}

unnorm_status un_input_resolve_sizes(unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], m = model->sizes[UN_N_COMPONENTS];
    if (!un_whitens(model)) {
        for (int i = 0; i < UN_N_INPUT_ARRAYS; i++)
            if (un_values(model, i))
                return UN_FAIL(UNNORM_ERROR_ARGUMENT, "a model that does not whiten has no '%s'",
                               model->kind->arrays[i].name);
        if (m != 0 && m != d)
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "without whitening, n_components must equal the %" PRId64 " features",
                           d);
        UN_TRY(un_set_size(model, UN_RANK, d));
    }
    const int64_t rank = model->sizes[UN_RANK];
    UN_TRY(un_check_range("rank", rank, 0, d));
    if (m > (rank ? rank : d))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "n_components is %" PRId64 ", but there are only %" PRId64 " %s", m,
                       rank ? rank : d, rank ? "axes" : "features");
    return m == 0 && rank > 0 ? un_set_size(model, UN_N_COMPONENTS, rank) : UNNORM_OK;
}

/* AAᵀv = v for a random v only if the rows of A are orthonormal. */
static unnorm_status check_axes(const unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], rank = model->sizes[UN_RANK];
    const double *axes = un_values(model, UN_AXES);
    UN_ARENA(arena);
    double *v = un_vector(&arena, rank), *image = un_vector(&arena, d);
    UN_TRY(arena.status);
    un_random random = un_random_seeded(0);
    un_random_normals(&random, v, rank);
    for (int64_t i = 0; i < rank; i++)
        un_add_scaled(d, v[i], axes + i * d, image);
    for (int64_t i = 0; i < rank; i++)
        if (!(fabs(un_dot(d, axes + i * d, image) - v[i]) < 1e-5))
            return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the rows of 'axes' must be orthonormal");
    return UNNORM_OK;
}

/* The first n axes, each times its variance to a power. */
static void scale_axes(const unnorm_model *model, int64_t n, double power, double *rows) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    un_copy(n * d, un_values(model, UN_AXES), rows);
    for (int64_t i = 0; i < n; i++)
        un_scale(d, pow(un_values(model, UN_VARIANCES)[i], power), rows + i * d);
}

unnorm_status un_input_derive(unnorm_model *model) {
    if (!un_values(model, UN_AXES))
        return UNNORM_OK;
    UN_TRY(check_axes(model));
    if (!un_values(model, UN_VARIANCES))
        return UNNORM_OK;
    UN_TRY(un_make_array(model, UN_WHITENING));
    UN_TRY(un_make_array(model, UN_DEWHITENING));
    scale_axes(model, model->sizes[UN_N_COMPONENTS], -0.5, un_values(model, UN_WHITENING));
    scale_axes(model, model->sizes[UN_N_COMPONENTS], 0.5, un_values(model, UN_DEWHITENING));
    return UNNORM_OK;
}

/* Whether the caller left the size to the rank, and not to a number or a share of the variance. */
static bool keeps_all(const unnorm_model *model) {
    const un_option_spec *options = model->kind->options;
    for (int i = 0; options && options[i].name; i++)
        if (strcmp(options[i].name, "variance_kept") == 0 && model->options[i] < 1)
            return false;
    return model->sizes[UN_N_COMPONENTS] == 0;
}

static unnorm_status check_rank(const unnorm_model *model, const un_dataset *dataset, int64_t rank,
                                un_warnings *warnings) {
    const int64_t d = dataset->n_cols, m = model->sizes[UN_N_COMPONENTS];
    if (rank == 0)
        return UN_FAIL(UNNORM_ERROR_DATA, "there is nothing to whiten: %s",
                       dataset->n_rows == 1 ? "the data have only 1 sample"
                                            : "all the rows that have weight are the same");
    const char *cause = (int64_t)un_sample_size(dataset, UN_FOR_RANK) <= d
                            ? "there are no more rows than columns"
                            : "to rounding, some columns are constant or follow from the others";
    if (m > rank)
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "n_components is %" PRId64 ", but the data have rank %" PRId64
                       " (%s); ask for %" PRId64 " or fewer",
                       m, rank, cause, rank);
    if (rank < d && keeps_all(model))
        un_warn(warnings, UNNORM_WARNING_RANK_REDUCED,
                "the %" PRId64 " columns have rank %" PRId64 " (%s), so at most %" PRId64
                " components are kept",
                d, rank, cause, rank);
    return UNNORM_OK;
}

static unnorm_status store(unnorm_model *model, int array, const double *values) {
    UN_TRY(un_make_array(model, array));
    un_copy(un_length(model, array), values, un_values(model, array));
    return UNNORM_OK;
}

static unnorm_status fit_axes(unnorm_model *model, un_dataset *dataset, un_warnings *warnings) {
    if (un_values(model, UN_AXES) || un_values(model, UN_VARIANCES))
        return UN_FAIL(UNNORM_ERROR_STATE, "give both 'axes' and 'variances', or neither");
    UN_ARENA(arena);
    un_axes found;
    UN_TRY(un_axes_to_whiten(dataset, model->sizes[UN_N_COMPONENTS], warnings, &arena, &found));
    double rank = (double)found.rank;
    UN_TRY(un_comm_broadcast(&dataset->comm, &rank, 1));
    UN_TRY(check_rank(model, dataset, (int64_t)rank, warnings));
    UN_TRY(un_set_size(model, UN_RANK, (int64_t)rank));
    UN_TRY(un_comm_broadcast(&dataset->comm, found.axes, un_length(model, UN_AXES)));
    UN_TRY(un_comm_broadcast(&dataset->comm, found.variances, un_length(model, UN_VARIANCES)));
    UN_TRY(store(model, UN_AXES, found.axes));
    UN_TRY(store(model, UN_VARIANCES, found.variances));
    if (!un_values(model, UN_MEAN))
        UN_TRY(store(model, UN_MEAN, found.mean));
    UN_TRY(un_model_refresh(model));
    return un_check_rounding_noise(dataset, &found, model->sizes[UN_N_COMPONENTS], warnings);
}

/* Compares each column's mean square about the model's mean with the variance that the axes give
 * it. A few leading axes do not give that. */
static unnorm_status warn_if_unlike(const unnorm_model *model, un_dataset *dataset,
                                    un_warnings *warnings) {
    if (un_has_only_leading_axes(dataset, model->sizes[UN_RANK]))
        return UNNORM_OK;
    const int64_t d = dataset->n_cols;
    const double *axes = un_values(model, UN_AXES), *variances = un_values(model, UN_VARIANCES);
    UN_ARENA(arena);
    double *found = un_vector(&arena, d);
    UN_TRY(arena.status);
    UN_TRY(un_column_scales(dataset, found));
    for (int64_t j = 0; j < d; j++) {
        double expected = 0;
        for (int64_t i = 0; i < model->sizes[UN_RANK]; i++)
            expected += variances[i] * axes[i * d + j] * axes[i * d + j];
        const double shift = dataset->mean[j] - un_values(model, UN_MEAN)[j];
        const double ratio = sqrt((found[j] + shift * shift) / expected);
        const bool was_constant = expected < 1e-20 * variances[0];
        if (was_constant || (ratio > 1 / 3.0 && ratio < 3))
            continue;
        un_warn(warnings, UNNORM_WARNING_MISMATCH,
                "the fit keeps the whitening that the model had, but column %" PRId64
                " strays %.2g times as far from its mean as that expects; fit afresh",
                j, ratio);
        break;
    }
    return UNNORM_OK;
}

unnorm_status un_input_fit(unnorm_model *model, un_dataset *dataset, un_warnings *warnings) {
    if (model->kind->scaling) {
        UN_TRY(model->kind->scaling->fit(model, dataset));
        return un_model_refresh(model);
    }
    if (!un_whitens(model))
        return UNNORM_OK;
    if (!un_input_ready(model))
        return fit_axes(model, dataset, warnings);
    if (!un_values(model, UN_MEAN))
        UN_TRY(store(model, UN_MEAN, dataset->mean));
    UN_TRY(warn_if_unlike(model, dataset, warnings));
    return un_model_refresh(model);
}

/* The margin lets through rows that were whitened with the moments of another sample. */
unnorm_status un_input_check_white(const unnorm_model *model, un_training *training,
                                   bool any_covariance) {
    if (un_whitens(model))
        return UNNORM_OK;
    un_dataset *dataset = training->view->dataset;
    const int64_t d = dataset->n_cols;
    const double margin = 0.1 + 8 / sqrt(un_sample_size(dataset, UN_FOR_DIAGNOSIS));
    UN_ARENA(arena);
    double *mean = un_vector(&arena, d), *covariance = un_matrix(&arena, d, d);
    UN_TRY(arena.status);
    UN_TRY(un_covariance(dataset, mean, covariance));
    un_list fault = {0};
    for (int64_t i = 0; i < d && !fault.text[0]; i++) {
        const double *row = covariance + i * d;
        if (fabs(mean[i]) > margin * sqrt(row[i]))
            un_list_add(&fault, "column %" PRId64 " has mean %.3g", i, mean[i]);
        else if (!any_covariance && fabs(log(row[i])) > margin)
            un_list_add(&fault, "column %" PRId64 " has variance %.3g", i, row[i]);
        for (int64_t j = 0; !any_covariance && j < i && !fault.text[0]; j++)
            if (fabs(row[j]) > margin)
                un_list_add(&fault, "columns %" PRId64 " and %" PRId64 " have covariance %.3g", j,
                            i, row[j]);
    }
    if (fault.text[0])
        un_warn(training->warnings, UNNORM_WARNING_MISMATCH,
                "without whitening this fit takes the rows to be %s, but %s; turn whitening on",
                any_covariance ? "centred" : "white", fault.text);
    return UNNORM_OK;
}

un_map un_input_map(const unnorm_model *model) {
    if (!un_whitens(model))
        return model->kind->scaling ? model->kind->scaling->map(model) : (un_map){0};
    return (un_map){.shift = un_values(model, UN_MEAN),
                    .matrix = un_values(model, UN_WHITENING),
                    .n_outputs = model->sizes[UN_N_COMPONENTS]};
}

unnorm_status un_input_full_map(const unnorm_model *model, un_arena *arena, un_map *map) {
    *map = un_input_map(model);
    if (!map->matrix || map->n_outputs == model->sizes[UN_RANK])
        return UNNORM_OK;
    double *matrix = un_vector(arena, un_length(model, UN_AXES));
    UN_TRY(arena->status);
    scale_axes(model, model->sizes[UN_RANK], -0.5, matrix);
    map->matrix = matrix;
    map->n_outputs = model->sizes[UN_RANK];
    return UNNORM_OK;
}

double un_input_log_partition(const unnorm_model *model) {
    const double *scale = un_input_map(model).scale;
    double sum = 0;
    for (int64_t j = 0; scale && j < model->sizes[UN_N_FEATURES]; j++)
        sum -= log(scale[j]);
    for (int64_t i = 0; un_whitens(model) && i < model->sizes[UN_RANK]; i++) {
        const bool dropped = i >= model->sizes[UN_N_COMPONENTS];
        sum += log((dropped ? 2 * M_PI : 1) * un_values(model, UN_VARIANCES)[i]) / 2;
    }
    return sum;
}

static void change_coordinates(const unnorm_model *model, un_product form, int matrix, int64_t n,
                               const double *from, double *to) {
    const int64_t d = model->sizes[UN_N_FEATURES], m = model->sizes[UN_N_COMPONENTS];
    if (!un_whitens(model))
        un_copy(n * d, from, to);
    else if (form == UN_A_B)
        un_gemm_f64(form, n, d, m, from, un_values(model, matrix), 0, to);
    else
        un_gemm_f64(form, n, m, d, from, un_values(model, matrix), 0, to);
}

void un_filters_to_raw(const unnorm_model *model, int64_t n, const double *whitened, double *raw) {
    change_coordinates(model, UN_A_B, UN_WHITENING, n, whitened, raw);
}

void un_filters_from_raw(const unnorm_model *model, int64_t n, const double *raw,
                         double *whitened) {
    change_coordinates(model, UN_A_BT, UN_DEWHITENING, n, raw, whitened);
}

void un_patterns_to_raw(const unnorm_model *model, int64_t n, const double *whitened, double *raw) {
    change_coordinates(model, UN_A_B, UN_DEWHITENING, n, whitened, raw);
}

unnorm_status un_derive_filters(unnorm_model *model, int alias) {
    const int original = model->kind->arrays[alias].original;
    if (!un_input_ready(model) || (!un_values(model, alias) && !un_values(model, original)))
        return UNNORM_OK;
    const int64_t n = model->sizes[model->kind->arrays[alias].dims[0]];
    if (!un_values(model, original)) {
        UN_TRY(un_make_array(model, original));
        un_filters_from_raw(model, n, un_values(model, alias), un_values(model, original));
        UN_TRY(un_check_array(model, original));
    }
    UN_TRY(un_make_array(model, alias));
    un_filters_to_raw(model, n, un_values(model, original), un_values(model, alias));
    return UNNORM_OK;
}
