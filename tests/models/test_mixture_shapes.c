/* The covariance shapes that tie a mixture's components together. */
#include "models/mixture/constraints.h"
#include "numeric/lapack.h"
#include "support/grid_checks.h"
#include "support/mixtures.h"

enum {
    D = 3,
    K = 3
};

static const char *const tied_shapes[] = {"VEI", "EVI", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV"};

static const un_mixture_constraint *constraint_named(const char *name) {
    int index = 0;
    while (strcmp(un_constraint_names[index], name) != 0)
        index++;
    return un_constraints[index];
}

/* Σₖ Nₖ (log det Σₖ + tr SₖΣₖ⁻¹) */
static double cost_of(const un_mixture_layout *layout, const double *counts, const double *scatters,
                      const double *covariances) {
    double cost = 0;
    for (int64_t k = 0; k < K; k++) {
        double inverse[D * D] = {0}, scatter[D * D] = {0}, log_determinant = 0;
        for (int64_t i = 0; i < layout->length; i++) {
            inverse[layout->matrices ? i : i * (D + 1)] = covariances[k * layout->length + i];
            scatter[layout->matrices ? i : i * (D + 1)] = scatters[k * layout->length + i];
        }
        ok(un_invert(D, inverse, &log_determinant));
        cost += counts[k] * (log_determinant + un_dot(D * D, scatter, inverse));
    }
    return cost;
}

static double *random_covariances(const un_mixture_layout *layout, uint64_t seed) {
    double *covariances = doubles(K * layout->length);
    const double *rows = normals(seed, K * 5 * D);
    for (int64_t k = 0; k < K; k++)
        for (int64_t i = 0; i < layout->length; i++) {
            const int64_t a = layout->matrices ? i / D : i, b = i % D;
            for (const double *x = rows + k * 5 * D; x < rows + (k + 1) * 5 * D; x += D)
                covariances[k * layout->length + i] += x[a] * x[b];
        }
    return covariances;
}

/* Constraining a slightly changed answer gives allowed covariances on every side of it. */
TEST(each_m_step_descends_to_a_minimum) {
    const double counts[K] = {0.5, 0.3, 0.2};
    for (int trial = 0; trial < 5 * UN_COUNT(tied_shapes); trial++) {
        const un_mixture_constraint *c = constraint_named(tied_shapes[trial / 5]);
        const un_mixture_layout layout = un_constraint_layout(c, K, D);
        const int64_t length = K * layout.length;
        const double *scatters = random_covariances(&layout, (uint64_t)trial);
        double *found = random_covariances(&layout, 1000 + (uint64_t)trial),
               *next = doubles(length);
        ok(c->constrain(&layout, counts, found, found));
        for (int turn = 0; turn < 60; turn++) {
            un_copy(length, scatters, next);
            ok(c->constrain(&layout, counts, found, next));
            assert_true(cost_of(&layout, counts, scatters, next) <
                        cost_of(&layout, counts, scatters, found) + 1e-11);
            un_copy(length, next, found);
        }
        for (uint64_t side = 0; side < 10; side++) {
            un_copy(length, found, next);
            un_add_scaled(length, side % 2 ? 1e-4 : -1e-4, random_covariances(&layout, side / 2),
                          next);
            ok(c->constrain(&layout, counts, found, next));
            assert_true(cost_of(&layout, counts, scatters, next) >
                        cost_of(&layout, counts, scatters, found) - 1e-11);
        }
    }
}

/* Few rows and a constant column bring the floor into play. */
TEST(the_likelihood_never_falls) {
    for (int trial = 0; trial < 4 * UN_COUNT(tied_shapes); trial++) {
        const int64_t n = trial % 4 == 2 ? 12 : 90;
        double *rows = clustered_rows((uint64_t)trial, n, D, K, 1.5);
        for (int64_t i = 0; trial % 4 == 3 && i < n; i++)
            rows[i * D + 1] = 4;
        if (trial % 4 == 1)
            blanked(1, 0.15, n * D, rows);
        unnorm_model *model = mixture(D, K, tied_shapes[trial / 4]);
        ok(unnorm_model_set_choice(model, "start", "random_from_data"));
        const unnorm_report *report = fit(em_for(100), model, data_of(rows, n, D));
        const double *trace = trace_of(report);
        for (int64_t i = 0; i < unnorm_report_iterations(report); i++)
            assert_true(trace[i + 1] < trace[i] + (trial % 4 < 2 ? 1e-12 : 1e-5));
    }
}

static void draw(un_random *random, int64_t n_rows, double *rows) {
    un_random_normals(random, rows, n_rows * D);
    for (int64_t i = 0; i < n_rows; i++, rows += D) {
        rows[1] += (i % 2 ? 0.8 : -0.4) * rows[0];
        rows[2] *= i % 2 ? 2 : 0.6;
        rows[0] += i % 2 ? 3 : 0;
    }
}

static void draw_with_missing(un_random *random, int64_t n_rows, double *rows) {
    draw(random, n_rows, rows);
    if (n_rows > N_PROBES)
        blanked(1, 0.05, (n_rows - N_PROBES) * D, rows + N_PROBES * D);
}

static unnorm_status create(const char *shape, unnorm_model **model) {
    UN_TRY(unnorm_gaussian_mixture_create(D, 2, model));
    const unnorm_status status = unnorm_model_set_choice(*model, "covariance", shape);
    if (status != UNNORM_OK) {
        unnorm_model_free(*model);
        *model = NULL;
    }
    return status;
}

#define SHAPES(X) X(EII) X(EEI) X(VEI) X(EVI) X(VEE) X(EVE) X(VVE) X(EEV) X(VEV) X(EVV)
#define CREATE(shape)                                                                              \
    static unnorm_status create_##shape(unnorm_model **model) {                                    \
        return create(#shape, model);                                                              \
    }
#define CASE(shape) {"mixture, " #shape, D, draw, create_##shape, unnorm_em_create, .n_rows = 200},

SHAPES(CREATE)

static const grid_case cases[] = {{"mixture, VEV, with missing cells", D, draw_with_missing,
                                   create_VEV, unnorm_em_create, .n_rows = 200},
                                  SHAPES(CASE)};

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_m_step_descends_to_a_minimum),
        cmocka_unit_test(the_likelihood_never_falls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
