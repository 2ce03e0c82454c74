/* The types of numeric/vector.h, and their exact operations. */
#ifndef UN_NUMERIC_VECTOR_ARITHMETIC_H
#define UN_NUMERIC_VECTOR_ARITHMETIC_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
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
#elif defined(UN_ISA_AVX2)
#include <immintrin.h>
#define NATIVE(name) BY_PRECISION(_mm256_##name##_pd, _mm256_##name##_ps)
#elif defined(UN_ISA_NEON)
#include <arm_neon.h>
#define NATIVE(name) BY_PRECISION(v##name##q_f64, v##name##q_f32)
#endif

UN_INLINE vec vec_sqrt(vec x) {
#ifdef NATIVE
    return NATIVE(sqrt)(x);
#else
    for (int lane = 0; lane < VEC_WIDTH; lane++)
        x[lane] = BY_PRECISION(sqrt, sqrtf)(x[lane]);
    return x;
#endif
}

UN_INLINE vec vec_all(real x) {
    return x - (vec){0};
}

/* `mask` is the result of comparing vecs. */
UN_INLINE vec vec_where(vec_mask mask, vec yes, vec no) {
    return (vec)((mask & (vec_mask)yes) | (~mask & (vec_mask)no));
}

UN_INLINE bool vec_every(vec_mask mask) {
#if defined(UN_ISA_AVX512)
    return _mm512_movepi32_mask((__m512i)mask) == 0xffff;
#elif defined(UN_ISA_AVX2)
    return _mm256_movemask_ps((__m256)mask) == 0xff;
#else
    typedef int64_t words __attribute__((vector_size(UN_VECTOR_BYTES)));
    int64_t common = -1;
    for (int i = 0; i < UN_VECTOR_BYTES / 8; i++)
        common &= ((words)mask)[i];
    return common == -1;
#endif
}

/* These two give a if either is NaN, as x86's instructions do with their second operand. */
UN_INLINE vec vec_min(vec a, vec b) {
#if defined(UN_ISA_AVX512) || defined(UN_ISA_AVX2)
    return NATIVE(min)(b, a);
#else
    return vec_where(b < a, b, a);
#endif
}

UN_INLINE vec vec_max(vec a, vec b) {
#if defined(UN_ISA_AVX512) || defined(UN_ISA_AVX2)
    return NATIVE(max)(b, a);
#else
    return vec_where(b > a, b, a);
#endif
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
