/* What every entry of the list of domains must satisfy. A new one is tested by being listed. */
#include "core/space.h"
#include "numeric/products.h"
#include "space/noise.h"
#include "support/testing.h"

enum {
    LEVEL = 7,
    N_DRAWS = 20000,
    N_POINTS = 50
};

/* A domain, with the rule by which it integrates. */
typedef struct subject {
    un_space *space;
    const un_domain *domain;
    int64_t d, n_nodes;
    double *nodes, *log_weights;
} subject;

static un_arena lasting;

static subject subject_of(void **state) {
    un_declaration declared =
        un_declare((un_domain_id)((un_named_domain *)*state - un_named_domains));
    if (declared.id == UN_DOMAIN_INTERVAL)
        ok(un_give_ends(&declared, -1, 2));
    subject s = {.d = un_named_domains[declared.id].type->is_joint ? 3 : 1};
    ok(un_space_make(s.d, (un_declaration[]){declared, declared, declared}, &lasting, &s.space));
    ok(un_space_resolve_states(s.space, (un_interval[]){{0, 4}}));
    s.domain = s.space->domains;
    if (un_is_given(s.domain))
        skip();
    s.n_nodes = s.domain->type->quadrature->n_nodes(s.domain, LEVEL);
    s.nodes = doubles(s.n_nodes * s.d);
    s.log_weights = doubles(s.n_nodes);
    s.domain->type->quadrature->fill(s.domain, LEVEL, s.nodes, s.log_weights);
    return s;
}

/* The analyser does not know that skip() never returns. */
#define NEEDS(member)                                                                              \
    if (!(member)) {                                                                               \
        skip();                                                                                    \
        return;                                                                                    \
    }

static un_cells cells_of(const subject *s, const double *rows, int64_t n) {
    return un_row_cells(rows, n, s->d);
}

/* Rows well inside the domain, and not symmetric in it. */
static double *some_rows(const subject *s, int64_t n) {
    double *rows = normals(1, n * s->d);
    for (int64_t i = 0; i < n * s->d; i++)
        rows[i] = (1.8 - 0.4 * (double)(i % s->d)) / (1 + exp(-rows[i]));
    un_space_retract(s->space, cells_of(s, rows, n));
    return rows;
}

/* The density has mass 1, and the draws have its means of some bounded functions. */
static void assert_describes(const subject *s, const double *log_density, const double *draws) {
    for (int64_t i = 0; i < N_DRAWS; i++)
        assert_null(un_space_find_violation(s->space, draws + i * s->d));
    for (int frequency = 0; frequency < 3; frequency++) {
        for (int64_t j = 0; j < s->d; j++) {
            double integral = 0, mean = 0;
            for (int64_t i = 0; i < s->n_nodes; i++)
                if (s->log_weights[i] > -INFINITY)
                    integral += exp(s->log_weights[i] + log_density[i]) *
                                sin(1 + frequency * s->nodes[i * s->d + j]);
            for (int64_t i = 0; i < N_DRAWS; i++)
                mean += sin(1 + frequency * draws[i * s->d + j]) / N_DRAWS;
            assert_near(mean, integral, frequency ? 3 / sqrt(N_DRAWS) : 1e-6);
        }
    }
}

static void noise_is_a_density_that_matches_its_draws(void **state) {
    const subject s = subject_of(state);
    const int64_t n = 1000, d = s.d, lanes = un_round_up(s.n_nodes, UN_LANE_MULTIPLE);
    const double *rows = some_rows(&s, n);
    double *mean = doubles(d), *covariance = doubles(d * d), *weights = doubles(n);
    un_fill(n, 1.0 / (double)n, weights);
    for (int64_t i = 0; i < n * d; i++)
        mean[i % d] += rows[i] / (double)n;
    for (int64_t i = 0; i < n * d; i++)
        for (int64_t k = 0; k < d; k++)
            covariance[i % d * d + k] +=
                (rows[i] - mean[i % d]) * (rows[i / d * d + k] - mean[k]) / (double)n;
    const un_noise_ops *own = s.domain->type->noise;
    double *statistics = NULL;
    if (own && own->statistics.count) {
        statistics = doubles(own->statistics.count(s.domain));
        own->statistics.add(s.domain, cells_of(&s, rows, n), weights, statistics);
    }
    un_space_noise noise;
    ok(un_match_noise(s.space, &(un_moments){d, mean, covariance}, &statistics, &lasting, &noise));

    double *panel = doubles(d * lanes), *log_density = doubles(lanes),
           *draws = doubles(N_DRAWS * d);
    for (int64_t i = 0; i < d * lanes; i++)
        panel[i] = s.nodes[i % lanes % s.n_nodes * d + i / lanes];
    un_noise_log_density(&noise, panel, lanes, doubles(2 * d * lanes), log_density);
    un_random random = un_random_seeded(2);
    un_draw_noise(&noise, &random, N_DRAWS, draws);
    assert_describes(&s, log_density, draws);
}

