/* The terms of a mixture that are not a Gaussian's: heavy tails, outliers and known labels. */
#include "models/mixture/kernels.h"

void count_observed(const un_tile *tile, const incomplete_rows *found, vec *observed) {
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        observed[i] = vec_all((real)tile->n_cols);
    for (int64_t t = 0; t < found->count; t++)
        ((real *)observed)[found->rows[t].lane] -= (real)found->rows[t].n_columns;
}

/* The equations are in student.h. What rounding takes from y = 1 + δ/ν is given back to its
 * logarithm, since ν magnifies it. */
void student_terms(const un_mixture_state *s, const un_tile *tile, const incomplete_rows *found,
                   const vec *observed, int64_t k, vec *terms, hidden_scales scales) {
    const int64_t d = tile->n_cols;
    const double *peaks = s->student.log_peaks + k * (d + 1);
    const double *logs = s->student.log_scales + k * (d + 1);
    const real nu = (real)s->student.degrees[k], over_nu = 1 / nu;
    const real peak = (real)peaks[d], log_scale = (real)logs[d];
    const real most = BY_PRECISION(DBL_MAX, FLT_MAX) / 4;
    for (int64_t i = 0; i < tile_vecs(tile); i++) {
        const vec ratio = vec_min(vec_all(most), -2 * over_nu * terms[i]);
        const vec y = 1 + ratio, over_y = 1 / y, power = nu + observed[i];
        const vec log_y = vec_log(y) + (ratio - (y - 1)) * over_y;
        terms[i] = vec_where(ratio < most, peak - power / 2 * log_y, vec_all((real)-INFINITY));
        scales.means[i] = power * over_nu * over_y;
        scales.logs[i] = log_scale - log_y - scales.means[i];
    }
    for (int64_t t = 0; t < found->count; t++) {
        const int64_t lane = found->rows[t].lane, p = d - found->rows[t].n_columns;
        if (isfinite(peak))
            ((real *)terms)[lane] += (real)(peaks[p] - peaks[d]);
        ((real *)scales.logs)[lane] += (real)(logs[p] - logs[d]);
    }
}

/* A missing cell takes its column's width out of the volume. */
void outlier_terms(const un_mixture_state *s, const un_tile *tile, const incomplete_rows *found,
                   vec *terms) {
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        terms[i] = vec_all((real)s->outliers.log_density);
    for (int64_t t = 0; t < found->count; t++) {
        const incomplete_row *row = found->rows + t;
        for (int32_t a = 0; a < row->n_columns; a++)
            ((real *)terms)[row->lane] += (real)s->outliers.log_widths[row->columns[a]];
    }
}

/* A lane of no weight holds a copy of some other row, so it gets no label. */
void keep_labelled_terms(const un_mixture_state *s, const un_tile *tile, vec *terms, vec *work) {
    const int64_t n = tile_vecs(tile), *labels = s->labels + (tile->first_row - s->rows_before);
    const real *weights = tile->weights;
    for (int64_t i = 0; i < tile->lanes; i++)
        ((real *)work)[i] = weights[i] > 0 ? (real)labels[i] : -1;
    for (int64_t k = 0; k < s->n_terms; k++, terms += n)
        for (int64_t i = 0; i < n; i++)
            terms[i] =
                vec_where((work[i] < 0) | (work[i] == (real)k), terms[i], vec_all((real)-INFINITY));
}
