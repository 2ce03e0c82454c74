#include "numeric/eigen_kernels.h"

#include "base/sizes.h"
#include "numeric/lanes.h"

#if UN_REAL_BITS == 64

enum {
    UNIT = UN_EIGEN_UNIT,
    HEIGHT = BY_REGISTERS(4, 2), /* Rows that are worked on together. */
    N_REFLECTIONS = 4,           /* That are applied together. */
    N_CHAINS = 2,                /* Recurrences that overlap in time. */
    N_BISECTIONS = 58
};

/* Beside 1, these change no result. They keep quotients finite, and products from underflowing. */
static const double LEAST_SQUARE = 1e-34, LEAST_PIVOT = 1e-40, NEGLIGIBLE = 1e-100;

UN_INLINE double dot(int64_t length, const double *x, const double *y) {
    vec sum = vec_all(0);
    for (int64_t j = 0; j < length; j += VEC_WIDTH)
        sum += *(const vec *)(x + j) * *(const vec *)(y + j);
    return vec_sum(sum);
}

/* Replaces x, of m cells and then zeros, by the v for which (I − vvᵀ)x is 0 before its last cell,
 * and returns that cell. */
static double make_reflection(int64_t m, double *x) {
    const double square = dot(m, x, x), last = x[m - 1], image = -copysign(sqrt(square), last);
    const double factor = square > NEGLIGIBLE ? 1 / sqrt(square - last * image) : 0;
    x[m - 1] -= image;
    for (int64_t j = 0; j < m; j++)
        x[j] *= factor;
    return image;
}

/* A ← A − vwᵀ − wvᵀ, and then p ← Au, in one sweep over the first m rows. */
static void update_and_multiply(int64_t m, int64_t stride, double *a, const double *v,
                                const double *w, const double *u, double *p) {
    memset(p, 0, (size_t)stride * sizeof *p);
    for (int64_t i = 0; i < m; i += HEIGHT) {
        const int64_t square = i / UNIT * UNIT;
        vec dots[HEIGHT] = {0}, vi[HEIGHT], wi[HEIGHT], ui[HEIGHT];
        UNROLLED for (int r = 0; r < HEIGHT; r++) {
            vi[r] = vec_all(v[i + r]);
            wi[r] = vec_all(w[i + r]);
            ui[r] = vec_all(u[i + r]);
        }
        for (int64_t j = 0; j < square + UNIT; j += VEC_WIDTH) {
            const vec vj = *(const vec *)(v + j), wj = *(const vec *)(w + j);
            const vec uj = *(const vec *)(u + j);
            vec mirrored = *(vec *)(p + j);
            UNROLLED for (int r = 0; r < HEIGHT; r++) {
                vec *place = (vec *)(a + (i + r) * stride + j);
                const vec cells = *place - vi[r] * wj - wi[r] * vj;
                *place = cells;
                dots[r] += cells * uj;
                mirrored += cells * ui[r];
            }
            if (j < square)
                *(vec *)(p + j) = mirrored;
        }
        UNROLLED for (int r = 0; r < HEIGHT; r++) {
            p[i + r] = i + r < m ? vec_sum(dots[r]) : 0;
        }
    }
}

/* A reflection turns A into A − vwᵀ − wvᵀ, where w = Av − (vᵀAv/2)v. That update waits for the
 * sweep which the next reflection needs. */
static void reduce(double *a, const un_tridiagonal *t, double *scratch) {
    const int64_t stride = t->stride;
    double *v = scratch, *w = v + stride, *p = w + stride, *u = p + stride;
    memset(scratch, 0, 4 * (size_t)stride * sizeof *scratch);
    for (int64_t m = t->n - 1; m >= 0; m--) {
        double *row = a + m * stride;
        const int64_t length = un_round_up(m + 1, UNIT);
        for (int64_t j = 0; j < m; j++)
            u[j] = row[j] - v[m] * w[j] - w[m] * v[j];
        t->diagonal[m] = row[m] - 2 * v[m] * w[m];
        u[m] = v[m] = w[m] = 0;
        t->off_diagonal[m] = m > 0 ? make_reflection(m, u) : 0;
        memcpy(row, u, (size_t)length * sizeof *row);
        update_and_multiply(m, stride, a, v, w, u, p);
        const double half = dot(length, p, u) / 2;
        for (int64_t j = 0; j < length; j++) {
            w[j] = p[j] - half * u[j];
            v[j] = u[j];
        }
    }
}

