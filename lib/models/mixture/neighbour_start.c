/* A start made from a fitted mixture of another covariance shape, or of one component more or
 * fewer. It reads no rows. */
#include <math.h>

#include "models/mixture/axes.h"
#include "models/mixture/mixture.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* A mixture in which each component has a covariance of its own. */
typedef struct parts {
    un_mixture_layout layout;
    double *weights, *means, *covariances;
    double *work; /* A matrix and three rows. */
} parts;

/* Adds factor · `covariance` to `sum`, which may be stored in another way. */
static void add_converted(const un_mixture_layout *from, const double *covariance, double factor,
                          const un_mixture_layout *to, double *sum) {
    if (from->matrices && to->matrices) {
        un_add_scaled(to->length, factor, covariance, sum);
        return;
    }
    const double share = to->scalars ? factor / (double)to->d : factor;
    for (int64_t j = 0; j < to->d; j++)
        sum[j * to->diagonal_step] += share * covariance[j * from->diagonal_step];
}

/* With room for one component more. */
static unnorm_status take_apart(const unnorm_model *donor, un_arena *arena, parts *p) {
    const un_mixture_layout from = un_mixture_layout_of(donor);
    const un_mixture_constraint free = {UN_VARIABLE, UN_VARIABLE,
                                        from.matrices ? UN_VARIABLE : UN_IDENTITY};
    const int64_t n = from.n_components, d = from.d;
    const un_mixture_layout layout = un_constraint_layout(&free, n, d);
    *p = (parts){layout, un_vector(arena, n + 1), un_matrix(arena, n + 1, d),
                 un_matrix(arena, n + 1, layout.length), un_vector(arena, layout.length + 3 * d)};
    UN_TRY(arena->status);
    un_copy(n, un_values(donor, MIXTURE_WEIGHTS), p->weights);
    un_copy(n * d, un_values(donor, MIXTURE_MEANS), p->means);
    for (int64_t k = 0; k < n; k++)
        add_converted(&from, un_values(donor, MIXTURE_COVARIANCES) + k * from.stride, 1, &layout,
                      p->covariances + k * layout.length);
    return UNNORM_OK;
}

/* Spoils the covariance. */
static double log_determinant(const un_mixture_layout *layout, double *covariance) {
    if (layout->matrices && un_cholesky(layout->d, covariance) < layout->d)
        return -INFINITY;
    double sum = 0;
    for (int64_t j = 0; j < layout->d; j++)
        sum += log(covariance[j * layout->diagonal_step]);
    return layout->matrices ? 2 * sum : sum;
}

/* Leaves the covariance of components a and b together in `work`, and their mean after it. */
static void pool(const parts *p, int64_t a, int64_t b) {
    const int64_t d = p->layout.d, length = p->layout.length;
    const double weight = p->weights[a] + p->weights[b];
    const double q = weight > 0 ? p->weights[b] / weight : 0;
    double *mean = p->work + length, *gap = mean + d;
    for (int64_t j = 0; j < d; j++) {
        gap[j] = p->means[b * d + j] - p->means[a * d + j];
        mean[j] = p->means[a * d + j] + q * gap[j];
    }
    for (int64_t i = 0; i < length; i++)
        p->work[i] = (1 - q) * p->covariances[a * length + i] + q * p->covariances[b * length + i];
    un_mixture_add_outer(&p->layout, q * (1 - q), gap, p->work);
}

static double weighted_log_determinant(const parts *p, int64_t a, int64_t b) {
    pool(p, a, b);
    return (p->weights[a] + p->weights[b]) * log_determinant(&p->layout, p->work);
}

/* The index of the key that is `rank` places from the largest. */
static unnorm_status find_ranked(int64_t n, const double *keys, int64_t rank, int64_t *index) {
    UN_ARENA(arena);
    int64_t *order = un_take(&arena, n, sizeof *order);
    UN_TRY(arena.status);
    UN_TRY(un_order_falling(n, keys, order));
    *index = order[rank];
    return UNNORM_OK;
}

