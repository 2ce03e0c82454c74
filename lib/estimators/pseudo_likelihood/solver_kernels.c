#include "estimators/pseudo_likelihood/solver_kernels.h"

#include <string.h>

#include "base/sizes.h"
#include "numeric/vector.h"

#if UN_REAL_BITS == 64

typedef float narrow_vec __attribute__((vector_size(UN_VECTOR_BYTES / 2)));

/* These take `count` numbers from any address, or a whole vec if there are that many; the other
 * lanes are 0. */
UN_INLINE vec load(const double *x, int64_t count) {
    vec loaded = vec_all(0);
    if (count >= VEC_WIDTH) {
        memcpy(&loaded, x, sizeof loaded);
        return loaded;
    }
#ifdef UN_ISA_AVX512
    return _mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), x);
#else
    for (int lane = 0; lane < VEC_WIDTH; lane++)
        loaded[lane] = lane < count ? x[lane] : 0;
    return loaded;
#endif
}

UN_INLINE void store(vec value, int64_t count, double *x) {
    if (count >= VEC_WIDTH) {
        memcpy(x, &value, sizeof value);
        return;
    }
#ifdef UN_ISA_AVX512
    _mm512_mask_storeu_pd(x, (__mmask8)((1U << count) - 1), value);
#else
    for (int lane = 0; lane < count; lane++)
        x[lane] = value[lane];
#endif
}

UN_INLINE vec widen(const float *x, int64_t count) {
    narrow_vec loaded = {0};
    if (count >= VEC_WIDTH)
        memcpy(&loaded, x, sizeof loaded);
    else
#ifdef UN_ISA_AVX512
        loaded = _mm512_castps512_ps256(_mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), x));
#else
        for (int lane = 0; lane < VEC_WIDTH; lane++)
            loaded[lane] = lane < count ? x[lane] : 0;
#endif
    return __builtin_convertvector(loaded, vec);
}

UN_INLINE void narrow(vec value, int64_t count, float *x) {
    const narrow_vec narrowed = __builtin_convertvector(value, narrow_vec);
    if (count >= VEC_WIDTH)
        memcpy(x, &narrowed, sizeof narrowed);
    else
#ifdef UN_ISA_AVX512
        _mm512_mask_storeu_ps(x, (__mmask16)((1U << count) - 1), _mm512_castps256_ps512(narrowed));
#else
        for (int lane = 0; lane < count; lane++)
            x[lane] = narrowed[lane];
#endif
}

UN_INLINE double largest_lane(vec x) {
    double largest = 0;
    for (int lane = 0; lane < VEC_WIDTH; lane++)
        largest = x[lane] > largest ? x[lane] : largest;
    return largest;
}

/* The couplings are a sequence of runs, each of which joins one feature to some that follow one
 * another: a row of a block or, if q is 1, all the pairs of a column with later ones. */
#define FOR_EACH_RUN(d, q, own, other, length)                                                     \
    for (int64_t j = 0; j < (d); j++)                                                              \
        for (int64_t other = (j + 1) * (q), length = (q) == 1 ? (d)-other : (q);                   \
             other < (d) * (q); other += length)                                                   \
            for (int64_t own = j * (q); own < (j + 1) * (q); own++)

static void shift_fields(int64_t d, int64_t q, const double *means, const double *couplings,
                         double sign, double *fields) {
    FOR_EACH_RUN (d, q, own, other, length) {
        vec sum = vec_all(0);
        for (int64_t i = 0, left = length; i < length; i += VEC_WIDTH, left -= VEC_WIDTH) {
            const vec coupling = sign * load(couplings + i, left);
            sum += coupling * load(means + other + i, left);
            store(load(fields + other + i, left) + coupling * means[own], left, fields + other + i);
        }
        fields[own] += vec_sum(sum);
        couplings += length;
    }
}

static double centre_gradient(int64_t d, int64_t q, const double *means, double ridge,
                              const double *couplings, double *gradient) {
    double *run = gradient + d * q;
    vec squares = vec_all(0);
    FOR_EACH_RUN (d, q, own, other, length) {
        const double own_gradient = gradient[own], own_mean = means[own];
        for (int64_t i = 0, left = length; i < length; i += VEC_WIDTH, left -= VEC_WIDTH) {
            const vec coupling = load(couplings + i, left);
            squares += coupling * coupling;
            store(load(run + i, left) + ridge * coupling -
                      own_gradient * load(means + other + i, left) -
                      own_mean * load(gradient + other + i, left),
                  left, run + i);
        }
        couplings += length;
        run += length;
    }
    return vec_sum(squares);
}

static double precondition(int64_t d, int64_t q, const double *variances, double ridge,
                           double scale, const float *v, float *result) {
    vec sum = vec_all(0);
    int64_t at = 0;
    FOR_EACH_RUN (d, q, own, other, length) {
        for (int64_t i = 0, left = length; i < length; i += VEC_WIDTH, left -= VEC_WIDTH) {
            const vec entry = widen(v + at + i, left);
            const vec bend = ridge + 2 * variances[own] * load(variances + other + i, left);
            const vec divided = entry / vec_max(bend, vec_all(DBL_MIN));
            sum += entry * divided;
            if (result)
                narrow(scale * divided, left, result + at + i);
        }
        at += length;
    }
    return vec_sum(sum);
}

static double negate(int64_t n, const double *x, float *negated) {
    vec peak = vec_all(0);
    for (int64_t i = 0; i < n; i += VEC_WIDTH) {
        const vec entry = load(x + i, n - i);
        peak = vec_max(peak, vec_abs(entry));
        narrow(-entry, n - i, negated + i);
    }
    return largest_lane(peak);
}

static double largest(int64_t n, const float *x) {
    vec peak = vec_all(0);
    for (int64_t i = 0; i < n; i += VEC_WIDTH)
        peak = vec_max(peak, vec_abs(widen(x + i, n - i)));
    return largest_lane(peak);
}

static double add_and_dot(int64_t n, double factor, const float *x, float *v, const float *next) {
    vec sum = vec_all(0);
    for (int64_t i = 0; i < n; i += VEC_WIDTH) {
        vec entry = widen(v + i, n - i);
        if (x) {
            entry += factor * widen(x + i, n - i);
            narrow(entry, n - i, v + i);
        }
        if (next)
            sum += entry * widen(next + i, n - i);
    }
    return vec_sum(sum);
}

static un_secant secant(int64_t n, const double *from, const double *to,
                        const double *gradient_from, const double *gradient_to, float *step,
                        float *change) {
    vec slope = vec_all(0), curvature = vec_all(0);
    for (int64_t i = 0; i < n; i += VEC_WIDTH) {
        const vec s = load(to + i, n - i) - load(from + i, n - i);
        const vec g = load(gradient_from + i, n - i), y = load(gradient_to + i, n - i) - g;
        slope += g * s;
        curvature += y * s;
        narrow(s, n - i, step + i);
        narrow(y, n - i, change + i);
    }
    return (un_secant){vec_sum(slope), vec_sum(curvature)};
}

const un_graph_kernels UN_KERNEL(un_graph_kernels) = {
    shift_fields, centre_gradient, precondition, negate, largest, add_and_dot, secant};

#else
const un_graph_kernels UN_KERNEL(un_graph_kernels) = {0};
#endif
