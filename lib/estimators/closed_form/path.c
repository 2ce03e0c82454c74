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

typedef struct lasso_path {
    un_fit *fit;
    un_lasso lasso;
    const double *excess;
    double tolerance;
    un_path path;
    double *best, best_objective;
    int64_t n_coefficients; /* Of the last graph's edges. */
    double *losses;         /* n_blocks */
    double *covariance;     /* For un_dense_misfit, if that is used. */
    double *last_joined; /* n_nodes × n_nodes: the length of the path when each pair last was. */
} lasso_path;

static unnorm_status solve(lasso_path *w, double alpha) {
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
static unnorm_status find_largest_penalty(lasso_path *w, double *alpha) {
    UN_TRY(solve(w, INFINITY));
    *alpha = 0;
    for (int64_t i = 0; i < w->lasso.form->n_parameters; i++)
        if (un_is_edge(&w->lasso, i))
            *alpha = fmax(*alpha, fabs(w->lasso.gradient[i]) / w->lasso.scales[i] / 2);
    return UNNORM_OK;
}

/* eBIC's first term, over n. Published, it is 2J. But a false edge lowers 2nJ by about 2uχ², where
 * u = −2Jⱼ is a column's precision given the others, and a likelihood by χ². Calibrated, the term
 * is −Σ ln uⱼ / 2, which is on the likelihood's scale. It goes on in a straight line below u = 1,
 * as angles that are nearly uniform need. */
static unnorm_status find_misfit(lasso_path *w, double *misfit) {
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
static unnorm_status record(lasso_path *w, double alpha) {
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
    const double n = un_sample_size(dataset, UN_FOR_INFERENCE);
    /* A refit depends on S alone, and of the penalties that give one S the last shrinks least. */
    const bool refits = un_closed_form_of(w->fit)->calibrates_ebic;
    const bool is_tie = refits && !has_new_edge && n_coefficients == w->n_coefficients;
    double misfit = 0;
    if (!is_tie)
        UN_TRY(find_misfit(w, &misfit));
    w->n_coefficients = n_coefficients;
    double found[] = {is_tie ? w->path.ebic[at - 1]
                             : n * misfit + un_ebic_price(&un_closed_form_of(w->fit)->l1, n, d,
                                                          n_edges, n_coefficients),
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

static unnorm_status solve_each(lasso_path *w) {
    const un_closed_form_options *options = un_closed_form_of(w->fit);
    const bool is_automatic = options->l1.ratio > 0;
    double largest = options->l1.values[0];
    UN_TRY(un_report_record(w->fit->report,
                            un_lasso_objective(&w->lasso, is_automatic ? 0 : largest)));
    if (is_automatic)
        UN_TRY(find_largest_penalty(w, &largest));
    for (int64_t at = 0; at < options->l1.count; at++) {
        const double alpha = un_penalty_at(&options->l1, largest, at);
        UN_TRY(solve(w, alpha));
        UN_TRY(record(w, alpha));
        if (is_automatic && un_is_past_best(&w->path))
            break;
    }
    return UNNORM_OK;
}

/* The first edge lowers the misfit by about −n ln(1 − ρ²), for a partial correlation ρ, and costs
 * ln n + 2γ ln(d(d − 1)/2). A graph that leaves columns unjoined says little if that ρ is high. */
static void warn_if_rows_are_few(const lasso_path *w) {
    const un_dataset *dataset = un_fit_dataset(w->fit);
    un_warnings *warnings = w->fit->training.warnings;
    const int64_t d = un_n_nodes(w->lasso.form), n_warnings = warnings->count;
    if (!dataset->data->only_moments)
        un_check_sample_size(dataset, "eBIC", warnings);
    if (warnings->count > n_warnings || d < 2)
        return;
    const double n = un_sample_size(dataset, UN_FOR_INFERENCE),
                 n_edges = w->path.n_edges[w->path.chosen];
    const double price = un_ebic_price(&un_closed_form_of(w->fit)->l1, n, d, 1, 1);
    const double least = sqrt(-expm1(-price / n));
    const bool is_wide = un_is_wide(w->lasso.form, n);
    const bool is_blind = is_wide && (n_edges == 0 || un_is_dense(w->lasso.form));
    if ((least > STRONG_CORRELATION && 2 * n_edges < (double)d) || is_blind)
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "%.0f rows are too few for eBIC to find a graph of %" PRId64 " columns: it kept "
                "%.0f edges, and misses any whose partial correlation is below about %.2f; use "
                "more rows or fewer columns, or choose the penalty by cross-validation",
                n, d, n_edges, least);
}

unnorm_status un_follow_path(un_fit *fit, un_quadratic *form, const double *excess) {
    const int64_t length = un_closed_form_of(fit)->l1.count, d = un_n_nodes(form);
    const double asked = fit->estimator->tolerance;
    UN_ARENA(arena);
    lasso_path w = {.fit = fit,
                    .excess = excess,
                    .tolerance = isnan(asked) ? DEFAULT_TOLERANCE : fmax(asked, LEAST_TOLERANCE),
                    .path = un_path_make(length, d, &arena),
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
    UN_TRY(solve_each(&w));
    if (length > 1)
        warn_if_rows_are_few(&w);
    if (w.path.chosen < w.path.length - 1) {
        un_copy(form->n_parameters, w.best, un_theta(fit));
        UN_TRY(un_report_record(fit->report, w.best_objective));
    }
    return fit->model->kind->quadratic->keep_path(fit->model, &w.path);
}
