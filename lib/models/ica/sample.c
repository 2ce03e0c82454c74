/* Exact draws from square ICA: x = mean + Σₖ (uₖ/sₖ) basisₖ, where u has the density exp G, plus a
 * Gaussian along each direction that whitening dropped. */
#include "models/ica/ica.h"

#include <math.h>

#include "numeric/dense.h"

/* The light-tailed density is an even mixture of unit Gaussians at ±1. */
static double draw_source(const unnorm_model *model, int64_t k, un_random *random) {
    if (!un_ica_is_light(model, k))
        return un_potential_draw((un_potential)un_choice(model, ICA_POTENTIAL), random);
    double normal = 0;
    un_random_normals(random, &normal, 1);
    return normal + (un_random_uniform(random) < 0.5 ? -1 : 1);
}

unnorm_status un_ica_sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows) {
    const int64_t d = model->sizes[UN_N_FEATURES], m = model->sizes[UN_N_COMPONENTS];
    un_fill(n_rows * d, 0, rows);
    for (double *x = rows; x < rows + n_rows * d; x += d) {
        for (int64_t k = 0; k < m; k++)
            un_add_scaled(d, draw_source(model, k, random) / un_values(model, ICA_GAINS)[k],
                          un_values(model, ICA_BASIS) + k * d, x);
        if (!un_whitens(model))
            continue;
        for (int64_t k = m; k < model->sizes[UN_RANK]; k++) {
            double normal = 0;
            un_random_normals(random, &normal, 1);
            un_add_scaled(d, normal * sqrt(un_values(model, UN_VARIANCES)[k]),
                          un_values(model, UN_AXES) + k * d, x);
        }
        un_add_scaled(d, 1, un_values(model, UN_MEAN), x);
    }
    return UNNORM_OK;
}
