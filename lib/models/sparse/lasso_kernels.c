/* Codes by active sets, for a tile. Each row is screened if it can be, and otherwise searched. */
#include "models/sparse/coded_tile_vector.h"
#include "models/sparse/screen.h"

enum {
    /* Screening stops for a tile once its failures outnumber its successes by this many. */
    MOST_NET_FAILURES = 4
};

/* The rows of a tile, of which a block at a time is turned out of the panel. */
typedef struct rows {
    const un_tile *tile;
    int64_t height, end;            /* Of the block. */
    vec *x, *c, *seen;              /* As in a search: for each row of the block. */
    bool has_c;                     /* Screening in double does without. */
    double squares[UN_LASSO_BLOCK]; /* |x|², or NaN if a cell is missing. */
    float *narrow_x, *narrow_c;
    const un_screen_kernels *screening; /* NULL if there is none. */
    un_screen screen;
    int64_t net_failures;
    search search;
} rows;

static void open_rows(rows *r, const un_coder *coder, const un_tile *tile, vec *scratch) {
    const int64_t d_vecs = coder->d_pitch / VEC_WIDTH, k_vecs = coder->k_pitch / VEC_WIDTH;
    *r = (rows){.tile = tile};
    r->x = cut(&scratch, UN_LASSO_BLOCK * d_vecs);
    r->c = cut(&scratch, UN_LASSO_BLOCK * k_vecs);
    r->seen = cut(&scratch, UN_LASSO_BLOCK * d_vecs);
    if (coder->screen_gram) {
        r->narrow_x = (float *)BY_PRECISION(cut(&scratch, UN_LASSO_BLOCK * d_vecs / 2), r->x);
        r->narrow_c = (float *)BY_PRECISION(cut(&scratch, UN_LASSO_BLOCK * k_vecs / 2), r->c);
        r->screening = un_screen_kernels_for(UNNORM_FLOAT);
        r->screen = r->screening->open(coder, cut(&scratch, vecs_for(un_screen_floats(coder))));
    }
    r->search = search_in(coder, scratch);
}

static void turn_block(rows *r, int64_t first) {
    const int64_t d = r->tile->n_cols, d_vecs = r->search.d_vecs, n_vecs = tile_vecs(r->tile);
    const vec *panel = (const vec *)r->tile->x + first / VEC_WIDTH;
    for (int64_t row = 0; row < r->height; row += VEC_WIDTH, panel++) {
        vec squares = vec_all(0);
        for (int64_t j = 0; j < d_vecs; j++) {
            vec square[VEC_WIDTH];
            UNROLLED for (int i = 0; i < VEC_WIDTH; i++) {
                const int64_t col = j * VEC_WIDTH + i;
                square[i] = col < d ? panel[col * n_vecs] : vec_all(0);
                squares += square[i] * square[i];
            }
            vec_transpose(square);
            UNROLLED for (int i = 0; i < VEC_WIDTH; i++) {
                r->x[(row + i) * d_vecs + j] = square[i];
            }
        }
        for (int i = 0; i < VEC_WIDTH; i++)
            r->squares[row + i] = squares[i];
    }
}

/* The tile of one lane that a search in float hands over. */
static void copy_lone_row(rows *r) {
    memset(r->x, 0, sizeof *r->x * r->search.d_vecs);
    memcpy(r->x, r->tile->x, sizeof(real) * r->tile->n_cols);
    r->squares[0] = dot(r->search.d_vecs, r->x, r->x);
}

static void correlate(const rows *r, int64_t first, int64_t count) {
    const search *s = &r->search;
    UN_KERNEL(un_products)
        .multiply(count, s->coder->d_pitch, r->x + first * s->d_vecs, s->coder->k_pitch,
                  s->coder->columns, r->c + first * s->k_vecs);
}

static void correlate_in_float(const rows *r) {
    const un_coder *coder = r->search.coder;
    for (int64_t i = 0; i < r->height * coder->d_pitch; i++)
        r->narrow_x[i] = (float)((const real *)r->x)[i];
    un_products_for(UNNORM_FLOAT)
        ->multiply(r->height, coder->d_pitch, r->narrow_x, coder->k_pitch, coder->screen_columns,
                   r->narrow_c);
}

