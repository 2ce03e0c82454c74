#include "models/ica/removal.h"

#include <unnorm/ica.h>

#include "models/ica/ica.h"
#include "numeric/dense.h"

static unnorm_status check_sources(const int64_t *sources, int64_t n_sources, int64_t m) {
    UN_TRY(un_check_range("n_sources", n_sources, 0, m));
    if (n_sources > 0)
        UN_REQUIRE(sources);
    for (int64_t s = 0; s < n_sources; s++) {
        UN_TRY(un_check_range("the index of a source", sources[s], 0, m - 1));
        for (int64_t earlier = 0; earlier < s; earlier++)
            if (sources[earlier] == sources[s])
                return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                               "source %" PRId64 " is listed twice; list each once", sources[s]);
    }
    return UNNORM_OK;
}

unnorm_status unnorm_ica_remove_sources(const unnorm_model *model, const unnorm_data *data,
                                        const int64_t *sources, int64_t n_sources, double *rows,
                                        int64_t length) {
    UN_TRY(un_model_check_kind(model, &un_ica));
    UN_TRY(un_model_check_ready(model));
    UN_TRY(check_sources(sources, n_sources, model->sizes[UN_N_COMPONENTS]));
    const int64_t d = model->sizes[UN_N_FEATURES];
    UN_ARENA(arena);
    un_dataset dataset;
    UN_TRY(un_model_open(model, data, &arena, &dataset));
    double *filters = un_matrix(&arena, n_sources, d), *patterns = un_matrix(&arena, d, n_sources);
    const double *mean = un_whitens(model) ? un_values(model, UN_MEAN) : un_vector(&arena, d);
    UN_TRY(arena.status);
    for (int64_t s = 0; s < n_sources; s++) {
        un_copy(d, un_values(model, ICA_FILTERS) + sources[s] * d, filters + s * d);
        for (int64_t j = 0; j < d; j++)
            patterns[j * n_sources + s] = un_values(model, ICA_BASIS)[sources[s] * d + j];
    }
    const un_removal removal = {n_sources, filters, patterns, mean};
    const un_row_function function = {
        un_removal_kernels_for(UNNORM_DOUBLE)->remove,
        &removal,
        d,
        {.flops_per_row = (double)d * (double)(4 * n_sources + 16), .panels = n_sources}};
    un_view view = un_view_of(&dataset, (un_map){0}, UNNORM_DOUBLE);
    return un_map_rows(&view, &function, (un_output){rows, length, UNNORM_DOUBLE});
}
