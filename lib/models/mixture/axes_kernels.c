/* Jacobi's eigenvalue method, with one matrix in each lane. */
#include <float.h>

#include "models/mixture/axes.h"
#include "numeric/lanes.h"

#if UN_REAL_BITS == 64

enum {
    MOST_SWEEPS = 30
};

/* Clears entry (p, q) by a rotation of at most 45°, and says whether any lane needed that. */
static bool rotate(int64_t d, int64_t p, int64_t q, vec *restrict b, vec *restrict axes) {
    const vec first = b[p * d + p], second = b[q * d + q], between = b[p * d + q];
    const vec_mask needed =
        between * between > 16 * DBL_EPSILON * DBL_EPSILON * vec_abs(first * second);
    if (vec_bits(needed) == 0)
        return false;
    const vec half = (first - second) / 2, root = vec_sqrt(half * half + between * between);
    const vec sum = vec_where(half < 0, half - root, half + root);
    const vec t = vec_where(needed, between / vec_where(needed, sum, vec_all(1)), vec_all(0));
    const vec c = 1 / vec_sqrt(1 + t * t), s = t * c;
    for (int64_t j = 0; j < d; j++) {
        const vec x = b[p * d + j], y = b[q * d + j], u = axes[p * d + j], v = axes[q * d + j];
        b[p * d + j] = b[j * d + p] = c * x + s * y;
        b[q * d + j] = b[j * d + q] = c * y - s * x;
        axes[p * d + j] = c * u + s * v;
        axes[q * d + j] = c * v - s * u;
    }
    b[p * d + p] = first + t * between;
    b[q * d + q] = second - t * between;
    b[p * d + q] = b[q * d + p] = vec_all(0);
    return true;
}

static void diagonalize(int64_t d, double *matrices, double *axes) {
    bool turned = true;
    for (int sweep = 0; turned && sweep < MOST_SWEEPS; sweep++) {
        turned = false;
        for (int64_t p = 1; p < d; p++)
            for (int64_t q = 0; q < p; q++)
                turned |= rotate(d, p, q, (vec *)matrices, (vec *)axes);
    }
}

const un_axes_kernels UN_KERNEL(un_axes_kernels) = {VEC_WIDTH, diagonalize};

#else

const un_axes_kernels UN_KERNEL(un_axes_kernels) = {0};

#endif
