/* The statistics that a factor analyser expects of its own draws, for online EM. */
#ifndef UN_MODELS_FACTOR_IMPLIED_H
#define UN_MODELS_FACTOR_IMPLIED_H

#include "models/factor/posterior.h"

/* Fills `sums`, which arrive as zeros, for whole rows of this mean weight. */
void un_imply_factor_sums(const un_factors *f, bool by_column, double weight, double *sums);

#endif
