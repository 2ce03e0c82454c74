/* With x measured from the mean, ∇ log p = −(GᵀG + ψ)⁻¹x = ψ⁻¹GᵀWx − ψ⁻¹x. */
#include "models/factor/score.h"

#include "models/factor/factor.h"
#include "numeric/dense.h"
#include "numeric/products.h"

typedef struct score {
    int64_t d, k;
    const double *filters;    /* W */
    const double *transposed; /* ψ⁻¹Gᵀ */
    const double *noise;
} score;

static unnorm_status score_tile(const void *state, const un_tile *tile, void *outputs) {
    const score *s = state;
    const un_products *products = un_products_for(UNNORM_DOUBLE);
    const int64_t lanes = tile->lanes;
    products->multiply(s->k, s->d, s->filters, lanes, tile->x, tile->scratch);
    products->multiply(s->d, s->k, s->transposed, lanes, tile->scratch, outputs);
    for (int64_t j = 0; j < s->d; j++)
        un_add_scaled(lanes, -1 / s->noise[j], (const double *)tile->x + j * lanes,
                      (double *)outputs + j * lanes);
    return UNNORM_OK;
}

static bool is_singular(const unnorm_model *model, int64_t d, int64_t k) {
    return model->kind == &un_pca && *un_values(model, FACTOR_NOISE) == 0 &&
           (k < d || un_values(model, PCA_VARIANCES)[k - 1] == 0);
}

unnorm_status un_factor_bind_score(const unnorm_model *model, unnorm_precision precision,
                                   un_arena *arena, un_map *map, un_row_function *function) {
    (void)precision;
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[FACTOR_N_COMPONENTS];
    if (is_singular(model, d, k))
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "this PCA has no variance outside its components, so it has no score; keep "
                       "fewer components, or drop the columns that follow from others");
    un_factors factors;
    un_recognition recognition;
    UN_TRY(un_factors_of(model, arena, &factors));
    UN_TRY(un_recognize(&factors, arena, &recognition));
    score *s = un_take(arena, 1, sizeof *s);
    double *transposed = un_matrix(arena, d, k);
    UN_TRY(arena->status);
    un_transpose(k, d, recognition.weighted, transposed);
    *s = (score){d, k, recognition.filters, transposed, factors.noise};
    *map = (un_map){.shift = factors.mean};
    *function = (un_row_function){
        score_tile, s, d, {.flops_per_row = (double)d * (double)(4 * k + 2), .panels = k}};
    return UNNORM_OK;
}
