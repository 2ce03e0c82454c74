/* Components that shrink to nothing, lose all their rows, or coincide: what such a fit is worth,
 * and the report. */
#include "models/mixture/collapse.h"

#include <math.h>

#include "numeric/dense.h"

static bool coincide(const unnorm_model *model, const un_mixture_layout *layout, int64_t k,
                     int64_t other) {
    const double nearness = 1e-3;
    const int64_t d = layout->d;
    const double *means = un_values(model, MIXTURE_MEANS);
    const double *a = un_values(model, MIXTURE_COVARIANCES) + k * layout->stride;
    const double *b = un_values(model, MIXTURE_COVARIANCES) + other * layout->stride;
    for (int64_t i = 0; i < d; i++) {
        const int64_t at = i * layout->diagonal_step;
        if (fabs(means[k * d + i] - means[other * d + i]) > nearness * sqrt(a[at]) ||
            fabs(a[at] - b[at]) > nearness * a[at])
            return false;
        for (int64_t j = 0; layout->matrices && j < i; j++)
            if (fabs(a[i * d + j] - b[i * d + j]) > nearness * sqrt(a[at]) * sqrt(a[j * d + j]))
                return false;
    }
    return true;
}

int64_t un_mixture_duplicate_of(const unnorm_model *model, int64_t k) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    for (int64_t other = 0; other < k; other++)
        if (coincide(model, &layout, k, other))
            return other;
    return -1;
}

/* Falling weight. Weights are rounded first, so that the order of equal clusters is the start's. */
static unnorm_status put_in_order(unnorm_model *model) {
    const int64_t n = model->sizes[MIXTURE_N_COMPONENTS];
    UN_ARENA(arena);
    int64_t *order = un_take(&arena, n, sizeof *order);
    double *keys = un_vector(&arena, n);
    UN_TRY(arena.status);
    for (int64_t k = 0; k < n; k++)
        keys[k] = round(un_values(model, MIXTURE_WEIGHTS)[k] * 999983);
    UN_TRY(un_order_falling(n, keys, order));
    UN_TRY(un_mixture_reorder(model, order));
    return un_model_refresh(model);
}

/* Counts the directions in which a covariance is at the floor of covariance `index`, or is held up
 * by the ridge alone. It spoils `work`, where the covariance may be. */
static unnorm_status count_floored(const un_mixture_fit *fit, const unnorm_model *model,
                                   const double *covariance, int64_t index, int64_t *n_floored) {
    if (covariance != fit->work)
        un_copy(fit->layout.length, covariance, fit->work);
    for (int64_t j = 0; j < model->sizes[MIXTURE_COVARIANCE_COLUMNS]; j++)
        fit->work[j * fit->layout.diagonal_step] -= (1 + 1e-6) * model->options[MIXTURE_RIDGE];
    return un_mixture_floor(fit, un_mixture_floors(fit, model, index), 1.05, fit->work, n_floored);
}

/* Puts Σ πₖ (Σₖ + (μₖ − μ)(μₖ − μ)ᵀ) in `work`: after an M-step, the covariance of all the rows. */
static void total_covariance(const un_mixture_fit *fit, const unnorm_model *model,
                             const double *covariances) {
    const un_mixture_layout *layout = &fit->layout;
    const int64_t d = layout->d;
    const double *weights = un_values(model, MIXTURE_WEIGHTS);
    const double *means = un_values(model, MIXTURE_MEANS);
    double *total = fit->work, *mean = total + layout->length, *gap = mean + d;
    un_fill(layout->length + d, 0, total);
    for (int64_t k = 0; k < layout->n_components; k++)
        for (int64_t j = 0; j < d; j++)
            mean[j] += weights[k] * (means[k * d + j] - fit->medians[j]);
    for (int64_t k = 0; k < layout->n_components; k++) {
        un_add_scaled(layout->length, weights[k], covariances + k * layout->stride, total);
        for (int64_t j = 0; j < d; j++)
            gap[j] = means[k * d + j] - fit->medians[j] - mean[j];
        un_mixture_add_outer(layout, weights[k], gap, total);
    }
}

typedef enum degeneracy {
    ABOVE_FLOOR,
    SINGULAR_DATA, /* A constant or dependent column puts every fit at the floor alike. */
    COLLAPSED
} degeneracy;

/* Counts the directions of a shared shape in which no component's own rows have any spread. */
static unnorm_status count_floored_in_shape(const un_mixture_fit *fit, const unnorm_model *model,
                                            const double *own, int64_t *n_floored) {
    const un_mixture_layout *layout = &fit->layout;
    un_fill(layout->length, 0, fit->work);
    for (int64_t k = 0; k < layout->n_components; k++)
        un_add_scaled(layout->length, un_values(model, MIXTURE_WEIGHTS)[k],
                      own + k * layout->length, fit->work);
    return count_floored(fit, model, fit->work, 0, n_floored);
}

