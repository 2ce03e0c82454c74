#include "models/sparse/atoms.h"

#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"

enum {
    BLOCK = 16,      /* Atoms whose products with all the others are found at once. */
    SPARE_ROWS = 256 /* Drawn beyond what the atoms need, for those that will not do. */
};

/* Atoms with a greater cosine than this are one atom twice. */
static const double ALIKE = 1 - 1e-6;

bool un_make_atom(const unnorm_model *model, double *atom) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    for (int64_t j = 0; un_choice(model, SPARSE_ATOM_SIGNS) && j < d; j++)
        atom[j] = fmax(atom[j], 0);
    double length = un_norm(d, atom);
    if (!(length > 1e-100 && length < 1e100)) {
        const double largest = un_largest(d, atom);
        if (!isnormal(largest)) {
            un_fill(d, 0, atom);
            return false;
        }
        un_scale(d, 1 / largest, atom);
        length = un_norm(d, atom);
    }
    un_scale(d, 1 / length, atom);
    return true;
}

static bool are_alike(const unnorm_model *model, double cosine) {
    return (un_choice(model, SPARSE_CODE_SIGNS) ? cosine : fabs(cosine)) > ALIKE;
}

static bool is_new(const unnorm_model *model, const double *atom, int64_t n_atoms) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    for (int64_t a = 0; a < n_atoms; a++)
        if (are_alike(model, un_dot(d, atom, un_values(model, SPARSE_ATOMS) + a * d)))
            return false;
    return true;
}

/* Turns a row or a residual into the atom that explains most of it, and returns their product. */
static double turn_into_atom(const unnorm_model *model, double *row) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    double above = 0, below = 0;
    for (int64_t j = 0; j < d; j++) {
        row[j] = isnan(row[j]) ? 0 : row[j];
        *(row[j] > 0 ? &above : &below) += row[j] * row[j];
    }
    double square = above + below;
    if (un_choice(model, SPARSE_ATOM_SIGNS)) {
        const bool negated = !un_choice(model, SPARSE_CODE_SIGNS) && below > above;
        un_scale(d, negated ? -1 : 1, row);
        square = negated ? below : above;
    }
    return un_make_atom(model, row) ? sqrt(square) : 0;
}

/* Rows too short for any code are passed over. When the rows run out, atoms are random. */
unnorm_status un_start_atoms(unnorm_model *model, un_training *training) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const int64_t n_rows = k + k / 2 + SPARE_ROWS;
    UN_ARENA(arena);
    double *rows = un_matrix(&arena, n_rows, d);
    UN_TRY(arena.status);
    UN_TRY(un_make_array(model, SPARSE_ATOMS));
    UN_TRY(un_draw_rows(training->view, &training->random, n_rows, rows));
    double *atoms = un_values(model, SPARSE_ATOMS);
    int64_t n_atoms = 0;
    for (double *row = rows; row < rows + n_rows * d && n_atoms < k; row += d)
        if (turn_into_atom(model, row) > un_sparse_threshold(model) && is_new(model, row, n_atoms))
            un_copy(d, row, atoms + d * n_atoms++);
    for (double *atom = atoms + n_atoms * d; atom < atoms + k * d; atom += d) {
        un_random_normals(&training->random, atom, d);
        for (int64_t j = 0; un_choice(model, SPARSE_ATOM_SIGNS) && j < d; j++)
            atom[j] = fabs(atom[j]);
        un_make_atom(model, atom);
    }
    return UNNORM_OK;
}

/* With C = E vvᵀ and B = E vxᵀ, atom a's best place is along Bₐ − Σ_{b≠a} C_ab A_b. */
unnorm_status un_update_atoms(unnorm_model *model, const un_code_means *means, int n_sweeps) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    double *atoms = un_values(model, SPARSE_ATOMS);
    UN_ARENA(arena);
    double *explained = un_matrix(&arena, BLOCK + 1, d), *best = explained + BLOCK * d;
    UN_TRY(arena.status);
    for (int sweep = 0; sweep < n_sweeps; sweep++) {
        for (int64_t first = 0; first < k; first += BLOCK) {
            const int64_t end = un_min(first + BLOCK, k);
            un_gemm_f64(UN_A_B, end - first, d, k, means->code_code + first * k, atoms, 0,
                        explained);
            for (int64_t a = first; a < end; a++) {
                const double *c = means->code_code + a * k;
                double *atom = atoms + a * d;
                for (int64_t j = 0; j < d; j++)
                    best[j] = means->code_row[a * d + j] - explained[(a - first) * d + j] +
                              c[a] * atom[j];
                if (c[a] == 0 || !un_make_atom(model, best))
                    continue;
                un_add_scaled(d, -1, best, atom);
                for (int64_t b = a + 1; b < end; b++)
                    un_add_scaled(d, -c[b], atom, explained + (b - first) * d);
                un_copy(d, best, atom);
            }
        }
    }
    return UNNORM_OK;
}

