/* Small operations on vectors and row-major matrices of doubles. */
#ifndef UN_NUMERIC_DENSE_H
#define UN_NUMERIC_DENSE_H

#include <unnorm/runtime.h>

#include "base/memory.h"

double un_dot(int64_t n, const double *x, const double *y);
float un_dot_f32(int64_t n, const float *x, const float *y);
double un_norm(int64_t n, const double *x);

/* The largest magnitude; NaN if there is a NaN. */
double un_largest(int64_t n, const double *x);

void un_fill(int64_t n, double value, double *x);
void un_copy(int64_t n, const double *from, double *to);
void un_scale(int64_t n, double factor, double *x);

/* y ← y + factor · x */
void un_add_scaled(int64_t n, double factor, const double *x, double *y);

void un_transpose(int64_t n_rows, int64_t n_cols, const double *matrix, double *transposed);

/* Copies the lower triangle of an n × n matrix to the upper. */
void un_mirror_lower(int64_t n, double *matrix);

/* Copies rows `top` to `end` of the lower triangle to those columns of the upper. */
void un_mirror_band(unnorm_precision precision, int64_t n, int64_t top, int64_t end, void *matrix);

/* +1 or −1: the sign of the first entry that is as large as any, to within a margin that keeps
 * rounding from deciding a tie. */
double un_leading_sign(int64_t n, const double *x);

/* Gives the indices of `keys` from the largest key to the smallest; ties keep their order. */
unnorm_status un_order_falling(int64_t n, const double *keys, int64_t *order);

/* Moves row order[i] to row i. */
unnorm_status un_reorder_rows(int64_t n_rows, int64_t n_cols, const int64_t *order, double *matrix);

static inline size_t un_real_bytes(unnorm_precision precision) {
    return precision == UNNORM_FLOAT ? sizeof(float) : sizeof(double);
}

/* The values as a kernel of that precision reads them: themselves, or a narrowed copy in `arena`,
 * whose status the caller checks. */
const void *un_as_reals(int64_t n, const double *values, unnorm_precision precision,
                        un_arena *arena);

#endif
