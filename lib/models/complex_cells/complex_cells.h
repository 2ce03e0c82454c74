/* What the files of the complex cells share. The equations are in unnorm/complex_cells.h. */
#ifndef UN_MODELS_COMPLEX_CELLS_COMPLEX_CELLS_H
#define UN_MODELS_COMPLEX_CELLS_COMPLEX_CELLS_H

#include "data/tile.h"
#include "numeric/dispatch.h"

/* A filter is a wave in x times a wave in y. The waves at π − θ are those at θ but for the sign of
 * one sine, so they are kept only for the n_angles orientations from 0 to π/2. */
typedef struct un_cell_bank {
    int64_t side, n_places, n_orientations, n_angles, n_bands, n_cells;
    /* n_bands × n_angles × (x, y) × n_places × (cosine, sine) × side reals. */
    const void *waves;
    bool takes_root, centres;
    un_needs needs;
} un_cell_bank;

typedef struct un_complex_cell_kernels {
    un_apply_fn *respond;
    un_add_fn *band_energies; /* The mean of |w·x|² over each band's cells. */
} un_complex_cell_kernels;

UN_KERNEL_TABLE(un_complex_cell_kernels);

#endif
