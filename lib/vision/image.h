/* What the functions that take whole images share. */
#ifndef UN_VISION_IMAGE_H
#define UN_VISION_IMAGE_H

#include "base/status.h"

/* Fails, naming the pixel, unless all are finite. */
unnorm_status un_check_finite_pixels(const double *pixels, int64_t n_pixels);

#endif
