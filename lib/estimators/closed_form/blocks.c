/* Products with a block-quadratic form, and the inverses of its blocks. */
#include <math.h>

#include "base/threads.h"
#include "estimators/closed_form/closed_form.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* A statistic depends on those before it if they leave less than this share of its square. */
static const double LEAST_PIVOT = 1e-11;
static const double LEAST_PARALLEL_FLOPS = 2e5;

void un_gather(const un_quadratic *form, const double *v, double *by_slots) {
    for (int64_t i = 0; i < form->n_blocks * form->side; i++)
        by_slots[i] = v[form->parameters[i]];
}

void un_scatter(const un_quadratic *form, const double *by_slots, double *v) {
    un_fill(form->n_parameters, 0, v);
    for (int64_t i = 0; i < form->n_blocks * form->side; i++)
        v[form->parameters[i]] += by_slots[i];
}

void un_form_diagonal(const un_quadratic *form, double *diagonal) {
    un_fill(form->n_parameters, 0, diagonal);
    for (int64_t block = 0; block < form->n_blocks; block++) {
        const double *gram = un_gram(form, block);
        for (int64_t slot = 0; slot < form->side; slot++)
            diagonal[form->parameters[block * form->side + slot]] += gram[slot * (form->side + 1)];
    }
}

static int64_t threads_for(int64_t n_pieces, double flops) {
    return flops < LEAST_PARALLEL_FLOPS ? 1 : un_min(unnorm_threads(), n_pieces);
}

typedef struct multiplication {
    const un_quadratic *form;
    int64_t piece_blocks;
    double *by_slots, *copies;
} multiplication;

static unnorm_status multiply_piece(void *context, int64_t piece, int64_t thread) {
    const multiplication *m = context;
    const int64_t side = m->form->side, first = piece * m->piece_blocks;
    const int64_t count = un_min(m->piece_blocks, m->form->n_blocks - first);
    double *products = m->by_slots + first * side;
    double *v = m->copies + thread * m->piece_blocks * side;
    int64_t n_nonzero = 0;
    for (int64_t i = 0; i < count * side; i++) {
        v[i] = products[i];
        n_nonzero += v[i] != 0;
    }
    if (m->form->n_grams == 1 && 12 * n_nonzero > count * side) {
        un_gemm_f64(UN_A_B, count, side, side, v, m->form->grams, 0, products);
        return UNNORM_OK;
    }
    un_fill(count * side, 0, products);
    for (int64_t k = 0; k < count; k++) {
        const double *gram = un_gram(m->form, first + k);
        for (int64_t slot = 0; slot < side; slot++)
            if (v[k * side + slot] != 0)
                un_add_scaled(side, v[k * side + slot], gram + slot * side, products + k * side);
    }
    return UNNORM_OK;
}

unnorm_status un_multiply_blocks(const un_quadratic *form, double *by_slots) {
    multiplication m = {form, un_min(form->n_blocks, form->n_grams == 1 ? 128 : 4), by_slots};
    un_loop loop = {.n_pieces = un_divide_up(form->n_blocks, m.piece_blocks),
                    .context = &m,
                    .work = multiply_piece};
    loop.n_threads =
        threads_for(loop.n_pieces, (double)form->n_blocks * pow((double)form->side, 2));
    UN_ARENA(arena);
    m.copies =
        un_take_uncleared(&arena, loop.n_threads * m.piece_blocks * form->side, sizeof(double));
    UN_TRY(arena.status);
    return un_run_loop(&loop);
}

unnorm_status un_multiply_form(const un_quadratic *form, const double *v, double *by_slots,
                               double *product) {
    un_gather(form, v, by_slots);
    UN_TRY(un_multiply_blocks(form, by_slots));
    un_scatter(form, by_slots, product);
    return UNNORM_OK;
}

typedef struct inversion {
    const un_fit *fit;
    const un_quadratic *form;
    double *factors; /* One for each block if they are kept, else for each thread. */
    bool keep;
} inversion;

static un_name name_at(const inversion *task, int64_t block, int64_t slot) {
    const unnorm_model *model = task->fit->model;
    return model->kind->quadratic->name(model,
                                        task->form->parameters[block * task->form->side + slot]);
}

/* Regresses the dependent slot on those before it, and names the ones that take part. */
static unnorm_status blame(const inversion *task, int64_t block, int64_t dependent, double *work) {
    const int64_t side = task->form->side, n_rows = un_fit_dataset(task->fit)->n_rows;
    const double *gram = un_gram(task->form, block), *row = gram + dependent * side;
    if (row[dependent] == 0)
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "the statistic %s is flat on these data, so score matching cannot find its "
                       "coefficient; drop it, or add a ridge",
                       name_at(task, block, dependent).text);
    const int64_t n_directions = task->fit->training.view->n_cols - un_is_dense(task->form);
    if (n_rows * (n_directions / task->form->n_blocks) < side)
        return UN_FAIL(UNNORM_ERROR_DATA,
                       "%" PRId64 " rows are too few for the %" PRId64
                       " coefficients%s; add a ridge or an l1 penalty",
                       n_rows, side, un_is_dense(task->form) ? "" : " that one column enters");
    double *coefficients = work + dependent * dependent;
    for (int64_t slot = 0; slot < dependent; slot++)
        un_copy(dependent, gram + slot * side, work + slot * dependent);
    un_copy(dependent, row, coefficients);
    un_cholesky(dependent, work);
    un_cholesky_solve(dependent, work, 1, coefficients);
    un_list names = {0};
    for (int64_t slot = 0; slot < dependent; slot++)
        if (pow(coefficients[slot], 2) * gram[slot * (side + 1)] > 1e-8 * row[dependent])
            un_list_add(&names, "%s", name_at(task, block, slot).text);
    return UN_FAIL(UNNORM_ERROR_DATA,
                   "the statistics %s and %s are linearly dependent on these data; drop the "
                   "statistic or column that repeats the others, or add a ridge",
                   names.text, name_at(task, block, dependent).text);
}

static unnorm_status invert_block(void *context, int64_t block, int64_t thread) {
    const inversion *task = context;
    const int64_t side = task->form->side;
    const double *gram = un_gram(task->form, block);
    double *factor = task->factors + (task->keep ? block : thread) * side * side;
    for (int64_t slot = 0; slot < side; slot++)
        if (!isfinite(gram[slot * (side + 1)] + task->form->linear[block * side + slot]))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the derivative of the statistic %s overflows on these data; rescale it",
                           name_at(task, block, slot).text);
    un_copy(side * side, gram, factor);
    const int64_t n_definite = un_cholesky(side, factor);
    for (int64_t slot = 0; slot < side; slot++)
        if (slot == n_definite ||
            pow(factor[slot * (side + 1)], 2) <= LEAST_PIVOT * gram[slot * (side + 1)])
            return blame(task, block, slot, factor);
    if (task->keep)
        un_cholesky_invert(side, factor);
    return UNNORM_OK;
}

unnorm_status un_invert_blocks(const un_fit *fit, const un_quadratic *form, double *inverses) {
    inversion task = {fit, form, inverses, inverses != NULL};
    const un_loop loop = {
        .n_pieces = form->n_grams,
        .n_threads = threads_for(form->n_grams, (double)form->n_grams * pow((double)form->side, 3)),
        .context = &task,
        .work = invert_block};
    UN_ARENA(arena);
    if (!inverses)
        task.factors =
            un_take_uncleared(&arena, loop.n_threads * form->side * form->side, sizeof(double));
    UN_TRY(arena.status);
    return un_run_loop(&loop);
}
