/* cov θ = A⁻¹BA⁻¹/n, where A is the Hessian of J and B the covariance of one row's gradient. Both
 * come from central differences in θ, and are held in units of those differences' steps, which are
 * chosen so that J bends alike along each. */
#include "estimators/sandwich.h"

#include <string.h>

#include "model/domain.h"
#include "model/parameters.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* A step's second difference of J, relative to J: far above rounding, and still quadratic. */
static const double BEND = 1e-4;

/* The optimum counts as reached if a Newton step would gain less than this part of J. */
static const double NEGLIGIBLE_GAIN = 1e-7;

enum {
    MOST_PARAMETERS = 256,
    MOST_STEP_TRIALS = 12
};

typedef struct sandwich {
    un_fit *fit;
    un_differences options;
    int64_t p;
    double loss, bend;
    double error; /* The largest that an entry of A has shown. */
    double *gradient, *steps, *a, *b;
    double *ahead, *behind;  /* Gradients a step away. */
    unnorm_model **stepped;  /* For each parameter, the model a step ahead and a step behind ... */
    un_row_function *losses; /* ... and its rows' losses. */
    un_list pinned;          /* Parameters with no room for a step. */
    un_list idle;            /* Others, along which no bend can be measured. */
} sandwich;

static int find_result(const unnorm_model *model, const char *name, int64_t length) {
    const un_array_spec *specs = model->kind->arrays;
    for (int i = 0; specs[i].name; i++)
        if (specs[i].role == UN_RESULT && strcmp(specs[i].name, name) == 0)
            return un_length(model, i) == length ? i : -1;
    return -1;
}

/* Entry k of the natural vector, and how far it is from its bounds. */
static double *entry_of(const unnorm_model *model, int64_t k, double *room) {
    const un_array_spec *specs = model->kind->arrays;
    int i = 0;
    for (; specs[i].role != UN_PARAMETER || k >= un_length(model, i); i++)
        k -= specs[i].role == UN_PARAMETER ? un_length(model, i) : 0;
    const double *bounds = un_values(model, specs[i].original);
    un_domain interval = {-INFINITY, INFINITY};
    if (specs[i].constraint == UN_BOUNDED && bounds)
        interval = (un_domain){bounds[2 * k], bounds[2 * k + 1]};
    if (specs[i].constraint == UN_POSITIVE || specs[i].constraint == UN_NON_NEGATIVE)
        interval.lower = 0;
    *room = un_room(&interval, un_values(model, i)[k]);
    return un_values(model, i) + k;
}

/* Moves parameter k's two models, and gives J's second difference between them. */
static unnorm_status try_step(sandwich *s, int64_t k, double step, double *bend) {
    double room = 0, losses[2] = {0};
    const double centre = *entry_of(s->fit->model, k, &room);
    for (int side = 0; side < 2; side++) {
        unnorm_model *model = s->stepped[2 * k + side];
        *entry_of(model, k, &room) = side ? centre - step : centre + step;
        UN_TRY(un_score_matching_by_differences(model, s->fit->training.view, s->options,
                                                &losses[side], side ? s->behind : s->ahead));
    }
    s->steps[k] = step;
    *bend = fabs(losses[0] + losses[1] - 2 * s->loss);
    return un_team_broadcast(&s->fit->training.view->dataset->team, bend, 1);
}

/* Chooses step k and fills row k of A, still to be multiplied by the other steps. */
static unnorm_status differentiate(sandwich *s, int64_t k) {
    double room = 0, bend = 0;
    const double size = fabs(*entry_of(s->fit->model, k, &room));
    double step = fmin(0x1p-8 * (size > 0 ? size : 1), room / 2);
    for (int trial = 0; trial < MOST_STEP_TRIALS; trial++) {
        UN_TRY(try_step(s, k, step, &bend));
        const double factor = isfinite(bend) ? fmin(fmax(sqrt(s->bend / bend), 1e-3), 1e3) : 0.1;
        if (factor > 0.5 && (factor < 2 || step == room / 2))
            break;
        step = fmin(step * factor, room / 2);
    }
    for (int64_t l = 0; l < s->p; l++)
        s->a[k * s->p + l] = (s->ahead[l] - s->behind[l]) / 2;
    /* Where the values and the gradients disagree on the bend, both are rounding error. */
    const double from_gradients = fabs(s->a[k * s->p + k] * s->steps[k]);
    s->error = fmax(s->error, fabs(from_gradients - bend));
    double measurable = bend > 1e-4 * s->bend && fabs(from_gradients - bend) < bend / 4;
    UN_TRY(un_team_broadcast(&s->fit->training.view->dataset->team, &measurable, 1));
    if (measurable == 0)
        un_list_add(s->steps[k] == room / 2 ? &s->pinned : &s->idle, "%" PRId64, k);
    return UNNORM_OK;
}

/* Adds w g gᵀ to a lower triangle, where g is a row's gradient in units of the steps. */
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
        for (int64_t i = 0; i < lanes; i++)
            g[k * lanes + i] = sqrt(weights[i]) * (g[k * lanes + i] - behind[i]) / 2;
    }
    un_add_gram_f64(s->p, lanes, g, sum);
    return UNNORM_OK;
}

