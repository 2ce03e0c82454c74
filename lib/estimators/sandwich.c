/* cov θ = A⁻¹BA⁻¹/n, where A is the Hessian of J and B the covariance of one row's gradient; with
 * two samples, B/n is the sum of theirs. Both come from central differences in θ, and are held in
 * units of those differences' steps, which are chosen so that J bends alike along each. */
#include "estimators/sandwich.h"

#include "core/optimizer.h"
#include "core/parameters.h"
#include "core/quadratic.h"
#include "estimators/sandwich_gradients.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* A step's second difference of J, relative to J: far above rounding, and still quadratic. */
static const double BEND = 1e-4, BEND_IF_EXACT = 1e-7;

/* The optimum counts as reached if a Newton step would gain less than this part of J. */
static const double NEGLIGIBLE_GAIN = 1e-7;

/* A criterion leaves out directions that bend too little to measure, up to this part of a step's.
 */
static const double MOST_ROUGHNESS = 0.05;

static double size_of_loss(const sandwich *s) {
    return fmax(fabs(s->loss), 0.1);
}

static int find_result(const unnorm_model *model, const char *name, int64_t length) {
    const int i = un_find_result(model, name);
    return i >= 0 && un_length(model, i) == length ? i : -1;
}

static double least_bend(const sandwich *s) {
    return fmax(10 * s->error, 1e-7 * s->bend);
}

/* Replaces A by its eigenvectors, and lists the parameters of those along which J does not
 * measurably rise. */
static unnorm_status find_flat(sandwich *s, double *curvatures, un_list *flat) {
    const int64_t p = s->p;
    UN_TRY(un_symmetric_eigen(p, s->a, curvatures));
    for (int64_t k = 0; k < p; k++) {
        double share = 0;
        for (int64_t i = 0; i < p && curvatures[i] < least_bend(s); i++)
            share += pow(s->a[i * p + k], 2);
        if (share > 0.1 / (double)p)
            list_parameter(s, k, flat);
    }
    return UNNORM_OK;
}

static bool warn_of(const sandwich *s, const un_list *parameters, const char *fault,
                    const char *cure) {
    if (parameters->text[0])
        un_warn(s->fit->training.warnings, UNNORM_WARNING_NOT_IDENTIFIED,
                "there are no standard errors, because %s: %s; %s", fault, parameters->text, cure);
    return parameters->text[0];
}

/* Unless J measurably rises all round, nothing shows that the fit ended at an optimum. */
static unnorm_status check_optimum(sandwich *s, double *curvatures, bool *isolated) {
    if (!s->idle.text[0] && warn_of(s, &s->pinned, "these parameters ended at a bound",
                                    "widen their bounds, or make them constants"))
        return UNNORM_OK;
    un_list flat = s->idle;
    if (!flat.text[0])
        UN_TRY(find_flat(s, curvatures, &flat));
    *isolated = !warn_of(s, &flat, "the objective does not measurably rise along these parameters",
                         "each must change the density in its own way, and log p must be smooth "
                         "and of moderate size on the data");
    if (!*isolated && isnan(s->fit->estimator->tolerance))
        s->fit->report->stop = UNNORM_STOP_STALLED;
    return UNNORM_OK;
}

/* With A⁻¹ in `inverse`. The line search cannot tell a plateau from rounding, and this can. */
static void judge_stop(const sandwich *s, const double *inverse) {
    double gain = 0;
    for (int64_t k = 0; k < s->p; k++)
        for (int64_t l = 0; l < s->p; l++)
            gain += s->gradient[s->places[k]] * s->steps[k] * inverse[k * s->p + l] * s->steps[l] *
                    s->gradient[s->places[l]] / 2;
    if (isnan(s->fit->estimator->tolerance))
        s->fit->report->stop =
            gain <= NEGLIGIBLE_GAIN * size_of_loss(s) ? UNNORM_STOP_CONVERGED : UNNORM_STOP_STALLED;
}

static bool has_results(const unnorm_model *model) {
    const int64_t p = un_n_parameters(model);
    return find_result(model, "parameter_covariance", p * p) >= 0 &&
           find_result(model, "standard_errors", p) >= 0;
}

static unnorm_status keep_results(unnorm_model *model, const double *c) {
    const int64_t p = un_n_parameters(model);
    const int covariance = find_result(model, "parameter_covariance", p * p);
    const int errors = find_result(model, "standard_errors", p);
    UN_TRY(un_make_array(model, covariance));
    UN_TRY(un_make_array(model, errors));
    un_copy(p * p, c, un_values(model, covariance));
    for (int64_t k = 0; k < p; k++)
        un_values(model, errors)[k] = sqrt(fmax(c[k * p + k], 0));
    return UNNORM_OK;
}

/* By how much the loss that a criterion reports exceeds the one that was minimised. */
static unnorm_status find_criterion_shift(const sandwich *s, double *shift) {
    const un_sampled_loss *loss = s->sampled;
    double value = s->exact_loss;
    if (loss->criterion_context)
        UN_TRY(loss->measure(loss->criterion_context, s->fit->model, constant_of(s), false, &value,
                             NULL));
    *shift = value - s->exact_loss;
    return UNNORM_OK;
}

