/** @file
 * Using a fitted model. Rows go in, and results come out, in the coordinates of the data.
 *
 * These calls give one row of output for each row of `data`, and ignore weights. They fail with
 * UNNORM_ERROR_STATE until the model is fitted or all its arrays are set.
 */
#ifndef UNNORM_EVALUATE_H
#define UNNORM_EVALUATE_H

#include <unnorm/data.h>
#include <unnorm/model.h>
#include <unnorm/runtime.h>

/** How many outputs unnorm_transform() gives for each row. */
UNNORM_API unnorm_status unnorm_transform_width(const unnorm_model *model, int64_t *n_outputs);

/** Maps rows to the model's outputs, such as sources: n_rows × n_outputs. */
UNNORM_API unnorm_status unnorm_transform(const unnorm_model *model, const unnorm_data *data,
                                          double *outputs, int64_t length);

/** As unnorm_transform(), stored in single precision. Most models also compute in it. */
UNNORM_API unnorm_status unnorm_transform_f32(const unnorm_model *model, const unnorm_data *data,
                                              float *outputs, int64_t length);

/** Makes a stream of the model's outputs for the rows of `source`, with their weights and shard.
 *
 * The outputs are computed afresh on each pass, a block at a time, so models can be chained over
 * more rows than memory holds. The model is copied and `source` is borrowed. Only one call at a
 * time may read the stream. */
UNNORM_API unnorm_status unnorm_data_from_transform(const unnorm_model *model,
                                                    const unnorm_data *source,
                                                    unnorm_precision precision, unnorm_data **data);

/** Maps rows of outputs back to the data's coordinates: n_rows × n_features. */
UNNORM_API unnorm_status unnorm_inverse_transform(const unnorm_model *model,
                                                  const unnorm_data *outputs, double *rows,
                                                  int64_t length);

/** As unnorm_inverse_transform(), stored in single precision. Most models also compute in it. */
UNNORM_API unnorm_status unnorm_inverse_transform_f32(const unnorm_model *model,
                                                      const unnorm_data *outputs, float *rows,
                                                      int64_t length);

/** Copies the rows, n_rows × n_features, with each missing cell filled in: by its expectation given
 * the rest of its row or, in sparse coding, from the row's reconstruction. */
UNNORM_API unnorm_status unnorm_impute(const unnorm_model *model, const unnorm_data *data,
                                       double *rows, int64_t length);

/** The log-density plus log Z: one value per row.
 *
 * Directions that whitening dropped count as Gaussian, so the density covers the span of the
 * training data however many components the model kept. What lies off that span is ignored. */
UNNORM_API unnorm_status unnorm_log_unnormalized(const unnorm_model *model, const unnorm_data *data,
                                                 double *values, int64_t length);

/** The normalised log-density: one value per row. UNNORM_ERROR_STATE while log Z is unknown.
 * With given columns it is conditional on them, by a sum over up to 2¹⁵ points for each row. */
UNNORM_API unnorm_status unnorm_log_density(const unnorm_model *model, const unnorm_data *data,
                                            double *values, int64_t length);

/** The score, which is the gradient of the log-density in the row: n_rows × n_features. On a
 * sphere or a simplex it is the part along the space; in a discrete or given column it is 0.
 * Mixtures, factor analysis and PCA have one too, for rows with no missing cell. */
UNNORM_API unnorm_status unnorm_grad_log_density(const unnorm_model *model, const unnorm_data *data,
                                                 double *gradients, int64_t length);

/** Reads log Z. UNNORM_ERROR_STATE while it is unknown.
 *
 * If some column is not real, each call first tries to sum over the space, by enumeration or
 * quadrature on up to 2²² points; a sum that converges is exact to about 1e-7. */
UNNORM_API unnorm_status unnorm_log_partition(const unnorm_model *model, double *log_partition);

/** Reads the standard error of that: 0 if log Z is exact, and NaN if NCE found it without one. */
UNNORM_API unnorm_status unnorm_log_partition_error(const unnorm_model *model, double *error);

/** Draws independent rows, n_rows × n_features, from a model that can be sampled exactly. */
UNNORM_API unnorm_status unnorm_sample(const unnorm_model *model, int64_t n_rows, uint64_t seed,
                                       double *rows, int64_t length);

#endif
