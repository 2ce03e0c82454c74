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
typedef BY_PRECISION(uint64_t, uint32_t) vec_unsigned __attribute__((vector_size(UN_VECTOR_BYTES)));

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

/* Σ cᵢ xⁱ as two chains that run side by side. */
UN_INLINE vec vec_polynomial(vec x, const real *c, int count) {
    const vec square = x * x;
    vec chains[2];
    chains[(count - 1) % 2] = vec_all(c[count - 1]);
    chains[count % 2] = vec_all(c[count - 2]);
#pragma GCC unroll 16
    for (int i = count - 3; i >= 0; i--)
        chains[i % 2] = chains[i % 2] * square + c[i];
    return chains[1] * x + chains[0];
}

/* The next three are the inner loop of most energies. Their narrow ranges need no special cases,
 * and being inline they share their work when a loop takes several of one argument. The
 * coefficients are Chebyshev fits. */

/* exp(−|x|), kept above the denormal numbers, which are slow. It is 2ᵏ eʳ for |r| ≤ (log 2)/2. */
UN_INLINE vec vec_decay(vec x) {
    /* eʳ = 1 + r + r² p(r) */
#if UN_REAL_BITS == 64
    static const real p[] = {0.5000000000000001,     0.16666666666666669,    0.041666666666624164,
                             0.008333333333330065,   0.0013888888917196719,  0.00019841269863040545,
                             2.4801521322368692e-05, 2.7557268480310024e-06, 2.7620075879983367e-07,
                             2.5100375832561234e-08};
#else
    static const real p[] = {0.5f, 0.16666577f, 0.041666555f, 0.0083631731f, 0.0013926176f};
#endif
    /* Adding this rounds to a whole k, and leaves the exponent of 2ᵏ in the lowest bits. */
    const real rounder = BY_PRECISION(0x1.8p52 + 1023, 0x1.8p23f + 127);
    const real log_2_head = BY_PRECISION(0x1.62e42fefa0000p-1, 0x1.62e4p-1f);
    const real log_2_tail = BY_PRECISION(0x1.cf79abc9e3b3ap-40, 0x1.7f7d1cp-20f);
    const vec size = vec_min(vec_abs(x), vec_all(BY_PRECISION(300, 40)));
    const vec rounded = rounder - size * (real)M_LOG2E, minus_k = rounder - rounded;
    const vec r = (minus_k * log_2_head - size) + minus_k * log_2_tail;
    const vec power = (vec)((vec_unsigned)rounded << BY_PRECISION(52, 23));
    return power * ((1 + r) + r * r * vec_polynomial(r, p, sizeof p / sizeof *p));
}

/* Accurate to rounding in absolute terms, which is what a sum over rows needs. */
UN_INLINE vec vec_tanh(vec x) {
    const vec e = vec_decay(2 * x);
    return vec_times_sign((1 - e) / (1 + e), x);
}

/* |x| + log((1 + e)/2), where that logarithm is −2 artanh s for an s between 0 and 1/3. */
UN_INLINE vec vec_log_cosh(vec x) {
    /* 2 artanh s = 2s + s³ p(s²) */
#if UN_REAL_BITS == 64
    static const real p[] = {0.6666666666666666,  0.40000000000014585, 0.2857142856710876,
                             0.22222222717427864, 0.18181789436132859, 0.15385570064958623,
                             0.13314144209654935, 0.12001072809590713, 0.08800738486144674,
                             0.1616404561194353};
#else
    static const real p[] = {0.6666664f, 0.40007561f, 0.2823662f, 0.26851498f};
#endif
    const vec e = vec_decay(2 * x), s = (1 - e) / (3 + e), square = s * s;
    return vec_abs(x) - s * (2 + square * vec_polynomial(square, p, sizeof p / sizeof *p));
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