/* Pairs go by a bound on what merging them loses of the log-likelihood (Runnalls 2007). */
static unnorm_status merge(parts *p, int64_t rank) {
    const int64_t n = p->layout.n_components, d = p->layout.d, length = p->layout.length;
    UN_ARENA(arena);
    double *keys = un_matrix(&arena, n + 1, n);
    UN_TRY(arena.status);
    double *alone = keys + n * n;
    un_fill(n * n, -INFINITY, keys);
    for (int64_t a = 0; a < n; a++) {
        alone[a] = weighted_log_determinant(p, a, a) / 2;
        for (int64_t b = 0; b < a; b++)
            keys[a * n + b] = fmax(alone[a] + alone[b] - weighted_log_determinant(p, a, b), -1e300);
    }
    int64_t pair = 0;
    UN_TRY(find_ranked(n * n, keys, rank, &pair));
    const int64_t freed = pair / n, kept = pair % n, last = --p->layout.n_components;
    pool(p, kept, freed);
    p->weights[kept] += p->weights[freed];
    un_copy(length, p->work, p->covariances + kept * length);
    un_copy(d, p->work + length, p->means + kept * d);
    if (freed == last)
        return UNNORM_OK;
    p->weights[freed] = p->weights[last];
    un_copy(length, p->covariances + last * length, p->covariances + freed * length);
    un_copy(d, p->means + last * d, p->means + freed * d);
    return UNNORM_OK;
}

/* Each column's variance within the components, or with `overall` between them too. */
static void find_variances(const parts *p, bool overall, double *variances) {
    const int64_t n = p->layout.n_components, d = p->layout.d;
    for (int64_t j = 0; j < d; j++) {
        double mean = 0;
        for (int64_t k = 0; k < n; k++)
            mean += p->weights[k] * (p->means[k * d + j] - p->means[j]);
        variances[j] = 0;
        for (int64_t k = 0; k < n; k++) {
            const double gap = overall ? p->means[k * d + j] - p->means[j] - mean : 0;
            variances[j] +=
                p->weights[k] *
                (p->covariances[k * p->layout.length + j * p->layout.diagonal_step] + gap * gap);
        }
    }
}

/* One deviation along the longest axis of a covariance, with the columns in units of these
 * variances. Returns its squared length in those units. */
static double longest_axis(const parts *p, const double *covariance, const double *variances,
                           double *axis) {
    const int64_t d = p->layout.d, step = p->layout.diagonal_step;
    int64_t widest = 0;
    for (int64_t j = 1; j < d; j++)
        if (covariance[j * step] / variances[j] > covariance[widest * step] / variances[widest])
            widest = j;
    un_fill(d, 0, axis);
    axis[widest] = sqrt(covariance[widest * step]);
    double *direction = p->work, length = covariance[widest * step] / variances[widest];
    /* By the power method. Any Σu/√(uᵀΣu) is one deviation long, so it need not converge. */
    for (int turn = 0; p->layout.matrices && turn < 12; turn++) {
        for (int64_t j = 0; j < d; j++)
            direction[j] = axis[j] / variances[j];
        for (int64_t j = 0; j < d; j++)
            axis[j] = un_dot(d, covariance + j * d, direction);
        length = sqrt(un_dot(d, direction, axis));
        un_scale(d, 1 / length, axis);
    }
    return length;
}

/* Components go by weight times length, and each becomes the two halves on either side of its mean.
 * The second time round, lengths are measured against the whole data's. */
