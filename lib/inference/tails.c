#include "inference/tails.h"

#include "core/energy.h"
#include "core/space.h"
#include "numeric/dense.h"
#include "numeric/products.h"

/* How many times further out than the data to look. */
static const double REACH = 2048;

/* The lanes of a probe: the row itself, a far point, and one twice as far. */
enum {
    OWN,
    FAR,
    FARTHER,
    N_POINTS
};

static bool is_unbounded(const un_domain *domain) {
    return domain->type->states && domain->type->states->is_unbounded;
}

/* Moves out one domain, or all that are unbounded if `only` is NULL. */
static unnorm_status probe(const un_energy *energy, const un_space *space, const un_domain *only,
                           const double *row, const un_tile *tile, double *f, bool *rises) {
    double *x = (double *)tile->x;
    for (int64_t j = 0; j < space->n_cols; j++)
        un_fill(tile->lanes, row[j], x + j * tile->lanes);
    UN_FOR_EACH_DOMAIN (domain, space)
        for (int i = FAR; i <= FARTHER && is_unbounded(domain) && (!only || only == domain); i++)
            x[domain->columns[0] * tile->lanes + i] = i * REACH * (domain->states.upper + 16);
    UN_TRY(energy->forward(energy->state, tile, f));
    *rises |= f[FARTHER] > f[FAR] && f[FAR] > f[OWN] && isfinite(f[FARTHER]);
    return UNNORM_OK;
}

unnorm_status un_find_rising_tail(const unnorm_model *model, const double *rows, int64_t n_rows,
                                  const char **reason) {
    const un_column_counts counts = un_count_columns(model);
    *reason = NULL;
    if (counts.unbounded == 0 || (n_rows == 0 && counts.given > 0))
        return UNNORM_OK;
    UN_ARENA(arena);
    un_space *space = NULL;
    UN_TRY(un_mapped_space(model, &arena, &space));
    UN_TRY(un_space_check_states(space));
    un_energy energy;
    UN_TRY(model->kind->energy->bind(model, UNNORM_DOUBLE, &arena, &energy));
    const int64_t d = space->n_cols, lanes = UN_LANE_MULTIPLE;
    double *point = un_vector(&arena, d), *ones = un_vector(&arena, lanes);
    double *f = un_vector(&arena, lanes);
    const un_tile tile = {un_matrix(&arena, d, lanes),
                          ones,
                          N_POINTS,
                          d,
                          lanes,
                          .scratch =
                              un_vector(&arena, energy.needs.panels * lanes + energy.needs.reals)};
    UN_TRY(arena.status);
    un_fill(lanes, 1, ones);
    un_space_find_point(space, point);
    bool rises = false;
    for (int64_t i = 0; i < un_max(n_rows, 1); i++) {
        const double *row = n_rows > 0 ? rows + i * d : point;
        UN_FOR_EACH_DOMAIN (domain, space)
            if (is_unbounded(domain))
                UN_TRY(probe(&energy, space, domain, row, &tile, f, &rises));
        if (counts.unbounded > 1)
            UN_TRY(probe(&energy, space, NULL, row, &tile, f, &rises));
    }
    if (rises)
        *reason = "its probabilities rise again at counts far beyond the data's";
    return UNNORM_OK;
}
