/* Candidates for a mixture's start: clusterings of a coreset, and changes to an earlier fit. */
#include <math.h>

#include "models/mixture/start.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "numeric/threaded_gemm.h"

enum {
    MOST_PAIRS = 256
};

/* The unit of a column. */
typedef enum scaling {
    BY_SPREAD,    /* Columns that have clusters count for more than noise, whatever its size. */
    BY_DEVIATION, /* All count alike. */
    AS_GIVEN,
    BY_SHARPNESS, /* Spread²/deviation: the most clustered columns count almost alone. */
} scaling;

typedef struct settings {
    scaling scaling;
    bool light_rows; /* The coreset's take part in the clustering, as though they were plain. */
    bool hard;       /* The first E-step gives each row wholly to its cluster. */
} settings;

static const settings settings_by_turn[] = {
    {BY_SPREAD, true, false},     {AS_GIVEN, true, true},  {BY_DEVIATION, false, false},
    {BY_SHARPNESS, false, false}, {AS_GIVEN, false, true}, {BY_DEVIATION, true, true},
};

static double unit_of(const un_mixture_fit *fit, scaling by, int64_t j) {
    const double deviation = sqrt(fit->variances[j]), spread = fit->spreads[j];
    switch (by) {
    case BY_SPREAD:
        return spread;
    case BY_DEVIATION:
        return deviation;
    case AS_GIVEN:
        return fit->spreads[0]; /* Any common unit will do, and this one keeps squares in range. */
    default:
        return spread * fmax(spread / deviation, 1e-3);
    }
}

/* Whether two scalings differ by much more than a common factor. */
static bool differ(const un_mixture_fit *fit, scaling a, scaling b) {
    double least = INFINITY, most = 0;
    for (int64_t j = 0; j < fit->layout.d; j++) {
        const double ratio = unit_of(fit, a, j) / unit_of(fit, b, j);
        least = fmin(least, ratio);
        most = fmax(most, ratio);
    }
    return most > 2 * least;
}

bool un_mixture_units_matter(const un_mixture_fit *fit) {
    return differ(fit, BY_SPREAD, AS_GIVEN) || differ(fit, BY_SPREAD, BY_DEVIATION);
}

static settings take_turn(const un_mixture_search *s, int64_t turn) {
    settings how = settings_by_turn[turn % UN_COUNT(settings_by_turn)];
    /* Spreads come from few rows, so a lone start takes them only if they are needed. */
    if (!s->has_several_candidates && how.scaling == BY_SPREAD &&
        !differ(s->fit, BY_SPREAD, BY_DEVIATION))
        how.scaling = BY_DEVIATION;
    if (!s->has_several_candidates && un_mixture_is_robust(s->model))
        how.light_rows = false;
    for (int64_t j = 0; j < s->fit->layout.d; j++)
        s->units[j] = unit_of(s->fit, how.scaling, j);
    return how;
}

static void to_units(const un_mixture_search *s, const double *row, double *point) {
    for (int64_t j = 0, d = s->fit->layout.d; j < d; j++)
        point[j] = (row[j] - s->fit->medians[j]) / s->units[j];
}

static void from_units(const un_mixture_search *s, const double *point, double *row) {
    for (int64_t j = 0; j < s->fit->layout.d; j++)
        row[j] = s->fit->medians[j] + point[j] * s->units[j];
}

/* Every component gets the clusters' pooled variances, which no small cluster can spoil. For a hard
 * start it gets a small multiple of the squared units, or of any `metric`, under which the
 * likeliest is the nearest. */
static unnorm_status start_covariances(const un_mixture_search *s, bool hard,
                                       const double *metric) {
    const un_mixture_layout *layout = &s->fit->layout;
    const double *spreads = s->clusters.spreads;
    const double share = layout->scalars ? 1 / (double)layout->d : 1;
    const double small = un_largest(layout->d, spreads) / 100;
    double *covariances = un_values(s->model, MIXTURE_COVARIANCES);
    un_fill(layout->length, 0, covariances);
    for (int64_t j = 0; j < layout->d; j++)
        covariances[j * layout->diagonal_step] +=
            share * ((hard ? small : spreads[j]) * s->units[j] * s->units[j] +
                     s->model->options[MIXTURE_RIDGE]);
    for (int64_t at = 0, d = layout->d; metric && at < d * d; at++)
        covariances[at] = small * metric[at] * (s->units[at / d] * s->units[at % d]);
    for (int64_t k = 1; k < layout->n_covariances; k++)
        un_copy(layout->length, covariances, covariances + k * layout->length);
    for (int64_t k = 0; k < layout->n_covariances; k++)
        UN_TRY(un_mixture_restore_floor(s->fit, s->model, k));
    return UNNORM_OK;
}

