/* Making a dictionary ready for the kernels, and the two things they do: encode, and sum. */
#include <float.h>
#include <math.h>

#include "data/load.h"
#include "models/sparse/screen.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "numeric/products.h"
#include "numeric/threaded_gemm.h"

enum {
    ATOMS_PER_ROW_WITHOUT_GRAM = 32, /* Up to k/32 rows do not repay a Gram matrix. */
    COHERENCE_SAMPLE = 15,
    LARGEST_CACHED_SUM = 1 << 15,
    ROWS_PER_LARGE_SUM = 480, /* Clearing and merging one takes as long as coding some 50 rows. */
    FEWEST_SCREENED_ATOMS = 32,
    LEAST_THREADED_GRAM = 1 << 23,        /* In products of two cells. */
    LEAST_CELLS_FOR_SMALL_TILES = 1 << 14 /* Of the atoms. */
};

/* Of α, the atoms' lengths and their inverses, so that screening stays in a float's range. */
static const double LARGEST_SCREENED_SCALE = 1e6;

/* Among atoms as alike as this, screening takes many that must leave again, and is slower. */
static const double COHERENT_COSINE = 0.85;

/* Of the atoms' squared lengths. Up to this, balancing them gains a minimiser nothing. */
static const double MOST_IMBALANCE = 16;

/* Of the matrix of the atoms' cosines. */
static const double LEAST_SWEPT_EIGENVALUE = 1e-3;

/* Dense codes take many times the usual work, and a pass polls for interruption by its estimate of
 * the work. So encoding assumes them, as far as that leaves each thread a few tiles between polls.
 */
static const double DENSE_CODE_COST = 16, MOST_ASSUMED_FLOPS = 2e6;

static const un_coder_kernels *kernels_of(const un_coder *coder, unnorm_precision precision) {
    if (coder->coding == SPARSE_CAUCHY)
        return un_cauchy_kernels_for(precision);
    return (coder->search ? un_sweep_kernels_for : un_lasso_kernels_for)(precision);
}

/* Fills `units`, which has k_pitch entries. Atoms too short to invert in a float count as zero. */
static unnorm_status find_units(const double *atoms, unnorm_precision precision, un_coder *c,
                                double *units) {
    const double negligible = sqrt(precision == UNNORM_FLOAT ? FLT_MIN : DBL_MIN);
    double shortest = INFINITY;
    un_fill(c->k_pitch, 1, units);
    for (int64_t a = 0; a < c->k; a++) {
        const double square = un_dot(c->d, atoms + a * c->d, atoms + a * c->d);
        if (!isfinite(square) && !isfinite(un_largest(c->d, atoms + a * c->d)))
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "atom %" PRId64 " of the dictionary has a cell that is NaN or infinite",
                           a);
        c->longest = square > c->longest ? square : c->longest;
        shortest = square > negligible && square < shortest ? square : shortest;
        units[a] = square > negligible ? square : 1;
    }
    if (!isfinite(precision == UNNORM_FLOAT ? (float)c->longest : c->longest))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the squared length of an atom overflows; rescale it");
    c->balanced = c->longest > (c->coding == SPARSE_PURSUIT ? 1 + 1e-6 : MOST_IMBALANCE) * shortest;
    c->least_alpha = c->balanced ? c->alpha / sqrt(c->longest) : c->alpha;
    c->longest = c->balanced ? 1 : c->longest;
    for (int64_t a = 0; a < c->k; a++)
        units[a] = c->balanced ? 1 / sqrt(units[a]) : 1;
    return UNNORM_OK;
}

/* For pursuit, which alone has no use for a layout in double. */
static unnorm_status lay_out_in_float(const double *atoms, un_arena *arena, un_coder *c) {
    const un_load_kernels *load = un_load_kernels_for(UNNORM_FLOAT);
    const double *units = c->units;
    float *padded = un_take_uncleared(arena, un_times(c->k_pitch, c->d_pitch), sizeof(float));
    float *columns = un_take_uncleared(arena, un_times(c->d_pitch, c->k_pitch), sizeof(float));
    c->units = un_as_reals(c->k_pitch, units, UNNORM_FLOAT, arena);
    UN_TRY(arena->status);
    for (int64_t a = 0; a < c->k_pitch; a++) {
        const int64_t length = a < c->k ? c->d : 0;
        float *row = padded + a * c->d_pitch;
        if (length > 0)
            load->narrow(length, atoms + a * c->d, row);
        for (int64_t j = 0; c->balanced && j < length; j++)
            row[j] = (float)(units[a] * atoms[a * c->d + j]);
        for (int64_t j = length; j < c->d_pitch; j++)
            row[j] = 0;
    }
    load->scatter(padded, c->k_pitch, c->d_pitch, c->d_pitch, columns);
    c->atoms = padded;
    c->columns = columns;
    return UNNORM_OK;
}

