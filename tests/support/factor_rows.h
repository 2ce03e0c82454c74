/* What the tests of factor analysis and PCA share. */
#ifndef TESTS_FACTOR_ROWS_H
#define TESTS_FACTOR_ROWS_H

#include "support/testing.h"

/* Rows 3 + Gᵀv + noise, for the k × d loadings G and a noise of this deviation. */
void draw_factor_rows(un_random *random, int64_t n_rows, int64_t d, int64_t k,
                      const double *loadings, double deviation, double *rows);

/* The same in a new array, from a seed. */
double *factor_rows(uint64_t seed, int64_t n_rows, int64_t d, int64_t k, const double *loadings,
                    double deviation);

/* Makes each cell NaN with this probability. */
void blank_cells(un_random *random, double probability, int64_t n_cells, double *cells);

typedef unnorm_status factor_creator(int64_t n_features, int64_t n_components,
                                     unnorm_model **model);

unnorm_model *factor_model(factor_creator *create, int64_t d, int64_t k);
unnorm_data *covariance_data(const double *covariance, int64_t d, double n_samples);
double *implied_covariance(const unnorm_model *model);

/* Fits by EM with its defaults, which must converge. */
const unnorm_report *fit_by_em(unnorm_model *model, const unnorm_data *data);

#endif
