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

/* Makes the compiler load a vec once. It would otherwise read it again in each product, and the
 * loads would bound the loop. */
UN_INLINE vec vec_held(vec x) {
#if defined(UN_ISA_AVX512) || defined(UN_ISA_AVX2)
    __asm__("" : "+v"(x));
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

/* Lane i of the result is the sum of the lanes of square[i], which is overwritten. */
UN_INLINE vec vec_sums(vec square[VEC_WIDTH]) {
    UNROLLED for (int round = 1; round <= LOG_WIDTH; round++) {
        const int count = VEC_WIDTH >> round;
        UNROLLED for (int i = 0; i < count; i++) {
            square[i] = vec_zip(square[i], square[i + count], 0) +
                        vec_zip(square[i], square[i + count], HALF_WIDTH);
        }
    }
    return square[0];
}

/* Adds a vec to the doubles at `sum`, of which there may be fewer. */
UN_INLINE void add_lanes(vec x, int64_t room, double *sum) {
    typedef double doubles
        __attribute__((vector_size(VEC_WIDTH * sizeof(double)), aligned(8), may_alias));
    if (room >= VEC_WIDTH) {
        *(doubles *)sum += __builtin_convertvector(x, doubles);
        return;
    }
    real lanes[VEC_WIDTH];
    memcpy(lanes, &x, sizeof x);
    for (int64_t lane = 0; lane < room; lane++)
        sum[lane] += lanes[lane];
}

UN_INLINE void vec_transpose(vec square[VEC_WIDTH]) {
    UNROLLED for (int round = 0; round < LOG_WIDTH; round++) {
        vec next[VEC_WIDTH];
        UNROLLED for (int i = 0; i < VEC_WIDTH; i++) {
            next[i] = vec_zip(square[i / 2], square[i / 2 + HALF_WIDTH], i % 2 * HALF_WIDTH);
        }
        UNROLLED for (int i = 0; i < VEC_WIDTH; i++) {
            square[i] = next[i];
        }
    }
}

#endif
