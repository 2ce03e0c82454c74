/* The energy, and the mean of its gradient in the parameters, over rows. */
#include "core/parameters.h"
#include "estimators/contrastive_divergence/contrastive_divergence.h"
#include "numeric/dense.h"

unnorm_status un_energies_at(const unnorm_model *model, const double *rows, int64_t n_rows,
                             double *f) {
    UN_ARENA(arena);
    un_energy energy;
    UN_TRY(model->kind->energy->bind(model, UNNORM_DOUBLE, &arena, &energy));
    const unnorm_data data = un_own_rows(rows, n_rows, un_mapped_width(model));
    un_dataset dataset = un_dataset_of(&data);
    un_view view = un_view_of(&dataset, (un_map){0}, UNNORM_DOUBLE);
    return un_map_rows(&view, &(un_row_function){energy.forward, energy.state, 1, energy.needs},
                       (un_output){f, n_rows, UNNORM_DOUBLE});
}

/* The sum holds Σ w f, and then Σ w ∇θ f if the energy has a `backward`. */
static unnorm_status add_energy(const void *state, const un_tile *tile, double *sum) {
    const un_energy *energy = state;
    double *f = tile->scratch;
    un_tile rest = *tile;
    rest.scratch = f + tile->lanes;
    UN_TRY(energy->forward(energy->state, &rest, f));
    sum[0] += un_dot(tile->lanes, f, tile->weights);
    return energy->backward ? energy->backward(energy->state, &rest, tile->weights, sum + 1)
                            : UNNORM_OK;
}

unnorm_status un_add_mean_energy(const unnorm_model *model, un_view *view, double factor,
                                 double *value, double *gradient) {
    const un_energy_ops *ops = model->kind->energy;
    const int64_t p = gradient ? un_n_parameters(model) : 0;
    UN_ARENA(arena);
    un_energy energy;
    UN_TRY(ops->bind(model, UNNORM_DOUBLE, &arena, &energy));
    energy.backward = gradient ? energy.backward : NULL;
    un_summand summand = {add_energy, &energy, 1 + p, energy.needs};
    summand.needs.panels++;
    double *means = un_vector(&arena, summand.length);
    UN_TRY(arena.status);
    UN_TRY(un_sum_rows(view, &summand, means));
    if (gradient && ops->finish_gradient)
        ops->finish_gradient(model, means + 1);
    if (value)
        *value += factor * means[0];
    un_add_scaled(p, factor, means + 1, gradient);
    return UNNORM_OK;
}

unnorm_status un_add_mean_gradient(const unnorm_model *model, const double *rows,
                                   const double *weights, int64_t n_rows, double factor,
                                   double *gradient) {
    unnorm_data data = un_own_rows(rows, n_rows, un_mapped_width(model));
    data.matrix.weights = weights;
    un_dataset alone = un_dataset_of(&data), dataset = un_dataset_split(&data, &alone, n_rows, 1);
    un_view view = un_view_of(&dataset, (un_map){0}, UNNORM_DOUBLE);
    return un_add_mean_energy(model, &view, factor, NULL, gradient);
}
