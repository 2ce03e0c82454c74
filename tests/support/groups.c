#include "support/groups.h"

#include "numeric/blas.h"

/* A normal vector whose variance has a gamma law of shape (n + 1)/2 has density ∝ exp −|s|. */
void draw_group(un_random *random, int64_t n, double *sources) {
    double noise[16];
    un_random_normals(random, noise, n + 1);
    un_random_normals(random, sources, n);
    un_scale(n, un_norm(n + 1, noise) / sqrt((double)n + 1), sources);
}

planted plant(const int64_t *sizes, int64_t n_rows, uint64_t seed) {
    planted p = {.n_rows = n_rows, .group_of = zeroed(64, sizeof(int64_t))};
    for (; sizes[p.n_groups]; p.n_groups++)
        for (int64_t i = 0; i < sizes[p.n_groups]; i++)
            p.group_of[p.d++] = p.n_groups;
    double *sources = doubles(n_rows * p.d), *next = sources;
    un_random random = un_random_seeded(1000 + seed);
    for (int64_t i = 0; i < n_rows; i++)
        for (int64_t g = 0; g < p.n_groups; next += sizes[g++])
            draw_group(&random, sizes[g], next);
    p.mixing = normals(2000 + seed, p.d * p.d);
    p.rows = doubles(n_rows * p.d);
    un_gemm_f64(UN_A_BT, n_rows, p.d, p.d, sources, p.mixing, 0, p.rows);
    p.data = data_of(p.rows, n_rows, p.d);
    return p;
}

/* Each pool's input is a quadratic form in the sources. Credit each group with the part of its
 * trace that comes from pools where it has the most; this is the least share that any group gets.
 */
double recovery(const unnorm_model *model, const planted *p) {
    const int64_t k = size_of(model, "n_filters"), d = p->d;
    const double *pooling = array_of(model, "pooling");
    double *gains = doubles(k * d), *credit = doubles(p->n_groups), *total = doubles(p->n_groups);
    un_gemm_f64(UN_A_B, k, d, d, array_of(model, "filters"), p->mixing, 0, gains);
    for (int64_t h = 0; h < size_of(model, "n_pools"); h++) {
        double *traces = doubles(p->n_groups);
        for (int64_t i = 0; i < k * d; i++)
            traces[p->group_of[i % d]] += pooling[h * k + i / d] * gains[i] * gains[i];
        un_add_scaled(p->n_groups, 1, traces, total);
        for (int64_t g = 0; g < p->n_groups; g++)
            if (traces[g] == un_largest(p->n_groups, traces))
                credit[g] = fmax(credit[g], traces[g]);
    }
    double least = 1;
    for (int64_t g = 0; g < p->n_groups; g++)
        least = fmin(least, credit[g] / total[g]);
    return least;
}
