/* The polynomial family. A monomial is a list of variables that never falls, and monomials go by
 * degree and then in dictionary order. */
#include <math.h>
#include <stdio.h>

#include "models/exponential_family/family.h"
#include "numeric/dense.h"

enum {
    DEFAULT_DEGREE = 4,
    MOST_DEGREE = 20
};

/* C(d + degree, degree), the number of monomials up to a degree; it sticks past UN_MAX_SIZE. */
static int64_t count_up_to(int64_t d, int64_t degree) {
    int64_t count = 1;
    for (int64_t k = 1; k <= degree && count <= UN_MAX_SIZE; k++)
        count = un_times(count, d + k) / k;
    return count;
}

static unnorm_status resolve_sizes(unnorm_model *model) {
    if (model->sizes[FAMILY_DEGREE] == 0)
        model->sizes[FAMILY_DEGREE] = DEFAULT_DEGREE;
    const int64_t d = model->sizes[UN_N_FEATURES], degree = model->sizes[FAMILY_DEGREE];
    UN_TRY(un_check_range("degree", degree, 1, MOST_DEGREE));
    if (count_up_to(d, degree) > UN_MAX_SIZE)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "%" PRId64 " features have too many monomials up to degree %" PRId64
                       "; lower the degree",
                       d, degree);
    return un_set_size(model, FAMILY_N_STATISTICS, count_up_to(d, degree) - 1);
}

static unnorm_status list_monomials(const unnorm_model *model, un_arena *arena, un_monomials *m) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    const int64_t n_lower = count_up_to(d, model->sizes[FAMILY_DEGREE] - 1);
    *m = (un_monomials){.d = d, .count = model->sizes[FAMILY_N_STATISTICS] + 1, .n_lower = n_lower};
    m->parent = un_take(arena, m->count, sizeof(int32_t));
    m->variable = un_take(arena, m->count, sizeof(int32_t));
    m->raised = un_take(arena, d * n_lower, sizeof(int32_t));
    m->power = un_take(arena, d * n_lower, sizeof(int32_t));
    UN_TRY(arena->status);
    for (int32_t k = 0, next = 1; k < n_lower; k++) {
        for (int32_t j = m->variable[k]; j < d; j++, next++) {
            m->parent[next] = k;
            m->variable[next] = j;
            m->raised[j * n_lower + k] = next - 1;
        }
    }
    /* For j before the last variable l, zⱼ (parent · zₗ) is listed as (zⱼ · parent) zₗ. */
    for (int64_t j = 0; j < d; j++) {
        int32_t *raised = m->raised + j * n_lower, *power = m->power + j * n_lower;
        power[0] = 1;
        for (int64_t k = 1; k < n_lower; k++) {
            power[k] = power[m->parent[k]] + (m->variable[k] == j);
            if (j < m->variable[k])
                raised[k] = m->raised[m->variable[k] * n_lower + raised[m->parent[k]] + 1];
        }
    }
    return UNNORM_OK;
}

static unnorm_status bind_terms(const unnorm_model *model, un_arena *arena, un_family *s) {
    UN_TRY(list_monomials(model, arena, &s->monomials));
    s->side = s->monomials.n_lower;
    s->parameters = s->monomials.raised;
    s->terms = un_block_kernels_for(UNNORM_DOUBLE)->terms;
    s->n_private = s->monomials.count;
    s->values_at = 1;
    return UNNORM_OK;
}

/* Of the monomials of one degree in variables j and later, count_up_to(d − j − 1, degree − 1) begin
 * with j. */
static un_name name_of(const unnorm_model *model, int64_t statistic) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    int64_t degree = 1;
    while (count_up_to(d, degree) <= statistic + 1)
        degree++;
    int64_t rank = statistic + 1 - count_up_to(d, degree - 1);
    un_name name = {0};
    int length = 0;
    for (int j = 0; degree > 0; j++) {
        int power = 0;
        for (; degree > 0 && rank < count_up_to(d - j - 1, degree - 1); degree--)
            power++;
        rank -= count_up_to(d - j - 1, degree - 1);
        if (power > 0)
            length += snprintf(name.text + length, sizeof name.text - (size_t)length, "%sx%d",
                               length ? "*" : "", j);
        if (power > 1)
            length += snprintf(name.text + length, sizeof name.text - (size_t)length, "^%d", power);
    }
    return name;
}

static void evaluate_monomials(const un_monomials *m, const double *z, double *values) {
    values[0] = 1;
    for (int64_t k = 1; k < m->count; k++)
        values[k] = values[m->parent[k]] * z[m->variable[k]];
}

