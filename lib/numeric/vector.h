/* The types and functions that kernels are written in; for *_kernels.c files only.
 *
 * `real` is double or float, and `vec` holds as many reals as a register does. Arithmetic on a vec
 * works lane by lane, and a real or an integer literal mixes with it freely. The build defines
 * UN_ISA, UN_VECTOR_BYTES and UN_REAL_BITS, and UN_ISA_<NAME> for all but the portable kernels. */
#ifndef UN_NUMERIC_VECTOR_H
#define UN_NUMERIC_VECTOR_H

#include <float.h>
#include <math.h>
#include <stdint.h>

#include <unnorm/runtime.h>

#if UN_REAL_BITS == 64
typedef double real;
typedef int64_t real_bits;
#define BY_PRECISION(wide, narrow) wide
#else
typedef float real;
typedef int32_t real_bits;
#define BY_PRECISION(wide, narrow) narrow
#endif

#define UN_PASTE(name, isa, bits) name##_##isa##_f##bits
#define UN_EXPAND_AND_PASTE(name, isa, bits) UN_PASTE(name, isa, bits)
#define UN_KERNEL(name) UN_EXPAND_AND_PASTE(name, UN_ISA, UN_REAL_BITS)

#define UN_INLINE static inline __attribute__((always_inline))

typedef real vec __attribute__((vector_size(UN_VECTOR_BYTES), may_alias));
typedef real_bits vec_mask __attribute__((vector_size(UN_VECTOR_BYTES)));

enum {
    VEC_WIDTH = UN_VECTOR_BYTES / sizeof(real)
};

#if defined(UN_ISA_AVX512)
#include <immintrin.h>
#define NATIVE(name) BY_PRECISION(_mm512_##name##_pd, _mm512_##name##_ps)
#define SLEEF(name, ulps)                                                                          \
    BY_PRECISION(Sleef_##name##d8_##ulps##avx512f, Sleef_##name##f16_##ulps##avx512f)
#elif defined(UN_ISA_AVX2)
#include <immintrin.h>
#define NATIVE(name) BY_PRECISION(_mm256_##name##_pd, _mm256_##name##_ps)
#define SLEEF(name, ulps) BY_PRECISION(Sleef_##name##d4_##ulps##avx2, Sleef_##name##f8_##ulps##avx2)
#elif defined(UN_ISA_NEON)
#include <arm_neon.h>
#define NATIVE(name) BY_PRECISION(v##name##q_f64, v##name##q_f32)
#define SLEEF(name, ulps)                                                                          \
    BY_PRECISION(Sleef_##name##d2_##ulps##advsimd, Sleef_##name##f4_##ulps##advsimd)
#endif

#define DEFINE_BY_LANE(name)                                                                       \
    UN_INLINE vec vec_##name(vec x) {                                                              \
        for (int lane = 0; lane < VEC_WIDTH; lane++)                                               \
            x[lane] = BY_PRECISION(name, name##f)(x[lane]);                                        \
        return x;                                                                                  \
    }

#if defined(SLEEF) && defined(UN_HAVE_SLEEF)
#include <sleef.h>
#define DEFINE_ELEMENTARY(name, ulps)                                                              \
    UN_INLINE vec vec_##name(vec x) {                                                              \
        return SLEEF(name, ulps)(x);                                                               \
    }
#else
#define DEFINE_ELEMENTARY(name, ulps) DEFINE_BY_LANE(name)
#endif

DEFINE_ELEMENTARY(exp, u10)
DEFINE_ELEMENTARY(log, u35)

#ifdef NATIVE
UN_INLINE vec vec_sqrt(vec x) {
    return NATIVE(sqrt)(x);
}
#else
DEFINE_BY_LANE(sqrt)
#endif

UN_INLINE vec vec_all(real x) {
    return x - (vec){0};
}

/* `mask` is the result of comparing vecs. */
UN_INLINE vec vec_where(vec_mask mask, vec yes, vec no) {
    return (vec)((mask & (vec_mask)yes) | (~mask & (vec_mask)no));
}

UN_INLINE vec vec_min(vec a, vec b) {
    return vec_where(b < a, b, a);
}

UN_INLINE vec vec_max(vec a, vec b) {
    return vec_where(b > a, b, a);
}

UN_INLINE vec vec_abs(vec x) {
    return (vec)((vec_mask)x & ~(vec_mask)vec_all((real)-0.0));
}

UN_INLINE vec_mask vec_is_missing(vec x) {
    return ~(vec_abs(x) >= 0);
}

/* x, negated in the lanes where `sign` is negative. */
UN_INLINE vec vec_times_sign(vec x, vec sign) {
    return (vec)((vec_mask)x ^ ((vec_mask)sign & (vec_mask)vec_all((real)-0.0)));
}

/* exp(−|x|), kept above the denormal numbers, which are slow. */
UN_INLINE vec vec_decay(vec x) {
    return vec_exp(-vec_min(vec_abs(x), vec_all(BY_PRECISION(300, 40))));
}

/* Accurate to rounding in absolute terms, which is what a sum over rows needs. */
UN_INLINE vec vec_tanh(vec x) {
    const vec e = vec_decay(2 * x);
    return vec_times_sign((1 - e) / (1 + e), x);
}

UN_INLINE vec vec_log_cosh(vec x) {
    return vec_abs(x) + vec_log((1 + vec_decay(2 * x)) / 2);
}

UN_INLINE real vec_sum(vec x) {
    typedef real part __attribute__((vector_size(16)));
    const union {
        vec whole;
        part parts[UN_VECTOR_BYTES / 16];
    } split = {x};
    part sum = split.parts[0];
    for (int i = 1; i < UN_VECTOR_BYTES / 16; i++)
        sum += split.parts[i];
    return BY_PRECISION(sum[0] + sum[1], (sum[0] + sum[2]) + (sum[1] + sum[3]));
}

#endif
