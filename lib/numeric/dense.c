#include "numeric/dense.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Several running sums let the compiler vectorise without reordering anything. */
double un_dot(int64_t n, const double *x, const double *y) {
    enum {
        N_SUMS = 8
    };
    double sums[N_SUMS] = {0}, total = 0;
    int64_t i = 0;
    for (; i + N_SUMS <= n; i += N_SUMS)
        for (int j = 0; j < N_SUMS; j++)
            sums[j] += x[i + j] * y[i + j];
    for (; i < n; i++)
        total += x[i] * y[i];
    for (int j = 0; j < N_SUMS; j++)
        total += sums[j];
    return total;
}

float un_dot_f32(int64_t n, const float *x, const float *y) {
    enum {
        N_SUMS = 16
    };
    float sums[N_SUMS] = {0}, total = 0;
    int64_t i = 0;
    for (; i + N_SUMS <= n; i += N_SUMS)
        for (int j = 0; j < N_SUMS; j++)
            sums[j] += x[i + j] * y[i + j];
    for (; i < n; i++)
        total += x[i] * y[i];
    for (int j = 0; j < N_SUMS; j++)
        total += sums[j];
    return total;
}

double un_norm(int64_t n, const double *x) {
    return sqrt(un_dot(n, x, x));
}

/* Without the sign, the bits of doubles are in the order of their magnitudes, and NaN is last. */
double un_largest(int64_t n, const double *x) {
    uint64_t most = 0;
    for (int64_t i = 0; i < n; i++) {
        uint64_t bits = 0;
        memcpy(&bits, x + i, sizeof bits);
        most = bits << 1 > most ? bits << 1 : most;
    }
    most >>= 1;
    double largest = 0;
    memcpy(&largest, &most, sizeof largest);
    return largest;
}

void un_fill(int64_t n, double value, double *x) {
    for (int64_t i = 0; i < n; i++)
        x[i] = value;
}

void un_copy(int64_t n, const double *from, double *to) {
    if (n > 0)
        memmove(to, from, (size_t)n * sizeof *to);
}

void un_scale(int64_t n, double factor, double *x) {
    for (int64_t i = 0; i < n; i++)
        x[i] *= factor;
}

void un_add_scaled(int64_t n, double factor, const double *x, double *y) {
    for (int64_t i = 0; i < n; i++)
        y[i] += factor * x[i];
}

void un_transpose(int64_t n_rows, int64_t n_cols, const double *matrix, double *transposed) {
    for (int64_t first = 0; first < n_rows; first += 8) /* A cache line is written at once. */
        for (int64_t j = 0; j < n_cols; j++)
            for (int64_t i = first; i < un_min(first + 8, n_rows); i++)
                transposed[j * n_rows + i] = matrix[i * n_cols + j];
}

/* It goes by small squares, since a matrix's rows may compete for the same cache lines. */
static inline void mirror_band(char *matrix, int64_t n, int64_t top, int64_t end, size_t size) {
    enum {
        SQUARE = 8
    };
    for (int64_t left = 0; left < end; left += SQUARE)
        for (int64_t first = un_max(top, left); first < end; first += SQUARE)
            for (int64_t j = left; j < un_min(left + SQUARE, end); j++)
                for (int64_t i = un_max(first, j + 1); i < un_min(first + SQUARE, end); i++)
                    memcpy(matrix + (j * n + i) * size, matrix + (i * n + j) * size, size);
}

void un_mirror_band(unnorm_precision precision, int64_t n, int64_t top, int64_t end, void *matrix) {
    if (precision == UNNORM_FLOAT)
        mirror_band(matrix, n, top, end, sizeof(float));
    else
        mirror_band(matrix, n, top, end, sizeof(double));
}

void un_mirror_lower(int64_t n, double *matrix) {
    enum {
        BAND_ROWS = 32
    };
    for (int64_t top = 0; top < n; top += BAND_ROWS)
        un_mirror_band(UNNORM_DOUBLE, n, top, un_min(top + BAND_ROWS, n), matrix);
}

double un_leading_sign(int64_t n, const double *x) {
    const double threshold = un_largest(n, x) * (1 - 1e-6);
    for (int64_t i = 0; i < n; i++)
        if (fabs(x[i]) >= threshold)
            return x[i] < 0 ? -1 : 1;
    return 1;
}

typedef struct keyed {
    double key;
    int64_t index;
} keyed;

static int compare_falling(const void *first, const void *second) {
    const keyed *a = first, *b = second;
    if (a->key != b->key)
        return a->key > b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

unnorm_status un_order_falling(int64_t n, const double *keys, int64_t *order) {
    UN_ARENA(arena);
    keyed *items = un_take(&arena, n, sizeof *items);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < n; i++)
        items[i] = (keyed){keys[i], i};
    qsort(items, (size_t)n, sizeof *items, compare_falling);
    for (int64_t i = 0; i < n; i++)
        order[i] = items[i].index;
    return UNNORM_OK;
}

unnorm_status un_reorder_rows(int64_t n_rows, int64_t n_cols, const int64_t *order,
                              double *matrix) {
    UN_ARENA(arena);
    double *before = un_matrix(&arena, n_rows, n_cols);
    UN_TRY(arena.status);
    un_copy(n_rows * n_cols, matrix, before);
    for (int64_t i = 0; i < n_rows; i++)
        un_copy(n_cols, before + order[i] * n_cols, matrix + i * n_cols);
    return UNNORM_OK;
}

const void *un_as_reals(int64_t n, const double *values, unnorm_precision precision,
                        un_arena *arena) {
    if (precision == UNNORM_DOUBLE || arena->status != UNNORM_OK)
        return values;
    float *narrow = un_take_uncleared(arena, n, sizeof *narrow);
    for (int64_t i = 0; narrow && i < n; i++)
        narrow[i] = (float)values[i];
    return narrow;
}
