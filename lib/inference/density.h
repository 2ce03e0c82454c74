/* A model's density in the coordinates of the data. */
#ifndef UN_INFERENCE_DENSITY_H
#define UN_INFERENCE_DENSITY_H

#include "core/model.h"

/* The normalised log-density of a complete model of any kind that has one, in double. */
un_bind_fn un_bind_log_density;

/* Fails unless the model is complete and has a score. A score needs every cell of its row. */
unnorm_status un_open_for_score(const unnorm_model *model, const unnorm_data *data, un_arena *arena,
                                un_dataset *dataset);

/* The score of such a model, in double. */
un_bind_fn un_bind_score;

#endif
