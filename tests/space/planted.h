/* Exponential families on many spaces, each with planted coefficients, an exact sampler and its
 * log Z. Each becomes a model in two ways: as own statistics t, and as the custom energy θ·t. */
#ifndef TESTS_PLANTED_H
#define TESTS_PLANTED_H

#include "base/system.h"
#include "support/testing.h"

enum {
    MOST_COLUMNS = 4,
    MOST_TERMS = 6
};

typedef enum form {
    OWN_STATISTICS,
    CUSTOM_ENERGY
} form;

enum {
    BY_CLOSED_FORM = 1,
    BY_SCORE_MATCHING = 2,
    BY_PSEUDO_LIKELIHOOD = 4,
    BY_NCE = 8
};

typedef struct planted {
    const char *name;
    int64_t d, p;
    const char *domains[MOST_COLUMNS]; /* An "interval" is [0, 2]. Only the last may be given. */
    int methods;
    double theta[MOST_TERMS];
    void (*statistics)(const double *x, double *t);
    void (*draw)(const double *theta, un_random *random, double *x);
    double (*log_partition)(const double *theta, double given);
} planted;

static inline double normal(un_random *random) {
    double x = 0;
    un_random_normals(random, &x, 1);
    return x;
}

static inline bool keeps(un_random *random, double log_probability) {
    return log(un_random_uniform(random)) < log_probability;
}

static inline void draw_direction(un_random *random, double *x) {
    un_random_normals(random, x, 3);
    un_scale(3, 1 / un_norm(3, x), x);
}

static inline void sphere_terms(const double *x, double *t) {
    un_copy(3, x, t);
}

static inline void sphere_draw(const double *theta, un_random *random, double *x) {
    do
        draw_direction(random, x);
    while (!keeps(random, un_dot(3, theta, x) - un_norm(3, theta)));
}

static inline double sphere_log_z(const double *theta, double given) {
    (void)given;
    return log(4 * M_PI * sinh(un_norm(3, theta)) / un_norm(3, theta));
}

static inline void simplex_terms(const double *x, double *t) {
    for (int k = 0; k < 3; k++)
        t[k] = log(x[k]);
}

static inline void simplex_draw(const double *theta, un_random *random, double *x) {
    for (int k = 0; k < 3; k++)
        x[k] = un_random_gamma(random, theta[k] + 1);
    un_scale(3, 1 / (x[0] + x[1] + x[2]), x);
}

static inline double simplex_log_z(const double *theta, double given) {
    (void)given;
    double sum = -un_system_log_gamma(theta[0] + theta[1] + theta[2] + 3);
    for (int k = 0; k < 3; k++)
        sum += un_system_log_gamma(theta[k] + 1);
    return sum;
}

/* Three spins of ±1. */
static inline void spin_terms(const double *x, double *t) {
    for (int k = 0; k < 3; k++) {
        t[k] = x[k];
        t[3 + k] = x[k] * x[(k + 1) % 3];
    }
}

static inline double spin_energy(const double *theta, int64_t state, double *x) {
    double t[6];
    for (int k = 0; k < 3; k++)
        x[k] = state >> k & 1 ? 1 : -1;
    spin_terms(x, t);
    return un_dot(6, theta, t);
}

static inline double spin_log_z(const double *theta, double given) {
    (void)given;
    double sum = 0, x[3];
    for (int state = 0; state < 8; state++)
        sum += exp(spin_energy(theta, state, x));
    return log(sum);
}

static inline void spin_draw(const double *theta, un_random *random, double *x) {
    const double log_z = spin_log_z(theta, 0);
    while (!keeps(random, spin_energy(theta, un_random_below(random, 8), x) - log_z))
        continue;
}

/* A category of 1, 2 or 3, and a switch of 0 or 1. */
static inline void table_terms(const double *x, double *t) {
    un_copy(4, (double[]){x[0] == 2, x[0] == 3, x[1], (x[0] == 3) * x[1]}, t);
}

static inline double table_energy(const double *theta, int64_t state, double *x) {
    double t[4];
    x[0] = (double)(1 + state % 3);
    x[1] = state >= 3;
    table_terms(x, t);
    return un_dot(4, theta, t);
}

