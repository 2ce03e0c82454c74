/* A model's density in the coordinates of the data. */
#ifndef UN_INFERENCE_DENSITY_H
#define UN_INFERENCE_DENSITY_H

#include "core/model.h"

/* The normalised log-density of a complete model of any kind that has one, in double. */
un_bind_fn un_bind_log_density;

#endif