static void base_is_a_density_that_matches_its_draws(void **state) {
    const subject s = subject_of(state);
    const un_base_ops *base = s.domain->type->chain.base;
    NEEDS(base);
    const double centres[] = {1.5, 0, 0}, spreads[] = {2, 2, 2};
    double *log_density = doubles(s.n_nodes), *draws = doubles(N_DRAWS * s.d);
    un_random random = un_random_seeded(3);
    base->add_log_density(s.domain, centres, spreads, cells_of(&s, s.nodes, s.n_nodes), 1,
                          log_density);
    base->draw(s.domain, centres, spreads, &random, cells_of(&s, draws, N_DRAWS));
    assert_describes(&s, log_density, draws);
}

static void retraction_reaches_the_domain_and_stays(void **state) {
    const subject s = subject_of(state);
    const int64_t length = N_POINTS * s.d;
    double *rows = normals(4, length);
    un_scale(length, 3, rows);
    un_fill(s.d, 0, rows);
    un_fill(s.d, 1e200, rows + s.d);
    un_fill(s.d, -1e200, rows + 2 * s.d);
    un_space_retract(s.space, cells_of(&s, rows, N_POINTS));
    for (int64_t i = 0; i < N_POINTS; i++)
        assert_null(un_space_find_violation(s.space, rows + i * s.d));
    double *again = copied(length, rows);
    un_space_retract(s.space, cells_of(&s, again, N_POINTS));
    assert_all_near(length, again, rows, 1e-15);
}

static double *position_of(const subject *s, const double *u, int64_t n) {
    double *z = copied(n * s->d, u);
    if (s->domain->type->chain.position)
        s->domain->type->chain.position(s->domain, cells_of(s, u, n), cells_of(s, z, n));
    return z;
}

static double *coordinates_of(const subject *s, const double *z, int64_t n) {
    double *u = copied(n * s->d, z);
    if (s->domain->type->chain.coordinates)
        s->domain->type->chain.coordinates(s->domain, cells_of(s, z, n), cells_of(s, u, n));
    return u;
}

static void position_undoes_coordinates(void **state) {
    const subject s = subject_of(state);
    const double *z = some_rows(&s, N_POINTS);
    assert_all_near(N_POINTS * s.d, position_of(&s, coordinates_of(&s, z, N_POINTS), N_POINTS), z,
                    1e-12);
}

/* g(u) for f = c·z, and its slope. */
static double pulled_back(const subject *s, const double *u, double *slope) {
    static const double c[] = {0.7, -1.3, 0.4};
    const double *z = position_of(s, u, 1);
    double value = un_dot(s->d, c, z);
    un_copy(s->d, c, slope);
    s->domain->type->chain.pull_back(s->domain, cells_of(s, u, 1), cells_of(s, z, 1),
                                     cells_of(s, slope, 1), &value);
    return value;
}

static void pulled_back_slopes_match_differences(void **state) {
    const subject s = subject_of(state);
    NEEDS(s.domain->type->chain.position);
    const double *points = normals(5, N_POINTS * s.d), step = 1e-5;
    double slope[3], unused[3];
    for (int64_t at = 0; at < N_POINTS * s.d; at++) {
        double *u = copied(s.d, points + at / s.d * s.d);
        pulled_back(&s, u, slope);
        u[at % s.d] += step;
        const double ahead = pulled_back(&s, u, unused);
        u[at % s.d] -= 2 * step;
        assert_near(slope[at % s.d], (ahead - pulled_back(&s, u, unused)) / (2 * step), 1e-8);
    }
}

/* On a joint domain the last coordinate is a spare standard normal, here at 0. */
static void jacobian_matches_differences(void **state) {
    const subject s = subject_of(state);
    NEEDS(s.domain->type->chain.position);
    const int64_t m = s.d > 1 ? s.d - 1 : 1;
    const double *points = coordinates_of(&s, some_rows(&s, N_POINTS), N_POINTS), step = 1e-5;
    for (const double *u = points; u < points + N_POINTS * s.d; u += s.d) {
        double dz[2][2] = {{1, 0}, {0, 1}}, slope[3] = {0}, value = 0;
        for (int64_t k = 0; k < m; k++) {
            double *ahead = copied(s.d, u), *behind = copied(s.d, u);
            ahead[k] += step;
            behind[k] -= step;
            for (int64_t j = 0; j < m; j++)
                dz[j][k] =
                    (position_of(&s, ahead, 1)[j] - position_of(&s, behind, 1)[j]) / (2 * step);
        }
        s.domain->type->chain.pull_back(s.domain, cells_of(&s, u, 1),
                                        cells_of(&s, position_of(&s, u, 1), 1),
                                        cells_of(&s, slope, 1), &value);
        assert_near(value + (double)(s.d - m) * log(2 * M_PI) / 2,
                    log(fabs(dz[0][0] * dz[1][1] - dz[0][1] * dz[1][0])), 1e-8);
    }
}

