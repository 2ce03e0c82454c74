/* Times the log-density of a single row under a mixture of 16 full covariances in 8 dimensions,
 * including the making and freeing of the row's handle. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include <unnorm/unnorm.h>

enum {
    D = 8,
    N_COMPONENTS = 16,
    N_MEANS = N_COMPONENTS * D,
    N_COVARIANCES = N_MEANS * D,
    N_CALLS = 200000
};

static int succeeded(unnorm_status status) {
    if (status != UNNORM_OK)
        fprintf(stderr, "error: %s\n", unnorm_last_error());
    return status == UNNORM_OK;
}

static int set_parameters(unnorm_model *model) {
    double weights[N_COMPONENTS], means[N_MEANS], covariances[N_COVARIANCES];
    for (int k = 0; k < N_COMPONENTS; k++)
        weights[k] = 1.0 / N_COMPONENTS;
    for (int i = 0; i < N_MEANS; i++)
        means[i] = sin(i);
    for (int i = 0; i < N_COVARIANCES; i++)
        covariances[i] = i / D % D == i % D ? 1 : 0.3;
    return succeeded(unnorm_model_set(model, "weights", weights, N_COMPONENTS)) &&
           succeeded(unnorm_model_set(model, "means", means, N_MEANS)) &&
           succeeded(unnorm_model_set(model, "covariances", covariances, N_COVARIANCES));
}

static int score(const unnorm_model *model, const double *row, double *log_density) {
    unnorm_data *data = NULL;
    const int ok = succeeded(unnorm_data_from_f64(row, 1, D, D, 1, &data)) &&
                   succeeded(unnorm_log_density(model, data, log_density, 1));
    unnorm_data_free(data);
    return ok;
}

int main(void) {
    unnorm_model *model = NULL;
    int ok =
        succeeded(unnorm_gaussian_mixture_create(D, N_COMPONENTS, &model)) && set_parameters(model);
    double row[D] = {0}, log_density = 0;
    const clock_t start = clock();
    for (int call = 0; ok && call < N_CALLS; call++) {
        row[call % D] = (double)(call % 7) / 4;
        ok = score(model, row, &log_density);
    }
    if (ok)
        printf("%.2f microseconds a row\n",
               1e6 * (double)(clock() - start) / CLOCKS_PER_SEC / N_CALLS);
    unnorm_model_free(model);
    return !ok;
}
