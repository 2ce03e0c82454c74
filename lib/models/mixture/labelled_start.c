/* The start of a mixture when some rows are labelled. Short runs of EM choose among candidates. */
#include <math.h>

#include "models/mixture/labels.h"
#include "numeric/dense.h"

enum {
    MOST_STEPS = 20,
    MOST_TIED_STEPS = 60
};

/* The candidates. All but the first start at the labelled rows' means. */
enum {
    CLUSTERS, /* Of the usual search, renumbered to agree with the labels. */
    DIAGONAL, /* With the labelled rows' variances. */
    POOLED,   /* With the clusters' mean covariance. */
    TIED,     /* With the covariance of all the rows, and at first as in linear discrimination. */
    N_CANDIDATES
};

/* A short run stops once a step gains less than this for each row. */
static const double LEAST_GAIN = 1e-4;

/* Means over the rows, of what is 0 for a row without that label. */
typedef struct classes {
    int64_t n, d;
    const un_dataset *dataset;
    double *shares;                    /* n, and then that of the rows with no label. */
    double *observed, *sums, *squares; /* n × d, over the cells that are observed. */
} classes;

static unnorm_status add_classes(const void *state, const un_tile *tile, double *sum) {
    const classes *c = state;
    const int64_t *labels = un_tile_labels(c->dataset, tile), size = c->n * c->d;
    const double *x = tile->x, *weights = tile->weights;
    for (int64_t i = 0; i < tile->n_rows; i++) {
        const int64_t k = labels ? labels[i] : -1;
        if (k == c->n)
            continue;
        sum[k < 0 ? c->n : k] += weights[i];
        for (int64_t j = 0; k >= 0 && j < c->d; j++) {
            double *at = sum + c->n + 1 + k * c->d + j;
            const double cell = x[j * tile->lanes + i];
            if (isnan(cell))
                continue;
            at[0] += weights[i];
            at[size] += weights[i] * cell;
            at[2 * size] += weights[i] * cell * cell;
        }
    }
    return UNNORM_OK;
}

static unnorm_status find_classes(un_mixture_fit *fit, un_arena *arena, classes *c) {
    const int64_t n = fit->layout.n_components, d = fit->layout.d, length = n + 1 + 3 * n * d;
    double *means = un_vector(arena, length), *by_cell = means + n + 1;
    UN_TRY(arena->status);
    *c =
        (classes){n, d, fit->centred.dataset, means, by_cell, by_cell + n * d, by_cell + 2 * n * d};
    const un_summand summand = {add_classes, c, length, {.flops_per_row = 16.0 * (double)d}};
    return un_sum_rows(&fit->centred, &summand, means);
}

static bool all_have_rows(const classes *c) {
    for (int64_t k = 0; k < c->n; k++)
        if (c->shares[k] == 0)
            return false;
    return true;
}

/* The variance within the classes, with one more row's worth of the column's spread, so that one
 * row to a class is enough. */
static double pooled_variance(const un_mixture_fit *fit, const classes *c, int64_t j) {
    const double one_row = 1 / un_sample_size(c->dataset, UN_FOR_DIAGNOSIS);
    double scatter = one_row * fit->spreads[j] * fit->spreads[j], count = one_row;
    for (int64_t at = j; at < c->n * c->d; at += c->d)
        if (c->observed[at] > 0) {
            scatter += fmax(c->squares[at] - c->sums[at] / c->observed[at] * c->sums[at], 0);
            count += fmax(c->observed[at] - one_row, 0);
        }
    return scatter / count;
}

/* Writes the arrays that are `absent`. A component with no labelled row keeps the mean it has. */
static unnorm_status start_at_classes(const un_mixture_fit *fit, const classes *c,
                                      const bool *absent, unnorm_model *model) {
    const un_mixture_layout *layout = &fit->layout;
    if (absent[MIXTURE_WEIGHTS])
        un_fill(c->n, 1 / (double)c->n, un_values(model, MIXTURE_WEIGHTS));
    for (int64_t at = 0; absent[MIXTURE_MEANS] && at < c->n * c->d; at++)
        if (c->shares[at / c->d] > 0)
            un_values(model, MIXTURE_MEANS)[at] =
                fit->medians[at % c->d] + (c->observed[at] > 0 ? c->sums[at] / c->observed[at] : 0);
    if (!absent[MIXTURE_COVARIANCES])
        return UNNORM_OK;
    double *covariances = un_values(model, MIXTURE_COVARIANCES);
    un_fill(layout->length, 0, covariances);
    for (int64_t j = 0; j < c->d; j++)
        covariances[j * layout->diagonal_step] +=
            (pooled_variance(fit, c, j) + model->options[MIXTURE_RIDGE]) /
            (layout->scalars ? (double)c->d : 1);
    for (int64_t k = layout->n_covariances - 1; k >= 0; k--) {
        un_copy(layout->length, covariances, covariances + k * layout->length);
        UN_TRY(un_mixture_restore_floor(fit, model, k));
    }
    return UNNORM_OK;
}

