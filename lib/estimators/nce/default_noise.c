/* The default noise, in the model's coordinates. Unbounded columns are jointly Gaussian with the
 * data's mean and covariance. Each other column is independent of the rest:
 *
 * - Within bounds, a truncated Gaussian is mixed with an exponential or uniform density, whose
 *   share grows with how much of the Gaussian the bounds cut off.
 * - An angle is wrapped Cauchy, about the data's mean direction. */
#include <math.h>

#include "core/domain.h"
#include "core/input.h"
#include "estimators/nce/noise.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "numeric/products.h"
#include "stats/moments.h"

typedef struct column {
    un_domain domain;
    double mean, deviation; /* For an angle, in radians: the Cauchy's centre and width. */
    double inside;          /* The Gaussian's mass within the bounds. */
    double broad_share;
} column;

typedef struct matched {
    int64_t d;
    column *columns; /* NULL for the standard normal. */
    /* L and L⁻¹, where LLᵀ is the covariance. Bounded columns and angles have rows of zeros. */
    double *factor, *inverse;
    double log_constant;
} matched;

static bool is_unbounded(const column *c) {
    return isinf(c->domain.lower) && isinf(c->domain.upper);
}

static double width_of(const column *c) {
    return c->domain.upper - c->domain.lower;
}

static double radians_per_unit(const column *c) {
    return 2 * M_PI / width_of(c);
}

static double column_log_density(const column *c, double z) {
    if (c->domain.periodic) {
        const double rho = exp(-c->deviation), half = (z * radians_per_unit(c) - c->mean) / 2;
        return log((1 - rho * rho) / (pow(1 - rho, 2) + 4 * rho * pow(sin(half), 2)) / width_of(c));
    }
    const double reach = un_room(&c->domain, c->mean), u = (z - c->mean) / c->deviation;
    const double broad =
        log(c->broad_share) +
        (isinf(width_of(c)) ? -un_room(&c->domain, z) / reach - log(reach) : -log(width_of(c)));
    const double narrow =
        log((1 - c->broad_share) / (c->inside * c->deviation * sqrt(2 * M_PI))) - u * u / 2;
    return fmax(broad, narrow) + log1p(exp(-fabs(broad - narrow)));
}

static double draw_in_column(const column *c, un_random *random) {
    const un_domain *domain = &c->domain;
    const double u = un_random_uniform(random);
    if (domain->periodic) {
        const double angle = c->mean + c->deviation * tan(M_PI * (u - 0.5));
        const double turns = (angle / radians_per_unit(c) - domain->lower) / width_of(c);
        return domain->lower + (turns - floor(turns)) * width_of(c);
    }
    if (un_random_uniform(random) < c->broad_share) {
        const double end = isfinite(domain->lower) ? domain->lower : domain->upper;
        return isinf(width_of(c)) ? end - (c->mean - end) * log(u) : end + width_of(c) * u;
    }
    for (;;) {
        double z = 0;
        un_random_normals(random, &z, 1);
        z = c->mean + c->deviation * z;
        if (z > domain->lower && z < domain->upper)
            return z;
    }
}

static unnorm_status draw(const void *state, un_random *random, int64_t n_rows, double *rows) {
    const matched *m = state;
    un_random_normals(random, rows, n_rows * m->d);
    for (double *z = rows; m->columns && z < rows + n_rows * m->d; z += m->d) {
        for (int64_t j = m->d - 1; j >= 0; j--) {
            const column *c = &m->columns[j];
            z[j] = is_unbounded(c) ? c->mean + un_dot(j + 1, m->factor + j * m->d, z)
                                   : draw_in_column(c, random);
        }
    }
    return UNNORM_OK;
}

static unnorm_status log_density(const void *state, const un_tile *tile, void *outputs) {
    const matched *m = state;
    const int64_t lanes = tile->lanes;
    const double *z = tile->x, *white = z;
    double *values = outputs, *centred = tile->scratch;
    un_fill(lanes, m->log_constant, values);
    if (m->columns) {
        for (int64_t j = 0; j < m->d; j++) {
            const column *c = &m->columns[j];
            for (int64_t i = 0; i < lanes; i++)
                centred[j * lanes + i] = z[j * lanes + i] - c->mean;
            for (int64_t i = 0; !is_unbounded(c) && i < lanes; i++)
                values[i] += column_log_density(c, z[j * lanes + i]);
        }
        white = centred + m->d * lanes;
        un_products_for(UNNORM_DOUBLE)
            ->multiply(m->d, m->d, m->inverse, lanes, centred, centred + m->d * lanes);
    }
    for (int64_t j = 0; j < m->d; j++)
        for (int64_t i = 0; i < lanes; i++)
            values[i] -= white[j * lanes + i] * white[j * lanes + i] / 2;
    return UNNORM_OK;
}

/* The sum holds Σ w cos and Σ w sin for each column. */
static unnorm_status add_resultants(const void *state, const un_tile *tile, double *sum) {
    const matched *m = state;
    const double *z = tile->x, *weights = tile->weights;
    for (int64_t j = 0; j < m->d; j++) {
        for (int64_t i = 0; m->columns[j].domain.periodic && i < tile->n_rows; i++) {
            const double angle = z[j * tile->lanes + i] * radians_per_unit(&m->columns[j]);
            sum[2 * j] += weights[i] * cos(angle);
            sum[2 * j + 1] += weights[i] * sin(angle);
        }
    }
    return UNNORM_OK;
}

