/* Score matching integrates by parts, which needs a density that vanishes wherever it ends, unless
 * that end is declared. These tests of a sample find where that plainly fails. */

#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "space/space.h"

enum {
    MOST_LEVELS = 12,
    ROWS_PER_LEVEL = 4,
    LEAST_TAIL = 20,
    LEAST_MODE_TAIL = 8,
    MOST_TAIL = 128,
    MOST_FACTORED_COLUMNS = 64
};

/* The share of a variance that counts as none. It is strict for a regression, since sound columns
 * can be close to collinear. For a sum it is looser where the total is that of shares, 1 or 100,
 * and looser still where rounding explains what is left. */
static const double EXACT_REGRESSION = 1e-10;
static const double CONSTANT_SUM = 1e-4, SUM_OF_SHARES = 1e-2, ROUNDED_SUM = 0.2;

/* Edges are one if they are within this part of a column's spread. */
static const double SAME_PLACE = 0.2;

/* The flat columns of the rows that were drawn. */
typedef struct sample {
    int64_t n, d;
    int64_t n_separate;
    double *rows;
    const un_domain **domains;
    const double *scale; /* For all the columns. */
    bool whole_rows;
    un_warnings *warnings;
} sample;

static int64_t column_of(const sample *s, int64_t j) {
    return s->domains[j]->columns[0];
}

/* How many values a column takes, or 0 if they are too many to call it discrete. */
static int64_t count_levels(const sample *s, int64_t j) {
    const int64_t most =
        s->domains[j]->type->is_real ? un_min(MOST_LEVELS, s->n_separate / ROWS_PER_LEVEL) : 2;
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
            "column %" PRId64 " takes only %" PRId64 " value%s in the rows examined, so it is %s, "
            "and a density on a continuous domain does not describe it; %s",
            column_of(s, j), count, count == 1 ? "" : "s",
            count == 1   ? "constant"
            : count == 2 ? "binary"
                         : "categorical or a count",
            count == 1   ? "drop it"
            : count == 2 ? "declare its domain as 'binary', or as 'given' for a covariate"
                         : "declare its domain as 'categorical' or 'count', or as 'given' for a "
                           "covariate");
    return true;
}

/* The least change of a cell from one row to the next: the step, if the cells are rounded. */
static double least_change(const sample *s) {
    double least = INFINITY;
    for (int64_t i = s->d; i < s->n * s->d; i++) {
        const double change = fabs(s->rows[i] - s->rows[i - s->d]);
        least = change > 0 && change < least ? change : least;
    }
    return least;
}

static bool is_near(double total, double whole) {
    return fabs(total / whole - 1) < 0.02;
}

/* Whether Σⱼ xⱼ, or Σⱼ xⱼ², varies far less than its terms do. Rounding to a step δ gives the
 * change of a term the variance (slope · δ)²/6; twice that is allowed. */