/* Taylor's series in variable j: P(x − shift) = Σₖ (−shift)ᵏ ∂ⱼᵏP(x) / k!. The constant is dropped.
 */
static void shift_variable(const un_monomials *m, int64_t degree, int64_t j, double shift,
                           double *theta, double *term) {
    const int32_t *raised = m->raised + j * m->n_lower, *power = m->power + j * m->n_lower;
    un_copy(m->count - 1, theta, term);
    for (int64_t order = 1; order < degree; order++) {
        for (int64_t k = 1; k < m->n_lower; k++)
            term[k - 1] = -shift / (double)order * power[k] * term[raised[k]];
        un_fill(m->count - m->n_lower, 0, term + m->n_lower - 1);
        un_add_scaled(m->n_lower - 1, 1, term, theta);
    }
}

static unnorm_status substitute(const unnorm_model *model, un_map map, int64_t n, double *rows) {
    const int64_t p = model->sizes[FAMILY_N_STATISTICS];
    UN_ARENA(arena);
    double *scales = un_vector(&arena, p + 1), *term = un_vector(&arena, p);
    un_monomials m;
    UN_TRY(list_monomials(model, &arena, &m));
    evaluate_monomials(&m, map.scale, scales);
    for (double *theta = rows; theta < rows + n * p; theta += p) {
        for (int64_t k = 0; k < p; k++)
            theta[k] *= scales[k + 1];
        for (int64_t j = 0; j < m.d; j++)
            shift_variable(&m, model->sizes[FAMILY_DEGREE], j, map.shift[j], theta, term);
    }
    return UNNORM_OK;
}

/* −|z|²/2 */
static void start(const unnorm_model *model, double *theta) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    for (int64_t j = 0, at = d; model->sizes[FAMILY_DEGREE] >= 2 && j < d; at += d - j, j++)
        theta[at] = -0.5;
}

/* The highest terms that do not vanish along a direction, given the monomials there; or 0. */
static double leading_terms(const unnorm_model *model, const double *values) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    double sum = 0;
    for (int64_t degree = model->sizes[FAMILY_DEGREE]; degree > 0 && sum == 0; degree--) {
        const int64_t first = count_up_to(d, degree - 1);
        sum = un_dot(count_up_to(d, degree) - first, un_values(model, FAMILY_THETA) + first - 1,
                     values + first);
    }
    return sum;
}

/* The leading terms must be negative in every direction that stays in the domain. This tries
 * both ways along each axis, which decides a single column, and then random directions. */
static unnorm_status find_divergence(const unnorm_model *model, const char **reason) {
    enum {
        N_RANDOM_DIRECTIONS = 500
    };
    const int64_t d = model->sizes[UN_N_FEATURES], p = model->sizes[FAMILY_N_STATISTICS];
    const un_interval ends = un_family_domain(model).ends;
    UN_ARENA(arena);
    double *z = un_vector(&arena, d), *values = un_vector(&arena, p + 1);
    un_monomials m;
    UN_TRY(list_monomials(model, &arena, &m));
    un_random random = un_random_seeded(0);
    for (int64_t trial = 0; trial < 2 * d + (d > 1 ? N_RANDOM_DIRECTIONS : 0); trial++) {
        un_fill(d, 0, z);
        if (trial < 2 * d)
            z[trial / 2] = trial % 2 ? -1 : 1;
        else
            un_random_normals(&random, z, d);
        for (int64_t j = 0; j < d; j++)
            z[j] = isfinite(ends.lower) ? fabs(z[j]) : isfinite(ends.upper) ? -fabs(z[j]) : z[j];
        evaluate_monomials(&m, z, values);
        if (leading_terms(model, values) >= 0) {
            *reason = "its terms of top degree do not fall in every direction; change the "
                      "degree, or give an interval as the domain";
            break;
        }
    }
    return UNNORM_OK;
}

static const un_structure structure = {.resolve_sizes = resolve_sizes,
                                       .bind_terms = bind_terms,
                                       .name = name_of,
                                       .substitute = substitute,
                                       .start = start,
                                       .find_divergence = find_divergence};

const un_family_spec un_polynomial_family = {
    &structure, UN_DOMAIN_REAL,
    1U << UN_DOMAIN_NON_NEGATIVE | 1U << UN_DOMAIN_POSITIVE | 1U << UN_DOMAIN_INTERVAL,
    .has_degree = true, .is_shiftable = true};
