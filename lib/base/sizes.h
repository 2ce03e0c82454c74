/* Arithmetic on sizes that cannot overflow, and checks of the sizes that callers give. */
#ifndef UN_BASE_SIZES_H
#define UN_BASE_SIZES_H

#include "base/status.h"

/* The longest side of any matrix that may reach a 32-bit BLAS. */
#define UN_MAX_SIZE INT64_C(2147483647)

#define UN_COUNT(array) ((int64_t)(sizeof(array) / sizeof((array)[0])))

/* Products and sums of non-negative sizes stick at INT64_MAX, which no allocation accepts. */
static inline int64_t un_times(int64_t a, int64_t b) {
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline int64_t un_plus(int64_t a, int64_t b) {
    int64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline int64_t un_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t un_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t un_divide_up(int64_t a, int64_t b) {
    return a / b + (a % b != 0);
}

static inline int64_t un_round_up(int64_t a, int64_t multiple) {
    return un_times(un_divide_up(a, multiple), multiple);
}

static inline unnorm_status un_check_range(const char *name, int64_t value, int64_t least,
                                           int64_t most) {
    if (value < least)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "%s must be at least %" PRId64 ", not %" PRId64, name,
                       least, value);
    if (value > most)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "%s must be at most %" PRId64 ", not %" PRId64, name,
                       most, value);
    return UNNORM_OK;
}

static inline unnorm_status un_check_length(const char *name, int64_t length, int64_t needed) {
    if (needed == INT64_MAX)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the size of %s overflows", name);
    if (length != needed)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the length of %s must be %" PRId64 ", not %" PRId64,
                       name, needed, length);
    return UNNORM_OK;
}

#endif
