/* The bank of complex cells is a model so that its gains are fitted once, and saved with it. */
#include "models/complex_cells/complex_cells.h"

#include <math.h>

#include <unnorm/complex_cells.h>

#include "core/model.h"
#include "numeric/dense.h"

enum {
    PATCH_SIZE = UN_N_FEATURES + 1,
    N_PLACES,
    N_ORIENTATIONS,
    N_BANDS
};

enum {
    ENVELOPE,
    GAIN,
    EXPONENT,
    OUTPUT,
    CENTRE
};

enum {
    FREQUENCIES,
    PLACES,
    GAINS
};

enum {
    MAX_SIDE = 1024
};

static const char *const sizes[] = {"n_features",     "patch_size", "n_places",
                                    "n_orientations", "n_bands",    NULL};

static const char *const gains[] = {"power", "equal", NULL};
static const char *const outputs[] = {"amplitude", "energy", NULL};
static const char *const centres[] = {"none", "cells", NULL};

static const un_option_spec options[] = {
    [ENVELOPE] = {"envelope", .initial = 0.4, .least = 0.1, .most = 100},
    [GAIN] = {"gain", gains},
    [EXPONENT] = {"exponent", .initial = 1.15, .least = -10, .most = 10},
    [OUTPUT] = {"output", outputs},
    [CENTRE] = {"center", centres},
    {0},
};

static const un_array_spec arrays[] = {
    [FREQUENCIES] = {"frequencies", UN_STATISTIC, 1, {N_BANDS}, UN_POSITIVE},
    [PLACES] = {"places", UN_STATISTIC, 1, {N_PLACES}, UN_NON_NEGATIVE},
    [GAINS] = {"gains", UN_STATISTIC, 1, {N_BANDS}, UN_POSITIVE},
    {0},
};

static unnorm_status resolve_sizes(unnorm_model *model) {
    const int64_t *size = model->sizes;
    for (int i = PATCH_SIZE; i <= N_BANDS; i++)
        UN_TRY(un_check_range(sizes[i], size[i], 1, MAX_SIDE));
    const int64_t n_cells = size[N_BANDS] * size[N_ORIENTATIONS] * size[N_PLACES] * size[N_PLACES];
    UN_TRY(un_check_range("the number of cells", n_cells, 1, UN_MAX_SIZE));
    return un_set_size(model, UN_N_FEATURES, size[PATCH_SIZE] * size[PATCH_SIZE]);
}

static double largest_in(const unnorm_model *model, int array) {
    return un_values(model, array) ? un_largest(un_length(model, array), un_values(model, array))
                                   : 0;
}

static unnorm_status check_geometry(unnorm_model *model) {
    if (largest_in(model, FREQUENCIES) > 0.5)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "frequencies are in cycles per pixel, so at most 0.5, not %g",
                       largest_in(model, FREQUENCIES));
    if (largest_in(model, PLACES) > (double)model->sizes[PATCH_SIZE])
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the place %g is outside a patch of side %" PRId64,
                       largest_in(model, PLACES), model->sizes[PATCH_SIZE]);
    return UNNORM_OK;
}

/* For each place, a cosine and a sine under the envelope, which together have this norm. */
static void write_waves(const unnorm_model *model, double frequency, double deviation, double norm,
                        double *waves) {
    const int64_t side = model->sizes[PATCH_SIZE];
    for (int64_t place = 0; place < model->sizes[N_PLACES]; place++, waves += 2 * side) {
        for (int64_t i = 0; i < side; i++) {
            const double u = (double)i + 0.5 - un_values(model, PLACES)[place];
            /* A tail far below rounding is cut, since its products would be slow denormals. */
            const double envelope = fabs(u) < 8 * deviation ? exp(-pow(u / deviation, 2) / 2) : 0;
            waves[i] = envelope * cos(2 * M_PI * frequency * u);
            waves[side + i] = envelope * sin(2 * M_PI * frequency * u);
        }
        un_scale(2 * side, norm / un_norm(2 * side, waves), waves);
    }
}

static unnorm_status bank_of(const unnorm_model *model, unnorm_precision precision, un_arena *arena,
                             un_cell_bank **made) {
    const int64_t side = model->sizes[PATCH_SIZE], n_places = model->sizes[N_PLACES];
    const int64_t n_orientations = model->sizes[N_ORIENTATIONS], n_bands = model->sizes[N_BANDS];
    const int64_t n_angles = n_orientations / 2 + 1, n_waves = 2 * n_places;
    const int64_t length = n_bands * n_angles * 2 * n_waves * side;
    const int64_t per_band = n_orientations * n_places * n_places;
    un_cell_bank *bank = *made = un_take(arena, 1, sizeof *bank);
    double *waves = un_vector(arena, length), *next = waves;
    UN_TRY(arena->status);
    for (int64_t band = 0; band < n_bands; band++) {
        const double f = un_values(model, FREQUENCIES)[band], sigma = model->options[ENVELOPE] / f;
        for (int64_t k = 0; k < n_angles; k++, next += 2 * n_waves * side) {
            const double theta = M_PI * (double)k / (double)n_orientations;
            write_waves(model, f * sin(theta), sigma, un_values(model, GAINS)[band], next);
            write_waves(model, f * cos(theta), sigma, 1, next + n_waves * side);
        }
    }
    *bank = (un_cell_bank){
        .side = side,
        .n_places = n_places,
        .n_orientations = n_orientations,
        .n_angles = n_angles,
        .n_bands = n_bands,
        .n_cells = n_bands * per_band,
        .waves = un_as_reals(length, waves, precision, arena),
        .takes_root = un_choice(model, OUTPUT) == 0,
        .centres = un_choice(model, CENTRE),
        .needs = {.flops_per_row = (double)length * (double)(side + n_waves),
                  .panels = per_band + n_waves * (side + n_waves)},
    };
    return arena->status;
}

