#include "data/batches.h"
#include "estimators/contrastive_divergence/contrastive_divergence.h"
#include "numeric/dense.h"
#include "numeric/products.h"

static const double TARGET_ACCEPTANCE = 0.8;

enum {
    LEAST_PAIRS = 512,
    MOST_PAIRS = 2048,
    MOST_TIED_PAIRS = 1 << 15,
    LEAST_STEPS = 16,
    MOST_STEPS = 256,
    BURN_IN_TRANSITIONS = 20
};

/* Branches of the estimator's random numbers. */
enum {
    FOR_CHAINS = -5,
    FOR_ROWS = -6
};

/* A persistent chain keeps its row's given columns, so it can be contrasted with that row alone. */
static bool is_tied(const un_population *s) {
    return s->is_conditional && un_cd_options_of(s->fit)->persistent;
}

static void choose_sizes(un_population *s) {
    const un_view *view = s->fit->training.view;
    const un_dataset *data = view->dataset;
    const int64_t asked = un_cd_options_of(s->fit)->n_chains;
    const int64_t most = is_tied(s) ? MOST_TIED_PAIRS : MOST_PAIRS;
    const int64_t n = llround(fmin(un_sample_size(data, UN_FOR_DIAGNOSIS), 1e15));
    s->n_pairs = asked > 0    ? un_divide_up(asked, 2)
                 : n <= most  ? un_round_up(LEAST_PAIRS, n)
                 : is_tied(s) ? most
                              : LEAST_PAIRS;
    s->covers = !data->has_fractional_weights && s->n_pairs % n == 0;
    const int64_t most_steps = un_min(MOST_STEPS, UN_POOL_CELLS / view->n_cols / s->n_pairs);
    s->n_steps = un_max(LEAST_STEPS, un_min(most_steps, 2 * n / s->n_pairs));
    s->n_batches = s->covers || is_tied(s) ? 1 : s->n_steps;
}

static unnorm_status draw_pool(un_population *s) {
    s->batch = s->pool;
    return un_draw_rows(s->fit->training.view, &s->random, s->n_batches * s->n_pairs, s->pool);
}

unnorm_status un_population_draw(un_population *s) {
    return s->covers ? UNNORM_OK : draw_pool(s);
}

unnorm_status un_population_open(un_population *s, const un_fit *fit, un_arena *energy_arena) {
    *s = (un_population){.fit = fit,
                         .energy_arena = energy_arena,
                         .random = un_random_branch(&fit->training.random, FOR_ROWS),
                         .is_conditional = un_count_columns(fit->model).given > 0};
    choose_sizes(s);
    const int64_t m = fit->training.view->n_cols;
    const int64_t n_chains = un_round_up(2 * s->n_pairs, UN_LANE_MULTIPLE);
    s->pool = un_matrix(fit->arena, s->n_batches * s->n_pairs, m);
    s->positions = un_matrix(fit->arena, n_chains, m);
    s->earlier = un_vector(fit->arena, n_chains);
    UN_TRY(fit->arena->status);
    const un_random random = un_random_branch(&fit->training.random, FOR_CHAINS);
    UN_TRY(un_chains_open(fit->model, n_chains, &random, fit->arena, &s->chains));
    return draw_pool(s);
}

static unnorm_status start_at_batch(un_population *s) {
    const int64_t m = s->chains.m;
    for (int64_t i = 0; i < s->chains.n_chains; i++)
        un_copy(m, s->batch + i / 2 % s->n_pairs * m, s->positions + i * m);
    return un_chains_start_at(&s->chains, s->positions);
}

static unnorm_status make_transitions(un_population *s, int64_t count) {
    un_chains *c = &s->chains;
    for (int64_t t = 0; t < count; t++) {
        double acceptance = 0;
        UN_TRY(un_chains_advance(c, 1, &acceptance));
        c->step = fmin(1, fmax(1e-12, c->step * exp(acceptance - TARGET_ACCEPTANCE)));
    }
    un_chains_positions(c, c->m, s->positions);
    un_copy(c->n_chains, c->groups[0].now.value, s->earlier);
    return UNNORM_OK;
}

/* The chains' metric is the spread of the data, and one for all the columns of a domain. */
static void measure_widths(un_chains *c) {
    UN_FOR_EACH_DOMAIN (domain, c->space) {
        double width = 0;
        for (int64_t k = 0; k < domain->width; k++) {
            const int64_t j = domain->columns[k];
            c->centres[j] = un_chains_mean_distance(c, j, 0, false);
            width += sqrt(M_PI / 2) * un_chains_mean_distance(c, j, c->centres[j], true);
        }
        width = width > 1e-8 ? width / (double)domain->width : 1;
        for (int64_t k = 0; k < domain->width; k++)
            c->widths[domain->columns[k]] = domain->type->states ? fmax(width, 0.5) : width;
    }
}

unnorm_status un_population_burn_in(un_population *s) {
    UN_TRY(start_at_batch(s));
    measure_widths(&s->chains);
    return make_transitions(s, BURN_IN_TRANSITIONS);
}

unnorm_status un_population_advance(un_population *s, int64_t step) {
    const un_cd_options *options = un_cd_options_of(s->fit);
    s->batch = s->pool + step % s->n_batches * s->n_pairs * s->chains.m;
    if (!options->persistent)
        UN_TRY(start_at_batch(s));
    if (is_tied(s) && !s->covers && step == 0)
        UN_TRY(un_population_burn_in(s));
    return make_transitions(s, options->n_transitions);
}

unnorm_status un_population_follow(un_population *s, double *change) {
    un_arena_free(s->energy_arena);
    UN_TRY(un_chains_rebind(&s->chains, s->fit->model, s->energy_arena));
    const double *values = s->chains.groups[0].now.value, n = (double)s->chains.n_chains;
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < s->chains.n_chains; i++) {
        const double gain = isfinite(s->earlier[i]) ? values[i] - s->earlier[i] : 0;
        sum += gain;
        squares += gain * gain;
    }
    *change = sqrt(fabs(squares / n - pow(sum / n, 2)));
    return UNNORM_OK;
}

double un_population_reach(const un_population *s) {
    const un_chains *c = &s->chains;
    double reach = 0;
    for (int64_t j = 0; j < c->m; j++)
        if (!un_is_given(c->space->of_column[j]))
            reach = fmax(reach, un_chains_mean_distance(c, j, c->centres[j], true) / c->widths[j]);
    return reach;
}

/* Chains that have forgotten their start are as far from their twins as from any other. With given
 * columns they never are. */
int64_t un_population_unmixed_column(const un_population *s) {
    const int64_t m = s->chains.m;
    for (int64_t j = 0; !s->is_conditional && j < m; j++) {
        double apart = 0, excess = 0, squares = 0;
        for (int64_t pair = 0; pair + 1 < s->n_pairs; pair++) {
            const double *z = s->positions + 2 * pair * m + j;
            const double to_other = fabs(z[m] - z[2 * m]), to_twin = fabs(z[m] - z[0]);
            apart += to_other;
            excess += to_other - to_twin;
            squares += pow(to_other - to_twin, 2);
        }
        if (excess > apart / 3 && excess > 5 * sqrt(squares))
            return j;
    }
    return -1;
}
