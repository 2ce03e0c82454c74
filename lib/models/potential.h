/* The potentials G that filter models sum: the log-density of one source, up to a constant. */
#ifndef UN_MODELS_POTENTIAL_H
#define UN_MODELS_POTENTIAL_H

#include "base/random.h"

typedef enum un_potential {
    UN_LOGCOSH,  /* −log cosh u */
    UN_LOGISTIC, /* −2 log cosh cu, with c = π/(2√3) for unit variance */
    UN_SQRT,     /* −√(1 + u²) */
    UN_STUDENT,  /* −log(1 + u²/2) */
    UN_LAPLACE   /* −√2 |u|, the only one with a kink */
} un_potential;

#define UN_LOGISTIC_RATE 0.9068996821171089

/* In that order, ending with NULL: all, and those that score matching can fit. */
extern const char *const un_potential_names[], *const un_smooth_potential_names[];

/* log ∫ exp G */
double un_potential_log_partition(un_potential potential);

/* A draw from the density exp G / ∫ exp G. */
double un_potential_draw(un_potential potential, un_random *random);

#endif
