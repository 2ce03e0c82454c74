/* Exact draws from square ICA: x = mean + Σₖ (uₖ/sₖ) basisₖ, where u has the density exp G, plus a
 * Gaussian along each direction that whitening dropped. */
#include "models/ica/ica.h"

#include <math.h>

#include "numeric/dense.h"

unnorm_status un_ica_sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows) {
    const int64_t d = model->sizes[UN_N_FEATURES], m = model->sizes[UN_N_COMPONENTS];
    const un_potential potential = (un_potential)un_choice(model, ICA_POTENTIAL);
    un_fill(n_rows * d, 0, rows);
    for (double *x = rows; x < rows + n_rows * d; x += d) {
        for (int64_t k = 0; k < m; k++)
            un_add_scaled(d, un_potential_draw(potential, random) / un_values(model, ICA_GAINS)[k],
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