/* Classifies each covariance. A shape that the components share can make up for the directions in
 * which one's `own` rows have no spread; but not if each may turn its thinnest axis to such a
 * direction, since those rows then reward a thin shape without limit. */
static unnorm_status classify(const un_mixture_fit *fit, const unnorm_model *model,
                              const double *own, const double *constrained, degeneracy *states) {
    const un_mixture_layout *layout = &fit->layout;
    const un_mixture_constraint *constraint = un_mixture_constraint_of(model);
    /* Rows too few to span the columns lie in a plane, which says nothing of the columns. */
    const bool are_too_few =
        layout->matrices && un_sample_size(fit->centred.dataset, UN_FOR_RANK) <= (double)layout->d;
    int64_t n_floored_in_data = are_too_few ? 0 : -1, n_floored_in_shape = 0;
    const bool shares_shape = own != constrained && constraint->shape == UN_EQUAL &&
                              constraint->orientation != UN_VARIABLE;
    if (shares_shape)
        UN_TRY(count_floored_in_shape(fit, model, own, &n_floored_in_shape));
    for (int64_t k = 0; k < layout->n_covariances; k++) {
        int64_t n_floored = 0, n_left = 0;
        UN_TRY(count_floored(fit, model, own + k * layout->length, k, &n_floored));
        if (n_floored == 0)
            continue;
        if (n_floored_in_data < 0) {
            total_covariance(fit, model, own);
            UN_TRY(count_floored(fit, model, fit->work, k, &n_floored_in_data));
        }
        if (shares_shape) {
            UN_TRY(count_floored(fit, model, constrained + k * layout->length, k, &n_left));
            n_left = un_max(n_left, n_floored_in_shape);
            n_floored = un_min(n_floored, un_max(n_left, n_floored_in_data));
        }
        states[k] = n_floored > n_floored_in_data ? COLLAPSED
                    : n_floored > 0               ? SINGULAR_DATA
                                                  : ABOVE_FLOOR;
    }
    return UNNORM_OK;
}

unnorm_status un_mixture_note_collapse(const un_mixture_fit *fit, unnorm_model *model,
                                       const double *own, const double *constrained) {
    UN_TRY(un_make_array(model, MIXTURE_COLLAPSED));
    if (!own)
        return UNNORM_OK;
    UN_ARENA(arena);
    degeneracy *states = un_take(&arena, fit->layout.n_covariances, sizeof *states);
    UN_TRY(arena.status);
    UN_TRY(classify(fit, model, own, constrained, states));
    for (int64_t k = 0; k < fit->layout.n_covariances; k++)
        un_values(model, MIXTURE_COLLAPSED)[k] = states[k];
    return UNNORM_OK;
}

static unnorm_status find_degenerate(const un_mixture_fit *fit, const unnorm_model *model,
                                     degeneracy *states) {
    if (un_is_fixed(model, MIXTURE_COVARIANCES))
        return UNNORM_OK;
    const double *covariances = un_values(model, MIXTURE_COVARIANCES);
    const double *notes = un_values(model, MIXTURE_COLLAPSED);
    if (!notes || !un_mixture_constraint_of(model)->constrain)
        return classify(fit, model, covariances, covariances, states);
    for (int64_t k = 0; k < fit->layout.n_covariances; k++)
        states[k] = (degeneracy)notes[k];
    return UNNORM_OK;
}

unnorm_status un_mixture_widen_collapsed(const un_mixture_fit *fit, unnorm_model *model,
                                         bool *any) {
    const un_mixture_layout *layout = &fit->layout;
    UN_ARENA(arena);
    degeneracy *states = un_take(&arena, layout->n_covariances, sizeof *states);
    double *floors = un_vector(&arena, layout->d);
    UN_TRY(arena.status);
    UN_TRY(find_degenerate(fit, model, states));
    for (int64_t j = 0; j < layout->d; j++)
        floors[j] = fit->spreads[j] * fit->spreads[j];
    *any = false;
    for (int64_t k = 0, n_raised = 0; k < layout->n_covariances; k++) {
        if (states[k] != COLLAPSED)
            continue;
        double *covariance = un_values(model, MIXTURE_COVARIANCES) + k * layout->length;
        UN_TRY(un_mixture_floor(fit, floors, 1, covariance, &n_raised));
        *any = true;
    }
    return UNNORM_OK;
}

