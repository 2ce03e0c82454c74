/* The types and functions that kernels are written in; for *_kernels.c files only.
 *
 * `real` is double or float, and `vec` holds as many reals as a register does. Arithmetic on a vec
 * works lane by lane, and a real or an integer literal mixes with it freely. The build defines
 * UN_ISA, UN_VECTOR_BYTES and UN_REAL_BITS, and UN_ISA_<NAME> for all but the portable kernels. */
#ifndef UN_NUMERIC_VECTOR_H
#define UN_NUMERIC_VECTOR_H

#include "numeric/vector_arithmetic.h"
#include "numeric/vector_math.h"

#endif
