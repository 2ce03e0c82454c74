#include "support/dictionaries.h"

double *random_atoms(uint64_t seed, int64_t k, int64_t d, bool non_negative) {
    double *atoms = normals(seed, k * d);
    for (int64_t a = 0; a < k; a++) {
        double *atom = atoms + a * d;
        for (int64_t j = 0; non_negative && j < d; j++)
            atom[j] = j == a % d ? 2 : fmax(atom[j], 0);
        un_scale(d, 1 / un_norm(d, atom), atom);
    }
    return atoms;
}

void mix_atoms(const planting *p, un_random *random, int64_t n_rows, double *rows) {
    int64_t *order = zeroed(p->k, sizeof *order);
    un_random_normals(random, rows, n_rows * p->d);
    un_scale(n_rows * p->d, p->noise, rows);
    for (int64_t i = 0; i < n_rows; i++) {
        un_random_permutation(random, order, p->k);
        for (int64_t used = 0; used < p->n_used; used++) {
            double code = 0;
            un_random_normals(random, &code, 1);
            un_add_scaled(p->d, p->non_negative ? fabs(code) : code, p->atoms + order[used] * p->d,
                          rows + i * p->d);
        }
    }
}

double *mixed_atoms(const planting *p, uint64_t seed, int64_t n_rows) {
    double *rows = doubles(n_rows * p->d);
    un_random random = un_random_seeded(seed);
    mix_atoms(p, &random, n_rows, rows);
    return rows;
}

unnorm_model *sparse_model(int64_t d, int64_t k, double alpha, const double *atoms) {
    unnorm_model *model = NULL;
    ok(unnorm_sparse_coding_create(d, k, &model));
    ok(unnorm_model_set_number(keep_model(model), "alpha", alpha));
    if (atoms)
        ok(unnorm_model_set(model, "atoms", atoms, k * d));
    return model;
}
