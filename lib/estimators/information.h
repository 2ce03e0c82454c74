/* What follows from the Hessian A of a mean loss and the covariance B of one row's gradient: the
 * estimates' covariance A⁻¹BA⁻¹/n, and the optimism tr(BA⁻¹), by which the summed loss on the
 * fitted rows is expected to fall short of that on new ones. */
#ifndef UN_ESTIMATORS_INFORMATION_H
#define UN_ESTIMATORS_INFORMATION_H

#include "core/quadratic.h"
#include "estimators/estimator.h"

/* The answer to un_criterion_ops' `assess`. */
typedef struct un_optimism {
    bool found;
    double loss, trace;
    double excess; /* n gᵀA⁻¹g / 2: what the summed loss lacks of its minimum. */
} un_optimism;

/* The capability of a method to give an information criterion: scale · (nJ + tr(BA⁻¹)). */
typedef struct un_criterion_ops {
    const char *name;
    double scale;
    bool draws_noise; /* The loss depends on that, and not on units or a boundary weight. */
    /* Takes the route to standard errors, for a fit that has `optimism` and a fitted model. */
    unnorm_status (*assess)(un_fit *fit);
    /* Optional. Whether the loss that is differentiated has a ridge, which J has not. */
    bool (*has_ridge)(const unnorm_estimator *estimator);
    /* Optional. What in their options makes the losses of two estimators differ, or NULL. */
    const char *(*difference)(const unnorm_estimator *first, const unnorm_estimator *second);
} un_criterion_ops;

/* Opens the initialiser of each method of score matching. */
#define UN_SMIC .name = "SMIC", .scale = 2

/* Makes room for all the parameters of the fit's model. The loss is NaN, for unknown. */
unnorm_status un_information_open(const un_fit *fit, un_arena *arena, un_information *information);

/* Takes the parameters that the fit does not move out of A, B and the gradient. */
unnorm_status un_hold_in_information(const unnorm_model *model, const un_information *information);

/* Takes out parameter k alone, and gives it this bend. */
void un_leave_out(const un_information *information, int64_t k, double bend);

/* Restricts A, B and the gradient to the moves that keep unit rows at their length. They are for
 * the entries of the model's free arrays, in units of `steps`. */
unnorm_status un_keep_unit_rows(const unnorm_model *model, const double *steps,
                                const un_information *information);

/* Replaces B by A⁻¹BA⁻¹, destroys A, and calls un_keep_criterion, if A is `definite`. */
unnorm_status un_make_sandwich(un_fit *fit, const un_information *information, bool *definite);

/* These keep the results of inference.h that the model has a place for. The first also warns if the
 * rows or the groups are too few. A `loss` of NaN is measured. */
unnorm_status un_keep_sample_size(un_fit *fit, const un_groups *groups);
unnorm_status un_keep_criterion(un_fit *fit, double loss, double trace);

/* The index of the result of this name, or −1; and whether it has values. */
int un_find_result(const unnorm_model *model, const char *name);
bool un_has_result(const unnorm_model *model, const char *name);

/* After any method has run, warns if the rows have groups that it did not use. */
void un_warn_of_unused_groups(const un_fit *fit);

/* Fills the fit's `optimism`, and destroys A and B. A direction counts only if A bends by over
 * `least_bend` along it. If that is 0, A is taken to be exact. */
unnorm_status un_find_optimism(un_fit *fit, const un_information *information, double least_bend);

/* For an `assess` that cannot take more parameters than `most`. */
unnorm_status un_check_criterion_size(const unnorm_model *model, int64_t most);

unnorm_status un_refuse_l1_criterion(void);

/* formula_optimism.c: `assess`, for score matching by an energy's own formula. */
unnorm_status un_formula_optimism(un_fit *fit);

/* criterion.c: unnorm_estimator_criterion(), which adds its warnings to those given. It has
 * `refused` if it fails for these rows, as un_try_fit() may. */
unnorm_status un_try_criterion(const unnorm_estimator *estimator, const unnorm_model *model,
                               const unnorm_data *data, double *value, un_warnings *warnings,
                               bool *refused);

/* Fails unless the estimator's method has a criterion. */
unnorm_status un_check_has_criterion(const unnorm_estimator *estimator);

#endif