/* In double. Each atom is multiplied by its entry of `scales`, unless that is NULL. */
static unnorm_status lay_out(const double *atoms, const double *scales, un_arena *arena,
                             un_coder *c) {
    double *padded = un_take_uncleared(arena, un_times(c->k_pitch, c->d_pitch), sizeof(double));
    double *columns = un_take_uncleared(arena, un_times(c->d_pitch, c->k_pitch), sizeof(double));
    UN_TRY(arena->status);
    for (int64_t a = 0; a < c->k_pitch; a++) {
        const int64_t length = a < c->k ? c->d : 0;
        double *row = padded + a * c->d_pitch;
        if (length > 0)
            un_copy(length, atoms + a * c->d, row);
        if (scales && scales[a] != 1)
            un_scale(length, scales[a], row);
        un_fill(c->d_pitch - length, 0, row + length);
    }
    if (c->d_pitch % UN_LANE_MULTIPLE == 0) /* Then the atoms make a panel. */
        un_load_kernels_for(UNNORM_DOUBLE)
            ->scatter(padded, c->k_pitch, c->d_pitch, c->d_pitch, columns);
    else
        un_transpose(c->k_pitch, c->d_pitch, padded, columns);
    c->atoms = padded;
    c->columns = columns;
    return UNNORM_OK;
}

static unnorm_status narrow(unnorm_precision precision, un_arena *arena, un_coder *c) {
    c->atoms = un_as_reals(c->k_pitch * c->d_pitch, c->atoms, precision, arena);
    c->columns = un_as_reals(c->d_pitch * c->k_pitch, c->columns, precision, arena);
    if (!c->search)
        c->units = un_as_reals(c->k_pitch, c->units, precision, arena);
    return arena->status;
}

/* Takes over from a balanced layout. */
static unnorm_status prepare_descent(const double *atoms, unnorm_precision precision,
                                     un_arena *arena, un_coder *c) {
    const int64_t d = c->d, k = c->k, n = un_min(d, k);
    double *gram = un_matrix(arena, n + 1, n), *eigenvalues = gram + n * n;
    double *bounds = un_vector(arena, k);
    UN_TRY(arena->status);
    un_gemm_f64(k < d ? UN_A_BT : UN_AT_B, n, n, un_max(d, k), c->atoms, c->atoms, 0, gram);
    UN_TRY(un_symmetric_eigen(n, gram, eigenvalues));
    c->curvature = eigenvalues[n - 1] > 0 ? eigenvalues[n - 1] : 1;
    const double *units = c->units;
    for (int64_t a = 0; a < k; a++)
        bounds[a] = c->curvature / (units[a] * units[a]);
    c->bounds = un_as_reals(k, bounds, precision, arena);
    c->needs = (un_needs){.flops_per_row = 400 * (double)k * (double)(d + 10),
                          .panels = 2 * k + d,
                          .reals = UN_CAUCHY_BLOCK * (2 * d + 4 * k + 2)};
    if (c->balanced)
        UN_TRY(lay_out(atoms, NULL, arena, c));
    return narrow(precision, arena, c);
}

static double gram_at(const un_coder *c, unnorm_precision precision, int64_t a, int64_t b) {
    const int64_t at = a * c->k_pitch + b;
    return precision == UNNORM_FLOAT ? ((const float *)c->gram)[at] : ((const double *)c->gram)[at];
}

/* Whether most of a sample of the atoms are nearly parallel to another. */
static bool is_coherent(unnorm_precision precision, const un_coder *c) {
    const int64_t n_sampled = un_min(c->k, COHERENCE_SAMPLE);
    int64_t n_coherent = 0;
    for (int64_t i = 0; i < n_sampled; i++) {
        const int64_t a = i * c->k / n_sampled;
        const double limit = COHERENT_COSINE * gram_at(c, precision, a, a);
        bool has_neighbour = false;
        for (int64_t b = 0; b < c->k; b++)
            has_neighbour |= b != a && fabs(gram_at(c, precision, a, b)) > limit;
        n_coherent += has_neighbour;
    }
    return 2 * n_coherent > n_sampled;
}

/* Refinement reads whole atoms, so in double they must not be long beside their number. */
static bool suits_screening(unnorm_precision precision, const un_coder *c) {
    const double length = sqrt(c->longest);
    return c->coding == SPARSE_LAPLACE && !c->balanced && c->gram &&
           c->k >= FEWEST_SCREENED_ATOMS && (precision == UNNORM_FLOAT || 2 * c->k >= c->d) &&
           fmax(c->alpha, length) <= LARGEST_SCREENED_SCALE &&
           fmin(c->alpha, length) >= 1 / LARGEST_SCREENED_SCALE && !is_coherent(precision, c);
}

