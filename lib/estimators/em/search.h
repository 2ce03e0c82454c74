/* What the files of the search among mixtures share. */
#ifndef UN_ESTIMATORS_EM_SEARCH_H
#define UN_ESTIMATORS_EM_SEARCH_H

#include "estimators/select.h"

enum {
    UN_MOST_ATTEMPTS = 64 /* For one model. */
};

/* Where an attempt starts: at a variant of a donor's fit, as that stood after so many advances, or
 * with a donor of −1 at one of the model's own starts, of which only variant 0 is searched for. */
typedef struct un_start {
    int64_t donor, n_advances, variant;
} un_start;

/* What is known of one model. Its best fit so far is in the selection. */
typedef struct un_entrant {
    unnorm_model *blank; /* As the caller gave it. */
    int64_t size;        /* The number of components. */
    int64_t shape;       /* The first model that differs from it in size at most. */
    bool is_fitted;
    bool is_abandoned;  /* That fit was left short of its maximum. */
    bool is_exhausted;  /* No further start is to be tried. */
    double score;       /* The criterion and any penalty; infinite without a fit. */
    int64_t n_advances; /* How often it has moved to a clearly better maximum. */
    int64_t n_attempts;
    un_start tried[UN_MOST_ATTEMPTS];
} un_entrant;

/* The fitted entrant of the size next below `i`'s that has its shape, or −1. */
int64_t un_smaller_sibling(const un_entrant *entrants, int64_t n_entrants, int64_t i);

/* Whether the entrant is to have more starts, and has not had this one. */
bool un_may_try(const un_entrant *entrant, un_start start);

/* The most promising start that entrant i has not had; false if it is to have no more. */
bool un_next_start(const un_entrant *entrants, int64_t n_entrants, int64_t i, un_start *start);

#endif