static inline double table_log_z(const double *theta, double given) {
    (void)given;
    double sum = 0, x[2];
    for (int state = 0; state < 6; state++)
        sum += exp(table_energy(theta, state, x));
    return log(sum);
}

static inline void table_draw(const double *theta, un_random *random, double *x) {
    const double log_z = table_log_z(theta, 0);
    while (!keeps(random, table_energy(theta, un_random_below(random, 6), x) - log_z))
        continue;
}

/* Conway–Maxwell–Poisson, planted at ν = 1, where it is Poisson. */
static inline void count_terms(const double *x, double *t) {
    t[0] = x[0];
    t[1] = -un_system_log_gamma(x[0] + 1);
}

static inline void count_draw(const double *theta, un_random *random, double *x) {
    *x = -1;
    for (double left = exp(theta[0]); left > 0; ++*x)
        left += log(un_random_uniform(random));
}

static inline double count_log_z(const double *theta, double given) {
    (void)given;
    if (theta[1] == 1)
        return exp(theta[0]);
    double sum = 0;
    for (int k = 0; k < 100; k++)
        sum += exp(theta[0] * k - theta[1] * un_system_log_gamma(k + 1));
    return log(sum);
}

/* Simpson's rule on [0, 1]. */
static inline double log_integral(double (*log_term)(const double *, double), const double *theta) {
    const int n = 1000;
    double sum = 0;
    for (int i = 0; i <= n; i++)
        sum += (i % n == 0 ? 1 : i % 2 ? 4 : 2) * exp(log_term(theta, (double)i / n));
    return log(sum / (3 * n));
}

/* A real column between those of a sphere, with a mean that follows the first of them. */
static inline void sphere_real_terms(const double *x, double *t) {
    un_copy(3, (double[]){x[0], x[0] * x[1], -x[1] * x[1] / 2}, t);
}

/* x₀ = 2s − 1 is uniform on the sphere. */
static inline double sphere_real_marginal(const double *theta, double s) {
    return theta[0] * (2 * s - 1) + pow(theta[1] * (2 * s - 1), 2) / (2 * theta[2]);
}

static inline void sphere_real_draw(const double *theta, un_random *random, double *x) {
    do
        draw_direction(random, x);
    while (!keeps(random,
                  sphere_real_marginal(theta, (x[0] + 1) / 2) - sphere_real_marginal(theta, 1)));
    x[3] = x[1];
    x[1] = theta[1] * x[0] / theta[2] + normal(random) / sqrt(theta[2]);
}

static inline double sphere_real_log_z(const double *theta, double given) {
    (void)given;
    return log(4 * M_PI * sqrt(2 * M_PI / theta[2])) + log_integral(sphere_real_marginal, theta);
}

static inline void switch_real_terms(const double *x, double *t) {
    un_copy(4, (double[]){x[0], x[1], x[0] * x[1], -x[1] * x[1] / 2}, t);
}

static inline double switch_real_marginal(const double *theta, double s) {
    return theta[0] * s + pow(theta[1] + theta[2] * s, 2) / (2 * theta[3]) +
           log(2 * M_PI / theta[3]) / 2;
}

static inline double switch_real_log_z(const double *theta, double given) {
    (void)given;
    return log(exp(switch_real_marginal(theta, 0)) + exp(switch_real_marginal(theta, 1)));
}

static inline void switch_real_draw(const double *theta, un_random *random, double *x) {
    x[0] = keeps(random, switch_real_marginal(theta, 1) - switch_real_log_z(theta, 0));
    x[1] = (theta[1] + theta[2] * x[0]) / theta[3] + normal(random) / sqrt(theta[3]);
}

/* A Dirichlet, and an angle whose concentration is in proportion to the first share. */
static inline void simplex_angle_terms(const double *x, double *t) {
    simplex_terms(x, t);
    t[3] = x[0] * cos(x[3]);
}

