/* Fits a mixture to rows that no process holds: each rank makes its own blocks as they are asked
 * for, where a real program would read them from its files.
 *
 *     mpiexec -n 3 fit_across_ranks N_BLOCKS MODEL
 *
 * Rank 0 saves MODEL as the fit goes. If the job is killed, the same command carries on from it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <unnorm/mpi.h>

#include "../support/support.h"

enum {
    N_COLS = 2,
    N_KINDS = 3,
    BLOCK_ROWS = 10000,
    SECONDS_BETWEEN_SAVES = 10
};

typedef struct share {
    int rank, size;
    int64_t n_blocks; /* Of all the ranks, who take them in turn. */
    unnorm_model *truth;
    double rows[BLOCK_ROWS * N_COLS];
} share;

static unnorm_status next_block(void *user, int64_t index, unnorm_block *block) {
    share *mine = user;
    const int64_t number = index * mine->size + mine->rank;
    if (number >= mine->n_blocks)
        return UNNORM_OK;
    const unnorm_status status =
        unnorm_sample(mine->truth, BLOCK_ROWS, (uint64_t)number, mine->rows, BLOCK_ROWS * N_COLS);
    return status ? status : unnorm_block_set_f64(block, mine->rows, BLOCK_ROWS, N_COLS, 1, NULL);
}

static unnorm_model *planted_mixture(void) {
    const double weights[] = {0.5, 0.3, 0.2}, means[] = {0, 0, 6, 1, 1, 7};
    const double covariances[] = {1, 0.5, 0.5, 1, 2, 0, 0, 0.5, 1, -0.6, -0.6, 1};
    unnorm_model *truth = NULL;
    check(unnorm_gaussian_mixture_create(N_COLS, N_KINDS, &truth));
    check(unnorm_model_set(truth, "weights", weights, N_KINDS));
    check(unnorm_model_set(truth, "means", means, N_KINDS * N_COLS));
    check(unnorm_model_set(truth, "covariances", covariances, N_KINDS * N_COLS * N_COLS));
    return truth;
}

typedef struct checkpoint {
    const char *path;
    double next_time;
} checkpoint;

static unnorm_status save_now_and_then(void *user, int64_t iteration, double objective,
                                       const unnorm_model *model) {
    checkpoint *c = user;
    if (MPI_Wtime() < c->next_time)
        return UNNORM_OK;
    c->next_time = MPI_Wtime() + SECONDS_BETWEEN_SAVES;
    printf("iteration %" PRId64 "   objective %.6f   saving\n", iteration, objective);
    return unnorm_model_save(model, c->path);
}

static void print_kinds(const unnorm_model *model) {
    double weights[N_KINDS], means[N_KINDS][N_COLS];
    check(unnorm_model_get(model, "weights", weights, N_KINDS));
    check(unnorm_model_get(model, "means", &means[0][0], N_KINDS * N_COLS));
    for (int k = 0; k < N_KINDS; k++)
        printf("%.1f%% of the rows lie about (%.2f, %.2f)\n", 100 * weights[k], means[k][0],
               means[k][1]);
}

int main(int argc, char **argv) {
    static share mine;
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &mine.rank);
    MPI_Comm_size(world, &mine.size);
    if (argc != 3)
        die("usage: mpiexec -n RANKS fit_across_ranks N_BLOCKS MODEL");
    mine.n_blocks = whole_number("N_BLOCKS", argv[1], 1, INT32_MAX);
    mine.truth = planted_mixture();
    checkpoint saves = {.path = argv[2]};

    unnorm_data *data = NULL;
    unnorm_model *model = NULL;
    unnorm_estimator *em = NULL;
    unnorm_report *report = NULL;
    check(unnorm_data_from_stream(N_COLS, next_block, &mine, &data));
    check(unnorm_data_set_mpi(data, &world));
    check(unnorm_em_create(&em));
    check(unnorm_estimator_set_cache_budget(em, 0));
    if (access(saves.path, F_OK) == 0) {
        check(unnorm_model_load(saves.path, &model));
        check(unnorm_estimator_set_warm_start(em, 1));
    } else {
        check(unnorm_gaussian_mixture_create(N_COLS, N_KINDS, &model));
    }
    if (mine.rank == 0)
        check(unnorm_estimator_set_progress(em, save_now_and_then, &saves));

    check(unnorm_fit(em, model, data, &report));
    if (mine.rank == 0) {
        check(unnorm_model_save(model, saves.path));
        print_report(report);
        print_kinds(model);
    }

    unnorm_report_free(report);
    unnorm_estimator_free(em);
    unnorm_model_free(model);
    unnorm_model_free(mine.truth);
    unnorm_data_free(data);
    MPI_Finalize();
    return 0;
}