static unnorm_status prepare_screen(unnorm_precision precision, un_arena *arena, un_coder *c) {
    c->needs.reals += un_screen_floats(c);
    c->screen_columns = c->columns;
    c->screen_gram = c->gram;
    if (precision == UNNORM_DOUBLE) {
        c->needs.reals += UN_LASSO_BLOCK * (c->d_pitch + c->k_pitch) / 2;
        c->screen_columns = un_as_reals(c->d_pitch * c->k_pitch, c->columns, UNNORM_FLOAT, arena);
        c->screen_gram = un_as_reals(c->k * c->k_pitch, c->gram, UNNORM_FLOAT, arena);
    }
    return arena->status;
}

static unnorm_status find_gram(unnorm_precision precision, un_arena *arena, un_coder *c) {
    void *gram = un_take_uncleared(arena, c->k_pitch * c->k_pitch, un_real_bytes(precision));
    UN_TRY(arena->status);
    if (c->k_pitch * c->k_pitch * c->d_pitch >= LEAST_THREADED_GRAM)
        un_threaded_gram(precision, c->k_pitch, c->d_pitch, c->atoms, gram);
    else
        un_products_for(precision)->multiply(c->k, c->d_pitch, c->atoms, c->k_pitch, c->columns,
                                             gram);
    c->gram = gram;
    return UNNORM_OK;
}

/* The precise search does without a Gram matrix, so it costs nothing until a row needs it. */
static unnorm_status prepare_search(int64_t n_rows, unnorm_precision precision, un_arena *arena,
                                    un_coder *c) {
    const int64_t pitch = un_round_up(c->capacity, UN_LANE_MULTIPLE);
    c->needs = (un_needs){.flops_per_row = 20 * (double)c->k_pitch * (double)c->d_pitch,
                          .reals = un_plus((UN_LASSO_BLOCK + 1) * (2 * c->d_pitch + c->k_pitch),
                                           un_times(c->capacity + 5, pitch))};
    if (precision == UNNORM_FLOAT && c->coding == SPARSE_LAPLACE) {
        un_coder *precise = un_take(arena, 1, sizeof *precise);
        UN_TRY(arena->status);
        *precise = *c;
        c->precise = precise;
        c->needs.reals = un_plus(un_times(3, c->needs.reals), 2 * (c->d_pitch + c->k_pitch));
    }
    if (c->coding == SPARSE_LAPLACE)
        UN_TRY(narrow(precision, arena, c));
    if (c->k <= UN_MOST_ATOMS_WITH_GRAM &&
        (n_rows == 0 || n_rows > c->k / ATOMS_PER_ROW_WITHOUT_GRAM))
        UN_TRY(find_gram(precision, arena, c));
    return suits_screening(precision, c) ? prepare_screen(precision, arena, c) : UNNORM_OK;
}

/* Where an atom nearly follows from others, sweeps in a float come to rest short of the minimum. */
static bool suits_sweeps(const double *atoms, unnorm_precision precision, const un_coder *c) {
    const int64_t k = c->k;
    if (c->coding != SPARSE_LAPLACE || c->balanced || k > un_min(c->d, UN_MOST_SWEPT_ATOMS))
        return false;
    if (precision == UNNORM_DOUBLE)
        return true;
    double gram[UN_MOST_SWEPT_ATOMS * UN_MOST_SWEPT_ATOMS] = {0};
    un_add_gram_f64(k, c->d, atoms, gram);
    for (int64_t a = 0; a < k; a++)
        gram[a * k + a] *= 1 - LEAST_SWEPT_EIGENVALUE;
    return un_cholesky(k, gram) == k;
}

/* Puts sweeps in front of a search. */
static unnorm_status prepare_sweeps(const double *atoms, unnorm_precision precision,
                                    un_arena *arena, un_coder *c) {
    un_coder *search = un_take(arena, 1, sizeof *search);
    UN_TRY(arena->status);
    *search = *c;
    c->search = search;
    c->d_pitch = c->d;
    c->k_pitch = c->k;
    c->needs.flops_per_row = 20 * (double)c->k * (double)(c->d + 10);
    c->needs.panels = 2 * c->k + c->d;
    UN_TRY(lay_out(atoms, NULL, arena, c));
    return narrow(precision, arena, c);
}

static void limit_pursuit(const unnorm_model *model, un_coder *c) {
    const int64_t asked = (int64_t)model->options[SPARSE_N_NONZERO];
    c->alpha = 0;
    c->residual = model->options[SPARSE_RESIDUAL];
    if (asked > 0 || c->residual == 0)
        c->capacity = un_min(c->capacity, asked > 0 ? asked : un_max(c->d / 10, 1));
}