static inline void simplex_angle_draw(const double *theta, un_random *random, double *x) {
    do {
        simplex_draw(theta, random, x);
        x[3] = 2 * M_PI * un_random_uniform(random);
    } while (!keeps(random, theta[3] * (x[0] * cos(x[3]) - 1)));
}

/* E I₀(κx) = Σₖ (κ/2)²ᵏ E x²ᵏ / k!², for x from a beta distribution. */
static inline double simplex_angle_log_z(const double *theta, double given) {
    const double a = theta[0] + 1, total = theta[0] + theta[1] + theta[2] + 3;
    double sum = 0, term = 1;
    for (int k = 0; k < 30; k++) {
        sum += term;
        term *= pow(theta[3] / (2 * k + 2), 2) * (a + 2 * k) * (a + 2 * k + 1) /
                ((total + 2 * k) * (total + 2 * k + 1));
    }
    return simplex_log_z(theta, given) + log(2 * M_PI * sum);
}

static inline void count_given_terms(const double *x, double *t) {
    count_terms(x, t);
    t[2] = x[0] * x[1];
}

static inline void count_given_draw(const double *theta, un_random *random, double *x) {
    x[1] = normal(random);
    count_draw((double[]){theta[0] + theta[2] * x[1]}, random, x);
}

static inline double count_given_log_z(const double *theta, double given) {
    return count_log_z((double[]){theta[0] + theta[2] * given, theta[1]}, 0);
}

/* A Gaussian regression, seen only between 0 and 2. */
static inline void truncated_terms(const double *x, double *t) {
    un_copy(3, (double[]){x[0], x[0] * x[1], -x[0] * x[0] / 2}, t);
}

static inline void truncated_draw(const double *theta, un_random *random, double *x) {
    do {
        x[1] = normal(random);
        x[0] = (theta[0] + theta[1] * x[1]) / theta[2] + normal(random) / sqrt(theta[2]);
    } while (x[0] < 0 || x[0] > 2);
}

static inline double truncated_log_z(const double *theta, double given) {
    const double mean = (theta[0] + theta[1] * given) / theta[2], rate = sqrt(theta[2] / 2);
    return pow(mean * rate, 2) +
           log(sqrt(M_PI) / (2 * rate) * (erf((2 - mean) * rate) + erf(mean * rate)));
}

enum {
    SMOOTH = BY_CLOSED_FORM | BY_SCORE_MATCHING,
    BY_NEIGHBOURS = BY_SCORE_MATCHING | BY_PSEUDO_LIKELIHOOD,
    FINITE = BY_PSEUDO_LIKELIHOOD | BY_NCE
};

/* clang-format off */
#define PLANTED(X) \
    X(sphere, 3, 3, {"sphere", "sphere", "sphere"}, SMOOTH | BY_NCE, {1, -2, 0.5}) \
    X(simplex, 3, 3, {"simplex", "simplex", "simplex"}, SMOOTH | BY_NCE, {-0.4, 1, 2}) \
    X(spin, 3, 6, {"binary", "binary", "binary"}, FINITE, {0.3, -0.4, 0, 0.5, -0.3, 0.2}) \
    X(table, 2, 4, {"categorical", "binary"}, FINITE, {0.5, -0.7, -0.4, 1.2}) \
    X(count, 1, 2, {"count"}, BY_NEIGHBOURS | BY_NCE, {1.2, 1}) \
    X(sphere_real, 4, 3, {"sphere", "real", "sphere", "sphere"}, SMOOTH | BY_NCE, {1, 0.5, 0.25}) \
    X(switch_real, 2, 4, {"binary", "real"}, FINITE, {-2.5, 1, 0.8, 0.5}) \
    X(simplex_angle, 4, 4, {"simplex", "simplex", "simplex", "angle"}, SMOOTH | BY_NCE, {2, 1, 0.5, 2}) \
    X(count_given, 2, 3, {"count", "given"}, BY_NEIGHBOURS, {1, 1, 0.4}) \
    X(truncated, 2, 3, {"interval", "given"}, SMOOTH, {2, 1.5, 3})
/* clang-format on */

#define DEFINE_PLANTED(name, ...)                                                                  \
    static const planted name##_case = {#name, __VA_ARGS__, name##_terms, name##_draw,             \
                                        name##_log_z};
