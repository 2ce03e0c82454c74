/* Operations across the lanes of vecs; for *_kernels.c files only. */
#ifndef UN_NUMERIC_LANES_H
#define UN_NUMERIC_LANES_H

#include <string.h>

#include "numeric/vector.h"

/* Picks a block's size by whether there are 32 vector registers or 16. */
#if defined(UN_ISA_AVX512) || defined(UN_ISA_NEON)
#define BY_REGISTERS(many, few) many
#else
#define BY_REGISTERS(many, few) few
#endif

enum {
    HALF_WIDTH = VEC_WIDTH / 2,
    LOG_WIDTH = 1 + (VEC_WIDTH > 2) + (VEC_WIDTH > 4) + (VEC_WIDTH > 8)
};

/* For a loop over an array that must stay in registers. */
#define UNROLLED _Pragma("GCC unroll 16")

/* For the innermost loop of a product. */
#ifdef UN_ISA_NEON
#define TWO_AT_A_TIME /* Its registers would run out. */
#else
#define TWO_AT_A_TIME _Pragma("GCC unroll 2")
#endif

/* Makes the compiler load a vec once. It would otherwise read it again in each product, and the
 * loads would bound the loop. */
UN_INLINE vec vec_held(vec x) {
#if defined(UN_ISA_AVX512) || defined(UN_ISA_AVX2)
    __asm__("" : "+v"(x));
#elif defined(UN_ISA_NEON)
    __asm__("" : "+w"(x));
#endif
    return x;
}

/* Bit i is lane i of the result of a comparison. */
UN_INLINE uint64_t vec_bits(vec_mask mask) {
#if defined(UN_ISA_AVX512)
    return BY_PRECISION(_mm512_movepi64_mask, _mm512_movepi32_mask)((__m512i)mask);
#elif defined(UN_ISA_AVX2)
    return (uint64_t)NATIVE(movemask)((vec)mask);
#else
    uint64_t bits = 0;
    for (int lane = 0; lane < VEC_WIDTH; lane++)
        bits |= (uint64_t)(mask[lane] & 1) << lane;
    return bits;
#endif
}

