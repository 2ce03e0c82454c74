/* Making square matrices orthogonal, and keeping them so. */
#ifndef UN_NUMERIC_ORTHOGONAL_H
#define UN_NUMERIC_ORTHOGONAL_H

#include "base/status.h"

/* Replaces the n × n `matrix` B by (BBᵀ)^−½ B, the nearest orthogonal one, unless it is singular
 * or not finite. */
unnorm_status un_orthogonalize(int64_t n, double *matrix, bool *singular);

/* Replaces E by (I − E/2)⁻¹(I + E/2), which is exp E to second order, and orthogonal if E is
 * antisymmetric. Where there is no inverse, it leaves NaN. */
unnorm_status un_cayley(int64_t n, double *matrix);

#endif
