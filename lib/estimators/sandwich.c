/* cov θ = A⁻¹BA⁻¹/n, where A is the Hessian of J and B the covariance of one row's gradient; with
 * two samples, B/n is the sum of theirs. Both come from central differences in θ, and are held in
 * units of those differences' steps, which are chosen so that J bends alike along each. */
#include "estimators/sandwich.h"

#include <string.h>

#include "core/parameters.h"
#include "core/quadratic.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/interval.h"
#include "numeric/lapack.h"

/* A step's second difference of J, relative to J: far above rounding, and still quadratic. */
static const double BEND = 1e-4, BEND_IF_EXACT = 1e-7;

/* The optimum counts as reached if a Newton step would gain less than this part of J. */
static const double NEGLIGIBLE_GAIN = 1e-7;

enum {
    MOST_STEP_TRIALS = 12
};

typedef struct sandwich {
    un_fit *fit;
    const un_sampled_loss *sampled;
    int64_t n_free, p; /* The parameters that the fit moved, and those with the constant. */
    int64_t *places;   /* Where each of the p is in the loss's gradient. */
    double loss, bend;
    double error; /* The largest that an entry of A has shown. */
    double *gradient, *steps, *a, *b;
    double *ahead, *behind;  /* Gradients a step away. */
    unnorm_model **stepped;  /* For each parameter, the model a step ahead and a step behind, */
    double *constants;       /* its constant, */
    un_row_function *losses; /* and its rows' losses. */
    un_list pinned;          /* Parameters with no room for a step. */
    un_list idle;            /* Others, along which no bend can be measured. */
} sandwich;

static double size_of_loss(const sandwich *s) {
    return fmax(fabs(s->loss), 0.1);
}

static int find_array(const unnorm_model *model, const char *name) {
    for (int i = 0; model->kind->arrays[i].name; i++)
        if (strcmp(model->kind->arrays[i].name, name) == 0)
            return i;
    return -1;
}

static int find_result(const unnorm_model *model, const char *name, int64_t length) {
    const int i = find_array(model, name);
    return i >= 0 && model->kind->arrays[i].role == UN_RESULT && un_length(model, i) == length ? i
                                                                                               : -1;
}

/* Entry k of the parameter vector, and how far it is from its bounds. */
static double *entry_of(const unnorm_model *model, int64_t k, double *room) {
    const un_array_spec *specs = model->kind->arrays;
    int i = 0;
    for (; specs[i].role != UN_PARAMETER || k >= un_length(model, i); i++)
        k -= specs[i].role == UN_PARAMETER ? un_length(model, i) : 0;
    const double *bounds = un_values(model, specs[i].original);
    un_interval interval = {-INFINITY, INFINITY};
    if (specs[i].constraint == UN_BOUNDED && bounds)
        interval = (un_interval){bounds[2 * k], bounds[2 * k + 1]};
    if (specs[i].constraint == UN_POSITIVE || specs[i].constraint == UN_NON_NEGATIVE)
        interval.lower = 0;
    *room = un_distance_to_end(interval, un_values(model, i)[k]);
    return un_values(model, i) + k;
}

/* Parameter k as one of the stepped models has it. */
static double *stepped_entry(const sandwich *s, int64_t k, int side, double *room) {
    *room = INFINITY;
    return k < s->n_free ? entry_of(s->stepped[2 * k + side], s->places[k], room)
                         : &s->constants[2 * k + side];
}

static void list_parameter(const sandwich *s, int64_t k, un_list *list) {
    if (k < s->n_free)
        un_list_add(list, "%" PRId64, s->places[k]);
    else
        un_list_add(list, "log Z");
}

/* Moves parameter k's two models, and gives J's second difference between them. */
static unnorm_status try_step(sandwich *s, int64_t k, double centre, double step, double *bend) {
    double room = 0, losses[2] = {0};
    for (int side = 0; side < 2; side++) {
        *stepped_entry(s, k, side, &room) = side ? centre - step : centre + step;
        UN_TRY(s->sampled->measure(s->sampled->context, s->stepped[2 * k + side],
                                   s->constants[2 * k + side], true, &losses[side],
                                   side ? s->behind : s->ahead));
    }
    s->steps[k] = step;
    *bend = fabs(losses[0] + losses[1] - 2 * s->loss);
    return un_comm_broadcast(&s->fit->training.view->dataset->comm, bend, 1);
}

