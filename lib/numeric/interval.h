/* Intervals of the real line. */
#ifndef UN_NUMERIC_INTERVAL_H
#define UN_NUMERIC_INTERVAL_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct un_interval {
    double lower, upper; /* May be infinite. */
} un_interval;

#define UN_WHOLE_LINE ((un_interval){-INFINITY, INFINITY})

/* Row i of an array of two columns. */
static inline un_interval un_interval_at(const double *ends, int64_t i) {
    return (un_interval){ends[2 * i], ends[2 * i + 1]};
}

static inline double un_width(un_interval interval) {
    return interval.upper - interval.lower;
}

static inline bool un_has_end(un_interval interval) {
    return isfinite(interval.lower) || isfinite(interval.upper);
}

/* The distance to the nearer end; 0 outside. */
static inline double un_distance_to_end(un_interval interval, double x) {
    return fmax(0, fmin(x - interval.lower, interval.upper - x));
}

/* The slope of that distance: +1 or −1. */
static inline double un_inwards(un_interval interval, double x) {
    return x - interval.lower <= interval.upper - x ? 1 : -1;
}

#endif