/* Writes first + i for each bit i that is set, to room for 16, and returns how many are. */
UN_INLINE int list_bits(uint16_t bits, int32_t first, int32_t *places) {
#if defined(UN_ISA_AVX512)
    const __m512i all = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    _mm512_storeu_si512(places, _mm512_add_epi32(_mm512_set1_epi32(first),
                                                 _mm512_mask_compress_epi32(all, bits, all)));
    return __builtin_popcount(bits);
#elif defined(UN_ISA_AVX2)
    /* By a table for four bits, since the end of a loop over them cannot be predicted. */
    static const int32_t set[16][4] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                       {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                       {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    UNROLLED for (int at = 0; at < 16; at += 4) {
        const __m128i found = _mm_loadu_si128((const __m128i *)set[bits >> at & 15]);
        _mm_storeu_si128((__m128i *)(places + __builtin_popcount(bits & ((1u << at) - 1))),
                         _mm_add_epi32(found, _mm_set1_epi32(first + at)));
    }
    return __builtin_popcount(bits);
#else
    int count = 0;
    for (unsigned rest = bits; rest; rest &= rest - 1)
        places[count++] = first + __builtin_ctz(rest);
    return count;
#endif
}

/* Alternates the lanes of a and b, from lane `first` of each. */
UN_INLINE vec vec_zip(vec a, vec b, int first) {
#if defined(__clang__)
    vec zipped = a;
    for (int lane = 0; lane < VEC_WIDTH; lane++)
        zipped[lane] = (lane % 2 ? b : a)[first + lane / 2];
    return zipped;
#else
    vec_mask from = {0};
    UNROLLED for (int lane = 0; lane < VEC_WIDTH; lane++) {
        from[lane] = first + lane / 2 + lane % 2 * VEC_WIDTH;
    }
    return __builtin_shuffle(a, b, from);
#endif
}

/* Cuts a and b into runs of `size` lanes, and alternates their even runs, or their odd ones. Unlike
 * a zip, this seldom crosses the halves of an AVX register, which is slow. */
UN_INLINE vec vec_interleave(vec a, vec b, int size, int odd) {
#if defined(__clang__)
    vec mixed = a;
    for (int lane = 0; lane < VEC_WIDTH; lane++)
        mixed[lane] = (lane & size ? b : a)[(lane & ~size) + odd * size];
    return mixed;
#else
    vec_mask from = {0};
    UNROLLED for (int lane = 0; lane < VEC_WIDTH; lane++) {
        from[lane] = (lane & ~size) + odd * size + (lane & size ? VEC_WIDTH : 0);
    }
    return __builtin_shuffle(a, b, from);
#endif
}

/* Lane i of the result is the sum of the lanes of square[i], which is overwritten. */
UN_INLINE vec vec_sums(vec square[VEC_WIDTH]) {
    UNROLLED for (int round = 1; round <= LOG_WIDTH; round++) {
        const int size = VEC_WIDTH >> round;
        UNROLLED for (int i = 0; i < size; i++) {
            square[i] = vec_interleave(square[i], square[i + size], size, 0) +
                        vec_interleave(square[i], square[i + size], size, 1);
        }
    }
    return square[0];
}

/* A register of doubles, anywhere in memory. GCC moves any wider type through integer registers. */
typedef double doubles __attribute__((vector_size(UN_VECTOR_BYTES), aligned(8), may_alias));

enum {
    DOUBLES_WIDTH = UN_VECTOR_BYTES / sizeof(double)
};

/* The lanes of x from `first`, which is 0 or DOUBLES_WIDTH. */
UN_INLINE doubles vec_widen(vec x, int first) {
#if UN_REAL_BITS == 32 && defined(UN_ISA_AVX512)
    return _mm512_cvtps_pd(first ? _mm512_extractf32x8_ps(x, 1) : _mm512_castps512_ps256(x));
#elif UN_REAL_BITS == 32 && defined(UN_ISA_AVX2)
    return _mm256_cvtps_pd(first ? _mm256_extractf128_ps(x, 1) : _mm256_castps256_ps128(x));
#elif UN_REAL_BITS == 32 && defined(UN_ISA_NEON)
    return first ? vcvt_high_f64_f32(x) : vcvt_f64_f32(vget_low_f32(x));
#elif UN_REAL_BITS == 32
    doubles wide = {0};
    for (int lane = 0; lane < DOUBLES_WIDTH; lane++)
        wide[lane] = x[first + lane];
    return wide;
#else
    (void)first;
    return x;
#endif
}

/* If x were taken apart in memory, GCC would keep it there throughout the loop that sums it. */
UN_INLINE void add_first_doubles(doubles x, int64_t count, double *sum) {
#if defined(UN_ISA_AVX512)
    const __mmask8 mask = (__mmask8)((1u << count) - 1);
    _mm512_mask_storeu_pd(sum, mask, _mm512_maskz_loadu_pd(mask, sum) + x);
#else
    UNROLLED for (int lane = 0; lane < DOUBLES_WIDTH - 1; lane++) {
        if (lane < count)
            sum[lane] += x[lane];
    }
#endif
}

/* Adds a vec to the doubles at `sum`, of which there may be fewer. */
UN_INLINE void add_lanes(vec x, int64_t room, double *sum) {
    UNROLLED for (int first = 0; first < VEC_WIDTH; first += DOUBLES_WIDTH) {
        if (room - first >= DOUBLES_WIDTH)
            *(doubles *)(sum + first) += vec_widen(x, first);
        else if (room > first)
            add_first_doubles(vec_widen(x, first), room - first, sum + first);
    }
}

UN_INLINE void vec_transpose(vec square[VEC_WIDTH]) {
    UNROLLED for (int round = 1; round <= LOG_WIDTH; round++) {
        const int size = VEC_WIDTH >> round;
        UNROLLED for (int pair = 0; pair < HALF_WIDTH; pair++) {
            const int i = pair / size * 2 * size + pair % size;
            const vec a = square[i], b = square[i + size];
            square[i] = vec_interleave(a, b, size, 0);
            square[i + size] = vec_interleave(a, b, size, 1);
        }
    }
}

#endif