static unnorm_status match_angles(matched *m, const un_view *data, un_arena *arena) {
    double *resultants = un_matrix(arena, m->d, 2);
    UN_TRY(arena->status);
    un_view view = un_view_of(data->dataset, data->map, UNNORM_DOUBLE);
    const un_summand summand = {add_resultants, m, 2 * m->d, {100 * (double)m->d}};
    UN_TRY(un_sum_rows(&view, &summand, resultants));
    for (int64_t j = 0; j < m->d; j++) {
        const double cosine = resultants[2 * j], sine = resultants[2 * j + 1];
        if (!m->columns[j].domain.periodic)
            continue;
        m->columns[j].mean = atan2(sine, cosine);
        /* A Cauchy with the mean resultant ρ has width −log ρ, but the root keeps it about as wide
         * as a concentrated sample, whose deviation is √(−2 log ρ). */
        const double width = -log(fmin(fmax(hypot(cosine, sine), 1e-6), 1 - 1e-12));
        m->columns[j].deviation = fmax(width, sqrt(width));
    }
    return UNNORM_OK;
}

static void match_bounds(column *c) {
    const double unit = M_SQRT2 * c->deviation;
    const double outside =
        (erfc((c->mean - c->domain.lower) / unit) + erfc((c->domain.upper - c->mean) / unit)) / 2;
    c->inside = 1 - outside;
    c->broad_share = fmin(4 * outside, 1);
}

static unnorm_status fail_without_spread(int64_t j, const char *fault) {
    return UN_FAIL(UNNORM_ERROR_DATA,
                   "no noise matches the data, because column %" PRId64
                   " %s; drop the column, or give more rows",
                   j, fault);
}

/* Overwrites the covariance, which arrives in `factor`. */
static unnorm_status match_gaussian(matched *m) {
    const int64_t d = m->d;
    for (int64_t j = 0; j < d; j++)
        for (int64_t k = 0; k < d; k++)
            if (!is_unbounded(&m->columns[j]) || !is_unbounded(&m->columns[k]))
                m->factor[j * d + k] = j == k;
    const int64_t n_sound = un_cholesky(d, m->factor);
    for (int64_t j = 0; j < d; j++)
        if (j == n_sound ||
            (is_unbounded(&m->columns[j]) && m->factor[j * d + j] < 1e-7 * m->columns[j].deviation))
            return fail_without_spread(j, "follows from those before it");
    un_copy(d * d, m->factor, m->inverse);
    un_invert_lower(d, m->inverse);
    for (int64_t j = 0; j < d; j++) {
        if (is_unbounded(&m->columns[j]))
            m->log_constant -= log(sqrt(2 * M_PI) * m->factor[j * d + j]);
        else
            m->inverse[j * d + j] = 0;
    }
    return UNNORM_OK;
}

/* For a model that does not whiten, so that its map is at most a shift and a scale. */
static unnorm_status match(matched *m, const unnorm_model *model, un_view *data, un_arena *arena) {
    const int64_t d = m->d;
    const un_map map = data->map;
    const un_domain *domains = un_mapped_domains(model, arena);
    double *mean = un_vector(arena, d);
    m->columns = un_take(arena, d, sizeof *m->columns);
    m->factor = un_matrix(arena, d, d);
    m->inverse = un_matrix(arena, d, d);
    UN_TRY(arena->status);
    UN_TRY(un_covariance(data->dataset, mean, m->factor));
    for (int64_t i = 0; map.scale && i < d * d; i++)
        m->factor[i] *= map.scale[i / d] * map.scale[i % d];
    bool has_angles = false;
    for (int64_t j = 0; j < d; j++) {
        const double scale = map.scale ? map.scale[j] : 1;
        column *c = &m->columns[j];
        *c = (column){domains[j], (mean[j] - (map.shift ? map.shift[j] : 0)) * scale,
                      sqrt(m->factor[j * d + j])};
        if (!(c->deviation > 1e-14 * scale * fabs(mean[j])))
            return fail_without_spread(j, "is constant");
        match_bounds(c);
        has_angles |= c->domain.periodic;
    }
    if (has_angles)
        UN_TRY(match_angles(m, data, arena));
    return match_gaussian(m);
}

unnorm_status un_default_noise(const unnorm_model *model, un_view *data, un_arena *arena,
                               un_noise *noise) {
    matched *m = un_take(arena, 1, sizeof *m);
    UN_TRY(arena->status);
    m->d = data->n_cols;
    if (un_whitens(model))
        m->log_constant = -(double)m->d * log(2 * M_PI) / 2;
    else
        UN_TRY(match(m, model, data, arena));
    *noise = (un_noise){.log_density = {.function = {log_density, m, 1, {.panels = 2 * m->d}}},
                        .n_cols = m->d,
                        .draw = draw,
                        .state = m};
    return UNNORM_OK;
}
