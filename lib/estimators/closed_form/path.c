/* A path of l1 penalties, each started from the last, and the choice among them by eBIC. */
#include <math.h>

#include "base/threads.h"
#include "estimators/closed_form/dense_misfit.h"
#include "numeric/dense.h"

static const double DEFAULT_TOLERANCE = 1e-6, LEAST_TOLERANCE = 1e-13;

/* What rounding leaves of the gradient, for each unit of the largest parameter. */
static const double ROUNDING = 1e-14;

/* eBIC has too few rows if it needs a partial correlation above this to admit an edge. */
static const double STRONG_CORRELATION = 0.45;

/* An automatic path ends once the graph has grown this often since the best eBIC. */
enum {
    PATIENCE = 5
};

typedef struct walk {
    un_fit *fit;
    un_lasso lasso;
    const double *excess;
    double tolerance;
    un_path path;
    double *best, best_objective;
    int64_t n_coefficients; /* Of the last graph's edges. */
    double *losses;         /* n_blocks */
    double *covariance; /* For un_dense_misfit, if that is used. */
    double *last_joined; /* n_nodes × n_nodes: the length of the path when each pair last was. */
} walk;

static unnorm_status solve(walk *w, double alpha) {
    un_fit *fit = w->fit;
    un_communicator *comm = &un_fit_dataset(fit)->comm;
    w->lasso.effort = 0;
    for (int64_t done = 0;; done++) {
        double violation = un_lasso_violation(&w->lasso, alpha) -
                           ROUNDING * un_largest(w->lasso.form->n_parameters, w->lasso.theta);
        UN_TRY(un_comm_broadcast(comm, &violation, 1));
        if (violation <= w->tolerance)
            return UNNORM_OK;
        if (done == fit->estimator->max_iterations) {
            fit->report->stop = UNNORM_STOP_ITERATION_LIMIT;
            return UNNORM_OK;
        }
        UN_TRY(un_comm_check(comm, un_lasso_descend(&w->lasso, alpha, w->tolerance)));
        UN_TRY(un_fit_progress(fit, un_lasso_objective(&w->lasso, alpha)));
        UN_TRY(un_comm_check(comm, un_poll()));
    }
}

/* The least α that gives no edge. */
static unnorm_status find_largest_penalty(walk *w, double *alpha) {
    UN_TRY(solve(w, INFINITY));
    *alpha = 0;
    for (int64_t i = 0; i < w->lasso.form->n_parameters; i++)
        if (un_is_edge(&w->lasso, i))
            *alpha = fmax(*alpha, fabs(w->lasso.gradient[i]) / w->lasso.scales[i] / 2);
    return UNNORM_OK;
}

static double log_binomial(int64_t n, int64_t k) {
    double sum = 0;
    for (int64_t i = 0; i < un_min(k, n - k); i++)
        sum += log((double)(n - i) / (double)(i + 1));
    return sum;
}

/* eBIC's first term, over n. Published, it is 2J. But a false edge lowers 2nJ by about 2uχ², where
 * u = −2Jⱼ is a column's precision given the others, and a likelihood by χ². Calibrated, the term
 * is −Σ ln uⱼ / 2, which is on the likelihood's scale. It goes on in a straight line below u = 1,
 * as angles that are nearly uniform need. */
static unnorm_status find_misfit(walk *w, double *misfit) {
    if (w->covariance)
        return un_dense_misfit(&w->lasso, w->covariance, w->path.entry_penalties, misfit);
    const bool is_calibrated = un_closed_form_of(w->fit)->calibrates_ebic;
    UN_TRY(un_lasso_block_losses(&w->lasso, is_calibrated, w->excess, w->losses));
    *misfit = 0;
    for (int64_t block = 0; block < w->lasso.form->n_blocks; block++) {
        const double u = -2 * w->losses[block];
        *misfit -= is_calibrated ? (u > 1 ? log(u) : u - 1) / 2 : u;
    }
    return UNNORM_OK;
}

/* eBIC = n · misfit + |S| ln n + 2γ ln C(d(d − 1)/2, |S|). An edge between angles has up to four
 * coefficients, and each counts towards the second term. */
static unnorm_status record(walk *w, double alpha) {
    const un_lasso *lasso = &w->lasso;
    const int64_t d = un_n_nodes(lasso->form), at = w->path.length++;
    int64_t n_edges = 0, n_coefficients = 0;
    bool has_new_edge = at == 0;
    for (int64_t i = 0; i < lasso->form->n_parameters; i++) {
        if (lasso->theta[i] == 0 || !un_is_edge(lasso, i))
            continue;
        const int64_t j = un_nodes_of(lasso, i)[0], k = un_nodes_of(lasso, i)[1];
        if (w->last_joined[j * d + k] == 0)
            w->path.entry_penalties[j * d + k] = w->path.entry_penalties[k * d + j] = alpha;
        has_new_edge |= w->last_joined[j * d + k] < (double)at;
        n_edges += w->last_joined[j * d + k] != (double)w->path.length;
        w->last_joined[j * d + k] = (double)w->path.length;
        n_coefficients++;
    }
    un_dataset *dataset = un_fit_dataset(w->fit);
    const double n = un_sample_size(dataset, UN_FOR_INFERENCE),
                 gamma = un_closed_form_of(w->fit)->ebic_gamma;
    /* A refit depends on S alone, and of the penalties that give one S the last shrinks least. */
    const bool refits = un_closed_form_of(w->fit)->calibrates_ebic;
    const bool is_tie = refits && !has_new_edge && n_coefficients == w->n_coefficients;
    double misfit = 0;
    if (!is_tie)
        UN_TRY(find_misfit(w, &misfit));
    w->n_coefficients = n_coefficients;
    double found[] = {is_tie ? w->path.ebic[at - 1]
                             : n * misfit + (double)n_coefficients * log(n) +
                                   2 * gamma * log_binomial(d * (d - 1) / 2, n_edges),
                      (double)n_edges};
    UN_TRY(un_comm_broadcast(&dataset->comm, found, UN_COUNT(found)));
    w->path.penalties[at] = alpha;
    w->path.ebic[at] = found[0];
    w->path.n_edges[at] = found[1];
    if (at == 0 || found[0] <= w->path.ebic[w->path.chosen]) {
        w->path.chosen = at;
        w->best_objective = un_lasso_objective(lasso, alpha);
        un_copy(lasso->form->n_parameters, lasso->theta, w->best);
    }
    return UNNORM_OK;
}

