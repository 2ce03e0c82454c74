/** @file
 * The mixture of multivariate Student distributions, p(x) = Σₖ πₖ t(x; μₖ, Σₖ, νₖ), which EM fits
 * (em.h). Its tails are heavy, so a few far rows do not move a component. Since 1.1.
 *
 * It has all the arrays and options of gaussian_mixture.h, and takes missing cells and labels in
 * the same way. Its "covariances" are the scale matrices Σₖ; a component's covariance is
 * νₖ/(νₖ − 2) times that, if νₖ > 2. It has one more array, and one more choice:
 *
 * | Name | |
 * |---|---|
 * | "degrees_of_freedom" | The k values ν. A fit learns them from 1 to 200, unless they are fixed |
 * | "tails" | "separate", the default, learns a ν for each component, and "tied" one for all |
 */
#ifndef UNNORM_STUDENT_MIXTURE_H
#define UNNORM_STUDENT_MIXTURE_H

#include <unnorm/data.h>
#include <unnorm/model.h>

/** Creates a mixture with full scale matrices. Choose another shape before setting any array. */
UNNORM_API unnorm_status unnorm_student_mixture_create(int64_t n_features, int64_t n_components,
                                                       unnorm_model **model);

/** The most probable component of each row; −1 is the outlier component. */
UNNORM_API unnorm_status unnorm_student_mixture_predict(const unnorm_model *model,
                                                        const unnorm_data *data, int64_t *labels,
                                                        int64_t length);

/** Draws the rows that unnorm_sample() does, and writes each one's component to `labels`, which
 * has room for `n_rows`. */
UNNORM_API unnorm_status unnorm_student_mixture_sample(const unnorm_model *model, int64_t n_rows,
                                                       uint64_t seed, double *rows, int64_t length,
                                                       int64_t *labels);

#endif