/* Pairs labels with components, those that share the most rows first. Labels that no row has get
 * the components that are left. */
static unnorm_status renumber(un_mixture_fit *fit, const classes *c, unnorm_model *model) {
    const int64_t n = c->n;
    UN_ARENA(arena);
    double *shared = un_vector(&arena, n * n + 1);
    int64_t *pairs = un_take(&arena, n * n, sizeof *pairs),
            *order = un_take(&arena, n, sizeof *order);
    bool *has_component = un_take(&arena, n, sizeof(bool)),
         *has_label = un_take(&arena, n, sizeof(bool));
    UN_TRY(arena.status);
    UN_TRY(un_mixture_agreement(fit, model, shared));
    for (int64_t l = 0; l < n; l++)
        if (c->shares[l] == 0)
            un_fill(n, -1, shared + l * n);
    UN_TRY(un_order_falling(n * n, shared, pairs));
    for (int64_t t = 0; t < n * n; t++) {
        const int64_t label = pairs[t] / n, k = pairs[t] % n;
        if (has_component[label] || has_label[k])
            continue;
        order[label] = k;
        has_component[label] = has_label[k] = true;
    }
    return un_mixture_reorder(model, order);
}

/* Gives every component of `model` the mean of the donor's covariances. With that of the donor's
 * means, it is the covariance of all the rows but for any outliers. */
static void pool_covariances(const un_mixture_fit *fit, const unnorm_model *donor, bool with_means,
                             unnorm_model *model) {
    const un_mixture_layout *layout = &fit->layout;
    const int64_t n = layout->n_components, d = layout->d;
    const double *weights = un_values(donor, MIXTURE_WEIGHTS);
    const double *means = un_values(donor, MIXTURE_MEANS);
    double *pooled = fit->work, *centre = pooled + layout->length, *gap = centre + d;
    un_fill(layout->length + d, 0, pooled);
    for (int64_t k = 0; k < n; k++) {
        un_add_scaled(layout->length, weights[k],
                      un_values(donor, MIXTURE_COVARIANCES) + k * layout->stride, pooled);
        un_add_scaled(d, weights[k], means + k * d, centre);
    }
    for (int64_t k = 0; with_means && k < n; k++) {
        un_copy(d, means + k * d, gap);
        un_add_scaled(d, -1, centre, gap);
        un_mixture_add_outer(layout, weights[k], gap, pooled);
    }
    for (int64_t k = 0; k < layout->n_covariances; k++)
        un_copy(layout->length, pooled, un_values(model, MIXTURE_COVARIANCES) + k * layout->length);
}

/* Runs EM for a few steps, on all the rows. */
static unnorm_status run_briefly(un_mixture_fit *fit, unnorm_model *model, bool is_tied,
                                 double *statistics, double *objective) {
    un_mixed_precision rows = un_mixed_precision_begin(&fit->centred, false);
    *objective = INFINITY;
    for (int left = is_tied ? MOST_TIED_STEPS : MOST_STEPS; left > 0; left--) {
        un_em_step step = {0};
        UN_TRY(un_mixture_expect(fit, model, &rows, statistics, &step));
        /* Processes may round differently, and must stop together. */
        UN_TRY(un_comm_broadcast(&fit->centred.dataset->comm, &step.objective, 1));
        if (!isfinite(step.objective))
            return UNNORM_ERROR_NUMERIC;
        const double gain = *objective - step.objective;
        *objective = step.objective;
        if (gain < LEAST_GAIN || left == 1)
            break;
        UN_TRY(un_mixture_maximize(fit, model, statistics, &step));
        if (is_tied)
            pool_covariances(fit, model, false, model);
    }
    return UNNORM_OK;
}