void un_atom_gradient(const unnorm_model *model, const un_code_means *means, double *gradient) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const double *atoms = un_values(model, SPARSE_ATOMS);
    un_copy(k * d, means->code_row, gradient);
    un_gemm_f64(UN_A_B, k, d, k, means->code_code, atoms, -1, gradient);
    for (int64_t a = 0; a < k; a++)
        un_add_scaled(d, -un_dot(d, gradient + a * d, atoms + a * d), atoms + a * d,
                      gradient + a * d);
    for (int64_t i = 0; un_choice(model, SPARSE_ATOM_SIGNS) && i < k * d; i++)
        if (atoms[i] == 0 && gradient[i] > 0)
            gradient[i] = 0;
}

unnorm_status un_find_redundant_atoms(const unnorm_model *model, const double *usage,
                                      bool *redundant) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const double *atoms = un_values(model, SPARSE_ATOMS);
    UN_ARENA(arena);
    double *cosines = un_matrix(&arena, BLOCK, k);
    UN_TRY(arena.status);
    for (int64_t first = 0; first < k; first += BLOCK) {
        const int64_t end = un_min(first + BLOCK, k);
        un_gemm_f64(UN_A_BT, end - first, end, d, atoms + first * d, atoms, 0, cosines);
        for (int64_t a = first; a < end; a++) {
            redundant[a] = usage[a] == 0;
            for (int64_t b = 0; b < a; b++)
                redundant[a] |= !redundant[b] && are_alike(model, cosines[(a - first) * end + b]);
        }
    }
    return UNNORM_OK;
}

/* Replaces drawn rows by the atoms made from their residuals. A row would use its atom if the gain
 * of that is positive. */
static unnorm_status propose(const unnorm_model *model, int64_t n_rows, double *rows,
                             double *gains) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    UN_ARENA(arena);
    double *fitted = un_matrix(&arena, n_rows, d);
    UN_TRY(arena.status);
    const unnorm_data drawn = un_own_rows(rows, n_rows, d);
    UN_TRY(un_model_apply(model, un_sparse_bind_explained, &drawn,
                          (un_output){fitted, n_rows * d, UNNORM_DOUBLE}));
    un_add_scaled(n_rows * d, -1, fitted, rows);
    for (int64_t i = 0; i < n_rows; i++)
        gains[i] = turn_into_atom(model, rows + i * d) - 1e-6 * un_norm(d, fitted + i * d) -
                   un_sparse_threshold(model);
    return UNNORM_OK;
}

unnorm_status un_replace_atoms(unnorm_model *model, un_training *training, bool *redundant,
                               int64_t *n_replaced) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const int64_t n_rows = 2 * k + SPARE_ROWS;
    un_communicator *comm = &training->view->dataset->comm;
    UN_ARENA(arena);
    double *rows = un_matrix(&arena, n_rows, d + 1), *gains = rows + n_rows * d;
    int64_t *order = un_take(&arena, n_rows, sizeof *order);
    UN_TRY(arena.status);
    UN_TRY(un_draw_rows(training->view, &training->random, n_rows, rows));
    UN_TRY(un_comm_check(comm, propose(model, n_rows, rows, gains)));
    UN_TRY(un_comm_broadcast(comm, rows, n_rows * (d + 1)));
    UN_TRY(un_order_falling(n_rows, gains, order));
    *n_replaced = 0;
    for (int64_t a = 0, next = 0; a < k; a++) {
        if (!redundant[a])
            continue;
        while (next < n_rows && gains[order[next]] > 0 && !is_new(model, rows + order[next] * d, k))
            next++;
        redundant[a] = next < n_rows && gains[order[next]] > 0;
        if (redundant[a])
            un_copy(d, rows + order[next++] * d, un_values(model, SPARSE_ATOMS) + a * d);
        *n_replaced += redundant[a];
    }
    return UNNORM_OK;
}
