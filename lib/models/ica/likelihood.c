/* Square ICA as a likelihood: W = diag(s) · the unit filters, and log q(y) = Σₖ Gₖ(yₖ) − log ∫ exp
 * Gₖ.
 */
#include "models/ica/ica.h"

#include <math.h>

#include "models/ica/fixed_point.h"
#include "models/ica/stochastic_start.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    MAX_START_STEPS = 10,
    N_RACED_STARTS = 10,
    MAX_RACE_STEPS = 30,
    MOST_RACED_SOURCES = 32,
    FEW_ROWS_PER_SOURCE = 25
};

/* Rounding must not choose between starts that found the same optimum. */
static const double LEAST_LEAD = 1e-4;

static un_unmixing shape(const unnorm_model *model) {
    return (un_unmixing){.n = model->sizes[UN_N_COMPONENTS],
                         .n_tied = 1,
                         .holds_directions = un_is_fixed(model, ICA_WHITENED_FILTERS),
                         .holds_lengths = un_is_fixed(model, ICA_GAINS)};
}

static void get(const unnorm_model *model, double *w) {
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    un_copy(m * m, un_values(model, ICA_WHITENED_FILTERS), w);
    for (int64_t k = 0; k < m; k++)
        un_scale(m, un_values(model, ICA_GAINS)[k], w + k * m);
}

static void set(unnorm_model *model, const double *w) {
    const un_unmixing held = shape(model);
    const int64_t m = held.n;
    for (int64_t k = 0; k < m; k++) {
        double *row = un_values(model, ICA_WHITENED_FILTERS) + k * m;
        const double length = un_norm(m, w + k * m);
        for (int64_t j = 0; !held.holds_directions && j < m; j++)
            row[j] = w[k * m + j] / length;
        if (!held.holds_lengths)
            un_values(model, ICA_GAINS)[k] = length / (held.holds_directions ? un_norm(m, row) : 1);
    }
}

static unnorm_status measure(const unnorm_model *model, un_view *view, un_likelihood_rules rules,
                             un_detail detail, double *means) {
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    UN_ARENA(arena);
    un_ica_state state;
    UN_TRY(un_ica_make_state(model, view->precision, &arena, &state));
    state.detail = detail;
    const un_summand summand = {
        .add = un_separation_kernels_for(view->precision)->likelihood,
        .state = &state,
        .length = un_detail_length(detail, m),
        .needs = {.flops_per_row = (double)m * (double)(4 * m + 60), .panels = 3 * m}};
    UN_TRY(un_sum_rows(view, &summand, means));
    const double constants[] = {un_ica_loss_constant(model, false, rules),
                                un_ica_loss_constant(model, true, rules)};
    for (int64_t k = 0; k < m; k++)
        means[0] += constants[un_ica_is_light(model, k)];
    return UNNORM_OK;
}

/* With few rows to a source, chance makes many local optima of unlike depth. */
static bool is_worth_racing(const unnorm_model *model, const un_dataset *dataset) {
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    return m > 1 && m <= MOST_RACED_SOURCES &&
           un_sample_size(dataset, UN_FOR_DIAGNOSIS) <= (double)(FEW_ROWS_PER_SOURCE * m);
}

/* Keeps the filters of least loss, of several random starts after their fixed-point steps. It
 * overwrites the scales and the tails. */
static unnorm_status race(unnorm_model *model, un_training *training, un_likelihood_rules rules) {
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    double *filters = un_values(model, ICA_WHITENED_FILTERS), least = INFINITY;
    UN_ARENA(arena);
    double *best = un_matrix(&arena, m, m),
           *means = un_vector(&arena, un_detail_length(UN_SCALES, m));
    UN_TRY(arena.status);
    un_copy(m * m, filters, best);
    UN_TRY(un_ica_start_scales(model, training->view, rules));
    for (int index = 0; index < N_RACED_STARTS; index++) {
        if (index > 0) {
            un_random_normals(&training->random, filters, m * m);
            UN_TRY(un_orthonormalize_rows(m, m, filters));
        }
        UN_TRY(un_fixed_point_ica(training->view, rules.extended, MAX_RACE_STEPS, filters));
        if (rules.extended)
            UN_TRY(un_ica_start_tails(model, training->view, rules));
        UN_TRY(measure(model, training->view, rules, UN_SCALES, means));
        if (means[0] < least - LEAST_LEAD) {
            least = means[0];
            un_copy(m * m, filters, best);
        }
    }
    un_copy(m * m, best, filters);
    return un_comm_broadcast(&training->view->dataset->comm, filters, m * m);
}

/* Turns random filters towards the sources, and says if those are known to have heavy tails. */
static unnorm_status separate_roughly(un_training *training, un_likelihood_rules rules,
                                      double *filters, bool *all_heavy) {
    UN_TRY(un_stochastic_ica(training->view, rules.extended, training->random, filters, all_heavy));
    if (*all_heavy)
        return UNNORM_OK;
    return un_fixed_point_ica(training->view, rules.extended, MAX_START_STEPS, filters);
}

/* The fixed-point steps need white rows, and would not match the order of tails that are given. */
static unnorm_status start(unnorm_model *model, un_training *training, un_likelihood_rules rules) {
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    const bool has_filters = un_values(model, ICA_WHITENED_FILTERS) != NULL;
    const bool has_scales = un_values(model, ICA_GAINS) != NULL;
    const un_array *tails = &model->arrays[ICA_LIGHT_TAILS];
    const bool has_tails = tails->given || tails->fixed;
    const bool is_warm = has_scales && has_filters && !model->arrays[ICA_GAINS].given &&
                         !model->arrays[ICA_GAINS].fixed;
    UN_TRY(un_input_check_white(model, training, !rules.orthogonal));
    UN_TRY(un_ica_fill_absent(model, &training->random));
    double *filters = un_values(model, ICA_WHITENED_FILTERS);
    for (int64_t k = 0; !un_is_fixed(model, ICA_WHITENED_FILTERS) && k < m; k++)
        un_scale(m, 1 / un_norm(m, filters + k * m), filters + k * m);
    bool all_heavy = false;
    if (!has_filters && !has_tails && (un_whitens(model) || rules.orthogonal))
        UN_TRY(!has_scales && is_worth_racing(model, training->view->dataset)
                   ? race(model, training, rules)
                   : separate_roughly(training, rules, filters, &all_heavy));
    if (!has_scales)
        UN_TRY(un_ica_start_scales(model, training->view, rules));
    if (has_tails)
        return UNNORM_OK;
    if (all_heavy || !rules.extended) {
        un_fill(m, 0, tails->values);
        return UNNORM_OK;
    }
    return is_warm ? UNNORM_OK : un_ica_start_tails(model, training->view, rules);
}

const un_likelihood_ops un_ica_likelihood = {
    .start = start,
    .shape = shape,
    .get = get,
    .set = set,
    .measure = measure,
    .propose_move = un_ica_switch_tails,
    .adapts_density = true,
    .tolerance = 1e-6,
};
