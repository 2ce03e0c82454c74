/* k-means spends a centre on any row that is far enough away, and a component that starts there
 * collapses. A mixture that expects such rows therefore clusters without them. A row's isolation is
 * its distance to a near neighbour, in the columns' spreads (compare Byers and Raftery 1998). */
#include <math.h>

#include "models/mixture/fitting.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

enum {
    NEIGHBOUR = 5, /* The row itself may be the first. */
    LEAST_REFERENCES = 256,
    REFERENCES_PER_COMPONENT = 16,
    BLOCK = 64
};

/* A row is isolated if it is this many times as far from its neighbour as the median row, but no
 * more than this share are, lest a diffuse cluster be lost. */
static const double LEAST_RATIO = 1.5, MOST_ISOLATED = 0.15;

static double near_neighbour(int64_t n, const double *products, const double *lengths) {
    double least[NEIGHBOUR];
    un_fill(NEIGHBOUR, INFINITY, least);
    for (int64_t i = 0; i < n; i++) {
        const double distance = lengths[i] - 2 * products[i];
        if (!(distance < least[NEIGHBOUR - 1]))
            continue;
        int place = NEIGHBOUR - 1;
        for (; place > 0 && least[place - 1] > distance; place--)
            least[place] = least[place - 1];
        least[place] = distance;
    }
    return least[NEIGHBOUR - 1];
}

/* Squared, and among the first rows alone. A missing cell counts as the median. */
static unnorm_status find_isolation(const un_mixture_fit *fit, const un_coreset *coreset,
                                    double *isolation) {
    const int64_t n = coreset->n_plain, d = fit->layout.d;
    const int64_t m =
        un_min(n, un_max(LEAST_REFERENCES, REFERENCES_PER_COMPONENT * fit->layout.n_components));
    UN_ARENA(arena);
    double *points = un_matrix(&arena, n, d), *lengths = un_vector(&arena, n);
    double *products = un_matrix(&arena, BLOCK, m);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0, at = i * d; j < d; j++, at++)
            if (!isnan(coreset->rows[at]))
                points[at] = (coreset->rows[at] - fit->medians[j]) / fit->spreads[j];
        lengths[i] = un_dot(d, points + i * d, points + i * d);
    }
    for (int64_t first = 0; first < n; first += BLOCK) {
        const int64_t count = un_min(BLOCK, n - first);
        un_gemm_f64(UN_A_BT, count, m, d, points + first * d, points, 0, products);
        for (int64_t i = 0; i < count; i++)
            isolation[first + i] =
                lengths[first + i] + near_neighbour(m, products + i * m, lengths);
    }
    return UNNORM_OK;
}

unnorm_status un_mixture_set_aside_isolated(const un_mixture_fit *fit, un_coreset *coreset) {
    const int64_t n = coreset->n_plain;
    if (n <= 2 * NEIGHBOUR + fit->layout.n_components)
        return UNNORM_OK;
    UN_ARENA(arena);
    double *isolation = un_vector(&arena, n), *is_kept = un_vector(&arena, n);
    int64_t *order = un_take(&arena, n, sizeof *order);
    UN_TRY(arena.status);
    UN_TRY(find_isolation(fit, coreset, isolation));
    UN_TRY(un_order_falling(n, isolation, order));
    /* The margin keeps rounding from deciding among rows that are equally far. */
    const double most = fmax(LEAST_RATIO * LEAST_RATIO * isolation[order[n / 2]],
                             isolation[order[(int64_t)(MOST_ISOLATED * (double)n)]]) *
                            (1 + 1e-6) +
                        1e-9;
    for (int64_t i = 0; i < n; i++) {
        is_kept[i] = !(isolation[i] > most);
        coreset->n_plain -= isolation[i] > most;
    }
    UN_TRY(un_order_falling(n, is_kept, order));
    double *weights = (double *)coreset->data->matrix.weights; /* The coreset's own. */
    if (weights)
        UN_TRY(un_reorder_rows(n, 1, order, weights));
    return un_reorder_rows(n, fit->layout.d, order, coreset->rows);
}
