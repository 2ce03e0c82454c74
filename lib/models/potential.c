#include "models/potential.h"

#include <math.h>
#include <stddef.h>

#define SMOOTH_NAMES                                                                               \
    [UN_LOGCOSH] = "logcosh", [UN_LOGISTIC] = "logistic", [UN_SQRT] = "sqrt",                      \
    [UN_STUDENT] = "student"

const char *const un_smooth_potential_names[] = {SMOOTH_NAMES, NULL};
const char *const un_potential_names[] = {SMOOTH_NAMES, [UN_LAPLACE] = "laplace", NULL};

double un_potential_log_partition(un_potential potential) {
    static const double integrals[] = {
        [UN_LOGCOSH] = M_PI,
        [UN_LOGISTIC] = 2 / UN_LOGISTIC_RATE,
        [UN_SQRT] = 1.2038144603944691, /* 2 K₁(1) */
        [UN_STUDENT] = M_PI * M_SQRT2,
        [UN_LAPLACE] = M_SQRT2,
    };
    return log(integrals[potential]);
}

/* With density exp(−|u|)/2. */
static double draw_two_sided_exponential(un_random *random) {
    const double p = un_random_uniform(random);
    return p < 0.5 ? log(2 * p) : -log(2 - 2 * p);
}

/* By inverting the distribution function, or for √(1 + u²) by rejection under |u|. */
double un_potential_draw(un_potential potential, un_random *random) {
    switch (potential) {
    case UN_LOGCOSH:
        return log(tan(M_PI_2 * un_random_uniform(random)));
    case UN_LOGISTIC:
        return atanh(2 * un_random_uniform(random) - 1) / UN_LOGISTIC_RATE;
    case UN_STUDENT:
        return M_SQRT2 * tan(M_PI * (un_random_uniform(random) - 0.5));
    case UN_LAPLACE:
        return draw_two_sided_exponential(random) / M_SQRT2;
    default:
        for (;;) {
            const double u = draw_two_sided_exponential(random);
            if (un_random_uniform(random) < exp(fabs(u) - hypot(1, u)))
                return u;
        }
    }
}
