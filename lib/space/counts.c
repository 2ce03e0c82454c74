/* The whole numbers 0, 1, 2, … */
#include "space/stein.h"

/* Beyond this a double cannot tell a count from its neighbours' differences. */
static const double GREATEST_COUNT = 1e15;

static unnorm_status open_domain(un_domain *domain) {
    domain->states = (un_interval){0, 0};
    return UNNORM_OK;
}

static bool contains(const un_domain *domain, un_cells row) {
    const double x = *un_at(domain, row, 0, 0);
    return x >= 0 && x <= GREATEST_COUNT && x == floor(x);
}

static un_list describe_violation(const un_domain *domain, un_cells row) {
    un_list text = {0};
    un_list_add(&text, "column %" PRId64 " is %g, but a count is a whole number from 0 to %g",
                domain->columns[0], *un_at(domain, row, 0, 0), GREATEST_COUNT);
    return text;
}

static void retract(const un_domain *domain, un_cells rows) {
    for (int64_t i = 0; i < rows.n_rows; i++) {
        double *x = un_at(domain, rows, i, 0);
        *x = round(fmin(fmax(*x, 0), GREATEST_COUNT));
    }
}

static double spacing(const un_domain *domain) {
    (void)domain;
    return 1;
}

static unnorm_status resolve(un_domain *domain, un_interval own, un_interval shared) {
    (void)shared;
    domain->states = (un_interval){0, fmin(fmax(round(own.upper), 0), GREATEST_COUNT)};
    return UNNORM_OK;
}

static double propose(const un_domain *domain, double x, double spread, un_random *random) {
    (void)domain;
    double step = 0;
    un_random_normals(random, &step, 1);
    /* Given other columns a count may vary far less, so some lengths are uniform in logarithm. */
    const double share = un_random_uniform(random);
    const double length = un_random_below(random, 4) == 0 ? pow(1 + spread, share)
                                                          : 1 + 3 * spread * share * fabs(step);
    const double next = x + copysign(floor(length), step);
    return next >= 0 && next <= GREATEST_COUNT ? next : x;
}

/* The noise, and the chains' base, is a logistic variable above −1/2 that is rounded. */
typedef struct logistic {
    double centre, scale;
} logistic;

static logistic logistic_of(double mean, double deviation) {
    return (logistic){mean, 0.7 * fmax(deviation, 0.4)};
}

/* The logarithm of the mass above x. */
static double log_tail(logistic c, double x) {
    const double t = (x - c.centre) / c.scale;
    return -fmax(t, 0) - log1p(exp(-fabs(t)));
}

/* σ(b) − σ(a) = σ(b) σ(−a) (1 − e^(a − b)) */
static double log_mass(logistic c, double x) {
    return log_tail(c, 2 * c.centre - (x + 0.5)) + log_tail(c, x - 0.5) +
           log(-expm1(-1 / c.scale)) - log_tail(c, -0.5);
}

static double draw_count(logistic c, un_random *random) {
    const double tail = un_random_uniform(random) * exp(log_tail(c, -0.5));
    return fmin(fmax(round(c.centre + c.scale * log((1 - tail) / tail)), 0), GREATEST_COUNT);
}

static unnorm_status match(const un_domain *domain, const un_moments *moments,
                           const double *statistics, un_arena *arena, const void **noise) {
    (void)statistics;
    logistic *made = un_take(arena, 1, sizeof *made);
    UN_TRY(arena->status);
    const int64_t j = domain->columns[0];
    *made = logistic_of(moments->mean[j], sqrt(moments->covariance[j * moments->d + j]));
    *noise = made;
    return UNNORM_OK;
}

static void draw(const un_domain *domain, const void *noise, un_random *random, un_cells row) {
    *un_at(domain, row, 0, 0) = draw_count(*(const logistic *)noise, random);
}

static void add_log_density(const un_domain *domain, const void *noise, un_cells rows,
                            double *sums) {
    for (int64_t i = 0; i < rows.n_rows; i++)
        sums[i] += log_mass(*(const logistic *)noise, *un_at(domain, rows, i, 0));
}

static void draw_base(const un_domain *domain, const double *centres, const double *spreads,
                      un_random *random, un_cells u) {
    const logistic c = logistic_of(centres[domain->columns[0]], spreads[domain->columns[0]]);
    for (int64_t i = 0; i < u.n_rows; i++)
        *un_at(domain, u, i, 0) = draw_count(c, random);
}

static void add_log_base(const un_domain *domain, const double *centres, const double *spreads,
                         un_cells u, double factor, double *sums) {
    const logistic c = logistic_of(centres[domain->columns[0]], spreads[domain->columns[0]]);
    for (int64_t i = 0; i < u.n_rows; i++)
        sums[i] += factor * log_mass(c, *un_at(domain, u, i, 0));
}

/* Every level passes the greatest count that was seen, so no mode of the data is missed. */
static int64_t n_nodes(const un_domain *domain, int level) {
    return (int64_t)fmin(((double)un_n_states(domain) + 16) * exp2(level / 2.0), 1e18);
}

static void fill(const un_domain *domain, int level, double *nodes, double *log_weights) {
    for (int64_t k = 0, count = n_nodes(domain, level); k < count; k++) {
        nodes[k] = (double)k;
        log_weights[k] = 0;
    }
}

static int64_t three(const un_domain *domain) {
    (void)domain;
    return 3;
}

static double neighbour(const un_domain *domain, double x, int64_t k) {
    (void)domain;
    return fmax(x + (double)(k - 1), 0);
}

/* A step to x′ has the rate p(x′)/(p(x) + p(x′)), so that as much flows up as down. Twice that,
 * times the deviation, makes the operator tend to the line's for large counts. */
static void stein_features(const un_domain *domain, const un_stein_rows *rows, double *features) {
    const int64_t n = rows->x.n_rows;
    const double sigma = fmax(rows->deviation[domain->columns[0]], 1), *f = rows->energies;
    for (int64_t i = 0; i < n; i++) {
        const double x = features[i] = *un_at(domain, rows->x, i, 0);
        features[n + i] = 2 * sigma / (1 + exp(f[n + i] - f[2 * n + i]));
        features[2 * n + i] = x > 0 ? 2 * sigma / (1 + exp(f[n + i] - f[i])) : 0;
        features[3 * n + i] = rows->decay / (sigma * sigma);
    }
}

static const un_stein_ops stein = {UN_STEIN_STEPS, stein_features, .n_neighbours = three,
                                   .neighbour = neighbour};

const un_domain_type un_counts = {
    .noun = "a count",
    .open = open_domain,
    .contains = contains,
    .describe_violation = describe_violation,
    .retract = retract,
    .states = &(const un_state_ops){spacing, true, resolve, propose},
    .noise =
        &(const un_noise_ops){.match = match, .draw = draw, .add_log_density = add_log_density},
    .chain = {.base = &(const un_base_ops){draw_base, add_log_base}},
    .quadrature = &(const un_quadrature_ops){n_nodes, fill},
    .stein = &stein,
};