/* With the covariance in `b`. Where every row's gradient vanishes at the optimum, as it does for θ²
 * at θ = 0, all that is left of the variance comes from the fit's distance to that optimum. */
static bool variance_vanishes(const sandwich *s, const double *inverse, int64_t k) {
    const double variance = s->b[k * s->p + k];
    const double relative =
        un_sample_size(s->fit->training.view->dataset, UN_FOR_INFERENCE) * variance * s->bend;
    double newton_step = 0;
    for (int64_t l = 0; l < s->p; l++)
        newton_step += inverse[k * s->p + l] * s->steps[l] * s->gradient[s->places[l]];
    return relative <= UN_LEAST_VARIANCE ||
           (relative <= 1e-3 && sqrt(variance) <= 10 * fabs(newton_step));
}

static unnorm_status store(const sandwich *s, const double *inverse, const double *cross) {
    unnorm_model *model = s->fit->model;
    const int64_t p = s->p, m = s->n_free, n = un_n_parameters(model);
    un_gemm_f64(UN_A_B, p, p, p, inverse, s->b, 0, s->a);
    un_gemm_f64(UN_A_B, p, p, p, s->a, inverse, 0, s->b);
    const un_dataset *dataset = s->fit->training.view->dataset;
    un_list certain = {0};
    for (int64_t k = 0; k < m; k++)
        if (variance_vanishes(s, inverse, k))
            list_parameter(s, k, &certain);
    if (warn_of(s, &certain, "no row has any bearing on these parameters",
                "check that the rows fill the domain that is declared, and that no parameter "
                "whose square enters log p has ended at 0"))
        return UNNORM_OK;
    UN_TRY(un_keep_sample_size(s->fit, s->groups));
    double shift = 0;
    UN_TRY(find_criterion_shift(s, &shift));
    UN_TRY(un_keep_criterion(s->fit, s->exact_loss,
                             un_sample_size(dataset, UN_FOR_INFERENCE) *
                                 (un_dot(p * p, inverse, cross) + shift)));
    if (s->sampled->samples[1])
        un_check_sample_size(s->sampled->samples[1]->dataset, "the noise's part in standard errors",
                             s->fit->training.warnings);
    UN_ARENA(arena);
    double *c = un_matrix(&arena, n, n);
    UN_TRY(arena.status);
    for (int64_t k = 0; k < m; k++)
        for (int64_t l = 0; l <= k; l++)
            c[s->places[k] * n + s->places[l]] = c[s->places[l] * n + s->places[k]] =
                s->steps[k] * s->b[k * p + l] * s->steps[l];
    if (!isfinite(un_largest(n * n, c)))
        return UNNORM_OK;
    if (m < p)
        s->fit->report->log_partition_error = s->steps[m] * sqrt(fmax(s->b[m * p + m], 0));
    return has_results(model) ? keep_results(model, c)
                              : model->kind->quadratic->keep_errors(model, c);
}

static bool is_rough(const sandwich *s) {
    return least_bend(s) > MOST_ROUGHNESS * s->bend;
}

/* The optimism, over the directions that the fit could take. */
static unnorm_status assess(sandwich *s, double *cross) {
    const int64_t p = s->p;
    /* A smooth loss that is far from quadratic only needs shorter steps. */
    if (is_rough(s) && !s->sampled->is_exact) {
        s->bend /= 100;
        s->error = 0;
        UN_TRY(un_sandwich_hessian(s));
    }
    if (is_rough(s))
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "the loss is too rough in its parameters for the Hessian that a criterion "
                       "needs; use more rows or a smooth model, or compare the objectives on "
                       "held-out rows");
    UN_TRY(un_sandwich_gradients(s, cross));
    double shift = 0, own_size = 0, reported_size = 0;
    for (int64_t k = 0; k < p; k++) {
        own_size += s->b[k * (p + 1)];
        reported_size += fabs(cross[k * (p + 1)]);
    }
    un_scale(p * p, un_sample_size(s->fit->training.view->dataset, UN_FOR_INFERENCE), cross);
    const un_information found = {p, s->exact_loss, s->ahead, s->a, cross, s->groups};
    for (int64_t k = 0; k < p; k++)
        found.gradient[k] = s->gradient[s->places[k]] * s->steps[k];
    UN_TRY(un_keep_unit_rows(s->trial, s->steps, &found));
    for (int64_t k = 0; k < p; k++)
        if (s->at_bound[k])
            un_leave_out(&found, k, s->bend);
    UN_TRY(un_find_optimism(s->fit, &found, least_bend(s)));
    UN_TRY(find_criterion_shift(s, &shift));
    s->fit->optimism->loss += shift;
    s->fit->optimism->excess *= own_size > 0 ? reported_size / own_size : 1;
    return UNNORM_OK;
}

