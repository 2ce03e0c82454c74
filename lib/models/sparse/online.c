/* Sparse coding's part in online EM. Its codes are no expectations, so the atoms imply no
 * statistics, and the steps keep a running un_code_means, as minibatches do. */
#include "models/online.h"

#include "models/sparse/atoms.h"
#include "models/sparse/minibatch.h"
#include "numeric/dense.h"

/* An atom is replaced once fewer than this many of the remembered rows have used it. */
static const double FEWEST_USERS = 0.01;

static int64_t count_kept(const unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    return un_code_means_length(d, k ? k : d, true);
}

/* The products are those of uncorrelated codes that the atoms explain exactly, so that they hold
 * the atoms where they are. The sizes of the codes are the last fit's, if there is a record of it.
 */
static unnorm_status begin(unnorm_model *model, un_online_rows *sample, double *kept) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const un_code_means means = un_code_means_in(kept, k, true);
    un_fill(count_kept(model), 0, kept);
    if (un_values(model, SPARSE_USAGE) && un_values(model, SPARSE_CODE_SCALES) &&
        un_values(model, SPARSE_NOISE)) {
        *means.n_observed = (double)d;
        *means.squared_error = (double)d * *un_values(model, SPARSE_NOISE);
        un_copy(k, un_values(model, SPARSE_USAGE), means.usage);
        for (int64_t a = 0; a < k; a++)
            means.squares[a] = pow(un_values(model, SPARSE_CODE_SCALES)[a], 2);
    } else {
        UN_TRY(un_sparse_expect(model, sample->training.view, false, kept));
    }
    for (int64_t a = 0; a < k; a++) {
        means.code_code[a * k + a] = means.squares[a];
        un_add_scaled(d, means.squares[a], un_values(model, SPARSE_ATOMS) + a * d,
                      means.code_row + a * d);
    }
    return UNNORM_OK;
}

static unnorm_status replace_redundant_atoms(unnorm_model *model, un_online_rows *batch,
                                             double *kept, int64_t *n_replaced) {
    const int64_t k = model->sizes[SPARSE_N_COMPONENTS];
    const un_code_means means = un_code_means_in(kept, k, true);
    un_dataset *dataset = batch->training.view->dataset;
    UN_ARENA(arena);
    double *usage = un_vector(&arena, k), any = 0;
    bool *redundant = un_take(&arena, k, sizeof *redundant);
    UN_TRY(arena.status);
    for (int64_t a = 0; a < k; a++)
        if (means.usage[a] * (double)dataset->n_weighted_rows / batch->share >= FEWEST_USERS)
            usage[a] = means.usage[a];
    UN_TRY(un_find_redundant_atoms(model, usage, redundant));
    for (int64_t a = 0; a < k; a++)
        any += redundant[a];
    UN_TRY(un_comm_broadcast(&dataset->comm, &any, 1));
    if (any == 0)
        return UNNORM_OK;
    UN_TRY(un_replace_atoms(model, &batch->training, redundant, n_replaced));
    for (int64_t a = 0; a < k; a++)
        if (redundant[a])
            un_forget_atom(model, a, kept);
    return UNNORM_OK;
}

static unnorm_status step(unnorm_model *model, un_online_rows *batch, double *kept,
                          double *objective) {
    const int64_t k = model->sizes[SPARSE_N_COMPONENTS];
    const bool learning = !un_is_fixed(model, SPARSE_ATOMS);
    const int64_t length = un_code_means_length(model->sizes[UN_N_FEATURES], k, learning);
    UN_ARENA(arena);
    double *found = un_vector(&arena, length);
    UN_TRY(arena.status);
    UN_TRY(un_sparse_expect(model, batch->training.view, learning, found));
    *objective = *un_code_means_in(found, k, false).cost;
    un_blend(length, batch->share, found, kept);
    const double *earlier = un_values(model, SPARSE_N_REPLACED);
    const double n_earlier = earlier ? *earlier : 0;
    int64_t n_replaced = 0;
    UN_TRY(un_sparse_describe(model, kept, 0));
    if (learning) {
        const un_code_means running = un_code_means_in(kept, k, true);
        UN_TRY(un_update_atoms(model, &running, 1));
        UN_TRY(replace_redundant_atoms(model, batch, kept, &n_replaced));
    }
    *un_values(model, SPARSE_N_REPLACED) = n_earlier + (double)n_replaced;
    return UNNORM_OK;
}

const un_online_ops un_sparse_online = {.count_kept = count_kept,
                                        .begin = begin,
                                        .step = step,
                                        .forgetting = 4,
                                        .growth = 1,
                                        .most_iterations = 20};
