/* The order in which a search tries one mixture's starts. */
#include "estimators/em/search.h"

enum {
    ANY_SHAPE = -1,
    NONE = -2,
    OWN = -1
};

/* The fitted entrant of this size and shape, other than i, that is `rank` places from the best. Of
 * those that are level, only the first counts. */
static int64_t ranked(const un_entrant *entrants, int64_t n_entrants, int64_t i, int64_t size,
                      int64_t shape, int64_t rank) {
    int64_t found = NONE;
    for (int64_t place = 0; place <= rank; place++) {
        const int64_t ahead = found;
        found = NONE;
        for (int64_t j = 0; j < n_entrants; j++) {
            const un_entrant *e = &entrants[j];
            if (j != i && e->is_fitted && e->size == size &&
                (shape == ANY_SHAPE || e->shape == shape) &&
                (ahead == NONE || e->score > entrants[ahead].score) &&
                (found == NONE || e->score < entrants[found].score))
                found = j;
        }
        if (found == NONE)
            break;
    }
    return found;
}

int64_t un_smaller_sibling(const un_entrant *entrants, int64_t n_entrants, int64_t i) {
    int64_t found = -1;
    for (int64_t j = 0; j < n_entrants; j++)
        if (entrants[j].is_fitted && entrants[j].shape == entrants[i].shape &&
            entrants[j].size < entrants[i].size &&
            (found < 0 || entrants[j].size > entrants[found].size))
            found = j;
    return found;
}

static bool wants_starts(const un_entrant *e) {
    return !e->is_exhausted && e->n_attempts < UN_MOST_ATTEMPTS && !(e->size == 1 && e->is_fitted);
}

bool un_may_try(const un_entrant *e, un_start start) {
    for (const un_start *t = e->tried; t < e->tried + e->n_attempts; t++)
        if (t->donor == start.donor && t->n_advances == start.n_advances &&
            t->variant == start.variant)
            return false;
    return wants_starts(e);
}

/* Each round goes one place further down the other shapes, the splits and the merges. */
bool un_next_start(const un_entrant *entrants, int64_t n_entrants, int64_t i, un_start *start) {
    const un_entrant *e = &entrants[i];
    if (!wants_starts(e))
        return false;
    for (int64_t round = 0;; round++) {
        const un_start starts[] = {
            {ranked(entrants, n_entrants, i, e->size, ANY_SHAPE, round), 0, 0},
            {ranked(entrants, n_entrants, i, e->size - 1, e->shape, 0), 0, round},
            {ranked(entrants, n_entrants, i, e->size + 1, e->shape, 0), 0, round},
            {OWN, 0, round < 2 ? 1 - round : round},
            {ranked(entrants, n_entrants, i, e->size - 1, ANY_SHAPE, 0), 0, round},
            {ranked(entrants, n_entrants, i, e->size + 1, ANY_SHAPE, 0), 0, round},
        };
        for (int at = 0; at < UN_COUNT(starts); at++) {
            *start = starts[at];
            if (start->donor >= 0)
                start->n_advances = entrants[start->donor].n_advances;
            if (start->donor != NONE && un_may_try(e, *start))
                return true;
        }
    }
}