static unnorm_status make_coder(const unnorm_model *model, un_coding_request request,
                                unnorm_precision precision, un_arena *arena, un_coder **coder) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const bool pursues = !request.as_in_fit && un_choice(model, SPARSE_ENCODER);
    const bool has_own_alpha = !request.as_in_fit && model->options[SPARSE_ENCODER_ALPHA] >= 0;
    const un_coding coding = pursues ? SPARSE_PURSUIT : un_choice(model, SPARSE_PRIOR);
    const int64_t multiple = coding == SPARSE_CAUCHY ? 1 : UN_LANE_MULTIPLE;
    const double *atoms = request.atoms ? request.atoms : un_values(model, SPARSE_ATOMS);
    un_coder *c = *coder = un_take(arena, 1, sizeof *c);
    UN_TRY(arena->status);
    *c = (un_coder){.coding = coding,
                    .d = d,
                    .k = k,
                    .d_pitch = un_round_up(d, multiple),
                    .k_pitch = un_round_up(k, multiple),
                    .alpha = model->options[has_own_alpha ? SPARSE_ENCODER_ALPHA : SPARSE_ALPHA],
                    .non_negative = un_choice(model, SPARSE_CODE_SIGNS),
                    .capacity = un_min(d, k),
                    .cauchy_scale = model->options[SPARSE_CAUCHY_SCALE]};
    if (coding == SPARSE_PURSUIT)
        limit_pursuit(model, c);
    double *units = un_vector(arena, c->k_pitch);
    UN_TRY(arena->status);
    UN_TRY(find_units(atoms, precision, c, units));
    c->units = units;
    UN_TRY(coding == SPARSE_PURSUIT && precision == UNNORM_FLOAT ? lay_out_in_float(atoms, arena, c)
                                                                 : lay_out(atoms, units, arena, c));
    if (coding == SPARSE_CAUCHY)
        return prepare_descent(atoms, precision, arena, c);
    UN_TRY(prepare_search(request.n_rows, precision, arena, c));
    return suits_sweeps(atoms, precision, c) ? prepare_sweeps(atoms, precision, arena, c)
                                             : UNNORM_OK;
}

unnorm_status un_sparse_expect(const unnorm_model *model, un_view *view, un_code_use use,
                               double *means) {
    UN_ARENA(arena);
    un_coder *c = NULL;
    UN_TRY(make_coder(model, (un_coding_request){.as_in_fit = true}, view->precision, &arena, &c));
    const bool learning = c->learning = use != SPARSE_TO_MEASURE;
    c->rough = use == SPARSE_TO_LEARN_ROUGHLY;
    if (learning && c->coding == SPARSE_LAPLACE && !c->search) {
        /* The search keeps its tile's rows and codes. */
        c->needs.flops_per_row *= 3;
        c->needs.chunk_rows = c->k * (c->k + c->d) > LARGEST_CACHED_SUM ? ROWS_PER_LARGE_SUM : 0;
        c->needs.panels += c->d_pitch + 3 * c->k_pitch;
        c->needs.reals = un_plus(c->needs.reals, c->d_pitch + 2 * c->k_pitch);
    }
    const un_summand summand = {kernels_of(c, view->precision)->add, c,
                                un_code_means_length(c->d, c->k, learning), c->needs};
    UN_TRY(un_sum_rows(view, &summand, means));
    if (learning)
        un_mirror_lower(c->k, un_code_means_in(means, c->k, true).code_code);
    return UNNORM_OK;
}

unnorm_status un_sparse_bind_coding(const unnorm_model *model, un_coding_request request,
                                    unnorm_precision precision, un_arena *arena,
                                    un_row_function *function) {
    un_coder *c = NULL;
    UN_TRY(make_coder(model, request, precision, arena, &c));
    *function = (un_row_function){kernels_of(c, precision)->encode, c, c->k, c->needs};
    const double usual = c->needs.flops_per_row;
    if (!c->search)
        function->needs.flops_per_row =
            fmax(usual, fmin(DENSE_CODE_COST * usual, MOST_ASSUMED_FLOPS));
    if (!c->search && c->coding != SPARSE_CAUCHY && c->k * c->d >= LEAST_CELLS_FOR_SMALL_TILES)
        function->needs.tile_rows = UN_LASSO_BLOCK;
    return UNNORM_OK;
}

unnorm_status un_sparse_bind_codes(const unnorm_model *model, unnorm_precision precision,
                                   un_arena *arena, un_map *map, un_row_function *function) {
    *map = (un_map){0};
    return un_sparse_bind_coding(model, (un_coding_request){0}, precision, arena, function);
}