static bool has_constant_sum(const sample *s, bool of_squares, double *total) {
    double terms = 0, sums = 0, slopes = 0, totals = 0;
    for (int64_t i = 1; i < s->n; i++) {
        const double *x = s->rows + i * s->d, *before = x - s->d;
        double sum = 0;
        for (int64_t j = 0; j < s->d; j++) {
            const double slope = of_squares ? x[j] + before[j] : 1;
            const double change = (x[j] - before[j]) * slope;
            sum += change;
            terms += change * change;
            slopes += slope * slope;
            totals += of_squares ? x[j] * x[j] : x[j];
        }
        sums += sum * sum;
    }
    *total = totals / (double)(s->n - 1);
    const bool is_whole = is_near(*total, 1) || (!of_squares && is_near(*total, 100));
    if (sums < (is_whole ? SUM_OF_SHARES : CONSTANT_SUM) * terms)
        return true;
    return sums < ROUNDED_SUM * terms && sums < slopes * pow(least_change(s), 2) / 3;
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
                "each row sums to about %.3g, so the rows' domain is the simplex, and they have no "
                "density in %" PRId64 " dimensions; %sdeclare the domain as 'simplex'",
                total, s->d,
                is_near(total, 1) || is_near(total, 100) ? "" : "divide them by their sum, and ");
        return true;
    }
    if (has_constant_sum(s, true, &total)) {
        un_warn(s->warnings, UNNORM_WARNING_MISMATCH,
                "each row has length %.3g, so the rows' domain is the sphere, and they have no "
                "density in %" PRId64 " dimensions; %sdeclare the domain as 'sphere'",
                sqrt(total), s->d, is_near(total, 1) ? "" : "divide them by their length, and ");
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

/* The width of the bins, if the k + 1 values of a tail repeat and fill neighbouring bins of a grid
 * that holds the whole column; or 0. */
static double find_bin_width(const sample *s, int64_t j, double sign, int64_t k,
                             const double *tail) {
    int64_t n_steps = 0;
    for (int64_t i = 0; i < k; i++)
        n_steps += tail[i + 1] > tail[i];
    if (n_steps > k / 2)
        return 0;
    double width = n_steps > 0 ? (tail[k] - tail[0]) / (double)n_steps : INFINITY;
    for (int64_t i = 0; n_steps == 0 && i < s->n; i++)
        if (sign * s->rows[i * s->d + j] > tail[0])
            width = fmin(width, sign * s->rows[i * s->d + j] - tail[0]);
    for (int64_t i = 0; i < s->n; i++) {
        const double bins = (sign * s->rows[i * s->d + j] - tail[0]) / width;
        if (!(fabs(bins - round(bins)) < 0.05))
            return 0;
    }
    return isfinite(width) ? width : 0;
}

/* Spreads the equal values of a tail evenly over their bin. An outermost bin at 0 starts there. */
static void spread_over_bins(const sample *s, int64_t j, double sign, double width, int64_t k,
                             double *tail) {
    for (int64_t first = 0, end = 0; first <= k; first = end) {
        const double centre = tail[first];
        while (end <= k && tail[end] == centre)
            end++;
        int64_t count = end > k ? 0 : end - first;
        for (int64_t i = 0; end > k && i < s->n; i++)
            count += sign * s->rows[i * s->d + j] == centre;
        const double start = first == 0 && centre == 0 ? 0 : centre - width / 2;
        const double step = (centre + width / 2 - start) / (double)count;
        for (int64_t i = first; i < end; i++)
            tail[i] = start + ((double)(i - first) + 0.5) * step;
    }
}

static bool starts_at_zero(int64_t k, const double *tail) {
    return tail[0] >= 0 && tail[0] <= 6 * (tail[k] - tail[0]) / (double)k;
}

/* At an edge the outermost k values fill their span evenly, so that their mean lies halfway along
 * it. A tail that thins out puts the mean further in: under 0.7 − 1.3/√k about once in 5,000
 * Gaussian samples. An edge at 0 is no accident, and needs less evidence. */
static bool fills_its_span(int64_t k, const double *tail) {
    double mean = 0, n_distinct = 1;
    for (int64_t i = 1; i < k; i++) {
        mean += (tail[i] - tail[0]) / (double)(k - 1);
        n_distinct += tail[i] > tail[i - 1];
    }
    const double threshold =
        fmax(0.7 - 1.3 / sqrt(n_distinct), starts_at_zero(k, tail) ? 0.58 : 0.25);
    return mean <= threshold * (tail[k] - tail[0]);
}

/* Whether the gaps widen outwards. Weighted by their length, the mean of ln(k/rank) over the gaps
 * of an even tail is 1 ± 1/√k. */
static bool thins_out(int64_t k, const double *tail) {
    double sum = 0;
    for (int64_t i = 0; i < k; i++)
        sum += (tail[i + 1] - tail[i]) * log((double)k / ((double)i + 0.5));
    return sum > (1 + 2.2 / sqrt((double)k)) * (tail[k] - tail[0]);
}

/* How many values come before a valley, or k if there is none. A valley is where an eighth of the
 * values take more of the span than they do by chance in an even tail, 1/8 ± 0.33/√k. */
static int64_t find_valley(int64_t k, const double *tail) {
    const int64_t length = k / 8;
    const double deviations = starts_at_zero(k, tail) ? 5 : 3.6;
    double widest = (0.125 + deviations * 0.33 / sqrt((double)k)) * (tail[k] - tail[0]);
    int64_t valley = k;
    for (int64_t i = 0; i + length <= k; i++)
        if (tail[i + length] - tail[i] > widest) {
            widest = tail[i + length] - tail[i];
            valley = i;
        }
    return valley;
}

/* Where column j ends abruptly, below (sign 1) or above (sign −1), far from any declared end; or
 * NaN. A small mode beyond a valley also draws the mean of a tail outwards, so the outer half of
 * that mode must show the edge too. One that overlaps the rest leaves no valley, but still thins
 * out at its far end. */
static double find_edge(const sample *s, int64_t j, double sign) {
    int64_t k = un_min(s->n / 4, MOST_TAIL);
    const un_domain *domain = s->domains[j];
    if (k < LEAST_TAIL || !domain->type->is_real || count_levels(s, j) > 0)
        return NAN;
    double tail[MOST_TAIL + 1];
    find_tail(s, j, sign, k + 1, tail);
    const double width = find_bin_width(s, j, sign, k, tail);
    if (width > 0)
        spread_over_bins(s, j, sign, width, k, tail);
    const double distance = tail[0] - sign * (sign > 0 ? domain->ends.lower : domain->ends.upper);
    if (distance <= fmax((tail[k] - tail[0]) / 2, width) || !fills_its_span(k, tail))
        return NAN;
    for (int64_t valley = 0; k >= LEAST_TAIL && (valley = find_valley(k, tail)) < k;) {
        k = valley / 2;
        if (k < LEAST_MODE_TAIL || !fills_its_span(k, tail))
            return NAN;
    }
    if (starts_at_zero(k, tail))
        return 0;
    return thins_out(k / 2, tail) || thins_out(k / 4, tail) ? NAN : sign * tail[0];
}

/* Whether the columns after the first all end where it does. */
static bool share_edge(const sample *s, double sign, double edge) {
    for (int64_t j = 1; !isnan(edge) && j < s->d; j++)
        if (!(fabs(find_edge(s, j, sign) - edge) * s->scale[column_of(s, j)] < SAME_PLACE))
            return false;
    return !isnan(edge);
}

static bool warn_of_edge(const sample *s, int64_t j) {
    const double below = find_edge(s, j, 1), above = find_edge(s, j, -1);
    if (s->whole_rows ? !share_edge(s, 1, below) && !share_edge(s, -1, above)
                      : isnan(below) && isnan(above))
        return false;
    const double lower = isnan(below) ? s->domains[j]->ends.lower : below;
    const double upper = isnan(above) ? s->domains[j]->ends.upper : above;
    un_list domain = {0};
    if (lower == 0 && isinf(upper))
        un_list_add(&domain, "'non_negative' or 'positive'");
    else
        un_list_add(&domain, "an interval, of about (%.6g, %.6g)", lower, upper);
    un_warn(s->warnings, UNNORM_WARNING_MISMATCH,
            "column %" PRId64 " ends abruptly at %.6g, but the model takes it to go on, which "
            "biases the fit; declare the domain as %s%s",
            column_of(s, j), isnan(below) ? above : below, domain.text,
            s->whole_rows ? ", with the family 'truncated_gaussian'" : "");
    return true;
}

unnorm_status un_warn_of_support(const un_space *space, const un_support_sample *drawn,
                                 bool whole_rows, un_warnings *warnings) {
    const int64_t d = space->counts.flat;
    UN_ARENA(arena);
    const sample s = {.n = drawn->n_rows,
                      .d = d,
                      .n_separate = drawn->n_separate,
                      .rows = un_take_uncleared(&arena, drawn->n_rows * d, sizeof(double)),
                      .domains = un_take(&arena, d, sizeof(un_domain *)),
                      .scale = drawn->scale,
                      .whole_rows = whole_rows,
                      .warnings = warnings};
    UN_TRY(arena.status);
    int64_t n_flat = 0;
    UN_FOR_EACH_DOMAIN (domain, space)
        if (un_is_flat(domain))
            s.domains[n_flat++] = domain;
    for (int64_t i = 0; i < s.n; i++)
        for (int64_t j = 0; j < d; j++)
            s.rows[i * d + j] = drawn->rows[i * space->n_cols + column_of(&s, j)];
    if (warn_if_discrete(&s) || warn_if_on_surface(&s))
        return UNNORM_OK;
    int64_t dependent = d;
    if (!whole_rows && d <= MOST_FACTORED_COLUMNS && s.n_separate > 2 * d)
        UN_TRY(find_dependent(&s, &dependent));
    if (dependent < d)
        un_warn(s.warnings, UNNORM_WARNING_MISMATCH,
                "column %" PRId64 " follows from those before it, so the rows' domain is a plane "
                "or a simplex, and they have no density in %" PRId64 " dimensions; drop it",
                column_of(&s, dependent), d);
    for (int64_t j = 0; dependent == d && j < (whole_rows ? 1 : d); j++)
        if (warn_of_edge(&s, j))
            break;
    return UNNORM_OK;
}