static void load_block(rows *r, int64_t first) {
    const int64_t d_vecs = r->search.d_vecs;
    r->height = un_min(UN_LASSO_BLOCK, r->tile->n_rows - first);
    r->end = first + r->height;
    if (r->tile->lanes == 1)
        copy_lone_row(r);
    else
        turn_block(r, first);
    int64_t n_complete = 0;
    for (int64_t i = 0; i < r->height; i++) {
        n_complete += !isnan(r->squares[i]);
        for (int64_t j = i * d_vecs; isnan(r->squares[i]) && j < (i + 1) * d_vecs; j++) {
            r->seen[j] = vec_where(vec_is_missing(r->x[j]), vec_all(0), vec_all(1));
            r->x[j] = vec_where(vec_is_missing(r->x[j]), vec_all(0), r->x[j]);
        }
    }
    r->has_c = UN_REAL_BITS == 32 || !r->screening || n_complete < r->height;
    if (r->has_c)
        correlate(r, 0, r->height);
    if (UN_REAL_BITS == 64 && r->screening && n_complete > 0)
        correlate_in_float(r);
}

/* On success, leaves the atoms and codes in the search's set. */
static bool screen_row(rows *r, int64_t place) {
    search *s = &r->search;
    un_screen *screen = &r->screen;
    if (!r->screening->search(screen, r->narrow_c + place * s->coder->k_pitch, r->squares[place]))
        return false;
    s->set.size = screen->size;
    memcpy(s->set.atoms, screen->atoms, sizeof *screen->atoms * screen->size);
#if UN_REAL_BITS == 64
    return UN_KERNEL(un_screen_kernels)
        .refine(screen, (const real *)s->x, r->squares[place], s->set.codes, (real *)s->residual);
#else
    memcpy(s->set.codes, screen->codes, sizeof *screen->codes * screen->size);
    return true;
#endif
}

/* Leaves the codes of row i in the search; i must rise from call to call. */
static void find_codes(rows *r, int64_t i) {
    search *s = &r->search;
    const int64_t place = i % UN_LASSO_BLOCK;
    if (i >= r->end)
        load_block(r, i - place);
    s->x = r->x + place * s->d_vecs;
    s->c = r->c + place * s->k_vecs;
    s->seen = isnan(r->squares[place]) ? r->seen + place * s->d_vecs : NULL;
    if (r->screening && !s->seen) {
        const bool found = screen_row(r, place);
        r->net_failures += found ? -1 : 1;
        if (found)
            return;
        if (r->net_failures == MOST_NET_FAILURES)
            r->screening = NULL;
    }
    if (!r->has_c) {
        r->has_c = !r->screening;
        correlate(r, place, r->has_c ? r->height - place : 1);
    }
    if (run_search(s))
        search_again(s);
}

static unnorm_status encode(const void *state, const un_tile *tile, void *outputs) {
    rows r;
    open_rows(&r, state, tile, tile->scratch);
    const active_set *set = &r.search.set;
    real *codes = outputs;
    memset(codes, 0, sizeof(real) * r.search.coder->k * tile->lanes);
    for (int64_t i = 0; i < tile->n_rows; i++) {
        find_codes(&r, i);
        restore_units(&r.search);
        for (int64_t a = 0; a < set->size; a++)
            codes[set->atoms[a] * tile->lanes + i] = set->codes[a];
    }
    return UNNORM_OK;
}

static unnorm_status add(const void *state, const un_tile *tile, double *sum) {
    const un_coder *coder = state;
    const bool learning = coder->learning;
    const un_code_means sums = un_code_means_in(sum, coder->k, learning);
    vec *scratch = tile->scratch;
    coded_tile coded = learning ? coded_tile_in(coder, tile, &scratch) : (coded_tile){0};
    rows r;
    open_rows(&r, coder, tile, scratch);
    search *s = &r.search;
    for (int64_t i = 0; i < tile->n_rows; i++) {
        const double weight = ((const real *)tile->weights)[i];
        if (weight == 0)
            continue;
        find_codes(&r, i);
        const double error = squared_error(s);
        restore_units(s);
        const double padding = (double)(coder->d_pitch - coder->d);
        double length = 0;
        for (int64_t a = 0; a < s->set.size; a++) {
            const double v = s->set.codes[a];
            length += fabs(v);
            sums.usage[s->set.atoms[a]] += v != 0 ? weight : 0;
            sums.squares[s->set.atoms[a]] += weight * v * v;
        }
        *sums.cost += weight * (error / 2 + coder->alpha * length);
        *sums.squared_error += weight * error;
        *sums.n_observed +=
            weight * (s->seen ? dot(s->d_vecs, s->seen, s->seen) - padding : (double)coder->d);
        if (learning && s->set.size > 0)
            record(&coded, s, i, (real)weight);
    }
    if (learning)
        add_products(&coded, coder, &sums);
    return UNNORM_OK;
}

const un_lasso_kernels UN_KERNEL(un_lasso_kernels) = {.encode = encode, .add = add};
