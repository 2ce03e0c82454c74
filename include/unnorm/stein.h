/** @file
 * The kernel Stein test of whether independent rows could have come from a model. Since 1.1.
 *
 * It needs the model's score but not its Z, so it serves every unnormalised model on any sample
 * space, and mixtures, factor analysis and PCA (Liu, Lee and Jordan 2016; Chwialkowski, Strathmann
 * and Gretton 2016). From the score it builds a kernel h whose mean in either row is 0 under the
 * model. For n rows of weights w, which are frequencies, the statistic is
 *
 *     T = Σᵢⱼ wᵢ wⱼ h(xᵢ, xⱼ) / Σ w
 *
 * and the p-value is its rank among draws of what T would be if the model were true.
 *
 * | The draws | They test | On the rows of the fit | On other rows |
 * |---|---|---|---|
 * | Simulate rows, and refit | The family of densities | Right | Right |
 * | Give each row a random sign | The density as it stands | Conservative | Its error counts |
 *
 * Like score matching, the test is nearly blind to the shares of modes that lie far apart. Results
 * depend on the seed, and not on the thread count. The arithmetic is in double precision.
 */
#ifndef UNNORM_STEIN_H
#define UNNORM_STEIN_H

#include <unnorm/estimator.h>

/** Holds the options, and the result of the latest successful run. For one thread at a time. */
typedef struct unnorm_stein unnorm_stein;

/** How the statistic is computed. Neither form holds an n × n matrix. */
typedef enum unnorm_stein_form {
    /** Quadratic while that takes about a second or less: to 20,000 rows of 10 columns. */
    UNNORM_STEIN_AUTO = 0,
    /** Over all pairs of rows. It holds a few numbers for each cell. */
    UNNORM_STEIN_QUADRATIC = 1,
    /** The part of T that 256 rows, drawn at random, span (Nyström's approximation). Its time is
     * linear in the rows, and its memory does not depend on them. */
    UNNORM_STEIN_LINEAR = 2
} unnorm_stein_form;

/** Which rows are being tested. */
typedef enum unnorm_stein_rows {
    /** They are the fit's if their total weight and their mean are, and no array was set since.
     * Others count as held out, with a warning if many are seen to have been fitted. */
    UNNORM_STEIN_ROWS_DETECT = 0,
    /** The model was fitted to them, with or without others; or to a part of them alone. */
    UNNORM_STEIN_ROWS_FITTED = 1,
    UNNORM_STEIN_ROWS_HELD_OUT = 2 /**< It was fitted to none of them. */
} unnorm_stein_rows;

UNNORM_API unnorm_status unnorm_stein_create(unnorm_stein **test);

UNNORM_API void unnorm_stein_free(unnorm_stein *test);

/** Default 0. */
UNNORM_API unnorm_status unnorm_stein_set_seed(unnorm_stein *test, uint64_t seed);

/** Default UNNORM_STEIN_AUTO. */
UNNORM_API unnorm_status unnorm_stein_set_form(unnorm_stein *test, unnorm_stein_form form);

/** Default UNNORM_STEIN_ROWS_DETECT. */
UNNORM_API unnorm_status unnorm_stein_set_rows(unnorm_stein *test, unnorm_stein_rows rows);

/** The number of draws, up to 65,535. The least p-value is 1/(1 + n_draws). The default, 0, means
 * 999 draws of signs or 199 refits. */
UNNORM_API unnorm_status unnorm_stein_set_draws(unnorm_stein *test, int64_t n_draws);

/** Whether to draw by simulating and refitting, which is the parametric bootstrap.
 *
 * The default, UNNORM_WHEN_CHEAP, refits where signs would mislead: on the fitted rows, and on
 * held-out rows that are over a tenth as many. If that would take more than about ten seconds, it
 * warns instead. UNNORM_WHEN_POSSIBLE always refits, or fails. */
UNNORM_API unnorm_status unnorm_stein_set_refit(unnorm_stein *test, unnorm_when refit);

/** Whether to whiten the columns on the real line, and not only standardise them.
 *
 * Strong correlations otherwise cost the test its power, and few rows make refits unreliable. The
 * default, UNNORM_WHEN_CHEAP, whitens up to about 500 columns if the others explain over 90% of the
 * variance of one, or for refits with under ten rows to a column. UNNORM_WHEN_POSSIBLE always
 * whitens, or fails. */
UNNORM_API unnorm_status unnorm_stein_set_whiten(unnorm_stein *test, unnorm_when whiten);

/** Tests the model on the rows, which may be a stream or a shard, and must have no missing cell.
 *
 * `estimator` does the refits, and should be the one that fitted the model; each has a new seed.
 * There are none if it is NULL, or has a warm start or a progress callback. `report` may be NULL;
 * otherwise the caller frees what it receives, which holds only warnings.
 * UNNORM_WARNING_CONSERVATIVE says that the p-value may be too large, and
 * UNNORM_WARNING_SAMPLE_SIZE that it may be wrong either way.
 *
 * Fails with UNNORM_ERROR_UNSUPPORTED for a model with no score and for rows in groups, and with
 * UNNORM_ERROR_NUMERIC, naming the row, if the score of some row is not finite. */
UNNORM_API unnorm_status unnorm_stein_run(unnorm_stein *test, const unnorm_estimator *estimator,
                                          const unnorm_model *model, const unnorm_data *data,
                                          unnorm_report **report);

/** T. Before a run, this reader and those below return NaN or 0. */
UNNORM_API double unnorm_stein_statistic(const unnorm_stein *test);

/** (1 + the number of draws that are at least T) / (1 + the number of draws). */
UNNORM_API double unnorm_stein_p_value(const unnorm_stein *test);

/** The form that was used. */
UNNORM_API unnorm_stein_form unnorm_stein_form_used(const unnorm_stein *test);

/** Non-zero if the test whitened the columns. */
UNNORM_API int unnorm_stein_whitened(const unnorm_stein *test);

/** Non-zero if the draws came from refits. */
UNNORM_API int unnorm_stein_refitted(const unnorm_stein *test);

/** Non-zero if the draws do not allow for a fit to these rows. A large p-value then says little. */
UNNORM_API int unnorm_stein_conservative(const unnorm_stein *test);

/** How many draws there were, not counting refits that failed. */
UNNORM_API int64_t unnorm_stein_n_draws(const unnorm_stein *test);

/** Copies them. Those of refits are adjusted, by regression, to the size of the tested rows'
 * scores. */
UNNORM_API unnorm_status unnorm_stein_draws(const unnorm_stein *test, double *draws,
                                            int64_t length);

/** Shows where the misfit lies: g(y) = Σᵢ wᵢ h(xᵢ, y) / Σ w over the tested rows x, for each row y
 * of `points`.
 *
 * Its mean under the model is 0, and its weighted sum over the tested rows is T. So it is large at
 * the rows that speak against the model. The test keeps its own copy of the model for this, whose
 * callbacks must still be valid. UNNORM_ERROR_STATE before a run. */
UNNORM_API unnorm_status unnorm_stein_witness(const unnorm_stein *test, const unnorm_data *points,
                                              double *values, int64_t length);

#endif
