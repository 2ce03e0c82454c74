/* What the files of the closed-form estimator share. */
#ifndef UN_ESTIMATORS_CLOSED_FORM_CLOSED_FORM_H
#define UN_ESTIMATORS_CLOSED_FORM_CLOSED_FORM_H

#include "core/quadratic.h"
#include "estimators/information.h"
#include "estimators/penalties.h"

typedef struct un_closed_form_options {
    unnorm_estimator estimator;
    double ridge, multiplier;
    unnorm_when standard_errors;
    bool calibrates_ebic;
    un_penalties l1;
} un_closed_form_options;

extern const un_method un_closed_form;

static inline const un_closed_form_options *un_closed_form_of(const un_fit *fit) {
    return (const un_closed_form_options *)fit->estimator;
}

static inline double *un_theta(const un_fit *fit) {
    return un_values(fit->model, fit->model->kind->quadratic->array);
}

static inline un_dataset *un_fit_dataset(const un_fit *fit) {
    return fit->training.view->dataset;
}

/* Whether there are no more rows than one column has coefficients. */
static inline bool un_is_wide(const un_quadratic *form, double n_rows) {
    return n_rows <= (double)(un_is_dense(form) ? form->n_columns : form->side);
}

/* blocks.c. A vector "by slots" is n_blocks × side; any other has an entry for each parameter. */

void un_gather(const un_quadratic *form, const double *v, double *by_slots);

/* Gives each parameter the sum of its slots. */
void un_scatter(const un_quadratic *form, const double *by_slots, double *v);

/* Multiplies each block's slots by its Gram matrix, in place. Zeros cost nothing. */
unnorm_status un_multiply_blocks(const un_quadratic *form, double *by_slots);

/* product ← Γv, using `by_slots` as work. */
unnorm_status un_multiply_form(const un_quadratic *form, const double *v, double *by_slots,
                               double *product);

/* The diagonal of Γ. */
void un_form_diagonal(const un_quadratic *form, double *diagonal);

/* Fails, naming the statistics to blame, unless every block is positive definite. Writes the
 * blocks' inverses unless that is NULL. */
unnorm_status un_invert_blocks(const un_fit *fit, const un_quadratic *form, double *inverses);

/* Adds ridge · I to each block; to a dense form, that multiple of its diagonal. */
void un_add_ridge(un_quadratic *form, double ridge);

/* held.c: changes the form so that its minimum keeps the held parameters as they are, and is that
 * of the old form over the others. A Gram matrix that blocks share is copied to `arena`. */
unnorm_status un_hold_in_form(const un_fit *fit, un_quadratic *form, un_arena *arena);

/* solve.c: moves the model to Γ⁻¹q. */
unnorm_status un_solve_form(un_fit *fit, const un_quadratic *form);

/* sandwich.c: has the model keep its standard errors, if they are wanted. */
unnorm_status un_form_errors(un_fit *fit, const un_quadratic *form);

/* The same for a model with a quadratic form that another method of score matching has fitted. */
unnorm_status un_errors_after_descent(un_fit *fit, unnorm_when when);

/* The `assess` of information.h, for any method that minimises this form. */
unnorm_status un_form_optimism(un_fit *fit, double ridge);

/* path.c: solves for each l1 penalty and leaves the model at the best. It alters the form. `excess`
 * is what the multiplier has added to the diagonal of each Gram matrix. */
unnorm_status un_follow_path(un_fit *fit, un_quadratic *form, const double *excess);

/* δ for d columns and n rows. */
double un_diagonal_multiplier(double d, double n);

#endif
