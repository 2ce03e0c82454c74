/* Score matching integrates by parts, which needs a density that vanishes wherever it ends, unless
 * that end is declared. These tests of a sample find where that plainly fails. */
#include "model/support.h"

#include "model/domain.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    LEAST_ROWS = 8,
    MOST_ROWS = 1024,
    MOST_LEVELS = 12,
    ROWS_PER_LEVEL = 4,
    LEAST_TAIL = 20,
    MOST_TAIL = 128,
    MOST_FACTORED_COLUMNS = 64
};

/* The share of a variance that counts as none: generous for a sum, since published shares are
 * rounded, and strict for a regression, since sound columns can be close to collinear. */
static const double CONSTANT_SUM = 1e-4, EXACT_REGRESSION = 1e-10;

/* Edges are one if they are within this part of a column's spread. */
static const double SAME_PLACE = 0.2;

typedef struct sample {
    int64_t n, d;
    double *rows;
    const un_domain *domains;
    const double *scale; /* 1 / the spread of each column. */
    bool whole_rows;
    un_warnings *warnings;
} sample;

/* How many values a column takes, or 0 if they are too many to call it discrete. */
static int64_t count_levels(const sample *s, int64_t j) {
    const int64_t most = s->domains[j].periodic ? 2 : un_min(MOST_LEVELS, s->n / ROWS_PER_LEVEL);
    double levels[MOST_LEVELS];
    int64_t count = 0;
    for (int64_t i = 0; i < s->n; i++) {
        int64_t k = 0;
        while (k < count && levels[k] != s->rows[i * s->d + j])
            k++;
        if (k == most)
            return 0;
        levels[k] = s->rows[i * s->d + j];
        count += k == count;
    }
    return count;
}

static bool warn_if_discrete(const sample *s) {
    int64_t j = 0, count = count_levels(s, 0);
    while (j + 1 < s->d && (s->whole_rows ? count == 2 : count == 0))
        count = count_levels(s, ++j);
    if (s->whole_rows ? count != 2 : count == 0)
        return false;
    un_warn(s->warnings, UNNORM_WARNING_MISMATCH,
            "column %" PRId64 " takes only about %" PRId64 " values, so its domain is %s, and "
            "a density on a continuous domain does not describe it; drop such columns, fit each "
            "level apart, or use a model for discrete data",
            j, count, count <= 2 ? "binary" : "categorical or a count");
    return true;
}

/* Whether Σⱼ xⱼ, or Σⱼ xⱼ², varies far less than its terms do. */
static bool has_constant_sum(const sample *s, bool of_squares, double *total) {
    double terms = 0, sums = 0;
    for (int64_t i = 1; i < s->n; i++) {
        const double *x = s->rows + i * s->d, *before = x - s->d;
        double sum = 0;
        for (int64_t j = 0; j < s->d; j++) {
            const double change = (x[j] - before[j]) * (of_squares ? x[j] + before[j] : 1);
            sum += change;
            terms += change * change;
        }
        sums += sum * sum;
    }
    *total = 0;
    for (int64_t j = 0; j < s->d; j++)
        *total += s->rows[j] * (of_squares ? s->rows[j] : 1);
    return sums < CONSTANT_SUM * terms;
}

static bool has_negatives(const sample *s) {
    for (int64_t i = 0; i < s->n * s->d; i++)
        if (s->rows[i] < 0)
            return true;
    return false;
}

static bool warn_if_on_surface(const sample *s) {
    double total = 0;
    if (has_constant_sum(s, false, &total) && !has_negatives(s)) {
        un_warn(s->warnings, UNNORM_WARNING_MISMATCH,
                "each row sums to %.3g, so the rows' domain is the simplex, and they have no "
                "density in %" PRId64 " dimensions; fit the logs of their ratios to the last "
                "column, on the domain 'real'",
                total, s->d);
        return true;
    }
    if (has_constant_sum(s, true, &total)) {
        un_warn(s->warnings, UNNORM_WARNING_MISMATCH,
                "each row has length %.3g, so the rows' domain is the sphere, and they have no "
                "density in %" PRId64 " dimensions; fit their %s",
                sqrt(total), s->d,
                s->d == 2 ? "angle, on the domain 'angle'"
                          : "stereographic projection, on the domain 'real'");
        return true;
    }
    return false;
}

/* The first column that is an affine function of those before it, or d. */
static unnorm_status find_dependent(const sample *s, int64_t *dependent) {
    const int64_t d = s->d;
    UN_ARENA(arena);
    double *gram = un_matrix(&arena, d, d), *change = un_vector(&arena, d);
    UN_TRY(arena.status);
    for (int64_t i = 1; i < s->n; i++) {
        un_copy(d, s->rows + i * d, change);
        un_add_scaled(d, -1, s->rows, change);
        for (int64_t j = 0; j < d; j++)
            un_add_scaled(j + 1, change[j], change, gram + j * d);
    }
    *dependent = d;
    for (int64_t j = 0; j < d; j++)
        gram[j * (d + 1)] *= 1 - EXACT_REGRESSION;
    if (isfinite(un_largest(d * d, gram)))
        *dependent = un_cholesky(d, gram);
    return UNNORM_OK;
}

