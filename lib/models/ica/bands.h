/* Between minibatches, work on all the filters would keep the other threads waiting. So it is done
 * in float, and on bands of filters in parallel. */
#ifndef UN_MODELS_ICA_BANDS_H
#define UN_MODELS_ICA_BANDS_H

#include "base/status.h"

/* Works on `count` filters from `first` on, and writes its part of the sums, if there are any. */
typedef void un_band_fn(const void *context, int64_t first, int64_t count, float *part);

/* The bands' parts are added in order, so threads change no bits. `n_sums` may be 0. */
unnorm_status un_for_bands(int64_t n_filters, un_band_fn *work, const void *context, int64_t n_sums,
                           float *sums);

#endif
