/* Elementary functions of a vec, for numeric/vector.h.
 *
 * Each reduces its argument to a short range, and there sums the start of a series and a polynomial
 * for the remainder. scripts/derive_coefficients.py gives the polynomials and the parts of π. The
 * stated errors hold with or without fused multiply-adds. No lane's result depends on another lane,
 * and infinities, NaN and signed zeros are treated as in libm. */
#ifndef UN_NUMERIC_VECTOR_MATH_H
#define UN_NUMERIC_VECTOR_MATH_H

#include "numeric/vector_arithmetic.h"

enum {
    FRACTION_BITS = BY_PRECISION(DBL_MANT_DIG, FLT_MANT_DIG) - 1,
    EXPONENT_BIAS = BY_PRECISION(DBL_MAX_EXP, FLT_MAX_EXP) - 1
};

/* Adding this rounds to a whole number, and leaves that number in the lowest bits. */
#define ROUNDER BY_PRECISION(0x1.8p52, 0x1.8p23f)

/* log 2 in two parts. The head times any exponent is exact. */
#define LOG_2_HEAD BY_PRECISION(0x1.62e42fefa0000p-1, 0x1.62e4p-1f)
#define LOG_2_TAIL BY_PRECISION(0x1.cf79abc9e3b3ap-40, 0x1.7f7d1cp-20f)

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

/* y, with libm's f(x) in the lanes that are not `usual`. */
static __attribute__((noinline, cold, unused)) vec vec_libm_unless(vec_mask usual, vec y,
                                                                   real (*f)(real), vec x) {
    for (int lane = 0; lane < VEC_WIDTH; lane++)
        if (!usual[lane])
            y[lane] = f(x[lane]);
    return y;
}

/* (eʳ − 1 − r)/r² for |r| ≤ (log 2)/2. */
UN_INLINE vec vec_exp_remainder(vec r) {
#if UN_REAL_BITS == 64
    static const real p[] = {0.5000000000000001,     0.16666666666666669,    0.041666666666624164,
                             0.008333333333330065,   0.0013888888917196719,  0.00019841269863040545,
                             2.4801521322368692e-05, 2.7557268480310024e-06, 2.7620075879983367e-07,
                             2.5100375832561234e-08};
#else
    static const real p[] = {0.5f, 0.16666577f, 0.041666555f, 0.0083631731f, 0.0013926176f};
#endif
    return vec_polynomial(r, p, sizeof p / sizeof *p);
}

/* Within 1.5 ulps. eˣ = 2ᵏ eʳ, and 2ᵏ is applied as two factors that are both normal numbers, so
 * that the product overflows or underflows as it should. */
UN_INLINE vec vec_exp(vec x) {
    const real limit = BY_PRECISION(750, 105), rounder = ROUNDER + 2 * EXPONENT_BIAS;
    x = vec_max(vec_min(x, vec_all(limit)), vec_all(-limit));
    const vec rounded = x * (real)M_LOG2E + rounder, k = rounded - rounder;
    const vec r = (x - k * LOG_2_HEAD) - k * LOG_2_TAIL;
    const vec_unsigned whole = (vec_unsigned)rounded, half = whole >> 1;
    return (1 + (r + r * r * vec_exp_remainder(r))) * (vec)(half << FRACTION_BITS) *
           (vec)((whole - half) << FRACTION_BITS);
}

/* The same, for an x whose exponential is known to be a normal number. */
UN_INLINE vec vec_exp_in_range(vec x) {
    const real rounder = ROUNDER + EXPONENT_BIAS;
    const vec rounded = x * (real)M_LOG2E + rounder, k = rounded - rounder;
    const vec r = (x - k * LOG_2_HEAD) - k * LOG_2_TAIL;
    return (1 + (r + r * r * vec_exp_remainder(r))) * (vec)((vec_unsigned)rounded << FRACTION_BITS);
}

/* Within 1.5 ulps. x = 2ᵏ(1 + f) with 1 + f between √½ and √2, and log(1 + f) = 2 artanh s for
 * s = f/(2 + f). Writing 2s as f − sf keeps the rounding of s out of the leading term. */
UN_INLINE vec vec_log(vec x) {
    /* 2 artanh s = 2s + s³ p(s²) */
#if UN_REAL_BITS == 64
    static const real p[] = {0.666666666666667,  0.39999999999899505, 0.28571428625975487,
                             0.2222221113479508, 0.18182889125261723, 0.15331721600556042,
                             0.14616449685043406};
#else
    static const real p[] = {0.666666865f, 0.3998878f, 0.295799494f};
#endif
    const vec_unsigned one = (vec_unsigned)vec_all(1);
    const vec_unsigned exponent =
        ((vec_unsigned)x + (one - (vec_unsigned)vec_all((real)M_SQRT1_2))) >> FRACTION_BITS;
    const vec k = (vec)(exponent | (vec_unsigned)vec_all(ROUNDER)) - (ROUNDER + EXPONENT_BIAS);
    const vec m = (vec)((vec_unsigned)x + one - (exponent << FRACTION_BITS));
    const vec f = m - 1, s = f / (m + 1), square = s * s;
    const vec small =
        k * LOG_2_TAIL - s * (f - square * vec_polynomial(square, p, sizeof p / sizeof *p));
    const vec y = k * LOG_2_HEAD + (f + small);
    const vec_mask usual =
        (x >= BY_PRECISION(DBL_MIN, FLT_MIN)) & (x <= BY_PRECISION(DBL_MAX, FLT_MAX));
    return vec_every(usual) ? y : vec_libm_unless(usual, y, BY_PRECISION(log, logf), x);
}

