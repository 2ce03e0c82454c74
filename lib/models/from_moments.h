/* Which models can be fitted to a sample that is known only by its mean and covariance. */
#ifndef UN_MODELS_FROM_MOMENTS_H
#define UN_MODELS_FROM_MOMENTS_H

#include "core/model.h"

bool un_reads_only_moments(const unnorm_model *model);

/* Fails if `data` are such a sample, and the model needs more of the rows. */
unnorm_status un_check_moments_suffice(const unnorm_model *model, const unnorm_data *data);

#endif