/* The eigenvalues below x are as many as the changes of sign along the leading minors of T − x
 * (Sturm). Their recurrence needs a division only to rescale it now and then. */
UN_INLINE void count_below(const un_tridiagonal *t, const vec *x, vec_unsigned *counts) {
    vec minor[N_CHAINS], before[N_CHAINS];
    UNROLLED for (int c = 0; c < N_CHAINS; c++) {
        minor[c] = before[c] = vec_all(1);
        counts[c] = (vec_unsigned){0};
    }
    for (int64_t first = 0; first < t->n; first += UNIT) {
        for (int64_t i = first, end = un_min(first + UNIT, t->n); i < end; i++) {
            const double square = t->off_diagonal[i] * t->off_diagonal[i] + LEAST_SQUARE;
            UNROLLED for (int c = 0; c < N_CHAINS; c++) {
                const vec next = (t->diagonal[i] - x[c]) * minor[c] - square * before[c];
                counts[c] += ((vec_unsigned)next ^ (vec_unsigned)minor[c]) >> 63;
                before[c] = minor[c];
                minor[c] = next;
            }
        }
        UNROLLED for (int c = 0; c < N_CHAINS; c++) {
            const vec factor = 1 / (vec_abs(minor[c]) + vec_abs(before[c]));
            minor[c] *= factor;
            before[c] *= factor;
        }
    }
}

static void bisect(const un_tridiagonal *t, int64_t first, int64_t count, double *falling) {
    for (int64_t done = 0; done < count; done += (int64_t)N_CHAINS * VEC_WIDTH) {
        vec x[N_CHAINS] = {0};
        vec_mask n_smaller = {0}; /* For the first chain. */
        for (int lane = 0; lane < VEC_WIDTH; lane++)
            n_smaller[lane] = t->n - 1 - (first + done + lane);
        double step = 1;
        for (int round = 0; round < N_BISECTIONS; round++) {
            vec_unsigned counts[N_CHAINS];
            count_below(t, x, counts);
            step /= 2;
            UNROLLED for (int c = 0; c < N_CHAINS; c++) {
                const vec_mask is_above = (vec_mask)counts[c] + (int64_t)c * VEC_WIDTH > n_smaller;
                x[c] += vec_where(is_above, vec_all(-step), vec_all(step));
            }
        }
        memcpy(falling + done, x, sizeof x);
    }
}

UN_INLINE vec as_pivot(vec x) {
    return vec_where(vec_abs(x) < LEAST_PIVOT, vec_all(LEAST_PIVOT), x);
}

UN_INLINE vec unless_negligible(vec x) {
    return vec_where(vec_abs(x) < NEGLIGIBLE, vec_all(0), x);
}

/* Eliminates T − x from both ends, and returns the row at which the two meet with the least pivot.
 * down[i] and up[i] are the multipliers that go with off_diagonal[i]. */
static vec find_twist(const un_tridiagonal *t, vec x, vec *pivots, vec *down, vec *up) {
    const double *a = t->diagonal, *e = t->off_diagonal;
    vec pivot = vec_all(1);
    for (int64_t i = 0; i < t->n; i++) {
        down[i] = e[i] / pivot;
        pivot = pivots[i] = as_pivot(a[i] - x - down[i] * e[i]);
    }
    vec twist = vec_all(0), least = vec_all(INFINITY), from_below = vec_all(0);
    for (int64_t i = t->n - 1; i >= 0; i--) {
        const vec size = vec_abs(pivots[i] - from_below);
        twist = vec_where(size < least, vec_all((double)i), twist);
        least = vec_min(least, size);
        up[i] = e[i] / as_pivot(a[i] - x - from_below);
        from_below = up[i] * e[i];
    }
    return twist;
}

