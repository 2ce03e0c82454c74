/* Recovers four signals from four microphones, each of which hears a different blend of them. ICA
 * is told nothing of the signals or the blends, and takes no notice of the order in time. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/support.h"

enum {
    N_TIMES = 20000,
    N_SIGNALS = 4,
    N_CELLS = N_TIMES * N_SIGNALS
};

static const char *const names[N_SIGNALS] = {"hum", "sawtooth", "pulses", "chirps"};
static const double blends[N_SIGNALS][N_SIGNALS] = {
    {1.0, 0.8, 2.0, 1.1}, {0.6, 1.5, 1.2, 2.0}, {1.3, 0.7, 3.0, 0.4}, {0.5, 1.0, 0.9, 2.6}};

/* Two with light tails, and two that are mostly silent and so have heavy ones. */
static void play(double t, double *signals) {
    signals[0] = sin(0.21 * t);
    signals[1] = fmod(t, 71) / 35 - 1;
    signals[2] = pow(sin(0.037 * t), 15);
    signals[3] = pow(sin(0.003 * t), 8) * sin(1e-4 * t * t);
}

/* The |correlation| of column i of a with column j of b. */
static double likeness(const double *a, int i, const double *b, int j) {
    double sum_a = 0, sum_b = 0, aa = 0, ab = 0, bb = 0;
    for (int t = 0; t < N_TIMES; t++) {
        const double x = a[t * N_SIGNALS + i], y = b[t * N_SIGNALS + j];
        sum_a += x;
        sum_b += y;
        aa += x * x;
        ab += x * y;
        bb += y * y;
    }
    return fabs(N_TIMES * ab - sum_a * sum_b) /
           sqrt((N_TIMES * aa - sum_a * sum_a) * (N_TIMES * bb - sum_b * sum_b));
}

static int closest_column(const double *signals, int signal, const double *candidates) {
    int best = 0;
    for (int j = 1; j < N_SIGNALS; j++)
        if (likeness(signals, signal, candidates, j) > likeness(signals, signal, candidates, best))
            best = j;
    return best;
}

int main(void) {
    double *signals = allocate(N_TIMES, N_SIGNALS, sizeof *signals);
    double *heard = allocate(N_TIMES, N_SIGNALS, sizeof *heard);
    double *sources = allocate(N_TIMES, N_SIGNALS, sizeof *sources), light_tails[N_SIGNALS];
    for (int64_t t = 0; t < N_TIMES; t++) {
        play((double)t, signals + t * N_SIGNALS);
        for (int i = 0; i < N_SIGNALS; i++)
            for (int j = 0; j < N_SIGNALS; j++)
                heard[t * N_SIGNALS + i] += blends[i][j] * signals[t * N_SIGNALS + j];
    }

    unnorm_data *data = NULL;
    unnorm_model *ica = NULL;
    unnorm_estimator *likelihood = NULL;
    unnorm_report *report = NULL;
    check(unnorm_data_from_f64(heard, N_TIMES, N_SIGNALS, N_SIGNALS, 1, &data));
    check(unnorm_ica_create(N_SIGNALS, N_SIGNALS, &ica));
    check(unnorm_likelihood_create(&likelihood));
    check(unnorm_fit(likelihood, ica, data, &report));
    print_report(report);
    check(unnorm_transform(ica, data, sources, N_CELLS));
    check(unnorm_model_get(ica, "light_tails", light_tails, N_SIGNALS));

    printf("\n%-9s %-9s %-6s %s\n", "signal", "found as", "tails",
           "correlation with the best microphone, and with the source");
    for (int j = 0; j < N_SIGNALS; j++) {
        const int source = closest_column(signals, j, sources);
        printf("%-9s source %-2d %-6s %.3f  %.3f\n", names[j], source,
               light_tails[source] != 0 ? "light" : "heavy",
               likeness(signals, j, heard, closest_column(signals, j, heard)),
               likeness(signals, j, sources, source));
    }

    unnorm_report_free(report);
    unnorm_estimator_free(likelihood);
    unnorm_model_free(ica);
    unnorm_data_free(data);
    free(sources);
    free(heard);
    free(signals);
    return 0;
}
