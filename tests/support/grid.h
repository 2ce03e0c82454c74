/* The checks that every pairing of a model and an estimator passes. A model joins by listing a
 * grid_case; see models/test_ica.c. */
#ifndef TESTS_GRID_H
#define TESTS_GRID_H

#include "support/testing.h"

typedef struct grid_case {
    const char *name;
    int64_t n_cols;
    void (*draw)(un_random *random, int64_t n_rows, double *rows);
    unnorm_status (*create)(unnorm_model **model);
    unnorm_status (*estimator)(unnorm_estimator **estimator);

    /* The rest may be left out. */
    void (*attach)(unnorm_model *model); /* Gives a loaded model its callbacks again. */
    int64_t n_rows;                      /* For most checks; 500. */
    int64_t many_rows;                   /* Enough for several threads' chunks; 20,000. */
    double rounding; /* How far fits that differ by rounding may drift apart, relatively; 1e-7. */
    double noise;    /* Likewise for fits that differ in the noise they draw; `rounding`. */
    bool has_units;  /* Rescaling the data changes the problem. */
    bool has_origin; /* Shifting the data does. */
} grid_case;

/* Returns the number of checks that failed. */
int run_grid(const grid_case *cases, int64_t n_cases);

#endif