/* Clusters that lie side by side along correlated columns, as when all grow with overall size, show
 * only once the points are whitened. Small tables try that on every other turn that would repeat.
 */
static bool is_turn_to_whiten(const un_mixture_search *s, int64_t turn) {
    return s->has_steps_to_spare && s->coreset.is_whole && s->fit->layout.matrices &&
           turn >= UN_COUNT(settings_by_turn) && turn % 2 == 1;
}

/* Clusters the points by their Mahalanobis distance under `metric`, which it fills with their
 * second moments. A missing cell counts as its column's median. */
static unnorm_status cluster_whitened(un_mixture_search *s, double *metric) {
    un_clusters *c = &s->clusters, white = *c;
    const int64_t n = c->n_points, d = c->d;
    UN_ARENA(arena);
    white.points = un_vector(&arena, n * d);
    white.centres = un_vector(&arena, c->n_clusters * d);
    double *factor = un_vector(&arena, d * d), *inverse = un_vector(&arena, d * d);
    UN_TRY(arena.status);
    for (int64_t at = 0; at < n * d; at++)
        c->points[at] = isnan(c->points[at]) ? 0 : c->points[at];
    un_threaded_gemm(UN_AT_B, d, d, n, c->points, c->points, 0, metric);
    un_scale(d * d, 1 / (double)n, metric);
    for (int64_t j = 0; j < d; j++)
        metric[j * (d + 1)] += 1e-6 * (1 + metric[j * (d + 1)]);
    un_copy(d * d, metric, factor);
    if (un_cholesky(d, factor) < d)
        return un_cluster(c, s->method, 1, s->random);
    un_copy(d * d, factor, inverse);
    un_invert_lower(d, inverse);
    un_threaded_gemm(UN_A_BT, n, d, d, c->points, inverse, 0, white.points);
    UN_TRY(un_cluster(&white, s->method, 1, s->random));
    un_gemm_f64(UN_A_BT, c->n_clusters, d, d, white.centres, factor, 0, c->centres);
    return UNNORM_OK;
}

static double signature_of(const un_mixture_search *s) {
    const un_clusters *c = &s->clusters;
    double sum = 0;
    for (int64_t k = 0; k < c->n_clusters; k++) {
        double distance = 0;
        for (int64_t j = 0; j < c->d; j++)
            distance += fabs(c->centres[k * c->d + j]) * s->units[j] / s->fit->spreads[j];
        sum += sqrt(c->counts[k]) + log1p(distance);
    }
    return sum;
}

unnorm_status un_mixture_cluster(un_mixture_search *s, int64_t turn, int64_t n_tries,
                                 double *signature) {
    const settings how = take_turn(s, turn);
    un_clusters *c = &s->clusters;
    const int64_t n = c->n_clusters, d = c->d;
    double *means = un_values(s->model, MIXTURE_MEANS);
    c->n_points = un_max(n, how.light_rows ? s->coreset.n_rows : s->coreset.n_plain);
    for (int64_t i = 0; i < c->n_points; i++)
        to_units(s, s->coreset.rows + i % s->coreset.n_rows * d, c->points + i * d);
    for (int64_t k = 0; !s->absent[MIXTURE_MEANS] && k < n; k++)
        to_units(s, means + k * d, c->centres + k * d);
    UN_ARENA(arena);
    double *metric = is_turn_to_whiten(s, turn) ? un_vector(&arena, d * d) : NULL;
    UN_TRY(arena.status);
    UN_TRY(metric ? cluster_whitened(s, metric) : un_cluster(c, s->method, n_tries, s->random));
    *signature = signature_of(s) + (how.hard && s->has_steps_to_spare);
    for (int64_t k = 0; s->absent[MIXTURE_WEIGHTS] && k < n; k++)
        un_values(s->model, MIXTURE_WEIGHTS)[k] = (c->counts[k] + 1) / (double)(c->n_points + n);
    for (int64_t k = 0; s->absent[MIXTURE_MEANS] && k < n; k++)
        from_units(s, c->centres + k * d, means + k * d);
    return s->absent[MIXTURE_COVARIANCES] ? start_covariances(s, how.hard, metric) : UNNORM_OK;
}

