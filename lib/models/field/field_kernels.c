/* The field on a tile of patches. One clique of every patch is a panel like ICA's, so these sweep
 * over the cliques with matrix products, and add each one's share of ψ into its place. */
#include "models/field/field.h"

#include <string.h>

#include "data/kernel.h"
#include "models/potential_vector.h"

typedef struct corner {
    int64_t row, col;
} corner;

#define FOR_EACH_CLIQUE(q, field)                                                                  \
    for (corner q = {0, 0}; q.row + (field)->filter_size <= (field)->height; q.row++)              \
        for (q.col = 0; q.col + (field)->filter_size <= (field)->width; q.col++)

/* Panels for one clique: its pixels and its ψ, then y, g and u for each filter. */
typedef struct clique {
    vec *x, *psi, *y, *g, *u;
} clique;

static clique cut_clique(const un_field *field, const un_tile *tile, vec **scratch) {
    clique c;
    c.x = cut_panel(tile, scratch, field->n_taps);
    c.psi = cut_panel(tile, scratch, field->n_taps);
    c.y = cut_panel(tile, scratch, field->n_filters);
    c.g = cut_panel(tile, scratch, field->n_filters);
    c.u = cut_panel(tile, scratch, field->n_filters);
    return c;
}

static void clear(const un_tile *tile, int64_t n_variables, vec *panel) {
    memset(panel, 0, (size_t)(n_variables * tile_vecs(tile)) * sizeof(vec));
}

static void gather(const un_field *field, const un_tile *tile, const vec *patches, corner q,
                   vec *taps) {
    const int64_t n = tile_vecs(tile), run = field->filter_size * n;
    for (int64_t row = 0; row < field->filter_size; row++)
        memcpy(taps + row * run, patches + ((q.row + row) * field->width + q.col) * n,
               (size_t)run * sizeof(vec));
}

static void scatter(const un_field *field, const un_tile *tile, const vec *taps, corner q,
                    vec *patches) {
    const int64_t n = tile_vecs(tile), run = field->filter_size * n;
    for (int64_t row = 0; row < field->filter_size; row++) {
        vec *to = patches + ((q.row + row) * field->width + q.col) * n;
        for (int64_t i = 0; i < run; i++)
            to[i] += taps[row * run + i];
    }
}

static void respond(const un_field *field, const un_tile *tile, const vec *patches, corner q,
                    clique c) {
    gather(field, tile, patches, q, c.x);
    multiply(tile, field->w, field->n_filters, field->n_taps, c.x, c.y);
}

static void slopes(const un_field *field, const un_tile *tile, clique c) {
    const un_potential potential = field->potential;
    const int64_t count = field->n_filters * tile_vecs(tile);
    for (int64_t i = 0; i < count; i++)
        c.g[i] = potential_slope(potential, c.y[i]);
}

static unnorm_status forward(const void *state, const un_tile *tile, void *outputs) {
    const un_field *field = state;
    const un_potential potential = field->potential;
    const real *alpha = field->alpha;
    const int64_t n = tile_vecs(tile);
    vec *scratch = tile->scratch, *f = outputs;
    const clique c = cut_clique(field, tile, &scratch);
    clear(tile, 1, f);
    FOR_EACH_CLIQUE(q, field) {
        respond(field, tile, tile->x, q, c);
        for (int64_t k = 0; k < field->n_filters; k++)
            for (int64_t i = 0; i < n; i++)
                f[i] += alpha[k] * potential_value(potential, c.y[k * n + i]);
    }
    return UNNORM_OK;
}

static void score_patches(const un_field *field, const un_tile *tile, const vec *patches, clique c,
                          vec *psi) {
    clear(tile, field->height * field->width, psi);
    FOR_EACH_CLIQUE(q, field) {
        respond(field, tile, patches, q, c);
        slopes(field, tile, c);
        multiply(tile, field->weighted_w_t, field->n_taps, field->n_filters, c.g, c.psi);
        scatter(field, tile, c.psi, q, psi);
    }
}

static unnorm_status score(const void *state, const un_tile *tile, void *psi) {
    vec *scratch = tile->scratch;
    score_patches(state, tile, tile->x, cut_clique(state, tile, &scratch), psi);
    return UNNORM_OK;
}

/* Working from the first pixel makes a flat clique come out as exactly zero. */
static unnorm_status clique_moments(const void *state, const un_tile *tile, double *sum) {
    const un_field *field = state;
    const int64_t n = tile_vecs(tile), n_taps = field->n_taps;
    const vec *weights = tile->weights;
    vec *scratch = tile->scratch;
    vec *x = cut_panel(tile, &scratch, n_taps), *weighted = cut_panel(tile, &scratch, n_taps);
    FOR_EACH_CLIQUE(q, field) {
        gather(field, tile, tile->x, q, x);
        for (int64_t i = 0; i < n; i++) {
            const vec first = x[i];
            vec offset = vec_all(0);
            for (int64_t at = i; at < n_taps * n; at += n)
                offset += x[at] - first;
            offset /= (real)n_taps;
            for (int64_t at = i; at < n_taps * n; at += n) {
                x[at] = x[at] - first - offset;
                weighted[at] = weights[i] * x[at];
            }
        }
        add_outer(tile, weighted, n_taps, x, n_taps, sum);
    }
    return UNNORM_OK;
}

