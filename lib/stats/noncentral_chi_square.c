#include "stats/noncentral_chi_square.h"

#include <math.h>

enum {
    LARGEST_SUMMED = 300,
    MOST_TERMS = 400,
    N_BISECTIONS = 28
};

/* For x = χ²/2, the terms tⱼ = e⁻ˣ x^(ν/2 + j) / Γ(ν/2 + j + 1), up to where they vanish. */
static int list_terms(double statistic, int degrees, double *terms) {
    const double x = statistic / 2, first = (double)(degrees % 2) / 2;
    double term = exp(-x) * (first > 0 ? sqrt(4 * x / M_PI) : 1);
    int count = 0;
    for (int i = 0; count < MOST_TERMS && (i < x || term > 1e-12); i++) {
        if (i >= degrees / 2)
            terms[count++] = term;
        term *= x / (first + i + 1);
    }
    return count;
}

/* Σ tⱼ P(N ≤ j), where N is Poisson with mean λ/2 (Ding 1992). */
static double by_series(const double *terms, int count, double lambda) {
    double poisson = exp(-lambda / 2), cumulative = 0, sum = 0;
    for (int j = 0; j < count; j++) {
        cumulative += poisson;
        sum += terms[j] * cumulative;
        poisson *= lambda / (2 * j + 2);
    }
    return sum;
}

/* A power h of χ² is nearly normal (Sankaran 1963). Above LARGEST_SUMMED the error is below 1e-4.
 */
static double by_approximation(double statistic, double nu, double lambda) {
    const double mean = nu + lambda, spread = nu + 2 * lambda, p = spread / (mean * mean);
    const double h = 1 - 2 * mean * (nu + 3 * lambda) / (3 * spread * spread);
    const double m = (h - 1) * (1 - 3 * h), centre = 1 + h * p * (h - 1 - (2 - h) * m * p / 2);
    const double z = (pow(statistic / mean, h) - centre) / (h * sqrt(2 * p) * (1 + m * p / 2));
    return erfc(-z / sqrt(2)) / 2;
}

double un_noncentrality(double statistic, double degrees_of_freedom, double probability) {
    double terms[MOST_TERMS];
    const int summed = fmax(statistic, degrees_of_freedom) <= LARGEST_SUMMED;
    const int count = summed ? list_terms(statistic, (int)degrees_of_freedom, terms) : 0;
    /* √λ lies within these, since √χ² is at least a normal of mean √λ. */
    double low = 0, high = sqrt(statistic) + 4;
    for (int i = 0; i < N_BISECTIONS; i++) {
        const double middle = (low + high) / 2, lambda = middle * middle;
        const double below = summed ? by_series(terms, count, lambda)
                                    : by_approximation(statistic, degrees_of_freedom, lambda);
        *(below > probability ? &low : &high) = middle;
    }
    return low * low;
}