unnorm_status un_mixture_score(un_mixture_fit *fit, unnorm_model *model, un_mixed_precision *rows,
                               un_em_score *score) {
    const int64_t length = un_length(model, MIXTURE_COVARIANCES);
    UN_ARENA(arena);
    double *kept = un_vector(&arena, length);
    UN_TRY(arena.status);
    un_copy(length, un_values(model, MIXTURE_COVARIANCES), kept);
    unnorm_status status = un_mixture_widen_collapsed(fit, model, &score->degenerate);
    double n_collapsed = score->degenerate; /* All processes must agree on the pass to come. */
    status = un_comm_sum(&rows->target->dataset->comm, status, &n_collapsed, 1);
    score->degenerate = n_collapsed > 0;
    score->discounted = INFINITY;
    if (status == UNNORM_OK && score->degenerate)
        status = un_mixture_measure(fit, model, rows, &score->discounted);
    score->discounted =
        fmax(score->discounted, score->objective); /* Widening frees a constraint. */
    un_copy(length, kept, un_values(model, MIXTURE_COVARIANCES));
    return status;
}

static unnorm_status check_fixed_covariances(const unnorm_model *model, un_warnings *warnings) {
    if (!un_is_fixed(model, MIXTURE_COVARIANCES) || !un_mixture_constraint_of(model)->constrain)
        return UNNORM_OK;
    const int64_t length = un_length(model, MIXTURE_COVARIANCES);
    const double *given = un_values(model, MIXTURE_COVARIANCES);
    UN_ARENA(arena);
    double *change = un_vector(&arena, length);
    UN_TRY(arena.status);
    un_copy(length, given, change);
    UN_TRY(un_mixture_constrain(model, un_values(model, MIXTURE_WEIGHTS), given, change));
    un_add_scaled(length, -1, given, change);
    if (un_largest(length, change) > 1e-5 * un_largest(length, given))
        un_warn(warnings, UNNORM_WARNING_MISMATCH,
                "the fixed covariances do not have the shape %s, and are kept as they are; free "
                "them, or choose a shape that they have",
                un_constraint_names[un_choice(model, MIXTURE_COVARIANCE)]);
    return UNNORM_OK;
}

/* The components are put in order here, so that the warnings name them by their final numbers. */
unnorm_status un_mixture_finish(void *state, unnorm_model *model, un_training *training) {
    const un_mixture_fit *fit = state;
    if (fit->own_order)
        UN_TRY(put_in_order(model));
    UN_ARENA(arena);
    degeneracy *states = un_take(&arena, fit->layout.n_covariances, sizeof *states);
    UN_TRY(arena.status);
    UN_TRY(find_degenerate(fit, model, states));
    UN_TRY(un_make_array(model, MIXTURE_COLLAPSED));
    UN_TRY(check_fixed_covariances(model, training->warnings));
    const un_dataset *dataset = training->view->dataset;
    /* Weights that are shares do not show how light a row can be. */
    const double one_row =
        dataset->has_fractional_weights ? 1e-12 : 1 / un_sample_size(dataset, UN_FOR_INFERENCE);
    un_list singular = {0}, collapsed = {0}, empty = {0}, duplicates = {0};
    for (int64_t k = 0; k < fit->layout.n_components; k++) {
        const degeneracy found = states[fit->layout.shared ? 0 : k];
        const bool floored = found != ABOVE_FLOOR;
        const bool unused = un_values(model, MIXTURE_WEIGHTS)[k] < 1e-3 * one_row;
        const int64_t original = un_mixture_duplicate_of(model, k);
        if (floored || unused)
            un_list_add(unused               ? &empty
                        : found == COLLAPSED ? &collapsed
                                             : &singular,
                        "%" PRId64, k);
        if (original >= 0)
            un_list_add(&duplicates, "%" PRId64 " and %" PRId64, original, k);
        un_values(model, MIXTURE_COLLAPSED)[k] = floored || unused || original >= 0;
    }
    if (*singular.text)
        un_warn(training->warnings, UNNORM_WARNING_COLLAPSED,
                "some column is constant or follows from the others, so these components are at "
                "their floor of variance, and the likelihood depends on the floor: %s%s; drop such "
                "columns",
                singular.text,
                un_mixture_is_robust(model)
                    ? "; that also spoils any degrees of freedom, and hides outliers"
                    : "");
    if (*collapsed.text)
        un_warn(training->warnings, UNNORM_WARNING_COLLAPSED,
                "these components hold a lone far row, or rows that repeat or lie in a plane, so "
                "the likelihood is inflated, and their rows' variance is at its floor: %s; "
                "look at their rows, or use fewer components or a simpler covariance",
                collapsed.text);
    if (*empty.text)
        un_warn(training->warnings, UNNORM_WARNING_COLLAPSED,
                "these components have no rows: %s; use fewer, or another start", empty.text);
    if (*duplicates.text)
        un_warn(training->warnings, UNNORM_WARNING_COLLAPSED,
                "these components coincide: %s; use fewer, or another start", duplicates.text);
    return UNNORM_OK;
}