static bool is_past_best(const un_path *path) {
    int64_t n_growths = 0;
    for (int64_t at = path->chosen + 1; at < path->length; at++)
        n_growths += path->n_edges[at] > path->n_edges[at - 1];
    return n_growths >= PATIENCE;
}

static unnorm_status walk_penalties(walk *w) {
    const un_closed_form_options *options = un_closed_form_of(w->fit);
    const bool is_automatic = options->path_ratio > 0;
    double largest = options->penalties[0];
    UN_TRY(un_report_record(w->fit->report,
                            un_lasso_objective(&w->lasso, is_automatic ? 0 : largest)));
    if (is_automatic)
        UN_TRY(find_largest_penalty(w, &largest));
    for (int64_t at = 0; at < options->n_penalties; at++) {
        const double along = is_automatic ? (double)at / (double)(options->n_penalties - 1) : 0;
        const double alpha =
            is_automatic ? largest * pow(options->path_ratio, along) : options->penalties[at];
        UN_TRY(solve(w, alpha));
        UN_TRY(record(w, alpha));
        if (is_automatic && is_past_best(&w->path))
            break;
    }
    return UNNORM_OK;
}

/* The first edge lowers the misfit by about −n ln(1 − ρ²), for a partial correlation ρ, and costs
 * ln n + 2γ ln(d(d − 1)/2). A graph that leaves columns unjoined says little if that ρ is high. */
static void warn_if_rows_are_few(const walk *w) {
    const un_dataset *dataset = un_fit_dataset(w->fit);
    un_warnings *warnings = w->fit->training.warnings;
    const int64_t d = un_n_nodes(w->lasso.form), n_warnings = warnings->count;
    if (!dataset->data->only_moments)
        un_check_sample_size(dataset, "eBIC", warnings);
    if (warnings->count > n_warnings || d < 2)
        return;
    const double n = un_sample_size(dataset, UN_FOR_INFERENCE),
                 n_edges = w->path.n_edges[w->path.chosen];
    const double gamma = un_closed_form_of(w->fit)->ebic_gamma;
    const double price = log(n) + 2 * gamma * log_binomial(d * (d - 1) / 2, 1);
    const double least = sqrt(-expm1(-price / n));
    const bool is_wide = un_is_wide(w->lasso.form, n);
    if ((least > STRONG_CORRELATION && 2 * n_edges < (double)d) || (is_wide && n_edges == 0))
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "%.0f rows are too few for eBIC to find a graph of %" PRId64 " columns: it kept "
                "%.0f edges, and misses any whose partial correlation is below about %.2f; use "
                "more rows or fewer columns, or choose the penalty by cross-validation",
                n, d, n_edges, least);
}

unnorm_status un_follow_path(un_fit *fit, un_quadratic *form, const double *excess) {
    const int64_t length = un_closed_form_of(fit)->n_penalties, d = un_n_nodes(form);
    const double asked = fit->estimator->tolerance;
    UN_ARENA(arena);
    walk w = {.fit = fit,
              .excess = excess,
              .tolerance = isnan(asked) ? DEFAULT_TOLERANCE : fmax(asked, LEAST_TOLERANCE),
              .path = {.penalties = un_vector(&arena, length),
                       .ebic = un_vector(&arena, length),
                       .n_edges = un_vector(&arena, length),
                       .entry_penalties = un_matrix(&arena, d, d)},
              .best = un_vector(&arena, form->n_parameters),
              .losses = un_vector(&arena, d),
              .last_joined = un_matrix(&arena, d, d)};
    if (un_is_dense(form) && un_closed_form_of(fit)->calibrates_ebic) {
        w.covariance = un_matrix(&arena, form->side, form->side);
        UN_TRY(arena.status);
        UN_TRY(un_pilot_covariance(fit, form, w.covariance));
    }
    UN_TRY(un_lasso_start(&w.lasso, form, un_theta(fit), &arena));
    if (w.covariance)
        un_lasso_profile(&w.lasso, w.covariance);
    UN_TRY(walk_penalties(&w));
    if (length > 1)
        warn_if_rows_are_few(&w);
    if (w.path.chosen < w.path.length - 1) {
        un_copy(form->n_parameters, w.best, un_theta(fit));
        UN_TRY(un_report_record(fit->report, w.best_objective));
    }
    return fit->model->kind->quadratic->keep_path(fit->model, &w.path);
}
