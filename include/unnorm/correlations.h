/** @file
 * What comes before a factor analysis: the correlations of ordinal items, and the number of
 * factors.
 *
 * Both computations take weights, streams and shards, and read NaN as a missing cell. `report` may
 * be NULL; otherwise it receives the warnings, and the caller frees it.
 */
#ifndef UNNORM_CORRELATIONS_H
#define UNNORM_CORRELATIONS_H

#include <unnorm/data.h>
#include <unnorm/report.h>

/** Writes the d × d polychoric correlations, for unnorm_data_from_covariance().
 *
 * Each column, of 2 to 32 distinct values, is taken to be a normal variable cut at thresholds. The
 * thresholds come from the column's own frequencies, and each correlation then maximises the
 * likelihood of the rows that have both columns (Olsson 1979).
 *
 * An empty cell of a 2 × 2 table would give a correlation of ±1, so it counts as `correction` rows;
 * 0.5 is usual. If the matrix has a negative eigenvalue there is a warning, and if `smooth` is
 * non-zero such eigenvalues are raised to just above 0. */
UNNORM_API unnorm_status unnorm_polychoric(const unnorm_data *data, double correction, int smooth,
                                           double *correlations, int64_t length,
                                           unnorm_report **report);

/** Says that data from unnorm_data_from_covariance() hold polychoric correlations. These vary more
 * than ordinary ones, so a test of fit and parallel analysis then warn with
 * UNNORM_WARNING_MISMATCH. */
UNNORM_API unnorm_status unnorm_data_mark_polychoric(unnorm_data *data);

/** Counts the leading eigenvalues of the correlations that exceed those of independent normal
 * columns in as many rows (Horn 1965). The data may be a covariance.
 *
 * `method` is "components" for the correlation matrix itself, or "factors" for that matrix with the
 * communalities of one factor on its diagonal. `eigenvalues` gets the data's, largest first, and
 * `thresholds` the `quantile` of each among `n_draws` simulated samples; both have the `length` d.
 * Usual values are 0.95 and 100. With missing cells, each correlation is that of the rows which
 * have both columns, and the simulated ones vary as those of so few rows would. */
UNNORM_API unnorm_status unnorm_parallel_analysis(const unnorm_data *data, const char *method,
                                                  int64_t n_draws, double quantile, uint64_t seed,
                                                  int64_t *n_factors, double *eigenvalues,
                                                  double *thresholds, int64_t length,
                                                  unnorm_report **report);

#endif
