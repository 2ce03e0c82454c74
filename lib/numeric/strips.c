#include "numeric/strips.h"

#include "base/threads.h"
#include "numeric/dense.h"
#include "numeric/products.h"

enum {
    MOST_LANES = 240,
    STRIPS_PER_PIECE = 4,
    LEAST_TERMS_FOR_THREADS = 2000000
};

un_strips un_strips_make(int64_t n_vectors, int64_t length, un_arena *arena) {
    const int64_t n_strips = un_divide_up(length, MOST_LANES);
    const int64_t lanes = un_round_up(un_divide_up(length, n_strips), UN_LANE_MULTIPLE);
    return (un_strips){
        n_vectors, length, lanes, n_strips,
        un_take_uncleared(arena, un_times(n_vectors, n_strips * lanes), sizeof(double))};
}

static double *panel_of(const un_strips *s, int64_t strip, int64_t first_vector) {
    return s->cells + (strip * s->n_vectors + first_vector) * s->lanes;
}

void un_strips_set(const un_strips *strips, un_span span, const double *rows) {
    for (int64_t strip = 0; strip < strips->n_strips; strip++) {
        const int64_t first = strip * strips->lanes;
        const int64_t width = un_min(strips->lanes, strips->length - first);
        for (int64_t a = 0; a < span.count; a++) {
            double *cells = panel_of(strips, strip, span.first + a);
            un_copy(width, rows + a * strips->length + first, cells);
            un_fill(strips->lanes - width, 0, cells + width);
        }
    }
}

void un_strips_get(const un_strips *strips, un_span span, double *rows) {
    for (int64_t strip = 0; strip < strips->n_strips; strip++) {
        const int64_t first = strip * strips->lanes;
        for (int64_t a = 0; a < span.count; a++)
            un_copy(un_min(strips->lanes, strips->length - first),
                    panel_of(strips, strip, span.first + a), rows + a * strips->length + first);
    }
}

typedef struct product {
    const un_strips *strips;
    un_span a, b;
    const double *matrix;
    double *sum;
    int64_t work_length; /* Of each thread's part of the work. */
    double *work;
} product;

static int64_t end_of_piece(const product *p, int64_t piece) {
    return un_min((piece + 1) * STRIPS_PER_PIECE, p->strips->n_strips);
}

static unnorm_status sum_piece(void *context, int64_t piece, int64_t thread) {
    const product *p = context;
    double *sum = p->work + thread * p->work_length;
    un_fill(p->work_length, 0, sum);
    for (int64_t strip = piece * STRIPS_PER_PIECE; strip < end_of_piece(p, piece); strip++)
        un_products_for(UNNORM_DOUBLE)
            ->add_outer(p->a.count, p->b.count, p->strips->lanes,
                        panel_of(p->strips, strip, p->a.first),
                        panel_of(p->strips, strip, p->b.first), sum);
    return UNNORM_OK;
}

static void merge_piece(void *context, int64_t thread) {
    const product *p = context;
    un_add_scaled(p->work_length, 1, p->work + thread * p->work_length, p->sum);
}

static unnorm_status combine_piece(void *context, int64_t piece, int64_t thread) {
    const product *p = context;
    double *result = p->work + thread * p->work_length;
    for (int64_t strip = piece * STRIPS_PER_PIECE; strip < end_of_piece(p, piece); strip++) {
        un_products_for(UNNORM_DOUBLE)
            ->multiply(p->a.count, p->b.count, p->matrix, p->strips->lanes,
                       panel_of(p->strips, strip, p->b.first), result);
        un_copy(p->work_length, result, panel_of(p->strips, strip, p->a.first));
    }
    return UNNORM_OK;
}

static unnorm_status run(product p, un_loop loop) {
    const bool is_large = p.a.count * p.b.count * p.strips->length >= LEAST_TERMS_FOR_THREADS;
    loop.n_pieces = un_divide_up(p.strips->n_strips, STRIPS_PER_PIECE);
    loop.n_threads = is_large ? un_min(unnorm_threads(), loop.n_pieces) : 1;
    loop.context = &p;
    UN_ARENA(arena);
    p.work = un_take_uncleared(&arena, loop.n_threads * p.work_length, sizeof(double));
    UN_TRY(arena.status);
    return un_run_loop(&loop);
}

unnorm_status un_strips_inner(const un_strips *strips, un_span a, un_span b, double *products) {
    un_fill(a.count * b.count, 0, products);
    return run((product){strips, a, b, .sum = products, .work_length = a.count * b.count},
               (un_loop){.work = sum_piece, .merge = merge_piece});
}

unnorm_status un_strips_combine(const un_strips *strips, un_span a, un_span b,
                                const double *matrix) {
    return run((product){strips, a, b, matrix, .work_length = a.count * strips->lanes},
               (un_loop){.work = combine_piece});
}