static void drifts_keep_their_energy_and_reverse(void **state) {
    const subject s = subject_of(state);
    NEEDS(s.domain->type->chain.drift);
    const int64_t length = N_POINTS * s.d;
    const double *start = some_rows(&s, N_POINTS), *first = normals(6, length);
    const double *times = normals(7, N_POINTS);
    double *u = copied(length, start), *momenta = copied(length, first);
    for (int leg = 0; leg < 2; leg++) {
        s.domain->type->chain.drift(s.domain, times, cells_of(&s, u, N_POINTS),
                                    cells_of(&s, momenta, N_POINTS));
        assert_near(un_norm(length, momenta), un_norm(length, first), 1e-12);
        un_scale(length, -1, momenta);
    }
    assert_all_near(length, u, start, 1e-12);
    assert_all_near(length, momenta, first, 1e-12);
}

static void proposals_are_symmetric(void **state) {
    const subject s = subject_of(state);
    NEEDS(s.domain->type->states);
    un_random random = un_random_seeded(8);
    const double ends[] = {s.domain->states.lower, s.domain->states.upper};
    double shares[2] = {0};
    for (int i = 0; i < 2 * N_DRAWS; i++) {
        const double next = s.domain->type->states->propose(s.domain, ends[i % 2], 2, &random);
        assert_null(un_space_find_violation(s.space, &next));
        shares[i % 2] += (double)(next == ends[1 - i % 2]) / N_DRAWS;
    }
    assert_true(shares[0] > 0.01);
    assert_near(shares[0], shares[1], 4 * sqrt(2 * shares[0] / N_DRAWS));
}

/* Integration by parts: E [slope · ψ + h (ψ′ + ψ χ)] = 0 under any p = exp(a·z − |z|²)/Z, where ψ
 * is the derivative of any test function b·z along each direction and χ that of log p. */
static void boundary_terms_vanish(void **state) {
    const subject s = subject_of(state);
    const un_tangent_ops *tangents = s.domain->type->tangents;
    NEEDS(tangents);
    const double a[] = {1, -0.5, 0.3}, b[] = {0.4, 1, -0.8};
    double total = 0, size = 0;
    for (int64_t at = 0; at < s.n_nodes * s.d; at++) {
        const double *z = s.nodes + at / s.d * s.d;
        double h = 0, slope = 0, room = 0, test[3], f[3];
        tangents->weigh(s.domain, (un_boundary_weight){2, INFINITY}, cells_of(&s, z, 1), at % s.d,
                        &h, &slope, &room);
        if (room < 1e-3 || un_norm(s.d, z) > 20)
            continue;
        const double step = 1e-4;
        for (int side = 0; side < 3; side++) {
            double moved[3] = {0};
            moved[at % s.d] = (side - 1) * step;
            un_space_move(s.space, cells_of(&s, z, 1), cells_of(&s, moved, 1));
            if (s.domain->type->period)
                moved[0] = cos(moved[0]);
            test[side] = un_dot(s.d, b, moved);
            f[side] = un_dot(s.d, a, moved) - un_dot(s.d, moved, moved);
        }
        const double psi = (test[2] - test[0]) / (2 * step), chi = (f[2] - f[0]) / (2 * step);
        const double bend = (test[2] + test[0] - 2 * test[1]) / (step * step);
        const double mass = exp(s.log_weights[at / s.d] + f[1]);
        total += mass * (slope * psi + h * (bend + psi * chi));
        size += mass * (fabs(slope * psi) + h * fabs(bend) + h * fabs(psi * chi));
    }
    /* The slope jumps where the nearest boundary changes, which the rule resolves only roughly. */
    assert_near(total / size, 0, un_has_end(s.domain->boundary) ? 0.03 : 1e-6);
}

int main(void) {
    int n_failed = 0;
    for (int id = 0; id < UN_N_DOMAINS; id++) {
#define PROPERTY(name) cmocka_unit_test_prestate(name, (void *)&un_named_domains[id])
        const struct CMUnitTest tests[] = {
            PROPERTY(noise_is_a_density_that_matches_its_draws),
            PROPERTY(base_is_a_density_that_matches_its_draws),
            PROPERTY(retraction_reaches_the_domain_and_stays),
            PROPERTY(position_undoes_coordinates),
            PROPERTY(pulled_back_slopes_match_differences),
            PROPERTY(jacobian_matches_differences),
            PROPERTY(drifts_keep_their_energy_and_reverse),
            PROPERTY(proposals_are_symmetric),
            PROPERTY(boundary_terms_vanish),
        };
        print_message("Domain: %s\n", un_named_domains[id].name);
        n_failed += cmocka_run_group_tests_name(un_named_domains[id].name, tests, NULL, NULL);
    }
    un_arena_free(&lasting);
    return n_failed;
}