/* By twisted factorisation (Parlett and Dhillon 1997): the vector is 1 at the twist, and follows
 * the multipliers outwards. */
static void find_vectors(const un_tridiagonal *t, int64_t count, const double *eigenvalues,
                         double *vectors, double *scratch) {
    const int64_t n = t->n;
    vec *z = (vec *)scratch, *down = z + n, *up = down + n;
    for (int64_t first = 0; first < count; first += VEC_WIDTH) {
        const vec twist = find_twist(t, *(const vec *)(eigenvalues + first), z, down, up);
        vec cell = vec_all(0), square = vec_all(0);
        for (int64_t i = n - 1; i >= 0; i--) {
            z[i] = vec_where(twist == (double)i, vec_all(1), cell);
            cell = unless_negligible(-down[i] * z[i]);
        }
        for (int64_t i = 0; i < n; i++) {
            cell = z[i] = vec_where(twist < (double)i, unless_negligible(-up[i] * cell), z[i]);
            square += cell * cell;
        }
        const vec factor = 1 / vec_sqrt(square);
        for (int lane = 0; lane < VEC_WIDTH; lane++)
            for (int64_t i = 0; i < n; i++)
                vectors[(first + lane) * t->stride + i] = factor[lane] * z[i][lane];
    }
}

/* Each reflection's dot product is corrected for those before it, from their `overlaps`. */
UN_INLINE void reflect_rows(int64_t n_vecs, int64_t pitch, const vec *v,
                            double overlaps[][N_REFLECTIONS], vec *z) {
    vec dots[HEIGHT][N_REFLECTIONS] = {{{0}}};
    for (int64_t j = 0; j < n_vecs; j++) {
        UNROLLED for (int a = 0; a < N_REFLECTIONS; a++) {
            const vec held = vec_held(v[a * pitch + j]);
            UNROLLED for (int r = 0; r < HEIGHT; r++) {
                dots[r][a] += held * z[r * pitch + j];
            }
        }
    }
    UNROLLED for (int r = 0; r < HEIGHT; r++) {
        UNROLLED for (int a = 0; a < N_REFLECTIONS; a++) {
            dots[r][a] = vec_all(vec_sum(dots[r][a]));
            UNROLLED for (int b = 0; b < a; b++) {
                dots[r][a] -= overlaps[a][b] * dots[r][b];
            }
        }
    }
    for (int64_t j = 0; j < n_vecs; j++) {
        vec held[N_REFLECTIONS];
        UNROLLED for (int a = 0; a < N_REFLECTIONS; a++) {
            held[a] = v[a * pitch + j];
        }
        UNROLLED for (int r = 0; r < HEIGHT; r++) {
            vec cells = z[r * pitch + j];
            UNROLLED for (int a = 0; a < N_REFLECTIONS; a++) {
                cells -= dots[r][a] * held[a];
            }
            z[r * pitch + j] = cells;
        }
    }
}

static void reflect(const un_tridiagonal *t, const double *reflections, int64_t count,
                    double *vectors) {
    const int64_t stride = t->stride;
    for (int64_t first = 0; first < t->n; first += N_REFLECTIONS) {
        const double *v = reflections + first * stride;
        const int64_t length = un_round_up(first + 1, UNIT);
        double overlaps[N_REFLECTIONS][N_REFLECTIONS];
        for (int a = 0; a < N_REFLECTIONS; a++)
            for (int b = 0; b < a; b++)
                overlaps[a][b] = dot(length, v + a * stride, v + b * stride);
        for (int64_t i = 0; i < count; i += HEIGHT)
            reflect_rows(length / VEC_WIDTH, stride / VEC_WIDTH, (const vec *)v, overlaps,
                         (vec *)(vectors + i * stride));
    }
}

const un_eigen_kernels UN_KERNEL(un_eigen_kernels) = {reduce, bisect, find_vectors, reflect};

#else
const un_eigen_kernels UN_KERNEL(un_eigen_kernels) = {NULL};
#endif
