#include "stats/chi_square.h"

#include <math.h>
#include <stdint.h>

/* The tail is Q(ν/2, x) at x = χ²/2, and Q(a + 1, x) = Q(a, x) + xᵃ e⁻ˣ / Γ(a + 1) climbs to it
 * from Q(0, x) = 0 or Q(½, x) = erfc √x. All terms are positive, so a small tail keeps its digits.
 */
double un_chi_square_tail(double statistic, double degrees_of_freedom) {
    if (statistic <= 0)
        return 1;
    const int64_t degrees = (int64_t)degrees_of_freedom;
    const double x = statistic / 2, first = (double)(degrees % 2) / 2;
    double tail = first > 0 ? erfc(sqrt(x)) : 0;
    double log_term = first > 0 ? log(4 * x / M_PI) / 2 - x : -x;
    for (int64_t i = 1; i <= degrees / 2; i++) {
        tail += exp(log_term);
        log_term += log(x / (first + (double)i));
    }
    return fmin(tail, 1);
}
