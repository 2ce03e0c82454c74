#include "stats/normal.h"

#include <math.h>

/* Gauss and Legendre's rule of 8 points, which is symmetric. */
static const double NODES[] = {0.1834346424956498, 0.5255324099163290, 0.7966664774136267,
                               0.9602898564975363};
static const double WEIGHTS[] = {0.3626837833783620, 0.3137066458778873, 0.2223810344533745,
                                 0.1012285362903763};

/* Each use of the rule covers this share of the way to the singularity at π/2. */
static const double PANEL = 0.3;

/* log Φ is concave, so Newton's steps on it rise steadily from a start that is too low. */
double un_normal_lower_quantile(double probability) {
    double x = -sqrt(-2 * log(probability)), step = 1;
    for (int i = 0; i < 50 && step > 1e-14; i++) {
        const double below = erfc(-x / sqrt(2)) / 2;
        step = log(probability / below) * below * sqrt(2 * M_PI) * exp(x * x / 2);
        x += step;
    }
    return x;
}

/* The derivative in θ is exp(−(h² + k² − 2hk sin θ) / (2 cos² θ)) / 2π (Sheppard 1900). */
static void add_slopes(double theta, double weight, int64_t n_h, const double *h, int64_t n_k,
                       const double *k, int64_t stride, double *sum) {
    const double sine = sin(theta), scale = -1 / (2 * pow(cos(theta), 2));
    for (int64_t a = 0; a < n_h; a++)
        for (int64_t b = 0; b < n_k; b++)
            sum[a * stride + b] +=
                weight / (2 * M_PI) * exp(scale * pow(h[a] - sine * k[b], 2) - k[b] * k[b] / 2);
}

void un_normal_pair_excess(double theta, int64_t n_h, const double *h, int64_t n_k, const double *k,
                           int64_t stride, double *excess, double *slope) {
    for (int64_t a = 0; a < n_h; a++)
        for (int64_t b = 0; b < n_k; b++)
            excess[a * stride + b] = slope[a * stride + b] = 0;
    add_slopes(theta, 1, n_h, h, n_k, k, stride, slope);
    double from = 0;
    while (from < fabs(theta)) {
        const double to = fmin(fabs(theta), from + PANEL * (M_PI / 2 - from));
        const double middle = copysign(to + from, theta) / 2, half = copysign(to - from, theta) / 2;
        for (int i = 0; i < 8; i++)
            add_slopes(middle + (i % 2 ? half : -half) * NODES[i / 2], half * WEIGHTS[i / 2], n_h,
                       h, n_k, k, stride, excess);
        from = to;
    }
}