/* Beyond this, multiples of the parts of π are not exact, and libm takes over. */
#define LARGEST_ANGLE BY_PRECISION(0x1p20, 0x1p10f)

/* sin(x + phase · π) for x ≥ 0 and a phase of 0 or ½, as (−1)ⁿ sin r with |r| ≤ π/2. */
UN_INLINE vec vec_shifted_sin(vec x, real phase) {
    /* sin r = r + r³ p(r²) */
#if UN_REAL_BITS == 64
    static const real p[] = {-0.16666666666666666,    0.008333333333333316,
                             -0.00019841269841254974, 2.7557319219163234e-06,
                             -2.5052107616996182e-08, 1.6058977312464087e-10,
                             -7.643970296798572e-13,  2.7314447669863995e-15};
    static const real pi[] = {3.1415926534682512, 1.2154201012607932e-10, 4.044532497422333e-21,
                              1.69568553207378e-31};
#else
    static const real p[] = {-0.166666672f, 0.00833333284f, -0.000198410868f, 2.75364641e-06f,
                             -2.40801903e-08f};
    static const real pi[] = {3.14135742f, 0.000235229731f, 1.98406269e-09f, 1.24467439e-13f};
#endif
    const vec rounded = (x * (real)M_1_PI + phase) + ROUNDER;
    const vec k = (rounded - ROUNDER) - phase;
    const vec r = (((x - k * pi[0]) - k * pi[1]) - k * pi[2]) - k * pi[3], square = r * r;
    const vec y = r + r * square * vec_polynomial(square, p, sizeof p / sizeof *p);
    return (vec)((vec_unsigned)y ^ ((vec_unsigned)rounded << (UN_REAL_BITS - 1)));
}

/* Both are within 3.5 ulps, near their zeros too. */
UN_INLINE vec vec_sin(vec x) {
    const vec y = vec_times_sign(vec_shifted_sin(vec_abs(x), 0), x);
    const vec_mask usual = vec_abs(x) <= LARGEST_ANGLE;
    return vec_every(usual) ? y : vec_libm_unless(usual, y, BY_PRECISION(sin, sinf), x);
}

UN_INLINE vec vec_cos(vec x) {
    const vec y = vec_shifted_sin(vec_abs(x), (real)0.5);
    const vec_mask usual = vec_abs(x) <= LARGEST_ANGLE;
    return vec_every(usual) ? y : vec_libm_unless(usual, y, BY_PRECISION(cos, cosf), x);
}

/* The rest are the inner loop of most energies. Their narrow ranges need no special cases,
 * and they share their work when a loop takes several of one argument. */

/* exp(−|x|), kept above the denormal numbers, which are slow. */
UN_INLINE vec vec_decay(vec x) {
    const real rounder = ROUNDER + EXPONENT_BIAS;
    const vec size = vec_min(vec_abs(x), vec_all(BY_PRECISION(300, 40)));
    const vec rounded = rounder - size * (real)M_LOG2E, minus_k = rounder - rounded;
    const vec r = (minus_k * LOG_2_HEAD - size) + minus_k * LOG_2_TAIL;
    const vec power = (vec)((vec_unsigned)rounded << FRACTION_BITS);
    return power * ((1 + r) + r * r * vec_exp_remainder(r));
}

/* Given e = vec_decay(2x). It is accurate to rounding in absolute terms, which is what a sum over
 * rows needs. */
UN_INLINE vec vec_tanh_given(vec x, vec e) {
    return vec_times_sign((1 - e) / (1 + e), x);
}

UN_INLINE vec vec_tanh(vec x) {
    return vec_tanh_given(x, vec_decay(2 * x));
}

/* |x| + log((1 + e)/2), where that logarithm is −2 artanh s, given s = (1 − e)/(3 + e) ≤ 1/3. */
UN_INLINE vec vec_log_cosh_given(vec x, vec s) {
    /* 2 artanh s = 2s + s³ p(s²) */
#if UN_REAL_BITS == 64
    static const real p[] = {0.6666666666666666,  0.40000000000014585, 0.2857142856710876,
                             0.22222222717427864, 0.18181789436132859, 0.15385570064958623,
                             0.13314144209654935, 0.12001072809590713, 0.08800738486144674,
                             0.1616404561194353};
#else
    static const real p[] = {0.6666664f, 0.40007561f, 0.2823662f, 0.26851498f};
#endif
    const vec square = s * s;
    return vec_abs(x) - s * (2 + square * vec_polynomial(square, p, sizeof p / sizeof *p));
}

UN_INLINE vec vec_log_cosh(vec x) {
    const vec e = vec_decay(2 * x);
    return vec_log_cosh_given(x, (1 - e) / (3 + e));
}

/* Returns log cosh x and writes tanh x, with one division, given e = vec_decay(2x). A loop over the
 * whole would wait on its long chain of steps, so one that is hot finds all the e first. */
UN_INLINE vec vec_log_cosh_and_tanh(vec x, vec e, vec *tangent) {
    const vec q = (1 - e) / ((1 + e) * (3 + e));
    *tangent = vec_times_sign(q * (3 + e), x);
    return vec_log_cosh_given(x, q * (1 + e));
}

#endif
