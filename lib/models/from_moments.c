#include "models/from_moments.h"

#include "models/exponential_family/family.h"

extern const un_kind un_factor_analysis, un_pca, un_whitening;

bool un_reads_only_moments(const unnorm_model *model) {
    const un_kind *kind = model->kind;
    if (kind == &un_exponential_family)
        return un_family_of(model) == UN_GAUSSIAN;
    return kind == &un_factor_analysis || kind == &un_pca || kind == &un_whitening;
}

unnorm_status un_check_moments_suffice(const unnorm_model *model, const unnorm_data *data) {
    if (data->only_moments && !un_reads_only_moments(model))
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "this %s model needs the rows themselves; a covariance serves only "
                       "whitening, PCA, factor analysis and the Gaussian family",
                       model->kind->name);
    return UNNORM_OK;
}