static unnorm_status fill_b(sandwich *s, un_arena *arena) {
    for (int64_t i = 0; i < 2 * s->p; i++)
        UN_TRY(un_bind_row_losses(s->stepped[i], s->options, arena, &s->losses[i]));
    un_summand summand = {
        .add = add_gradients, .state = s, .length = s->p * s->p, .needs = s->losses[0].needs};
    summand.needs.flops_per_row *= 2 * (double)s->p;
    summand.needs.panels += s->p + 1;
    UN_TRY(un_sum_rows(s->fit->training.view, &summand, s->b));
    for (int64_t k = 0; k < s->p; k++)
        for (int64_t l = 0; l < k; l++)
            s->b[l * s->p + k] = s->b[k * s->p + l];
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
    UN_TRY(un_team_broadcast(&s->fit->training.view->dataset->team, s->a, p * p));
    UN_TRY(un_team_broadcast(&s->fit->training.view->dataset->team, &error, 1));
    UN_TRY(un_symmetric_eigen(p, s->a, curvatures));
    for (int64_t k = 0; k < p; k++) {
        double share = 0;
        for (int64_t i = 0; i < p && curvatures[i] < fmax(10 * error, 1e-7 * s->bend); i++)
            share += pow(s->a[i * p + k], 2);
        if (share > 0.1 / (double)p)
            un_list_add(flat, "%" PRId64, k);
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
            gain += s->gradient[k] * s->steps[k] * inverse[k * s->p + l] * s->steps[l] *
                    s->gradient[l] / 2;
    if (isnan(s->fit->estimator->tolerance))
        s->fit->report->stop =
            gain <= NEGLIGIBLE_GAIN * s->bend / BEND ? UNNORM_STOP_CONVERGED : UNNORM_STOP_STALLED;
}

static unnorm_status store(const sandwich *s, const double *inverse, int covariance, int errors) {
    unnorm_model *model = s->fit->model;
    const int64_t p = s->p;
    const double n = s->fit->training.view->dataset->total_weight;
    un_gemm_f64(UN_A_B, p, p, p, inverse, s->b, 0, s->a);
    un_gemm_f64(UN_A_B, p, p, p, s->a, inverse, 0, s->b);
    UN_TRY(un_make_array(model, covariance));
    UN_TRY(un_make_array(model, errors));
    double *c = un_values(model, covariance);
    for (int64_t k = 0; k < p; k++) {
        for (int64_t l = 0; l <= k; l++)
            c[k * p + l] = c[l * p + k] = s->steps[k] * s->b[k * p + l] * s->steps[l] / n;
        un_values(model, errors)[k] = sqrt(fmax(c[k * p + k], 0));
    }
    if (!isfinite(un_largest(p * p, c)))
        un_model_forget_results(model);
    return UNNORM_OK;
}

static unnorm_status estimate(sandwich *s, int covariance, int errors, un_arena *arena) {
    const int64_t p = s->p;
    double *curvatures = un_vector(arena, p), *inverse = un_matrix(arena, p, p);
    UN_TRY(arena->status);
    for (int64_t i = 0; i < 2 * p; i++)
        UN_TRY(unnorm_model_clone(s->fit->model, &s->stepped[i]));
    UN_TRY(un_score_matching_by_differences(s->fit->model, s->fit->training.view, s->options,
                                            &s->loss, s->gradient));
    s->options.coarse = true;
    UN_TRY(un_score_matching_by_differences(s->fit->model, s->fit->training.view, s->options,
                                            &s->loss, NULL));
    UN_TRY(un_team_broadcast(&s->fit->training.view->dataset->team, &s->loss, 1));
    s->bend = BEND * fmax(fabs(s->loss), 0.1);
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
    UN_TRY(fill_b(s, arena));
    return store(s, inverse, covariance, errors);
}

unnorm_status un_fill_sandwich(un_fit *fit, un_differences options) {
    const int64_t p = un_natural_length(fit->model);
    if (p > MOST_PARAMETERS || un_free_length(fit->model) != p)
        return UNNORM_OK;
    const int covariance = find_result(fit->model, "covariance", p * p);
    const int errors = find_result(fit->model, "standard_errors", p);
    if (covariance < 0 || errors < 0)
        return UNNORM_OK;
    UN_ARENA(arena);
    sandwich s = {.fit = fit,
                  .options = options,
                  .p = p,
                  .gradient = un_vector(&arena, p),
                  .steps = un_vector(&arena, p),
                  .a = un_matrix(&arena, p, p),
                  .b = un_matrix(&arena, p, p),
                  .ahead = un_vector(&arena, p),
                  .behind = un_vector(&arena, p),
                  .stepped = un_take(&arena, 2 * p, sizeof(unnorm_model *)),
                  .losses = un_take(&arena, 2 * p, sizeof(un_row_function))};
    UN_TRY(arena.status);
    const unnorm_status status = estimate(&s, covariance, errors, &arena);
    for (int64_t i = 0; i < 2 * p; i++)
        unnorm_model_free(s.stepped[i]);
    return status;
}
