/* The end of a fit: the order of components and factors, and the warnings. */
#include <math.h>

#include "models/factor_mixture/collapse.h"
#include "models/mixture/weights.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    MOST_LISTED = 10
};

/* Components coincide if their parameters differ by less than this many deviations of the noise. */
static const double NEARNESS = 1e-3;

/* A floor that regularises is too high if more than this share of the noise variances are at it. */
static const double MOST_FLOORED = 0.75;

/* Turns the factors so that Gψ⁻¹Gᵀ is diagonal and falling, and the largest entry of each row of
 * Gψ^−½ is positive. `lengths` has room for one number a factor. */
static unnorm_status orient(const un_factors *f, double *lengths) {
    for (int64_t i = 0; i < f->k * f->d; i++)
        f->loadings[i] /= sqrt(f->noise[i % f->d]);
    UN_TRY(un_right_singular_vectors(f->k, f->d, f->loadings, lengths));
    for (int64_t a = 0; a < f->k; a++) {
        double *row = f->loadings + a * f->d;
        const double length = lengths[a] * un_leading_sign(f->d, row);
        for (int64_t j = 0; j < f->d; j++)
            row[j] *= length * sqrt(f->noise[j]);
    }
    return UNNORM_OK;
}

static unnorm_status put_in_order(unnorm_model *model) {
    const int64_t k = model->sizes[MFA_N_COMPONENTS];
    UN_ARENA(arena);
    int64_t *order = un_take(&arena, k, sizeof *order);
    double *lengths = un_vector(&arena, model->sizes[MFA_N_FACTORS]);
    UN_TRY(arena.status);
    UN_TRY(un_order_weights(k, un_values(model, MFA_WEIGHTS), order));
    for (int i = 0; i < MFA_N_PARAMETERS; i++)
        if (model->arrays[i].shape[0] == k)
            UN_TRY(un_reorder_rows(k, un_length(model, i) / k, order, un_values(model, i)));
    for (int64_t c = 0; c < k; c++) {
        const un_factors f = un_mfa_component(model, c);
        UN_TRY(orient(&f, lengths));
    }
    return UNNORM_OK;
}

static bool coincide(const un_factors *a, const un_factors *b) {
    for (int64_t j = 0; j < a->d; j++) {
        const double near = NEARNESS * sqrt(a->noise[j]);
        if (fabs(a->mean[j] - b->mean[j]) > near ||
            fabs(sqrt(a->noise[j]) - sqrt(b->noise[j])) > near)
            return false;
        for (int64_t at = j; at < a->k * a->d; at += a->d)
            if (fabs(a->loadings[at] - b->loadings[at]) > near)
                return false;
    }
    return true;
}

static bool is_duplicate(const unnorm_model *model, int64_t c) {
    const un_factors own = un_mfa_component(model, c);
    for (int64_t earlier = 0; earlier < c; earlier++) {
        const un_factors other = un_mfa_component(model, earlier);
        if (coincide(&own, &other))
            return true;
    }
    return false;
}

typedef struct numbers {
    un_list list;
    int64_t count;
} numbers;

static void add_number(numbers *n, int64_t number) {
    if (++n->count <= MOST_LISTED + 1)
        un_list_add(&n->list, n->count <= MOST_LISTED ? "%" PRId64 : "...", number);
}

static void report_columns(const un_mfa_fit *fit, unnorm_model *model, const un_mfa_collapse *found,
                           un_warnings *warnings) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    numbers dependent = {0}, heywood = {0};
    for (int64_t j = 0; j < d; j++) {
        bool is_heywood = false;
        for (int64_t c = 0; c < model->sizes[MFA_N_COMPONENTS]; c++) {
            const bool floored = un_mfa_is_floored(fit, model, c, j);
            un_values(model, MFA_HEYWOOD)[un_mfa_noise_row(model, c) * d + j] = floored;
            is_heywood |= floored && !found->has_collapsed[c] && !un_mfa_is_regularized(model);
        }
        if (found->is_dependent[j] || is_heywood)
            add_number(found->is_dependent[j] ? &dependent : &heywood, j);
    }
    if (dependent.count > 0)
        un_warn(warnings, UNNORM_WARNING_COLLAPSED,
                "these columns are constant or follow from one another, or nearly so, and the "
                "likelihood depends on the floor of their noise: %s; drop them, or raise "
                "noise_floor to 0.01 or more",
                dependent.list.text);
    if (heywood.count > 0)
        un_warn(warnings, UNNORM_WARNING_HEYWOOD,
                "Heywood case: in some component the noise is at its floor in column%s %s; there "
                "may be too many factors, or too few rows for them",
                heywood.count > 1 ? "s" : "", heywood.list.text);
}

