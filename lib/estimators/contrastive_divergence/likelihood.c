/* J = −E f + log Σᵢ exp(f(zᵢ) + log wᵢ). With the nodes of a quadrature rule this is the negative
 * log-likelihood; with draws from a nearby model q, and w = 1/q, it estimates that up to a constant
 * (Geyer and Thompson 1992). */
#include "core/input.h"
#include "core/parameters.h"
#include "estimators/contrastive_divergence/contrastive_divergence.h"
#include "estimators/sandwich.h"
#include "numeric/dense.h"

/* A fit that begins to sum may go on to parameters that need a finer rule. */
enum {
    MOST_NODES_TO_BEGIN = 1 << 17,
    MOST_NODES = 1 << 20
};

typedef struct likelihood {
    const un_fit *fit;
    const un_nodes *draws; /* NULL for quadrature. */
} likelihood;

/* Adds log Z and its gradient. */
static unnorm_status add_log_partition(const unnorm_model *model, const un_nodes *nodes,
                                       double *value, double *gradient) {
    const int64_t n = nodes->count;
    UN_ARENA(arena);
    double *terms = un_vector(&arena, n), largest = -INFINITY, sum = 0;
    UN_TRY(arena.status);
    UN_TRY(un_energies_at(model, nodes->rows, n, terms));
    for (int64_t i = 0; i < n; i++)
        largest = fmax(largest, terms[i] += nodes->log_weights[i]);
    for (int64_t i = 0; i < n; i++)
        sum += terms[i] = terms[i] - largest > -60 ? exp(terms[i] - largest) : 0;
    *value += isfinite(largest) ? largest + log(sum) : NAN;
    if (!gradient || !isfinite(largest))
        return UNNORM_OK;
    un_scale(n, (double)n / sum, terms);
    return un_add_mean_gradient(model, nodes->rows, terms, n, 1, gradient);
}

static unnorm_status add_sum(const unnorm_model *model, double *value, double *gradient) {
    UN_ARENA(arena);
    un_nodes nodes;
    UN_TRY(un_find_nodes(model, MOST_NODES, &arena, &nodes));
    if (nodes.count > 0)
        return add_log_partition(model, &nodes, value, gradient);
    *value = NAN;
    return UNNORM_OK;
}

static unnorm_status measure(const void *context, const unnorm_model *model, double constant,
                             bool for_differences, double *value, double *gradient) {
    (void)constant, (void)for_differences;
    const likelihood *s = context;
    un_view *view = s->fit->training.view;
    *value = 0;
    un_fill(gradient ? un_n_parameters(model) : 0, 0, gradient);
    UN_TRY(un_comm_check(&view->dataset->comm,
                         s->draws ? add_log_partition(model, s->draws, value, gradient)
                                  : add_sum(model, value, gradient)));
    return un_add_mean_energy(model, view, -1, value, gradient);
}

/* A row's term is −f + log Z. Neither the sign nor the constant changes a covariance. */
static unnorm_status bind_terms(const void *context, int sample, const unnorm_model *model,
                                double constant, un_arena *arena, un_row_function *function) {
    (void)context, (void)sample, (void)constant;
    un_energy energy;
    UN_TRY(model->kind->energy->bind(model, UNNORM_DOUBLE, arena, &energy));
    *function = (un_row_function){energy.forward, energy.state, 1, energy.needs};
    return UNNORM_OK;
}

static unnorm_status find_errors(un_fit *fit, const likelihood *s) {
    return un_fill_sandwich(fit, &(un_sampled_loss){.context = s,
                                                    .samples = {fit->training.view},
                                                    .is_exact = true,
                                                    .measure = measure,
                                                    .bind_terms = bind_terms});
}

/* What the loss gains in the data's coordinates. A direction that whitening dropped has variance 1.
 */
static double loss_of_map(const unnorm_model *model) {
    const int64_t n_dropped =
        un_whitens(model) ? model->sizes[UN_RANK] - model->sizes[UN_N_COMPONENTS] : 0;
    return un_input_log_partition(model) + (double)n_dropped / 2;
}

static unnorm_status evaluate(void *context, double *value, double *gradient) {
    const likelihood *s = context;
    UN_TRY(measure(s, s->fit->model, 0, false, value, gradient));
    *value += loss_of_map(s->fit->model);
    return UNNORM_OK;
}

unnorm_status un_cd_can_sum(const un_fit *fit, bool *can_sum) {
    un_communicator *comm = &fit->training.view->dataset->comm;
    UN_ARENA(arena);
    un_nodes nodes = {0};
    if (un_may_integrate(fit->model) && un_count_columns(fit->model).given == 0)
        UN_TRY(un_comm_check(comm, un_find_nodes(fit->model, MOST_NODES_TO_BEGIN, &arena, &nodes)));
    double count = (double)nodes.count;
    UN_TRY(un_comm_broadcast(comm, &count, 1));
    *can_sum = count > 0;
    return UNNORM_OK;
}

unnorm_status un_cd_exact_loss(const un_fit *fit, double *loss) {
    unnorm_model *model = fit->model;
    UN_TRY(un_model_refresh(model));
    *loss = NAN;
    if (model->partition_origin == UN_PARTITION_EXACT) {
        *loss = model->log_partition + loss_of_map(model);
        return un_add_mean_energy(model, fit->training.view, -1, loss, NULL);
    }
    return un_may_integrate(model) && un_count_columns(model).given == 0
               ? evaluate(&(likelihood){fit}, loss, NULL)
               : UNNORM_OK;
}

unnorm_status un_cd_finish_exactly(un_fit *fit) {
    likelihood s = {fit};
    const un_loss loss = {.context = &s,
                          .evaluate = evaluate,
                          .rounding = 1e-14,
                          .has_kinks = un_has_kinks(fit->model)};
    UN_TRY(un_minimize(fit, &loss, fit->model->kind->optimizer));
    return find_errors(fit, &s);
}

unnorm_status un_cd_errors_from_draws(const un_fit *fit, double *rows, int64_t n_rows) {
    UN_ARENA(arena);
    const un_nodes draws = {n_rows, rows, un_vector(&arena, n_rows)};
    UN_TRY(arena.status);
    UN_TRY(un_comm_check(&fit->training.view->dataset->comm,
                         un_energies_at(fit->model, rows, n_rows, draws.log_weights)));
    un_scale(n_rows, -1, draws.log_weights);
    /* These draws put the optimum a little elsewhere, so they must not judge the fit's stop, which
     * the sandwich does unless there is a tolerance. */
    unnorm_estimator estimator = *fit->estimator;
    estimator.tolerance = 0;
    un_fit fitted = *fit;
    fitted.estimator = &estimator;
    return find_errors(&fitted, &(likelihood){fit, &draws});
}