/* Chooses step k and fills row k of A, still to be multiplied by the other steps. */
static unnorm_status differentiate(sandwich *s, int64_t k) {
    double room = 0, bend = 0;
    const double centre = *stepped_entry(s, k, 0, &room), size = fabs(centre);
    double step = fmin(0x1p-8 * (size > 0 ? size : 1), room / 2);
    for (int trial = 0; trial < MOST_STEP_TRIALS; trial++) {
        UN_TRY(try_step(s, k, centre, step, &bend));
        const double factor = isfinite(bend) ? fmin(fmax(sqrt(s->bend / bend), 1e-3), 1e3) : 0.1;
        if (factor > 0.5 && (factor < 2 || step == room / 2))
            break;
        step = fmin(step * factor, room / 2);
    }
    for (int64_t l = 0; l < s->p; l++)
        s->a[k * s->p + l] = (s->ahead[s->places[l]] - s->behind[s->places[l]]) / 2;
    /* Where the values and the gradients disagree on the bend, both are rounding error. */
    const double from_gradients = fabs(s->a[k * s->p + k] * s->steps[k]);
    s->error = fmax(s->error, fabs(from_gradients - bend));
    double measurable = bend > 1e-4 * s->bend && fabs(from_gradients - bend) < bend / 4;
    UN_TRY(un_comm_broadcast(&s->fit->training.view->dataset->comm, &measurable, 1));
    if (measurable == 0)
        list_parameter(s, k, s->steps[k] == room / 2 ? &s->pinned : &s->idle);
    return UNNORM_OK;
}

/* Adds w g gᵀ to a lower triangle and then w g, where g is a row's gradient in units of the steps.
 */
static unnorm_status add_gradients(const void *state, const un_tile *tile, double *sum) {
    const sandwich *s = state;
    const int64_t lanes = tile->lanes;
    const double *weights = tile->weights;
    double *g = tile->scratch, *behind = g + s->p * lanes;
    un_tile rest = *tile;
    rest.scratch = behind + lanes;
    for (int64_t k = 0; k < s->p; k++) {
        const un_row_function *pair = s->losses + 2 * k;
        UN_TRY(pair[0].apply(pair[0].state, &rest, g + k * lanes));
        UN_TRY(pair[1].apply(pair[1].state, &rest, behind));
        for (int64_t i = 0; i < lanes; i++) {
            const double slope = (g[k * lanes + i] - behind[i]) / 2;
            sum[s->p * s->p + k] += weights[i] * slope;
            g[k * lanes + i] = sqrt(weights[i]) * slope;
        }
    }
    un_add_gram_f64(s->p, lanes, g, sum);
    return UNNORM_OK;
}

/* Adds one sample's B/n to `b`. */
static unnorm_status add_sample(sandwich *s, int sample) {
    const int64_t p = s->p;
    un_view *view = s->sampled->samples[sample];
    UN_ARENA(arena);
    double *squares = un_matrix(&arena, p + 1, p);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < 2 * p; i++)
        UN_TRY(s->sampled->bind_terms(s->sampled->context, sample, s->stepped[i], s->constants[i],
                                      &arena, &s->losses[i]));
    un_summand summand = {
        .add = add_gradients, .state = s, .length = (p + 1) * p, .needs = s->losses[0].needs};
    summand.needs.flops_per_row *= 2 * (double)p;
    summand.needs.panels += p + 1;
    UN_TRY(un_sum_rows(view, &summand, squares));
    const double *mean = squares + p * p;
    for (int64_t k = 0; k < p; k++) {
        for (int64_t l = 0; l <= k; l++) {
            s->b[k * p + l] += (squares[k * p + l] - mean[k] * mean[l]) /
                               un_sample_size(view->dataset, UN_FOR_INFERENCE);
            s->b[l * p + k] = s->b[k * p + l];
        }
    }
    return UNNORM_OK;
}

/* Replaces A by its eigenvectors, and lists the parameters of those along which J does not
 * measurably rise. A's asymmetry also shows how accurate it is. */
