/* Choosing the atoms that a fit starts from. */
#ifndef UN_MODELS_SPARSE_START_H
#define UN_MODELS_SPARSE_START_H

#include "models/sparse/minibatch.h"

/* Gives a model without atoms the best of a few starts. `batches` is NULL for a full-batch fit. */
unnorm_status un_choose_atoms(unnorm_model *model, un_training *training,
                              const un_minibatches *batches);

#endif
