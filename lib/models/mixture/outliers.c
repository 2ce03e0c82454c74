/* The component for outliers (Banfield and Raftery 1993): the constant density 1/V, where V is the
 * volume of a box around the rows. It keeps that value outside the box, or else the wildest new
 * rows could not be its own. */
#include <float.h>
#include <math.h>

#include "models/mixture/fitting.h"
#include "stats/wild_cells.h"

static const double FIRST_WEIGHT = 0.1;

unnorm_status un_outliers_check(const unnorm_model *model) {
    if (un_mixture_outlier_weight(model) >= 1)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "'outlier_weight' must be below 1, not %g",
                       un_mixture_outlier_weight(model));
    const double *bounds = un_values(model, MIXTURE_OUTLIER_BOUNDS);
    for (int64_t j = 0; bounds && j < model->sizes[UN_N_FEATURES]; j++, bounds += 2)
        if (!(bounds[1] > bounds[0] && isfinite(bounds[1] - bounds[0])))
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "row %" PRId64 " of 'outlier_bounds' is (%g, %g); it must be a lower "
                           "bound and a greater upper one, a finite distance apart",
                           j, bounds[0], bounds[1]);
    return UNNORM_OK;
}

unnorm_status un_outliers_bind(const unnorm_model *model, const double *shift, un_arena *arena,
                               un_outlier_terms *terms) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    const double *bounds = un_values(model, MIXTURE_OUTLIER_BOUNDS);
    double *log_widths = un_vector(arena, d), *middles = un_vector(arena, d);
    UN_TRY(arena->status);
    *terms = (un_outlier_terms){log(un_mixture_outlier_weight(model)), log_widths, middles};
    for (int64_t j = 0; j < d; j++, bounds += 2) {
        log_widths[j] = log(bounds[1] - bounds[0]);
        middles[j] = bounds[0] + (bounds[1] - bounds[0]) / 2 - (shift ? shift[j] : 0);
        terms->log_density -= log_widths[j];
    }
    return UNNORM_OK;
}

/* Wild cells would thin the density until no other outlier was its own (Hennig 2004).
 * In a constant column the box is as dense as a Gaussian at its floor, so neither gains by it. */
static unnorm_status find_bounds(const un_mixture_fit *fit, unnorm_model *model) {
    UN_ARENA(arena);
    un_interval *ranges = un_take(&arena, fit->layout.d, sizeof *ranges);
    UN_TRY(arena.status);
    UN_TRY(un_ranges_without_wild_cells(fit->centred.dataset, fit->medians, fit->spreads, ranges));
    UN_TRY(un_make_array(model, MIXTURE_OUTLIER_BOUNDS));
    double *bounds = un_values(model, MIXTURE_OUTLIER_BOUNDS);
    for (int64_t j = 0; j < fit->layout.d; j++, bounds += 2) {
        const double least =
            fmax(sqrt(2 * M_PI * fmax(fit->floors[j], model->options[MIXTURE_RIDGE])),
                 4 * DBL_EPSILON * fabs(ranges[j].upper));
        const double margin = fmax(least - (ranges[j].upper - ranges[j].lower), 0) / 2;
        bounds[0] = ranges[j].lower - margin;
        bounds[1] = ranges[j].upper + margin;
    }
    return UNNORM_OK;
}

unnorm_status un_outliers_start(const un_mixture_fit *fit, unnorm_model *model) {
    if (!un_values(model, MIXTURE_OUTLIER_WEIGHT)) {
        UN_TRY(un_make_array(model, MIXTURE_OUTLIER_WEIGHT));
        *un_values(model, MIXTURE_OUTLIER_WEIGHT) = FIRST_WEIGHT;
    }
    return un_values(model, MIXTURE_OUTLIER_BOUNDS) ? UNNORM_OK : find_bounds(fit, model);
}