static unnorm_status find_flat(sandwich *s, double *curvatures, un_list *flat) {
    const int64_t p = s->p;
    double error = s->error;
    for (int64_t i = 0; i < p * p; i++)
        s->a[i] = isfinite(s->a[i]) ? s->a[i] * s->steps[i % p] : 0;
    for (int64_t k = 0; k < p; k++) {
        for (int64_t l = 0; l < k; l++) {
            error = fmax(error, fabs(s->a[k * p + l] - s->a[l * p + k]));
            s->a[k * p + l] = (s->a[k * p + l] + s->a[l * p + k]) / 2;
        }
    }
    UN_TRY(un_comm_broadcast(&s->fit->training.view->dataset->comm, s->a, p * p));
    UN_TRY(un_comm_broadcast(&s->fit->training.view->dataset->comm, &error, 1));
    UN_TRY(un_symmetric_eigen(p, s->a, curvatures));
    for (int64_t k = 0; k < p; k++) {
        double share = 0;
        for (int64_t i = 0; i < p && curvatures[i] < fmax(10 * error, 1e-7 * s->bend); i++)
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

static unnorm_status store(const sandwich *s, const double *inverse) {
    unnorm_model *model = s->fit->model;
    const int64_t p = s->p, m = s->n_free, n = un_n_parameters(model);
    un_gemm_f64(UN_A_B, p, p, p, inverse, s->b, 0, s->a);
    un_gemm_f64(UN_A_B, p, p, p, s->a, inverse, 0, s->b);
    const un_dataset *dataset = s->fit->training.view->dataset;
    un_list certain = {0};
    for (int64_t k = 0; k < m; k++)
        if (un_sample_size(dataset, UN_FOR_INFERENCE) * s->b[k * p + k] * s->bend <=
            UN_LEAST_VARIANCE)
            list_parameter(s, k, &certain);
    if (warn_of(s, &certain, "no row has any bearing on these parameters",
                "check that the rows fill the domain that is declared"))
        return UNNORM_OK;
    un_check_sample_size(dataset, "standard errors", s->fit->training.warnings);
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

static unnorm_status estimate(sandwich *s, un_arena *arena) {
    const un_sampled_loss *sampled = s->sampled;
    const int64_t p = s->p;
    const double constant = sampled->constant ? *sampled->constant : 0;
    double *curvatures = un_vector(arena, p), *inverse = un_matrix(arena, p, p);
    UN_TRY(arena->status);
    un_fill(2 * p, constant, s->constants);
    for (int64_t i = 0; i < 2 * p; i++)
        UN_TRY(unnorm_model_clone(s->fit->model, &s->stepped[i]));
    UN_TRY(
        sampled->measure(sampled->context, s->fit->model, constant, false, &s->loss, s->gradient));
    UN_TRY(sampled->measure(sampled->context, s->fit->model, constant, true, &s->loss, NULL));
    UN_TRY(un_comm_broadcast(&s->fit->training.view->dataset->comm, &s->loss, 1));
    s->bend = (sampled->is_exact ? BEND_IF_EXACT : BEND) * size_of_loss(s);
    for (int64_t k = 0; k < p; k++)
        UN_TRY(differentiate(s, k));
    bool isolated = false;
    UN_TRY(check_optimum(s, curvatures, &isolated));
    if (!isolated)
        return UNNORM_OK;
    for (int64_t i = 0; i < p; i++)
        un_scale(p, 1 / sqrt(curvatures[i]), s->a + i * p);
    un_gemm_f64(UN_AT_B, p, p, p, s->a, s->a, 0, inverse);
    judge_stop(s, inverse);
    for (int i = 0; i < UN_COUNT(sampled->samples) && sampled->samples[i]; i++)
        UN_TRY(add_sample(s, i));
    return store(s, inverse);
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
    if (p > UN_MOST_SANDWICH_PARAMETERS)
        return "there are over 256 parameters";
    return un_free_length(model) != p ? "parameters are held fixed" : NULL;
}

/* A model may list single parameters that its fit leaves alone, in an array "held". */
static bool is_held(const unnorm_model *model, int64_t k) {
    const int array = find_array(model, "held");
    const double *held = array < 0 ? NULL : un_values(model, array);
    for (int64_t i = 0; held && i < un_length(model, array); i++)
        if (held[i] == (double)k)
            return true;
    return false;
}

unnorm_status un_fill_sandwich(un_fit *fit, const un_sampled_loss *loss) {
    const unnorm_stop stop = fit->report->stop;
    if ((stop != UNNORM_STOP_CONVERGED && stop != UNNORM_STOP_STALLED) || un_sandwich_obstacle(fit))
        return UNNORM_OK;
    const int64_t n_parameters = un_n_parameters(fit->model);
    UN_ARENA(arena);
    int64_t *places = un_take(&arena, n_parameters + 1, sizeof *places), n_free = 0;
    UN_TRY(arena.status);
    for (int64_t k = 0; k < n_parameters; k++)
        if (!is_held(fit->model, k))
            places[n_free++] = k;
    if (n_free == 0)
        return UNNORM_OK;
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
                  .stepped = un_take(&arena, 2 * p, sizeof(unnorm_model *)),
                  .constants = un_vector(&arena, 2 * p),
                  .losses = un_take(&arena, 2 * p, sizeof(un_row_function))};
    UN_TRY(arena.status);
    const unnorm_status status = estimate(&s, &arena);
    for (int64_t i = 0; i < 2 * p; i++)
        unnorm_model_free(s.stepped[i]);
    return un_fit_absorb_cancellation(fit, status);
}
