/* The default noise, in the model's coordinates: the standard normal for whitened rows, and
 * otherwise that of the model's space, matched to the data. */
#include "core/input.h"
#include "core/space.h"
#include "estimators/nce/noise.h"
#include "space/noise.h"
#include "stats/moments.h"

static unnorm_status draw(const void *state, un_random *random, int64_t n_rows, double *rows) {
    un_draw_noise(state, random, n_rows, rows);
    return UNNORM_OK;
}

static unnorm_status log_density(const void *state, const un_tile *tile, void *outputs) {
    un_noise_log_density(state, tile->x, tile->lanes, tile->scratch, outputs);
    return UNNORM_OK;
}

static const un_domain_statistics *noise_statistics(const un_domain *domain) {
    return domain->type->noise ? &domain->type->noise->statistics : NULL;
}

/* For a model that does not whiten, so that its map is at most a shift and a scale. */
static unnorm_status match(const unnorm_model *model, un_view *data, un_arena *arena,
                           un_space_noise *noise) {
    const int64_t d = data->n_cols;
    const un_map map = data->map;
    double *mean = un_vector(arena, d), *covariance = un_matrix(arena, d, d), **statistics = NULL;
    un_space *space = NULL;
    UN_TRY(un_mapped_space(model, arena, &space));
    UN_TRY(un_covariance(data->dataset, mean, covariance));
    for (int64_t i = 0; map.scale && i < d * d; i++)
        covariance[i] *= map.scale[i / d] * map.scale[i % d];
    for (int64_t j = 0; j < d; j++) {
        const double scale = map.scale ? map.scale[j] : 1;
        if (space->of_column[j]->type->tangents &&
            !(sqrt(covariance[j * d + j]) > 1e-14 * scale * fabs(mean[j])))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "no noise matches the data, because column %" PRId64
                           " is constant; drop the column, or give more rows",
                           j);
        mean[j] = (mean[j] - (map.shift ? map.shift[j] : 0)) * scale;
    }
    un_view view = un_view_of(data->dataset, map, UNNORM_DOUBLE);
    UN_TRY(un_domain_means(space, &view, noise_statistics, arena, &statistics));
    return un_match_noise(space, &(un_moments){d, mean, covariance}, statistics, arena, noise);
}

unnorm_status un_default_noise(const unnorm_model *model, un_view *data, un_arena *arena,
                               un_noise *noise) {
    const int64_t d = data->n_cols;
    un_space_noise *matched = un_take(arena, 1, sizeof *matched);
    UN_TRY(arena->status);
    *matched = un_standard_normal(d);
    if (!un_whitens(model))
        UN_TRY(match(model, data, arena, matched));
    *noise = (un_noise){.log_density = {.function = {log_density, matched, 1, {.panels = 2 * d}}},
                        .n_cols = d,
                        .draw = draw,
                        .state = matched};
    return UNNORM_OK;
}