static const vec *add_noise(const un_field_loss *loss, const un_tile *tile, vec *noisy) {
    const real *noise = loss->noise, *x = tile->x;
    real *to = (real *)noisy;
    for (int64_t p = 0; p < loss->field.height * loss->field.width; p++) {
        const int64_t start = loss->noise_starts[p % FIELD_NOISE_PERIOD] + tile->first_row;
        for (int64_t i = 0; i < tile->lanes; i++)
            *to++ = *x++ + noise[(start + i) & (FIELD_NOISE_PERIOD - 1)];
    }
    return noisy;
}

typedef struct window {
    corner first, end;
} window;

/* The part of a square at q that lies in the interior, counted from q. */
static window interior_from(const un_field *field, corner q, int64_t side) {
    const int64_t margin = field->filter_size - 1;
    return (window){{un_max(0, margin - q.row), un_max(0, margin - q.col)},
                    {un_min(side, field->height - margin - q.row),
                     un_min(side, field->width - margin - q.col)}};
}

/* Returns Σ weight |ψ|²/2 over the interior, and leaves weight · ψ there and zero elsewhere. */
static double keep_interior(const un_field *field, const un_tile *tile, vec *psi) {
    const window inside = interior_from(field, (corner){0, 0}, UN_MAX_SIZE);
    const vec *weights = tile->weights;
    double sum = 0;
    for (int64_t row = 0; row < field->height; row++) {
        for (int64_t col = 0; col < field->width; col++, psi += tile_vecs(tile)) {
            if (row < inside.first.row || row >= inside.end.row || col < inside.first.col ||
                col >= inside.end.col) {
                clear(tile, 1, psi);
                continue;
            }
            vec squares = vec_all(0);
            for (int64_t i = 0; i < tile_vecs(tile); i++) {
                squares += weights[i] * psi[i] * psi[i];
                psi[i] *= weights[i];
            }
            sum += vec_sum(squares) / 2;
        }
    }
    return sum;
}

/* Adds one clique's g′ and g u to their sums, and replaces u by c g″ + g′u. */
static void bend(const un_field *field, const un_tile *tile, corner q, clique c, double *bend_sums,
                 double *cross_sums) {
    const un_potential potential = field->potential;
    const int64_t n = tile_vecs(tile), size = field->filter_size;
    const window inside = interior_from(field, q, size);
    const vec *weights = tile->weights;
    for (int64_t k = 0; k < field->n_filters; k++) {
        const real *w = (const real *)field->w + k * field->n_taps;
        real squared_taps = 0;
        for (int64_t row = inside.first.row; row < inside.end.row; row++)
            for (int64_t col = inside.first.col; col < inside.end.col; col++)
                squared_taps += w[row * size + col] * w[row * size + col];
        vec first = vec_all(0), cross = vec_all(0);
        for (int64_t i = 0, at = k * n; i < n; i++, at++) {
            const vec y = c.y[at], u = c.u[at], g = potential_slope(potential, y);
            const bends b = potential_bends(potential, y, g);
            first += weights[i] * b.first;
            cross += g * u;
            c.g[at] = g;
            c.u[at] = weights[i] * squared_taps * b.second + b.first * u;
        }
        const double total = vec_sum(first);
        for (int64_t row = inside.first.row; row < inside.end.row; row++)
            for (int64_t col = inside.first.col; col < inside.end.col; col++)
                bend_sums[k * field->n_taps + row * size + col] += total;
        cross_sums[k] += vec_sum(cross);
    }
}

/* The second sweep computes the responses again, so the scratch holds only one clique's. */
static unnorm_status score_matching(const void *state, const un_tile *tile, double *sum) {
    const un_field_loss *loss = state;
    const un_field *field = &loss->field;
    const int64_t k = field->n_filters, n_taps = field->n_taps;
    double *bend_sums = sum + 1, *cross_sums = bend_sums + k * n_taps, *tap_sums = cross_sums + k;
    vec *scratch = tile->scratch;
    const clique c = cut_clique(field, tile, &scratch);
    vec *psi = cut_panel(tile, &scratch, field->height * field->width);
    const vec *x = loss->noise ? add_noise(loss, tile, scratch) : tile->x;

    score_patches(field, tile, x, c, psi);
    sum[0] += keep_interior(field, tile, psi);
    FOR_EACH_CLIQUE(q, field) {
        respond(field, tile, x, q, c);
        if (loss->with_gradient) {
            gather(field, tile, psi, q, c.psi);
            multiply(tile, field->w, k, n_taps, c.psi, c.u);
        } else {
            clear(tile, k, c.u);
        }
        bend(field, tile, q, c, bend_sums, cross_sums);
        if (loss->with_gradient) {
            add_outer(tile, c.u, k, c.x, n_taps, tap_sums);
            add_outer(tile, c.g, k, c.psi, n_taps, tap_sums);
        }
    }
    return UNNORM_OK;
}

const un_field_kernels UN_KERNEL(un_field_kernels) = {.forward = forward,
                                                      .score = score,
                                                      .clique_moments = clique_moments,
                                                      .score_matching = score_matching};