static unnorm_status equalize_bands(unnorm_model *model, un_dataset *dataset) {
    const int64_t n_bands = model->sizes[N_BANDS];
    UN_ARENA(arena);
    un_cell_bank *bank = NULL;
    double *energies = un_vector(&arena, n_bands);
    un_fill(n_bands, 1, un_values(model, GAINS));
    UN_TRY(bank_of(model, UNNORM_DOUBLE, &arena, &bank));
    un_view patches = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    const un_summand summand = {un_complex_cell_kernels_for(UNNORM_DOUBLE)->band_energies, bank,
                                n_bands, bank->needs};
    UN_TRY(un_sum_rows(&patches, &summand, energies));
    for (int64_t band = 0; band < n_bands; band++) {
        if (!isnormal(energies[band]))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "the patches' energy at frequency %g is %g, which no gain makes 1",
                           un_values(model, FREQUENCIES)[band], energies[band]);
        un_values(model, GAINS)[band] = 1 / sqrt(energies[band]);
    }
    return UNNORM_OK;
}

static unnorm_status initialize(unnorm_model *model, un_training *training) {
    for (int array = FREQUENCIES; array <= PLACES; array++)
        if (!un_values(model, array))
            return UN_FAIL(UNNORM_ERROR_STATE, "'%s' cannot be learned; set it, and keep it fixed",
                           arrays[array].name);
    if (un_values(model, GAINS))
        return UNNORM_OK;
    UN_TRY(un_make_array(model, GAINS));
    if (un_choice(model, GAIN))
        return equalize_bands(model, training->view->dataset);
    for (int64_t band = 0; band < model->sizes[N_BANDS]; band++)
        un_values(model, GAINS)[band] =
            pow(un_values(model, FREQUENCIES)[band], model->options[EXPONENT]);
    return un_check_array(model, GAINS);
}

static unnorm_status bind_transform(const unnorm_model *model, unnorm_precision precision,
                                    un_arena *arena, un_map *map, un_row_function *function) {
    un_cell_bank *bank = NULL;
    UN_TRY(bank_of(model, precision, arena, &bank));
    *map = (un_map){0};
    *function = (un_row_function){un_complex_cell_kernels_for(precision)->respond, bank,
                                  bank->n_cells, bank->needs};
    return UNNORM_OK;
}

const un_kind un_complex_cells = {
    .name = "complex_cells",
    .sizes = sizes,
    .options = options,
    .arrays = arrays,
    .resolve_sizes = resolve_sizes,
    .derive = check_geometry,
    .initialize = initialize,
    .plug_in = true,
    .transform = bind_transform,
};

static unnorm_status lay_out(unnorm_model *model, const double *frequencies) {
    const int64_t n_places = model->sizes[N_PLACES];
    UN_TRY(un_make_array(model, PLACES));
    for (int64_t k = 0; k < n_places; k++)
        un_values(model, PLACES)[k] =
            (double)model->sizes[PATCH_SIZE] * ((double)k + 1.5) / (double)(n_places + 2);
    UN_TRY(unnorm_model_set(model, "frequencies", frequencies, model->sizes[N_BANDS]));
    model->arrays[FREQUENCIES].fixed = model->arrays[PLACES].fixed = true;
    return UNNORM_OK;
}

unnorm_status unnorm_complex_cells_create(int64_t patch_size, int64_t n_places,
                                          int64_t n_orientations, const double *frequencies,
                                          int64_t n_bands, unnorm_model **model) {
    UN_REQUIRE(frequencies);
    UN_REQUIRE(model);
    UN_TRY(un_check_range("patch_size", patch_size, 1, MAX_SIDE));
    const int64_t requested[] = {patch_size * patch_size, patch_size, n_places, n_orientations,
                                 n_bands};
    unnorm_model *made = NULL;
    UN_TRY(un_model_create(&un_complex_cells, requested, &made));
    const unnorm_status status = lay_out(made, frequencies);
    if (status == UNNORM_OK)
        *model = made;
    else
        unnorm_model_free(made);
    return status;
}
