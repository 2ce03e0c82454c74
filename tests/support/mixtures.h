/* What the tests of mixtures and of EM share. */
#ifndef TESTS_MIXTURES_H
#define TESTS_MIXTURES_H

#include <unnorm/em.h>
#include <unnorm/gaussian_mixture.h>
#include <unnorm/student_mixture.h>

#include "support/testing.h"

extern const char *const covariance_shapes[4];

unnorm_model *mixture(int64_t d, int64_t n_components, const char *shape);
unnorm_model *student_mixture(int64_t d, int64_t n_components, const char *shape);
unnorm_model *with_outliers(unnorm_model *mixture);
unnorm_estimator *em_for(int64_t max_iterations);

/* Row i is in cluster i mod n_clusters, whose centre is `spread` times a normal vector. */
double *clustered_rows(uint64_t seed, int64_t n_rows, int64_t d, int64_t n_clusters, double spread);

/* Makes about `share` of the cells NaN, and returns `cells`. */
double *blanked(uint64_t seed, double share, int64_t count, double *cells);

double *trace_of(const unnorm_report *report);

/* The objective never rises by more than rounding. */
void assert_falls(const unnorm_report *report);

#endif
