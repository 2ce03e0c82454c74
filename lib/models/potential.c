#include "models/potential.h"

#include <math.h>
#include <stddef.h>

const char *const un_potential_names[] = {[UN_LOGCOSH] = "logcosh",
                                          [UN_LOGISTIC] = "logistic",
                                          [UN_SQRT] = "sqrt",
                                          [UN_STUDENT] = "student",
                                          NULL};

double un_potential_log_partition(un_potential potential) {
    static const double integrals[] = {
        [UN_LOGCOSH] = M_PI,
        [UN_LOGISTIC] = 2 / UN_LOGISTIC_RATE,
        [UN_SQRT] = 1.2038144603944691, /* 2 K₁(1) */
        [UN_STUDENT] = M_PI * M_SQRT2,
    };
    return log(integrals[potential]);
}
