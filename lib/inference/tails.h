/* Looking far along the tails of counts, where sums and chains that start at the data never go. */
#ifndef UN_INFERENCE_TAILS_H
#define UN_INFERENCE_TAILS_H

#include "core/model.h"

/* Points `reason` at why Z is infinite, or at nothing. It starts from these rows in the model's
 * coordinates or, if there are none and no column is given, from a point of the space. */
unnorm_status un_find_rising_tail(const unnorm_model *model, const double *rows, int64_t n_rows,
                                  const char **reason);

#endif
