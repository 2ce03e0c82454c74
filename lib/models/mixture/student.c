/* The functions of ν in a Student component's density. */
#include <math.h>

#include "base/system.h"
#include "models/mixture/student.h"

/* Beyond this, G is a difference of numbers too large to keep its digits. */
static const double MOST_DEGREES_ALLOWED = 1e6;

double un_student_peak_gain(double degrees, int64_t p) {
    const double a = degrees / 2, half = (double)p / 2;
    return un_system_log_gamma(a + half) - un_system_log_gamma(a) - half * log(a);
}

/* ψ(a) = ψ(a + 1) − 1/a leads to where the asymptotic series is exact to rounding. */
double un_student_log_gap(double degrees) {
    double a = degrees / 2, sum = 0;
    while (a < 16) {
        sum += 1 / a;
        a += 1;
    }
    const double t = 1 / (a * a);
    const double series =
        t * (1.0 / 12 - t * (1.0 / 120 - t * (1.0 / 252 - t * (1.0 / 240 - t / 132))));
    return sum + log(degrees / 2 / a) + 1 / (2 * a) + series;
}

/* ν times its gap stays between 1 and 2, so each step gains about a digit. */
double un_student_degrees_for(double gap, double least, double most) {
    if (!(gap > un_student_log_gap(most)))
        return most;
    if (gap >= un_student_log_gap(least))
        return least;
    double degrees = 1 / gap, ratio = 0;
    for (int i = 0; i < 40 && fabs(ratio - 1) > 1e-14; i++) {
        ratio = un_student_log_gap(degrees) / gap;
        degrees *= ratio;
    }
    return degrees;
}

unnorm_status un_student_check(const unnorm_model *model) {
    const double *degrees = un_values(model, MIXTURE_DEGREES);
    for (int64_t k = 0; degrees && k < model->sizes[MIXTURE_N_COMPONENTS]; k++)
        if (degrees[k] < 0.1 || degrees[k] > MOST_DEGREES_ALLOWED)
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "entry %" PRId64
                           " of 'degrees_of_freedom' is %g; it must be from 0.1 to "
                           "%g, beyond which a Gaussian mixture is the same",
                           k, degrees[k], MOST_DEGREES_ALLOWED);
    return UNNORM_OK;
}

unnorm_status un_student_bind(const unnorm_model *model, const double *log_peaks, bool fitting,
                              un_arena *arena, un_student_terms *terms) {
    const int64_t n = model->sizes[MIXTURE_N_COMPONENTS], d = model->sizes[UN_N_FEATURES];
    const double *degrees = un_values(model, MIXTURE_DEGREES);
    double *peaks = un_matrix(arena, n, d + 1), *logs = un_matrix(arena, n, d + 1);
    UN_TRY(arena->status);
    *terms = (un_student_terms){degrees, peaks, logs};
    for (int64_t k = 0; k < n; k++, peaks += d + 1, logs += d + 1) {
        const double nu = degrees[k];
        peaks[d] = log_peaks[k];
        peaks[d - 1] = peaks[d] - un_student_peak_gain(nu, d) + un_student_peak_gain(nu, d - 1);
        for (int64_t p = d - 2; p >= 0; p--) /* G(ν, p + 2) = G(ν, p) + log(1 + p/ν) */
            peaks[p] = peaks[p + 2] - log1p((double)p / nu);
        for (int64_t p = 0; fitting && p <= d; p++)
            logs[p] = p < 2 ? log1p((double)p / nu) - un_student_log_gap(nu + (double)p)
                            : logs[p - 2] + 2 / (nu + (double)p - 2);
    }
    return UNNORM_OK;
}