#define LIST_PLANTED(name, ...) &name##_case,

PLANTED(DEFINE_PLANTED)

static const planted *const all_planted[] = {PLANTED(LIST_PLANTED)};

static inline bool is_conditional(const planted *c) {
    return strcmp(c->domains[c->d - 1], "given") == 0;
}

static inline unnorm_status planted_statistics(void *user, const double *rows, int64_t n_rows,
                                               double *t) {
    const planted *c = user;
    for (int64_t i = 0; i < n_rows; i++)
        c->statistics(rows + i * c->d, t + i * c->p);
    return UNNORM_OK;
}

static inline unnorm_status planted_energy(void *user, const double *theta, const double *rows,
                                           int64_t n_rows, double *f) {
    const planted *c = user;
    double t[MOST_TERMS];
    for (int64_t i = 0; i < n_rows; i++) {
        c->statistics(rows + i * c->d, t);
        f[i] = un_dot(c->p, theta, t);
    }
    return UNNORM_OK;
}

static inline unnorm_status planted_gradient(void *user, const double *theta, const double *rows,
                                             int64_t n_rows, double *t) {
    (void)theta;
    return planted_statistics(user, rows, n_rows, t);
}

static inline unnorm_statistics statistics_of(const planted *c) {
    return (unnorm_statistics){sizeof(unnorm_statistics), planted_statistics, .user = (void *)c,
                               .thread_safe = 1};
}

static inline unnorm_status attach_planted(const planted *c, form how, unnorm_model *model) {
    const unnorm_statistics statistics = statistics_of(c);
    return how == OWN_STATISTICS ? unnorm_exponential_family_set_statistics(model, &statistics)
                                 : unnorm_custom_energy_set_callbacks(
                                       model, planted_energy, planted_gradient, NULL, (void *)c, 1);
}

/* It starts at zeros. */
static inline unnorm_status create_planted(const planted *c, form how, unnorm_model **model) {
    const unnorm_statistics statistics = statistics_of(c);
    UN_TRY(how == OWN_STATISTICS
               ? unnorm_exponential_family_create_custom(c->d, c->p, &statistics, model)
               : unnorm_custom_energy_create(c->d, c->p, (double[MOST_TERMS]){0}, model));
    for (int64_t j = 0; j < c->d; j++) {
        const bool has_ends = strcmp(c->domains[j], "interval") == 0;
        UN_TRY(unnorm_model_set_domain(*model, j, c->domains[j], has_ends ? 0 : NAN,
                                       has_ends ? 2 : NAN));
    }
    return attach_planted(c, how, *model);
}

static inline unnorm_model *planted_model(const planted *c, form how) {
    unnorm_model *model = NULL;
    ok(create_planted(c, how, &model));
    return keep_model(model);
}

static inline const char *theta_name(form how) {
    return how == OWN_STATISTICS ? "coefficients" : "parameters";
}

static inline void draw_planted(const planted *c, un_random *random, int64_t n_rows, double *rows) {
    for (int64_t i = 0; i < n_rows; i++)
        c->draw(c->theta, random, rows + i * c->d);
}

static inline double *planted_rows(const planted *c, uint64_t seed, int64_t n_rows) {
    double *rows = doubles(n_rows * c->d);
    un_random random = un_random_seeded(seed);
    draw_planted(c, &random, n_rows, rows);
    return rows;
}

static inline unnorm_estimator *usual_estimator(const planted *c) {
    return estimator_from(c->methods & BY_PSEUDO_LIKELIHOOD ? unnorm_pseudo_likelihood_create
                                                            : unnorm_score_matching_create);
}

/* With the units and states of some rows, from a fit of no iterations. */
static inline unnorm_model *started_model(const planted *c, form how, int64_t n_rows) {
    unnorm_model *model = planted_model(c, how);
    unnorm_estimator *estimator = usual_estimator(c);
    ok(unnorm_estimator_set_max_iterations(estimator, 0));
    fit(estimator, model, data_of(planted_rows(c, 1, n_rows), n_rows, c->d));
    return model;
}

#endif
