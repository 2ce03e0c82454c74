/* Both C and C++. It whitens four points, whose variances are 2 and 1/2. */
#include <stdio.h>

#include <unnorm/unnorm.h>

int main(void) {
    const double rows[] = {2, 0, -2, 0, 0, 1, 0, -1};
    double variances[2] = {0, 0};
    unnorm_data *data = NULL;
    unnorm_model *model = NULL;
    unnorm_estimator *estimator = NULL;
    if (unnorm_data_from_f64(rows, 4, 2, 2, 1, &data) || unnorm_whitening_create(2, 0, &model) ||
        unnorm_plug_in_create(&estimator) || unnorm_fit(estimator, model, data, NULL) ||
        unnorm_model_get(model, "variances", variances, 2))
        fprintf(stderr, "%s\n", unnorm_last_error());
    printf("%.3f %.3f\n", variances[0], variances[1]);
    unnorm_estimator_free(estimator);
    unnorm_model_free(model);
    unnorm_data_free(data);
    return 0;
}
