/* The variance that square ICA keeps, and that each of its sources explains. */
#include "models/ica/ica.h"
#include "numeric/dense.h"

static double total_variance(const unnorm_model *model) {
    double total = 0;
    for (int64_t i = 0; i < un_length(model, UN_VARIANCES); i++)
        total += un_values(model, UN_VARIANCES)[i];
    return total;
}

unnorm_status un_ica_resolve_share(unnorm_model *model) {
    const double share = model->options[ICA_VARIANCE_KEPT];
    if (share == 1)
        return UNNORM_OK;
    if (!un_whitens(model))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "a model that does not whiten keeps all of the variance; turn whitening on, "
                       "or ask for no share of it");
    if (model->requested[UN_N_COMPONENTS] > 0)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "n_components is %" PRId64
                       ", so variance_kept cannot choose it; give only one of them",
                       model->requested[UN_N_COMPONENTS]);
    const double *variances = un_values(model, UN_VARIANCES);
    if (!variances)
        return UNNORM_OK;
    const double wanted = share * total_variance(model);
    int64_t m = 0;
    for (double kept = 0; m < model->sizes[UN_RANK] && kept <= wanted; m++)
        kept += variances[m];
    const int64_t given = model->sizes[UN_N_COMPONENTS];
    if (given > 0 && given != m)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "%g of the variance takes %" PRId64
                       " components, but the model's arrays are for %" PRId64
                       "; ask for that number instead of a share",
                       share, m, given);
    return un_set_size(model, UN_N_COMPONENTS, m);
}

/* A source w·z has the variance |w|², and adds its pattern times itself to a row. */
unnorm_status un_ica_derive_variances(unnorm_model *model) {
    if (!un_whitens(model))
        return UNNORM_OK;
    const int64_t d = model->sizes[UN_N_FEATURES], m = model->sizes[UN_N_COMPONENTS];
    const double total = total_variance(model);
    UN_TRY(un_make_array(model, ICA_SOURCE_VARIANCES));
    UN_TRY(un_make_array(model, ICA_VARIANCE_SHARES));
    for (int64_t s = 0; s < m; s++) {
        const double *w = un_values(model, ICA_WHITENED_FILTERS) + s * m;
        const double *pattern = un_values(model, ICA_BASIS) + s * d;
        const double variance = un_dot(m, w, w) * un_dot(d, pattern, pattern);
        un_values(model, ICA_SOURCE_VARIANCES)[s] = variance;
        un_values(model, ICA_VARIANCE_SHARES)[s] = variance / total;
    }
    return UNNORM_OK;
}