static unnorm_status try_out(un_mixture_fit *fit, unnorm_model *model, bool starts_tied,
                             double *statistics, un_em_score *score) {
    if (starts_tied)
        UN_TRY(run_briefly(fit, model, true, statistics, &score->objective));
    UN_TRY(run_briefly(fit, model, false, statistics, &score->objective));
    un_mixed_precision rows = un_mixed_precision_begin(&fit->centred, false);
    return un_mixture_score(fit, model, &rows, score);
}

/* The first candidate holds the clusters, and the others are copies of it or NULL. It ends as the
 * best, as its run left it. */
static unnorm_status compare(un_mixture_fit *fit, const classes *c, const bool *absent,
                             unnorm_model *const candidates[N_CANDIDATES]) {
    UN_ARENA(arena);
    double *statistics = un_vector(&arena, fit->component->count_statistics(&fit->layout));
    UN_TRY(arena.status);
    for (int i = 1; i < N_CANDIDATES && candidates[i]; i++)
        UN_TRY(start_at_classes(fit, c, absent, candidates[i]));
    for (int i = POOLED; i < N_CANDIDATES && candidates[i]; i++)
        pool_covariances(fit, candidates[CLUSTERS], i == TIED, candidates[i]);
    un_em_score best = {INFINITY, true, INFINITY};
    for (int i = 0; i < N_CANDIDATES && candidates[i]; i++) {
        un_em_score score = {0};
        const unnorm_status status = try_out(fit, candidates[i], i == TIED, statistics, &score);
        if (status == UNNORM_ERROR_NUMERIC)
            continue;
        UN_TRY(status);
        if (i > 0 && !un_em_is_better(&score, &best, LEAST_GAIN))
            continue;
        const unnorm_model kept = *candidates[CLUSTERS];
        *candidates[CLUSTERS] = *candidates[i];
        *candidates[i] = kept;
        best = score;
    }
    fit->last_objective = INFINITY;
    return UNNORM_OK;
}

/* Correlations can hide the classes from variances alone, so matrices get further candidates. */
static unnorm_status choose(un_mixture_fit *fit, const classes *c, const bool *absent,
                            unnorm_model *model) {
    unnorm_model *candidates[N_CANDIDATES] = {model};
    const int n_candidates = fit->layout.matrices ? N_CANDIDATES : POOLED;
    unnorm_status status = UNNORM_OK;
    for (int i = 1; status == UNNORM_OK && i < n_candidates; i++)
        status = unnorm_model_clone(model, &candidates[i]);
    if (status == UNNORM_OK)
        status = compare(fit, c, absent, candidates);
    for (int i = 1; i < n_candidates; i++)
        unnorm_model_free(candidates[i]);
    return status;
}

unnorm_status un_mixture_start_from_labels(un_mixture_fit *fit, unnorm_model *model,
                                           un_training *training) {
    bool absent[MIXTURE_COVARIANCES + 1];
    for (int i = 0; i <= MIXTURE_COVARIANCES; i++)
        absent[i] = !un_values(model, i);
    if (!absent[MIXTURE_MEANS])
        return un_mixture_search_for_start(fit, model, training);
    UN_ARENA(arena);
    classes c;
    UN_TRY(find_classes(fit, &arena, &c));
    if (un_largest(c.n, c.shares) == 0) { /* Labels on rows of no weight, or on outliers alone. */
        fit->has_labels = un_mixture_has_outliers(model);
        return un_mixture_search_for_start(fit, model, training);
    }
    const bool is_first = fit->n_starts == 0, any_unknown = c.shares[c.n] > 0;
    const bool is_quick = training->max_iterations < MOST_STEPS;
    if (all_have_rows(&c) && (!any_unknown || !fit->own_order || (is_quick && is_first))) {
        for (int i = 0; i <= MIXTURE_COVARIANCES; i++)
            if (absent[i])
                UN_TRY(un_make_array(model, i));
        UN_TRY(start_at_classes(fit, &c, absent, model));
        return un_mixture_start(fit, model, training);
    }
    UN_TRY(un_mixture_search_for_start(fit, model, training));
    if (!fit->own_order)
        return start_at_classes(fit, &c, absent, model);
    UN_TRY(renumber(fit, &c, model));
    if (!is_first || is_quick) /* Later starts are there to differ. */
        return UNNORM_OK;
    return choose(fit, &c, absent, model);
}