static unnorm_status estimate(sandwich *s, un_arena *arena) {
    const un_sampled_loss *sampled = s->sampled;
    const int64_t p = s->p;
    const double constant = constant_of(s);
    double *curvatures = un_vector(arena, p), *inverse = un_matrix(arena, p, p);
    double *cross = un_matrix(arena, p, p);
    UN_TRY(arena->status);
    UN_TRY(un_groups_open(s->fit->training.view->dataset, arena, &s->groups));
    UN_TRY(unnorm_model_clone(s->fit->model, &s->trial));
    UN_TRY(sampled->measure(sampled->context, s->fit->model, constant, false, &s->exact_loss,
                            s->gradient));
    UN_TRY(sampled->measure(sampled->context, s->fit->model, constant, true, &s->loss, NULL));
    UN_TRY(un_comm_broadcast(&s->fit->training.view->dataset->comm, &s->loss, 1));
    s->bend = (sampled->is_exact ? BEND_IF_EXACT : BEND) * size_of_loss(s);
    UN_TRY(un_sandwich_hessian(s));
    if (s->fit->optimism)
        return assess(s, cross);
    bool isolated = false;
    UN_TRY(check_optimum(s, curvatures, &isolated));
    if (!isolated)
        return UNNORM_OK;
    for (int64_t i = 0; i < p; i++)
        un_scale(p, 1 / sqrt(curvatures[i]), s->a + i * p);
    un_gemm_f64(UN_AT_B, p, p, p, s->a, s->a, 0, inverse);
    judge_stop(s, inverse);
    UN_TRY(un_sandwich_gradients(s, cross));
    return store(s, inverse, cross);
}

static unnorm_status assess_without_parameters(un_fit *fit, const un_sampled_loss *loss) {
    UN_TRY(un_find_optimism(fit, &(un_information){.loss = NAN}, 0));
    sandwich s = {.fit = fit, .sampled = loss};
    double shift = 0;
    if (loss->criterion_context)
        UN_TRY(loss->measure(loss->context, fit->model, 0, false, &s.exact_loss, NULL));
    UN_TRY(find_criterion_shift(&s, &shift));
    fit->optimism->loss += shift;
    return UNNORM_OK;
}

unnorm_status un_add_barrier(const unnorm_model *model, bool for_differences, double *value,
                             double *gradient) {
    double penalty = 0;
    if (model->kind->optimizer && model->kind->optimizer->barrier)
        UN_TRY(model->kind->optimizer->barrier(model, &penalty, gradient));
    *value += for_differences ? penalty : 0;
    return UNNORM_OK;
}

const char *un_sandwich_obstacle(const un_fit *fit) {
    const unnorm_model *model = fit->model;
    const int64_t p = un_n_parameters(model);
    if (!has_results(model) && !model->kind->quadratic)
        return "this kind of model has none";
    if (fit->estimator->batch_size > 0)
        return "minibatches stop short of the optimum";
    if (fit->training.view->precision != UNNORM_DOUBLE)
        return "they need double precision";
    if (p > (has_results(model) ? UN_MOST_DIFFERENCED_FOR_CRITERION : UN_MOST_SANDWICH_PARAMETERS))
        return has_results(model) ? "there are over 1,024 parameters"
                                  : "there are over 256 parameters";
    return un_has_fixed_array(model) ? "parameters are held fixed" : NULL;
}

unnorm_status un_fill_sandwich(un_fit *fit, const un_sampled_loss *loss) {
    const unnorm_stop stop = fit->report->stop;
    if (fit->optimism)
        UN_TRY(un_check_criterion_size(fit->model, UN_MOST_DIFFERENCED_FOR_CRITERION));
    else if ((stop != UNNORM_STOP_CONVERGED && stop != UNNORM_STOP_STALLED) ||
             un_sandwich_obstacle(fit))
        return UNNORM_OK;
    const int64_t n_parameters = un_n_parameters(fit->model);
    UN_ARENA(arena);
    int64_t *places = un_take(&arena, n_parameters + 1, sizeof *places);
    UN_TRY(arena.status);
    const int64_t n_free = un_list_moved(fit->model, places);
    if (n_free == 0 && !(fit->optimism && loss->constant))
        return fit->optimism ? assess_without_parameters(fit, loss) : UNNORM_OK;
    places[n_free] = n_parameters;
    const int64_t p = n_free + (loss->constant != NULL);
    sandwich s = {.fit = fit,
                  .sampled = loss,
                  .n_free = n_free,
                  .p = p,
                  .places = places,
                  .gradient = un_vector(&arena, n_parameters + 1),
                  .steps = un_vector(&arena, p),
                  .a = un_matrix(&arena, p, p),
                  .b = un_matrix(&arena, p, p),
                  .ahead = un_vector(&arena, n_parameters + 1),
                  .behind = un_vector(&arena, n_parameters + 1),
                  .at_bound = un_take(&arena, p, sizeof(bool))};
    UN_TRY(arena.status);
    const unnorm_status status = estimate(&s, &arena);
    unnorm_model_free(s.trial);
    return un_fit_absorb_cancellation(fit, status);
}
