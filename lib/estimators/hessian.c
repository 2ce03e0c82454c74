#include "estimators/hessian.h"

#include <math.h>

#include "base/random.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* With G = LLᵀ and v = L⁻ᵀz for normal z, an error of the share ε in one direction changes vᵀGv by
 * about ε/p of itself. */
static const double MOST_SHARE = 0.005;

/* A relative departure from a quadratic that is not worth a shorter step. */
static const double NEGLIGIBLE_DEPARTURE = 1e-6;

enum {
    N_DIRECTIONS = 8,
    MOST_SHORTENINGS = 4
};

static double quadratic_form(int64_t p, const double *matrix, const double *v) {
    double sum = 0;
    for (int64_t k = 0; k < p; k++)
        sum += v[k] * un_dot(p, matrix + k * p, v);
    return sum;
}

/* Richardson's extrapolation removes the term of the fourth order. */
static unnorm_status extrapolated_bend(const un_stepped_loss *loss, double *move, double *bend) {
    double whole = 0, half = 0;
    UN_TRY(loss->bend(loss->context, move, &whole));
    un_scale(loss->p, 0.5, move);
    UN_TRY(loss->bend(loss->context, move, &half));
    *bend = (16 * half - whole) / 3;
    return UNNORM_OK;
}

unnorm_status un_confirm_hessian(const un_stepped_loss *loss, const double *matrix,
                                 bool *confirmed) {
    const int64_t p = loss->p;
    UN_ARENA(arena);
    double *root = un_matrix(&arena, p, p), *z = un_vector(&arena, p), *move = un_vector(&arena, p);
    UN_TRY(arena.status);
    un_copy(p * p, matrix, root);
    double verdict = isfinite(un_largest(p * p, root)) && un_cholesky(p, root) == p;
    UN_TRY(un_comm_broadcast(loss->comm, &verdict, 1));
    if (verdict != 0)
        un_invert_lower(p, root);
    un_random random = un_random_seeded(0);
    for (int direction = 0; verdict != 0 && direction < N_DIRECTIONS; direction++) {
        un_random_normals(&random, z, p);
        un_fill(p, 0, move);
        for (int64_t k = 0; k < p; k++)
            un_add_scaled(k + 1, z[k], root + k * p, move);
        un_scale(p, 1 / un_largest(p, move), move);
        UN_TRY(un_comm_broadcast(loss->comm, move, p));
        const double expected = quadratic_form(p, matrix, move);
        double bend = 0;
        UN_TRY(extrapolated_bend(loss, move, &bend));
        verdict = fabs(bend - expected) <= MOST_SHARE * expected / (double)p;
        UN_TRY(un_comm_broadcast(loss->comm, &verdict, 1));
    }
    *confirmed = verdict != 0;
    return UNNORM_OK;
}

static void draw_move(un_random *random, int64_t p, double length, double *move) {
    for (int64_t k = 0; k < p; k++)
        move[k] = (un_random_bits(random) & 1 ? length : -length) / sqrt((double)p);
}

/* The bends along the same random moves, of this length, over its square. */
static unnorm_status sample_bends(const un_stepped_loss *loss, double length, double *move,
                                  double *bends) {
    un_random random = un_random_seeded(1);
    for (int direction = 0; direction < N_DIRECTIONS; direction++) {
        draw_move(&random, loss->p, length, move);
        UN_TRY(loss->bend(loss->context, move, &bends[direction]));
        bends[direction] /= length * length;
    }
    return UNNORM_OK;
}

unnorm_status un_best_share_of_step(const un_stepped_loss *loss, double *share) {
    UN_ARENA(arena);
    double *move = un_vector(&arena, loss->p), bends[N_DIRECTIONS], shorter[N_DIRECTIONS];
    UN_TRY(arena.status);
    UN_TRY(sample_bends(loss, 1, move, bends));
    *share = 1;
    double least = INFINITY;
    for (int i = 0; i <= MOST_SHORTENINGS && least > NEGLIGIBLE_DEPARTURE; i++) {
        const double length = ldexp(1, -2 * i);
        UN_TRY(sample_bends(loss, length / 4, move, shorter));
        un_add_scaled(N_DIRECTIONS, -1, shorter, bends);
        const double departure =
            un_largest(N_DIRECTIONS, bends) / un_largest(N_DIRECTIONS, shorter);
        if (!(departure < least))
            break;
        least = departure;
        *share = length;
        un_copy(N_DIRECTIONS, shorter, bends);
    }
    return UNNORM_OK;
}

unnorm_status un_hessian_from_values(const un_stepped_loss *loss, double *a, double *error) {
    const int64_t p = loss->p;
    UN_ARENA(arena);
    double *move = un_vector(&arena, p), bend = 0;
    UN_TRY(arena.status);
    for (int64_t k = 0; k < p; k++) {
        for (int64_t l = 0; l < k; l++) {
            move[k] = move[l] = 1;
            UN_TRY(loss->bend(loss->context, move, &bend));
            move[k] = move[l] = 0;
            a[k * p + l] = a[l * p + k] = (bend - a[k * p + k] - a[l * p + l]) / 2;
        }
    }
    *error = 0;
    un_random random = un_random_seeded(0);
    for (int direction = 0; direction < N_DIRECTIONS; direction++) {
        draw_move(&random, p, 1, move);
        UN_TRY(loss->bend(loss->context, move, &bend));
        const double gap = fabs(bend - quadratic_form(p, a, move));
        *error = isfinite(gap) ? fmax(*error, gap) : INFINITY;
    }
    return UNNORM_OK;
}
