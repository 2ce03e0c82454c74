/* Run by three MPI processes, of which one has no rows. Each also fits all the rows by itself. */
#include "support/testing.h"

#include <unnorm/mpi.h>

enum {
    N = 3000,
    D = 4,
    N_RANKS = 3
};

static MPI_Comm world;
static int rank;
static const int64_t cuts[N_RANKS + 1] = {0, 70, 70, N};

static double *all_rows(void) {
    un_random random = un_random_seeded(1);
    double *mixing = normals(2, D * D), *rows = doubles(N * D);
    for (int j = 0; j < D; j++)
        mixing[j * D + j] += 3;
    mix_logistic_sources(&random, N, D, mixing, rows);
    return rows;
}

static unnorm_data *shard_of(const double *rows) {
    unnorm_data *data = data_of(rows + cuts[rank] * D, cuts[rank + 1] - cuts[rank], D);
    ok(unnorm_data_set_mpi(data, &world));
    return data;
}

static double objective_of(const unnorm_estimator *estimator, const unnorm_model *model,
                           const unnorm_data *data) {
    double value = 0;
    ok(unnorm_objective(estimator, model, data, &value));
    return value;
}

static unnorm_model *twin_of(const unnorm_model *model) {
    unnorm_model *twin = NULL;
    ok(unnorm_model_clone(model, &twin));
    return keep_model(twin);
}

static void assert_same_on_all_ranks(const unnorm_model *model, const char *array) {
    const int64_t length = length_of(model, array);
    double *first = array_of(model, array);
    MPI_Bcast(first, (int)length, MPI_DOUBLE, 0, world);
    assert_all_near(length, array_of(model, array), first, 0);
}

/* Fits from the default start both ways, and returns the objectives' relative difference. */
static double compare(unnorm_estimator *estimator, unnorm_model *alone, const char *array) {
    const double *rows = all_rows();
    const unnorm_data *whole = data_of(rows, N, D);
    unnorm_model *shared = twin_of(keep_model(alone));
    fit(estimator, alone, whole);
    fit(estimator, shared, shard_of(rows));
    assert_same_on_all_ranks(shared, array);
    return objective_of(estimator, shared, whole) / objective_of(estimator, alone, whole) - 1;
}

/* A few steps from one start agree to rounding, and so do the optima of whole fits. */
static void assert_matches(unnorm_status (*method)(unnorm_estimator **), unnorm_model *model,
                           const char *array) {
    unnorm_estimator *estimator = estimator_from(method);
    unnorm_model *alone = twin_of(model);
    assert_near(compare(estimator, model, array), 0, 1e-6);

    const double *rows = all_rows();
    ok(unnorm_estimator_set_max_iterations(estimator, 0));
    fit(estimator, alone, data_of(rows, N, D));
    unnorm_model *shared = twin_of(alone);
    ok(unnorm_estimator_set_warm_start(estimator, 1));
    ok(unnorm_estimator_set_max_iterations(estimator, 6));
    fit(estimator, alone, data_of(rows, N, D));
    fit(estimator, shared, shard_of(rows));
    assert_all_near(length_of(alone, array), array_of(shared, array), array_of(alone, array), 1e-9);
}

TEST(score_matching_matches_one_process) {
    unnorm_model *model = NULL;
    ok(unnorm_exponential_family_create(D, "gaussian", 0, &model));
    assert_matches(unnorm_closed_form_create, model, "coefficients");
    ok(unnorm_ica_create(D, 0, &model));
    assert_matches(unnorm_score_matching_create, model, "filters");
}

TEST(nce_matches_one_process) {
    unnorm_model *model = NULL;
    ok(unnorm_ica_create(D, 0, &model));
    assert_matches(unnorm_nce_create, model, "filters");
}

TEST(likelihood_matches_one_process) {
    unnorm_model *model = NULL;
    ok(unnorm_ica_create(D, 0, &model));
    assert_matches(unnorm_likelihood_create, model, "filters");
}

TEST(em_matches_one_process) {
    unnorm_model *model = NULL;
    ok(unnorm_gaussian_mixture_create(D, 2, &model));
    assert_matches(unnorm_em_create, model, "covariances");
    ok(unnorm_factor_analysis_create(D, 1, &model));
    assert_matches(unnorm_em_create, model, "noise_variances");
}

TEST(sparse_coding_reaches_the_same_cost) {
    for (int64_t batch_size = 0; batch_size <= 200; batch_size += 200) {
        unnorm_model *model = NULL;
        unnorm_estimator *em = estimator_from(unnorm_em_create);
        ok(unnorm_sparse_coding_create(D, 8, &model));
        ok(unnorm_estimator_set_batch_size(em, batch_size));
        ok(unnorm_estimator_set_max_iterations(em, 40));
        assert_near(compare(em, model, "atoms"), 0, 0.01);
    }
}

TEST(a_bad_cell_on_one_rank_ends_the_fit_on_all) {
    double *rows = all_rows();
    rows[(N - 1) * D] = INFINITY;
    unnorm_model *model = NULL;
    ok(unnorm_ica_create(D, 0, &model));
    const unnorm_status status =
        unnorm_fit(estimator_from(unnorm_nce_create), keep_model(model), shard_of(rows), NULL);
    fails(status, rank == 2 ? UNNORM_ERROR_DATA : UNNORM_ERROR_PEER,
          rank == 2 ? "infinite" : "rank 2 failed");
}

static unnorm_status cancel_at_two(void *user, int64_t iteration, double objective,
                                   const unnorm_model *model) {
    (void)user, (void)objective, (void)model;
    return iteration == 2 ? UNNORM_CANCELLED : UNNORM_OK;
}

TEST(the_empty_rank_can_cancel_all) {
    unnorm_model *model = NULL;
    unnorm_estimator *estimator = estimator_from(unnorm_score_matching_create);
    ok(unnorm_ica_create(D, 0, &model));
    ok(unnorm_estimator_set_progress(estimator, rank == 1 ? cancel_at_two : NULL, NULL));
    const unnorm_report *report = fit(estimator, keep_model(model), shard_of(all_rows()));
    assert_int_equal(unnorm_report_stop(report), UNNORM_STOP_CANCELLED);
    assert_same_on_all_ranks(model, "filters");
}

TEST(a_null_communicator_is_refused) {
    fails(unnorm_data_set_mpi(data_of(all_rows(), N, D), NULL), UNNORM_ERROR_ARGUMENT, "size");
}

int main(int argc, char **argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &rank);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(score_matching_matches_one_process),
        cmocka_unit_test(nce_matches_one_process),
        cmocka_unit_test(likelihood_matches_one_process),
        cmocka_unit_test(em_matches_one_process),
        cmocka_unit_test(sparse_coding_reaches_the_same_cost),
        cmocka_unit_test(a_bad_cell_on_one_rank_ends_the_fit_on_all),
        cmocka_unit_test(the_empty_rank_can_cancel_all),
        cmocka_unit_test(a_null_communicator_is_refused),
    };
    const int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return n_failed;
}
