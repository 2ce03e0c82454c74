#include "space/noise.h"

#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "numeric/products.h"

static bool is_gaussian(const un_space *space, int64_t j) {
    return !space->of_column[j]->type->noise;
}

un_space_noise un_standard_normal(int64_t d) {
    return (un_space_noise){.d = d, .log_constant = -(double)d * log(2 * M_PI) / 2};
}

static unnorm_status match_gaussian(const double *covariance, un_space_noise *noise) {
    const int64_t d = noise->d;
    const un_space *space = noise->space;
    for (int64_t j = 0; j < d; j++)
        for (int64_t k = 0; k < d; k++)
            noise->factor[j * d + k] =
                is_gaussian(space, j) && is_gaussian(space, k) ? covariance[j * d + k] : j == k;
    const int64_t n_sound = un_cholesky(d, noise->factor);
    for (int64_t j = 0; j < d; j++)
        if (j == n_sound || (is_gaussian(space, j) &&
                             noise->factor[j * d + j] < 1e-7 * sqrt(covariance[j * d + j])))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "no noise matches the data, because column %" PRId64
                           " follows from those before it; drop the column, or give more rows",
                           j);
    un_copy(d * d, noise->factor, noise->inverse);
    un_invert_lower(d, noise->inverse);
    for (int64_t j = 0; j < d; j++) {
        if (is_gaussian(space, j))
            noise->log_constant -= log(sqrt(2 * M_PI) * noise->factor[j * d + j]);
        else
            noise->inverse[j * d + j] = 0;
    }
    return UNNORM_OK;
}

unnorm_status un_match_noise(const un_space *space, const un_moments *moments,
                             double *const *statistics, un_arena *arena, un_space_noise *noise) {
    const int64_t d = space->n_cols;
    *noise = (un_space_noise){.d = d,
                              .space = space,
                              .own = un_take(arena, space->n_domains, sizeof(void *)),
                              .mean = moments->mean,
                              .factor = un_matrix(arena, d, d),
                              .inverse = un_matrix(arena, d, d)};
    UN_TRY(arena->status);
    for (int64_t k = 0; k < space->n_domains; k++) {
        const un_domain *domain = &space->domains[k];
        if (domain->type->noise)
            UN_TRY(
                domain->type->noise->match(domain, moments, statistics[k], arena, &noise->own[k]));
    }
    return match_gaussian(moments->covariance, noise);
}

/* From the last column back, since a Gaussian column reads the normals of those before it. */
void un_draw_noise(const un_space_noise *noise, un_random *random, int64_t n_rows, double *rows) {
    const int64_t d = noise->d;
    un_random_normals(random, rows, n_rows * d);
    for (double *z = rows; noise->space && z < rows + n_rows * d; z += d) {
        for (int64_t k = noise->space->n_domains - 1; k >= 0; k--) {
            const un_domain *domain = &noise->space->domains[k];
            const int64_t j = domain->columns[0];
            if (domain->type->noise)
                domain->type->noise->draw(domain, noise->own[k], random, un_row_cells(z, 1, d));
            else
                z[j] = noise->mean[j] + un_dot(j + 1, noise->factor + j * d, z);
        }
    }
}

void un_noise_log_density(const un_space_noise *noise, const double *z, int64_t lanes,
                          double *scratch, double *values) {
    const int64_t d = noise->d;
    const double *white = z;
    un_fill(lanes, noise->log_constant, values);
    if (noise->space) {
        for (int64_t k = 0; k < noise->space->n_domains; k++) {
            const un_domain *domain = &noise->space->domains[k];
            if (domain->type->noise)
                domain->type->noise->add_log_density(domain, noise->own[k],
                                                     un_panel_cells(z, lanes, lanes), values);
        }
        for (int64_t j = 0; j < d; j++)
            for (int64_t i = 0; i < lanes; i++)
                scratch[j * lanes + i] = z[j * lanes + i] - noise->mean[j];
        white = scratch + d * lanes;
        un_products_for(UNNORM_DOUBLE)
            ->multiply(d, d, noise->inverse, lanes, scratch, scratch + d * lanes);
    }
    for (int64_t j = 0; j < d; j++)
        for (int64_t i = 0; i < lanes; i++)
            values[i] -= white[j * lanes + i] * white[j * lanes + i] / 2;
}