static void report_high_floor(const unnorm_model *model, un_warnings *warnings) {
    const int64_t n = un_length(model, MFA_HEYWOOD);
    const double *is_floored = un_values(model, MFA_HEYWOOD);
    const double share = un_dot(n, is_floored, is_floored) / (double)n;
    if (un_mfa_is_regularized(model) && share > MOST_FLOORED)
        un_warn(warnings, UNNORM_WARNING_HEYWOOD,
                "%.0f%% of the noise variances are at their floor, which may hide clusters and "
                "factors; lower noise_floor, or drop any far outliers, which raise the floor",
                100 * share);
}

static void report_components(const un_dataset *dataset, unnorm_model *model,
                              const un_mfa_collapse *found, un_warnings *warnings) {
    /* Weights that are shares do not show how light a row can be. */
    const double one_row =
        dataset->has_fractional_weights ? 1e-12 : 1 / un_sample_size(dataset, UN_FOR_INFERENCE);
    /* A mean and q factors pass through any q + 1 rows, whatever the floor. */
    const double least_rows =
        un_is_fixed(model, MFA_LOADINGS) ? 0 : (double)model->sizes[MFA_N_FACTORS] + 1.5;
    numbers collapsed = {0}, spare = {0};
    for (int64_t c = 0; c < model->sizes[MFA_N_COMPONENTS]; c++) {
        const bool is_spare =
            un_values(model, MFA_WEIGHTS)[c] < 1e-3 * one_row || is_duplicate(model, c);
        const bool has_collapsed =
            found->has_collapsed[c] || un_values(model, MFA_WEIGHTS)[c] < least_rows * one_row;
        un_values(model, MFA_COLLAPSED)[c] = is_spare || has_collapsed;
        if (is_spare || has_collapsed)
            add_number(is_spare ? &spare : &collapsed, c);
    }
    if (collapsed.count > 0)
        un_warn(
            warnings, UNNORM_WARNING_COLLAPSED,
            "these components hold too few rows for their factors, or rows in which a column is "
            "constant or follows from others, so the likelihood depends on the floor of their "
            "noise: %s; %suse fewer components or factors",
            collapsed.list.text,
            un_mfa_is_regularized(model) ? "" : "raise noise_floor to 0.01 or more, or ");
    if (spare.count > 0)
        un_warn(warnings, UNNORM_WARNING_COLLAPSED,
                "these components have no rows, or coincide with an earlier one: %s; use fewer, or "
                "another start",
                spare.list.text);
}

/* The components are put in order here, so that the warnings name them by their final numbers. */
unnorm_status un_mfa_finish(void *state, unnorm_model *model, un_training *training) {
    const un_mfa_fit *fit = state;
    const int64_t d = model->sizes[UN_N_FEATURES], q = model->sizes[MFA_N_FACTORS];
    const bool is_held = un_is_fixed(model, MFA_LOADINGS) || un_is_fixed(model, MFA_NOISE);
    /* Each covariance has this many more entries than its loadings have free ones. */
    const int64_t n_spare = (d - q) * (d - q + 1) / 2;
    if (!is_held &&
        n_spare < un_divide_up(un_length(model, MFA_NOISE), model->sizes[MFA_N_COMPONENTS]))
        un_warn(training->warnings, UNNORM_WARNING_NOT_IDENTIFIED,
                "with n_factors = %" PRId64
                " the model has more parameters than the covariances of %" PRId64
                " columns, so other loadings and noise fit as well; use fewer factors, or a "
                "mixture of Gaussians",
                q, d);
    if (fit->own_order)
        UN_TRY(put_in_order(model));
    UN_TRY(un_make_array(model, MFA_HEYWOOD));
    UN_TRY(un_make_array(model, MFA_COLLAPSED));
    UN_ARENA(arena);
    un_mfa_collapse found;
    UN_TRY(un_mfa_find_collapse(fit, model, &arena, &found));
    report_components(training->view->dataset, model, &found, training->warnings);
    report_columns(fit, model, &found, training->warnings);
    report_high_floor(model, training->warnings);
    return UNNORM_OK;
}
