/* The covariance of rows that are too wide for it to be kept, as its diagonal and its leading axes:
 *
 *     C ≈ RᵀR + diag(variances − the diagonal of RᵀR)
 *
 * R has more rows than the model has factors, so what each batch's truncation drops seldom bears on
 * the fit. For factor analysis the axes are taken in units of the noise. */
#ifndef UN_MODELS_FACTOR_SKETCH_H
#define UN_MODELS_FACTOR_SKETCH_H

#include "models/factor/factor.h"
#include "stats/scatter.h"

/* The mean, the variances, and then R. It is 0 if the model needs no sketch, or if its size is
 * automatic. */
int64_t un_sketch_length(const unnorm_model *model);

/* The sketch of the rows, of this weight, that the model stands for. */
unnorm_status un_sketch_model(const unnorm_model *model, double weight, double *sketch);

/* The batch's scatter, in a form that the next function takes. */
unnorm_status un_scatter_to_sketch(const unnorm_model *model, un_dataset *batch, un_arena *arena,
                                   un_scatter *scatter);

/* Adds a batch that has this share of the weight. */
unnorm_status un_sketch_add(const unnorm_model *model, const un_scatter *batch, double share,
                            double *sketch);

/* The sketch as a scatter, for products. It points into the sketch. */
unnorm_status un_scatter_of_sketch(const unnorm_model *model, double *sketch, un_arena *arena,
                                   un_scatter *scatter);

/* PCA's closed form, for a sketch of this weight. */
void un_pca_from_sketch(const double *sketch, double weight, unnorm_model *model);

/* What a PCA's variances have been multiplied by, after rows of this weight. */
static inline double un_divisor_factor(const unnorm_model *model, double weight) {
    const bool is_unbiased = model->kind == &un_pca && un_choice(model, PCA_DIVISOR) == 1;
    return is_unbiased && weight >= 2 ? weight / (weight - 1) : 1;
}

#endif