static unnorm_status split(parts *p, int64_t rank) {
    const int64_t n = p->layout.n_components, d = p->layout.d, length = p->layout.length;
    UN_ARENA(arena);
    double *keys = un_vector(&arena, n), *variances = p->work + length, *axis = variances + d;
    UN_TRY(arena.status);
    find_variances(p, rank >= n, variances);
    for (int64_t k = 0; k < n; k++)
        keys[k] = p->weights[k] * longest_axis(p, p->covariances + k * length, variances, axis);
    int64_t k = 0;
    UN_TRY(find_ranked(n, keys, rank % n, &k));
    double *covariance = p->covariances + k * length;
    longest_axis(p, covariance, variances, axis);
    un_scale(d, sqrt(2 / M_PI), axis);
    un_mixture_add_outer(&p->layout, -1, axis, covariance);
    un_copy(length, covariance, p->covariances + n * length);
    un_copy(d, p->means + k * d, p->means + n * d);
    un_add_scaled(d, 1, axis, p->means + k * d);
    un_add_scaled(d, -1, axis, p->means + n * d);
    p->weights[n] = p->weights[k] /= 2;
    p->layout.n_components++;
    return UNNORM_OK;
}

static unnorm_status put_together(const parts *p, unnorm_model *model) {
    const un_mixture_layout to = un_mixture_layout_of(model);
    UN_TRY(un_make_array(model, MIXTURE_WEIGHTS));
    UN_TRY(un_make_array(model, MIXTURE_MEANS));
    UN_TRY(un_make_array(model, MIXTURE_COVARIANCES));
    un_copy(to.n_components, p->weights, un_values(model, MIXTURE_WEIGHTS));
    un_copy(to.n_components * to.d, p->means, un_values(model, MIXTURE_MEANS));
    for (int64_t k = 0; k < to.n_components; k++)
        add_converted(&p->layout, p->covariances + k * p->layout.length,
                      to.shared ? p->weights[k] : 1, &to,
                      un_values(model, MIXTURE_COVARIANCES) + k * to.stride);
    return UNNORM_OK;
}

/* For a fit that carries on. Others start afresh, as EM is slow to leave a weight near 0. */
static unnorm_status copy_others(const unnorm_model *donor, unnorm_model *model) {
    const int arrays[] = {MIXTURE_OUTLIER_WEIGHT, MIXTURE_DEGREES};
    for (int i = 0; i < UN_COUNT(arrays); i++) {
        const int array = arrays[i];
        if (!un_values(donor, array) || un_length(model, array) == 0)
            continue;
        UN_TRY(un_make_array(model, array));
        un_copy(un_length(model, array), un_values(donor, array), un_values(model, array));
    }
    return UNNORM_OK;
}

static unnorm_status start_from(unnorm_model *model, const unnorm_model *donor, int64_t variant) {
    const int64_t n = donor->sizes[MIXTURE_N_COMPONENTS];
    const int64_t change = model->sizes[MIXTURE_N_COMPONENTS] - n;
    const int64_t n_variants = change == 0 ? 1 : change == 1 ? 2 * n : n * (n - 1) / 2;
    if (change > 1 || change < -1 || variant >= n_variants)
        return UNNORM_OK;
    UN_ARENA(arena);
    parts p;
    UN_TRY(take_apart(donor, &arena, &p));
    if (change != 0)
        UN_TRY(change > 0 ? split(&p, variant) : merge(&p, variant));
    UN_TRY(put_together(&p, model));
    const bool is_same =
        change == 0 && un_mixture_constraint_of(donor) == un_mixture_constraint_of(model);
    return is_same ? copy_others(donor, model) : UNNORM_OK;
}

/* A hard assignment would hide how far the components overlap. */
static unnorm_status bind_soft(const unnorm_model *model, unnorm_precision precision,
                               un_arena *arena, un_map *map, un_row_function *function) {
    unnorm_model *soft = un_take(arena, 1, sizeof *soft);
    UN_TRY(arena->status);
    *soft = *model;
    soft->options[MIXTURE_ASSIGNMENT] = 0;
    return model->kind->transform(soft, precision, arena, map, function);
}

const un_component_ops un_mixture_components = {.responsibilities = bind_soft,
                                                .start_from = start_from,
                                                .check_rows = un_mixture_check_rows,
                                                .n_components = MIXTURE_N_COMPONENTS};
