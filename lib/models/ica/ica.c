/* Square and overcomplete ICA: their arrays, starts, and order of components. */
#include "models/ica/ica.h"

#include <math.h>

#include <unnorm/ica.h>

#include "core/linear.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

static const char *const sizes[] = {UN_INPUT_SIZES, "n_filters", NULL};
static const char *const inputs[] = {"whiten", "identity", NULL};

/* clang-format off */
#define ICA_OPTIONS \
    [ICA_POTENTIAL] = {"potential", un_potential_names}, \
    [ICA_INPUT] = {"input", inputs, .structural = true}

#define ICA_ARRAYS(gains, n_rows) \
    UN_INPUT_ARRAYS, \
    [ICA_WHITENED_FILTERS] = \
        {"whitened_filters", UN_PARAMETER, 2, {n_rows, UN_N_COMPONENTS}, UN_UNIT_ROWS}, \
    [ICA_GAINS] = {gains, UN_PARAMETER, 1, {n_rows}, UN_POSITIVE}, \
    [ICA_FILTERS] = \
        {"filters", UN_ALIAS, 2, {n_rows, UN_N_FEATURES}, UN_UNIT_ROWS, ICA_WHITENED_FILTERS}, \
    [ICA_BASIS] = {"basis", UN_DERIVED, 2, {n_rows, UN_N_FEATURES}}
/* clang-format on */

static const un_option_spec square_options[] = {
    ICA_OPTIONS,
    [ICA_VARIANCE_KEPT] = {"variance_kept", .initial = 1, .least = 0, .most = 1,
                           .structural = true},
    {0},
};
static const un_option_spec overcomplete_options[] = {ICA_OPTIONS, {0}};

static const un_array_spec square_arrays[] = {
    ICA_ARRAYS("scales", UN_N_COMPONENTS),
    [ICA_LIGHT_TAILS] = {"light_tails", UN_STATISTIC, 1, {UN_N_COMPONENTS}},
    [ICA_SOURCE_VARIANCES] = {"explained_variances", UN_DERIVED, 1, {UN_N_COMPONENTS}},
    [ICA_VARIANCE_SHARES] = {"variance_shares", UN_DERIVED, 1, {UN_N_COMPONENTS}},
    {0},
};
static const un_array_spec overcomplete_arrays[] = {ICA_ARRAYS("filter_weights", ICA_N_FILTERS),
                                                    {0}};

static bool whitens(const unnorm_model *model) {
    return un_choice(model, ICA_INPUT) == 0;
}

static unnorm_status resolve_square(unnorm_model *model) {
    UN_TRY(un_ica_resolve_share(model));
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    return m ? un_set_size(model, ICA_N_FILTERS, m) : UNNORM_OK;
}

static unnorm_status resolve_overcomplete(unnorm_model *model) {
    const int64_t n_filters = model->sizes[ICA_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    if (n_filters > 0 && n_filters < m)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "%" PRId64 " filters cannot make a density in %" PRId64
                       " components; raise n_filters or lower n_components",
                       n_filters, m);
    return UNNORM_OK;
}

/* A model that has scales and says nothing of its tails has heavy ones. */
static unnorm_status derive_tails(unnorm_model *model) {
    const double *light = un_values(model, ICA_LIGHT_TAILS);
    if (!light)
        return un_values(model, ICA_GAINS) ? un_make_array(model, ICA_LIGHT_TAILS) : UNNORM_OK;
    for (int64_t k = 0; k < model->sizes[UN_N_COMPONENTS]; k++)
        if (light[k] != 0 && light[k] != 1)
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "entry %" PRId64 " of 'light_tails' is %g; it must be 0 or 1", k,
                           light[k]);
    return UNNORM_OK;
}

/* The basis is (W⁻¹)ᵀ, and log Z = Σ (log ∫ exp G − log s) − log |det W|. */
static unnorm_status derive_square(unnorm_model *model) {
    UN_TRY(derive_tails(model));
    UN_TRY(un_derive_filters(model, ICA_FILTERS));
    if (!un_values(model, ICA_WHITENED_FILTERS))
        return UNNORM_OK;
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    UN_ARENA(arena);
    double *patterns = un_matrix(&arena, m, m), log_determinant = 0;
    UN_TRY(arena.status);
    un_transpose(m, m, un_values(model, ICA_WHITENED_FILTERS), patterns);
    UN_TRY(un_invert(m, patterns, &log_determinant));
    if (!isfinite(log_determinant) || !isfinite(un_largest(m * m, patterns)))
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "the filters are linearly dependent, and square ICA needs to invert them");
    if (un_input_ready(model)) {
        UN_TRY(un_make_array(model, ICA_BASIS));
        un_patterns_to_raw(model, m, patterns, un_values(model, ICA_BASIS));
        UN_TRY(un_ica_derive_variances(model));
    }
    if (un_values(model, ICA_GAINS)) {
        model->log_partition = -log_determinant;
        for (int64_t k = 0; k < m; k++)
            model->log_partition += un_ica_log_partition(model, un_ica_is_light(model, k)) -
                                    log(un_values(model, ICA_GAINS)[k]);
        model->partition_origin = UN_PARTITION_EXACT;
    }
    return UNNORM_OK;
}

