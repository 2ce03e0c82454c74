/* Standard errors of a fit, by differences of its loss. */
#ifndef UN_ESTIMATORS_SANDWICH_H
#define UN_ESTIMATORS_SANDWICH_H

#include "estimators/information.h"

enum {
    UN_MOST_SANDWICH_PARAMETERS = 256,
    UN_MOST_DIFFERENCED_FOR_CRITERION = 1024
};

/* n var(θₖ) ∂²J/∂θₖ² is about 1 on sound data. Below this, no row has any bearing on θₖ. */
static const double UN_LEAST_VARIANCE = 1e-9;

/* J as a sum, over independent samples, of the mean of one term per row. */
typedef struct un_sampled_loss {
    const void *context;
    /* Optional, for one sample. The context under which the functions below give the loss that a
     * criterion reports, if that is not the one that was minimised. */
    const void *criterion_context;
    un_view *samples[2]; /* In double. The second may be NULL. */
    /* NULL, or the method's estimate of −log Z, which counts as one more parameter. */
    const double *constant;
    bool is_exact; /* J is good to rounding, which allows shorter steps. */
    /* J and, unless it is NULL, its gradient in the constrained parameters and then the constant.
     * With `for_differences`, J should be smooth rather than exact. */
    unnorm_status (*measure)(const void *context, const unnorm_model *model, double constant,
                             bool for_differences, double *value, double *gradient);
    /* The function that gives the terms of one sample's rows. It may point into the model. */
    unnorm_status (*bind_terms)(const void *context, int sample, const unnorm_model *model,
                                double constant, un_arena *arena, un_row_function *function);
    /* Optional, in place of differences of those terms: each row's gradient, laid out as that of
     * `measure`. It declines by leaving the function's `apply` NULL. */
    unnorm_status (*bind_gradients)(const void *context, int sample, const unnorm_model *model,
                                    double constant, un_arena *arena, un_row_function *function);
    /* Optional, and only without a constant. The lower triangle of a matrix that may be the
     * Hessian. It is asked only of an energy that has a `jacobian`. */
    unnorm_status (*gauss_newton)(const void *context, const unnorm_model *model, double *matrix);
} un_sampled_loss;

/* For a `measure`. Like a ridge, a model's barrier is part of what a fit minimises, and so of the
 * gradient and of A, but not of the exact J. */
unnorm_status un_add_barrier(const unnorm_model *model, bool for_differences, double *value,
                             double *gradient);

/* Why this fit's model and settings allow no standard errors, or NULL. */
const char *un_sandwich_obstacle(const un_fit *fit);

/* For a fit that ended at its optimum, fills the model's standard errors and the report's for log
 * Z, or warns why it cannot. The model needs the results "parameter_covariance" and
 * "standard_errors" of its parameters, or a quadratic form's `keep_errors`; for any other
 * this does nothing. For a fit with `optimism`, it finds that instead, for any model. */
unnorm_status un_fill_sandwich(un_fit *fit, const un_sampled_loss *loss);

#endif
