#include "models/factor/diagnosis.h"

#include <math.h>

#include "data/covariance_source.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* In n rows of pure noise, a factor finds a gᵀψ⁻¹g of about (1 + √(d/n))² − 1, the edge of
 * Marchenko and Pastur's law. This adds a quarter, for its scatter. */
static double strength_by_chance(const un_dataset *dataset) {
    const double n = un_sample_size(dataset, UN_FOR_DIAGNOSIS);
    return 1.25 * (pow(1 + sqrt((double)dataset->n_cols / n), 2) - 1);
}

/* Turns the rows of G u^−½, for the columns' units u, to be orthogonal and of falling length, each
 * with its largest entry positive. */
static unnorm_status find_axes(const unnorm_model *model, const double *units, double *rows,
                               double *lengths) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    for (int64_t i = 0; i < k * d; i++)
        rows[i] = un_values(model, FACTOR_LOADINGS)[i] / sqrt(units[i % d]);
    UN_TRY(un_right_singular_vectors(k, d, rows, lengths));
    for (int64_t a = 0; a < k; a++)
        un_scale(d, lengths[a] * un_leading_sign(d, rows + a * d), rows + a * d);
    return UNNORM_OK;
}

/* By custom the unit is the noise for the likelihood, and the variance for minimum residuals. */
static unnorm_status orient(const un_factor_fit *fit, unnorm_model *model, un_warnings *warnings) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    UN_ARENA(arena);
    double *rows = un_matrix(&arena, k, d), *lengths = un_vector(&arena, k);
    double *units = un_vector(&arena, d);
    UN_TRY(arena.status);
    un_copy(d, un_values(model, FACTOR_NOISE), units);
    UN_TRY(find_axes(model, units, rows, lengths));
    int64_t n_spare = 0;
    for (int64_t a = 0; a < k; a++)
        n_spare += lengths[a] * lengths[a] < strength_by_chance(fit->dataset);
    if (n_spare > 0)
        un_warn(warnings, UNNORM_WARNING_COLLAPSED,
                "%" PRId64 " of the %" PRId64
                " factors explain no more than chance would; lower n_components",
                n_spare, k);
    if (model->arrays[FACTOR_LOADINGS].given || un_is_fixed(model, FACTOR_LOADINGS))
        return UNNORM_OK;
    if (un_choice(model, FACTOR_METHOD) == FACTOR_MINRES) {
        for (int64_t j = 0; j < d; j++)
            units[j] = fmax(units[j], fit->scatter.variances[j]);
        UN_TRY(find_axes(model, units, rows, lengths));
    }
    for (int64_t i = 0; i < k * d; i++)
        un_values(model, FACTOR_LOADINGS)[i] = rows[i] * sqrt(units[i % d]);
    return UNNORM_OK;
}

static unnorm_status flag_heywood_cases(const un_factor_fit *fit, unnorm_model *model,
                                        un_warnings *warnings) {
    UN_TRY(un_make_array(model, FACTOR_HEYWOOD));
    un_list columns = {0};
    int64_t count = 0;
    for (int64_t j = 0; j < model->sizes[UN_N_FEATURES]; j++) {
        if (un_values(model, FACTOR_NOISE)[j] > 1.01 * fit->floors[j])
            continue;
        un_values(model, FACTOR_HEYWOOD)[j] = 1;
        if (++count <= 11)
            un_list_add(&columns, count <= 10 ? "%" PRId64 : "...", j);
    }
    if (count > 0)
        un_warn(warnings, UNNORM_WARNING_HEYWOOD,
                "Heywood case: the noise is at its floor in column%s %s; there may be too many "
                "factors or too few rows, or a column that is constant or follows from others; if "
                "the data really are so precise, lower noise_floor",
                count > 1 ? "s" : "", columns.text);
    return UNNORM_OK;
}

unnorm_status un_factor_diagnose(const un_factor_fit *fit, unnorm_model *model,
                                 un_warnings *warnings) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    un_warn_if_rows_are_covariance(fit->dataset->data, warnings);
    if (un_factor_degrees_of_freedom(d, k) < 0)
        un_warn(warnings, UNNORM_WARNING_NOT_IDENTIFIED,
                "with n_components = %" PRId64 " the model has more parameters than the covariance "
                "of %" PRId64 " columns, so other loadings and noise fit as well",
                k, d);
    UN_TRY(orient(fit, model, warnings));
    return flag_heywood_cases(fit, model, warnings);
}