/* Writes the `count` least values of sign · column j, rising. */
static void find_tail(const sample *s, int64_t j, double sign, int64_t count, double *tail) {
    un_fill(count, INFINITY, tail);
    for (int64_t i = 0; i < s->n; i++) {
        const double x = sign * s->rows[i * s->d + j];
        int64_t k = count - 1;
        if (x >= tail[k])
            continue;
        for (; k > 0 && tail[k - 1] > x; k--)
            tail[k] = tail[k - 1];
        tail[k] = x;
    }
}

/* Where column j ends abruptly, below (sign 1) or above (sign −1), far from any declared end; or
 * NaN. The outermost k values then fill their span evenly, so that their mean lies halfway along
 * it. A tail that thins out puts the mean further in: under 0.7 − 1.3/√k about once in 5,000
 * Gaussian samples. An edge at 0 is no accident, and needs less evidence. */
static double find_edge(const sample *s, int64_t j, double sign) {
    const int64_t k = un_min(s->n / 4, MOST_TAIL);
    const un_domain *domain = &s->domains[j];
    if (k < LEAST_TAIL || domain->periodic || count_levels(s, j) > 0)
        return NAN;
    double tail[MOST_TAIL + 1], mean = 0, n_distinct = 1;
    find_tail(s, j, sign, k + 1, tail);
    for (int64_t i = 1; i < k; i++) {
        mean += (tail[i] - tail[0]) / (double)(k - 1);
        n_distinct += tail[i] > tail[i - 1];
    }
    const double span = tail[k] - tail[0];
    const double room = tail[0] - sign * (sign > 0 ? domain->lower : domain->upper);
    const bool is_at_zero = tail[0] >= 0 && tail[0] <= 6 * span / (double)k;
    const double threshold = fmax(0.7 - 1.3 / sqrt(n_distinct), is_at_zero ? 0.58 : 0.25);
    if (room <= span / 2 || mean > threshold * span)
        return NAN;
    return is_at_zero ? 0 : sign * tail[0];
}

/* Whether the columns after the first all end where it does. */
static bool share_edge(const sample *s, double sign, double edge) {
    for (int64_t j = 1; !isnan(edge) && j < s->d; j++)
        if (!(fabs(find_edge(s, j, sign) - edge) * s->scale[j] < SAME_PLACE))
            return false;
    return !isnan(edge);
}

static bool warn_of_edge(const sample *s, int64_t j) {
    const double below = find_edge(s, j, 1), above = find_edge(s, j, -1);
    if (s->whole_rows ? !share_edge(s, 1, below) && !share_edge(s, -1, above)
                      : isnan(below) && isnan(above))
        return false;
    const double lower = isnan(below) ? s->domains[j].lower : below;
    const double upper = isnan(above) ? s->domains[j].upper : above;
    un_list domain = {0};
    if (lower == 0 && isinf(upper))
        un_list_add(&domain, "'non_negative' or 'positive'");
    else
        un_list_add(&domain, "an interval, of about (%.6g, %.6g)", lower, upper);
    un_warn(s->warnings, UNNORM_WARNING_MISMATCH,
            "column %" PRId64 " ends abruptly at %.6g, but the model takes it to go on, which "
            "biases the fit; declare the domain as %s%s",
            j, isnan(below) ? above : below, domain.text,
            s->whole_rows ? ", with the family 'truncated_gaussian'" : "");
    return true;
}

unnorm_status un_warn_of_support(const unnorm_model *model, un_training *training,
                                 bool whole_rows) {
    un_dataset *dataset = training->view->dataset;
    const int64_t n = un_min(dataset->n_weighted_rows, MOST_ROWS), d = dataset->n_cols;
    if (n < LEAST_ROWS || dataset->data->only_moments)
        return UNNORM_OK;
    UN_ARENA(arena);
    const sample s = {.n = n,
                      .d = d,
                      .rows = un_take_uncleared(&arena, un_times(n, d), sizeof(double)),
                      .domains = un_raw_domains(model, &arena),
                      .scale = training->view->map.scale,
                      .whole_rows = whole_rows,
                      .warnings = training->warnings};
    UN_TRY(arena.status);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    un_random random = un_random_seeded(0);
    UN_TRY(un_draw_rows(&raw, &random, n, s.rows));
    if (warn_if_discrete(&s) || warn_if_on_surface(&s))
        return UNNORM_OK;
    int64_t dependent = d;
    if (!whole_rows && d <= MOST_FACTORED_COLUMNS && n > 2 * d)
        UN_TRY(find_dependent(&s, &dependent));
    if (dependent < d)
        un_warn(s.warnings, UNNORM_WARNING_MISMATCH,
                "column %" PRId64 " follows from those before it, so the rows' domain is a plane "
                "or a simplex, and they have no density in %" PRId64 " dimensions; drop it",
                dependent, d);
    for (int64_t j = 0; dependent == d && j < (whole_rows ? 1 : d); j++)
        if (warn_of_edge(&s, j))
            break;
    return UNNORM_OK;
}
