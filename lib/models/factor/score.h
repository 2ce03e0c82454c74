/* The score of factor analysis and of PCA. */
#ifndef UN_MODELS_FACTOR_SCORE_H
#define UN_MODELS_FACTOR_SCORE_H

#include "core/kind.h"

un_bind_fn un_factor_bind_score;

#endif
