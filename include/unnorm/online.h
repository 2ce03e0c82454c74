/** @file
 * Learning from one batch of rows at a time. Since 1.1.
 */
#ifndef UNNORM_ONLINE_H
#define UNNORM_ONLINE_H

#include <unnorm/estimator.h>

/** Adds a batch to the rows that a mixture, PCA, factor analysis or sparse coding has learned from.
 *
 * It carries on from earlier batches, or from unnorm_fit(). The estimator must be EM; its progress
 * callback is not called. `report` may be NULL. A failure or a cancellation changes nothing.
 *
 * PCA and factor analysis of up to 1,024 columns add up the covariance for as long as no cell is
 * missing, and so equal a fit to all the rows, in any order; wider ones keep its leading axes.
 * Otherwise each batch takes one step of online EM (Cappé and Moulines 2009), and batches should
 * come in random order: UNNORM_WARNING_MISMATCH says when they do not. The model also holds a
 * sample of some thousands of rows, and is refitted to them while they are all the rows, or later
 * if that proves better. Its components may then change their order.
 *
 * While the rows are too few for any fit, the model stays incomplete, the report's stop is
 * UNNORM_STOP_NONE, and it has UNNORM_WARNING_SAMPLE_SIZE. After a step of online EM the report's
 * objective is the batch's, before the step.
 *
 * The sample and the sums are saved with the model, so a loaded one carries on to the same bits. */
UNNORM_API unnorm_status unnorm_partial_fit(const unnorm_estimator *estimator, unnorm_model *model,
                                            const unnorm_data *data, unnorm_report **report);

/** The total weight of the rows that such a model has learned from; 0 if that is unknown. */
UNNORM_API double unnorm_model_weight_seen(const unnorm_model *model);

/** Frees the rows and sums that unnorm_partial_fit() keeps, so that a file holds none of them.
 * Later batches carry on as they do after unnorm_fit(). */
UNNORM_API unnorm_status unnorm_model_drop_history(unnorm_model *model);

#endif
