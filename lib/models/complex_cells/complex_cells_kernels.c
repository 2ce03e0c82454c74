#include "models/complex_cells/complex_cells.h"

#include "data/kernel.h"

/* Takes each patch X to Y X Wᵀ, where the rows of W and Y are the waves in x and in y. */
static void project(const un_cell_bank *bank, const un_tile *tile, const real *waves, vec *by_row,
                    vec *products) {
    const int64_t n = tile_vecs(tile), side = bank->side, n_waves = 2 * bank->n_places;
    const vec *pixels = tile->x;
    for (int64_t row = 0; row < side; row++)
        multiply(tile, waves, n_waves, side, pixels + row * side * n, by_row + row * n_waves * n);
    const un_tile all_columns = {.lanes = n_waves * tile->lanes};
    multiply(&all_columns, waves + n_waves * side, n_waves, side, by_row, products);
}

/* |(cos + i sin)(cos + sign · i sin)|² at each place. */
static void square(int64_t n_places, int64_t n, const vec *products, real sign, vec *energies) {
    for (int64_t down = 0; down < n_places; down++) {
        for (int64_t across = 0; across < n_places; across++, energies += n) {
            const vec *by_cosine = products + (4 * down * n_places + 2 * across) * n;
            const vec *by_sine = by_cosine + 2 * n_places * n;
            for (int64_t i = 0; i < n; i++) {
                const vec even = by_cosine[i] - sign * by_sine[n + i];
                const vec odd = by_cosine[n + i] + sign * by_sine[i];
                energies[i] = even * even + odd * odd;
            }
        }
    }
}

static void band_energy(const un_cell_bank *bank, const un_tile *tile, int64_t band, vec *scratch,
                        vec *energies) {
    const int64_t n = tile_vecs(tile), n_places = bank->n_places, map = n_places * n_places * n;
    vec *by_row = cut_panel(tile, &scratch, 2 * n_places * bank->side), *products = scratch;
    for (int64_t k = 0; k < bank->n_angles; k++) {
        const int64_t first_wave = (band * bank->n_angles + k) * 4 * n_places;
        project(bank, tile, (const real *)bank->waves + first_wave * bank->side, by_row, products);
        square(n_places, n, products, 1, energies + k * map);
        if (k > 0 && 2 * k < bank->n_orientations)
            square(n_places, n, products, -1, energies + (bank->n_orientations - k) * map);
    }
}

/* The mean over a panel's variables, for each sample. */
static void average(int64_t n_variables, int64_t n, const vec *panel, vec *mean) {
    for (int64_t i = 0; i < n; i++)
        mean[i] = vec_all(0);
    for (int64_t j = 0; j < n_variables; j++)
        for (int64_t i = 0; i < n; i++)
            mean[i] += panel[j * n + i];
    for (int64_t i = 0; i < n; i++)
        mean[i] /= (real)n_variables;
}

static unnorm_status respond(const void *state, const un_tile *tile, void *outputs) {
    const un_cell_bank *bank = state;
    const int64_t n = tile_vecs(tile), per_band = bank->n_cells / bank->n_bands * n;
    vec *cells = outputs, *mean = tile->scratch;
    for (int64_t band = 0; band < bank->n_bands; band++) {
        band_energy(bank, tile, band, tile->scratch, cells + band * per_band);
        for (int64_t i = band * per_band; bank->takes_root && i < (band + 1) * per_band; i++)
            cells[i] = vec_sqrt(cells[i]);
    }
    if (!bank->centres)
        return UNNORM_OK;
    average(bank->n_cells, n, cells, mean);
    for (int64_t j = 0; j < bank->n_cells; j++)
        for (int64_t i = 0; i < n; i++)
            cells[j * n + i] -= mean[i];
    return UNNORM_OK;
}

static unnorm_status band_energies(const void *state, const un_tile *tile, double *sum) {
    const un_cell_bank *bank = state;
    const int64_t per_band = bank->n_cells / bank->n_bands;
    vec *scratch = tile->scratch, *energies = cut_panel(tile, &scratch, per_band);
    for (int64_t band = 0; band < bank->n_bands; band++) {
        band_energy(bank, tile, band, scratch, energies);
        average(per_band, tile_vecs(tile), energies, scratch);
        sum[band] += lane_dot(tile, tile->weights, scratch);
    }
    return UNNORM_OK;
}

const un_complex_cell_kernels UN_KERNEL(un_complex_cell_kernels) = {.respond = respond,
                                                                    .band_energies = band_energies};