/* Twice what merging would lose of the log-likelihood, were the covariances diagonal (Runnalls
 * 2007). */
static double cost_of_merging(const un_mixture_search *s, int64_t a, int64_t b) {
    const un_mixture_layout *layout = &s->fit->layout;
    const double *weights = un_values(s->model, MIXTURE_WEIGHTS);
    const double *means = un_values(s->model, MIXTURE_MEANS);
    const double *covariances = un_values(s->model, MIXTURE_COVARIANCES);
    const double p = weights[a] / (weights[a] + weights[b]), q = 1 - p;
    double cost = 0;
    for (int64_t j = 0; j < layout->d; j++) {
        const double u = covariances[a * layout->stride + j * layout->diagonal_step];
        const double v = covariances[b * layout->stride + j * layout->diagonal_step];
        const double gap = means[a * layout->d + j] - means[b * layout->d + j];
        const double merged = p * u + q * v + p * q * gap * gap;
        cost += weights[a] * log(merged / u) + weights[b] * log(merged / v);
    }
    return isnan(cost) ? 0 : cost;
}

/* Gives component a the weight and the moments of a and b together. */
static void merge(const un_mixture_search *s, int64_t a, int64_t b) {
    const un_mixture_layout *layout = &s->fit->layout;
    const int64_t d = layout->d;
    double *weights = un_values(s->model, MIXTURE_WEIGHTS), *gap = s->fit->work;
    double *means = un_values(s->model, MIXTURE_MEANS);
    double *covariances = un_values(s->model, MIXTURE_COVARIANCES);
    weights[a] += weights[b];
    const double q = weights[a] > 0 ? weights[b] / weights[a] : 0;
    un_copy(d, means + b * d, gap);
    un_add_scaled(d, -1, means + a * d, gap);
    un_add_scaled(d, q, gap, means + a * d);
    if (layout->shared)
        return;
    double *merged = covariances + a * layout->length;
    un_scale(layout->length, 1 - q, merged);
    un_add_scaled(layout->length, q, covariances + b * layout->length, merged);
    un_mixture_add_outer(layout, q * (1 - q), gap, merged);
}

unnorm_status un_mixture_merge_and_split(un_mixture_search *s, int64_t turn,
                                         const int64_t *labels) {
    const un_mixture_layout *layout = &s->fit->layout;
    const int64_t n = layout->n_components, d = layout->d;
    /* The cheapest of a few random pairs, so that moves differ. */
    int64_t kept = 0, freed = 1;
    double least = INFINITY;
    for (int64_t t = 0; t <= un_min(n * (n - 2) / 4, MOST_PAIRS); t++) {
        const int64_t a = un_random_below(s->random, n);
        const int64_t b = (a + 1 + un_random_below(s->random, n - 1)) % n;
        const double cost = cost_of_merging(s, a, b);
        if (cost < least) {
            least = cost;
            kept = a;
            freed = b;
        }
    }
    merge(s, kept, freed);

    /* The component of a random row is split by k-means. */
    const settings how = take_turn(s, turn);
    int64_t split = labels[un_random_below(s->random, s->coreset.n_plain)];
    split = split == freed ? kept : split;
    un_clusters halves = s->clusters;
    halves.n_clusters = 2;
    halves.n_points = 0;
    for (int64_t i = 0; i < (how.light_rows ? s->coreset.n_rows : s->coreset.n_plain); i++)
        if ((labels[i] == freed ? kept : labels[i]) == split)
            to_units(s, s->coreset.rows + i * d, halves.points + halves.n_points++ * d);
    UN_TRY(un_cluster(&halves, UN_KMEANS, 1, s->random));
    double *weights = un_values(s->model, MIXTURE_WEIGHTS);
    double *covariances = un_values(s->model, MIXTURE_COVARIANCES);
    weights[freed] = weights[split] * (halves.counts[1] + 1) / (double)(halves.n_points + 2);
    weights[split] -= weights[freed];
    from_units(s, halves.centres, un_values(s->model, MIXTURE_MEANS) + split * d);
    from_units(s, halves.centres + d, un_values(s->model, MIXTURE_MEANS) + freed * d);
    if (!layout->shared)
        un_copy(layout->length, covariances + split * layout->length,
                covariances + freed * layout->length);
    return UNNORM_OK;
}