/* The basis is W itself, taken back through the whitening. */
static unnorm_status derive_overcomplete(unnorm_model *model) {
    UN_TRY(un_derive_filters(model, ICA_FILTERS));
    if (!un_values(model, ICA_WHITENED_FILTERS) || !un_input_ready(model))
        return UNNORM_OK;
    UN_TRY(un_make_array(model, ICA_BASIS));
    un_patterns_to_raw(model, model->sizes[ICA_N_FILTERS], un_values(model, ICA_WHITENED_FILTERS),
                       un_values(model, ICA_BASIS));
    return UNNORM_OK;
}

/* Random orthonormal bases, one after another, so that the filters cover all directions evenly. */
static unnorm_status start_filters(unnorm_model *model, un_random *random) {
    const int64_t n_filters = model->sizes[ICA_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    UN_TRY(un_make_array(model, ICA_WHITENED_FILTERS));
    double *w = un_values(model, ICA_WHITENED_FILTERS);
    un_random_normals(random, w, n_filters * m);
    for (int64_t k = 0; k < n_filters; k += m)
        UN_TRY(un_orthonormalize_rows(un_min(m, n_filters - k), m, w + k * m));
    return UNNORM_OK;
}

/* With α = 1.5 m / n_filters, the start's score has about the size that white data call for. */
unnorm_status un_ica_fill_absent(unnorm_model *model, un_random *random) {
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    if (model->sizes[ICA_N_FILTERS] == 0)
        UN_TRY(un_set_size(model, ICA_N_FILTERS, 2 * m));
    const int64_t n_filters = model->sizes[ICA_N_FILTERS];
    if (!un_values(model, ICA_WHITENED_FILTERS))
        UN_TRY(start_filters(model, random));
    if (!un_values(model, ICA_GAINS)) {
        UN_TRY(un_make_array(model, ICA_GAINS));
        un_fill(n_filters, 1.5 * (double)m / (double)n_filters, un_values(model, ICA_GAINS));
    }
    return model->kind == &un_ica ? derive_tails(model) : UNNORM_OK;
}

static unnorm_status initialize(unnorm_model *model, un_training *training) {
    UN_TRY(un_input_check_white(model, training, false));
    return un_ica_fill_absent(model, &training->random);
}

/* Filters go in falling order of the variance that their patterns carry, with the largest entry of
 * each pattern positive. G is even, so the density does not change. Tails that the caller gave
 * keep their order. */
static unnorm_status canonicalize(unnorm_model *model) {
    const un_array *tails = &model->arrays[ICA_LIGHT_TAILS];
    if (tails->given || tails->fixed)
        return UNNORM_OK;
    const int64_t n_filters = model->sizes[ICA_N_FILTERS];
    const int64_t d = model->sizes[UN_N_FEATURES], m = model->sizes[UN_N_COMPONENTS];
    double *w = un_values(model, ICA_WHITENED_FILTERS);
    UN_ARENA(arena);
    double *strengths = un_vector(&arena, n_filters);
    int64_t *order = un_take(&arena, n_filters, sizeof *order);
    UN_TRY(arena.status);
    for (int64_t k = 0; k < n_filters; k++) {
        const double *pattern = un_values(model, ICA_BASIS) + k * d;
        strengths[k] = whitens(model) ? un_norm(d, pattern) : un_values(model, ICA_GAINS)[k];
        un_scale(m, un_leading_sign(d, pattern), w + k * m);
    }
    UN_TRY(un_order_falling(n_filters, strengths, order));
    UN_TRY(un_reorder_rows(n_filters, m, order, w));
    if (tails->values)
        UN_TRY(un_reorder_rows(n_filters, 1, order, tails->values));
    return un_reorder_rows(n_filters, 1, order, un_values(model, ICA_GAINS));
}

const un_kind un_ica = {
    .name = "ica",
    .sizes = sizes,
    .options = square_options,
    .arrays = square_arrays,
    .whitens = whitens,
    .resolve_sizes = resolve_square,
    .derive = derive_square,
    .initialize = initialize,
    .diagnose = un_ica_diagnose_tails,
    .canonicalize = canonicalize,
    .transform = un_bind_filters,
    .inverse_transform = un_bind_basis,
    .sample = un_ica_sample,
    .energy = &un_ica_energy,
    .optimizer = &un_ica_hints,
    .likelihood = &un_ica_likelihood,
};

const un_kind un_overcomplete_ica = {
    .name = "overcomplete_ica",
    .sizes = sizes,
    .options = overcomplete_options,
    .arrays = overcomplete_arrays,
    .whitens = whitens,
    .resolve_sizes = resolve_overcomplete,
    .derive = derive_overcomplete,
    .initialize = initialize,
    .canonicalize = canonicalize,
    .transform = un_bind_filters,
    .energy = &un_overcomplete_ica_energy,
    .optimizer = &un_overcomplete_ica_hints,
};

unnorm_status unnorm_ica_create(int64_t n_features, int64_t n_components, unnorm_model **model) {
    const int64_t requested[UN_MAX_SIZES] = {
        [UN_N_FEATURES] = n_features, [UN_N_COMPONENTS] = n_components};
    return un_model_create(&un_ica, requested, model);
}

unnorm_status unnorm_overcomplete_ica_create(int64_t n_features, int64_t n_components,
                                             int64_t n_filters, unnorm_model **model) {
    const int64_t requested[UN_MAX_SIZES] = {[UN_N_FEATURES] = n_features,
                                             [UN_N_COMPONENTS] = n_components,
                                             [ICA_N_FILTERS] = n_filters};
    return un_model_create(&un_overcomplete_ica, requested, model);
}
