/* The grid for NCE on each sort of energy and of noise, and for both methods on minibatches. */
#include "support/energies.h"
#include "support/families.h"
#include "support/grid.h"

enum {
    D = 4,
    MANY = 6000
};

static void draw_sources(un_random *random, int64_t n_rows, double *rows) {
    static const double mixing[D * D] = {2, 1, 0, 0, -1, 1, 1, 0, 0, 1, 3, 1, 1, 0, -1, 2};
    mix_logistic_sources(random, n_rows, D, mixing, rows);
}

static void draw_real(un_random *random, int64_t n_rows, double *rows) {
    draw_chain(random, n_rows, 2, rows);
}

static void draw_positive(un_random *random, int64_t n_rows, double *rows) {
    draw_real(random, n_rows, rows);
    folded(2 * n_rows, rows);
}

static unnorm_status ica(unnorm_model **model) {
    return unnorm_ica_create(D, 0, model);
}

static unnorm_status overcomplete(unnorm_model **model) {
    return unnorm_overcomplete_ica_create(D, 3, 7, model);
}

static unnorm_status laplace(unnorm_model **model) {
    UN_TRY(ica(model));
    return unnorm_model_set_choice(*model, "potential", "laplace");
}

static unnorm_status subspaces(unnorm_model **model) {
    return unnorm_isa_create(D, 0, 2, model);
}

static unnorm_status two_layers(unnorm_model **model) {
    return unnorm_two_layer_create(D, 0, 0, 0, model);
}

static unnorm_status ring(unnorm_model **model) {
    return unnorm_topographic_ica_create(D, 0, 1, D, 1, model);
}

static unnorm_status network(unnorm_model **model) {
    return unnorm_network_create(D, 0, (int64_t[]){5, 3}, 2, model);
}

static unnorm_status quartic(unnorm_model **model) {
    return unnorm_exponential_family_create(2, "polynomial", 4, model);
}

static unnorm_status truncated(unnorm_model **model) {
    return unnorm_exponential_family_create(2, "truncated_gaussian", 0, model);
}

static unnorm_status von_mises(unnorm_model **model) {
    return unnorm_exponential_family_create(2, "von_mises", 0, model);
}

/* A gamma column with θ₀, θ₁ = (shape, rate), and a normal one about θ₂ times it. */
ROW_CALLBACK(gamma_and_normal, 2, 1) {
    *out = (t[0] - 1) * log(x[0]) - t[1] * x[0] - pow(x[1] - t[2] * x[0], 2) / 2;
}

static void attach_own(unnorm_model *model) {
    ok(unnorm_custom_energy_set_callbacks(model, gamma_and_normal, NULL, NULL, NULL, true));
}

static unnorm_status own(unnorm_model **model) {
    UN_TRY(unnorm_custom_energy_create(2, 3, (double[]){1, 1, 0}, model));
    attach_own(*model);
    return unnorm_custom_energy_set_domain(*model, 0, 0, INFINITY, UNNORM_ENDS_OPEN);
}

static unnorm_model *mixture;

static unnorm_status against_mixture(unnorm_estimator **estimator) {
    UN_TRY(unnorm_nce_create(estimator));
    UN_TRY(unnorm_nce_set_noise_ratio(*estimator, 2.5));
    return unnorm_nce_set_noise_model(*estimator, mixture);
}

static unnorm_status nce_in_batches(unnorm_estimator **estimator) {
    UN_TRY(unnorm_nce_create(estimator));
    return unnorm_estimator_set_batch_size(*estimator, 40);
}

static unnorm_status matching_in_batches(unnorm_estimator **estimator) {
    UN_TRY(unnorm_score_matching_create(estimator));
    return unnorm_estimator_set_batch_size(*estimator, 40);
}

static const grid_case cases[] = {
    {"NCE, ICA", D, draw_sources, ica, unnorm_nce_create},
    {"NCE, Laplace ICA", D, draw_sources, laplace, unnorm_nce_create, .many_rows = MANY},
    {"NCE, overcomplete ICA", D, draw_sources, overcomplete, unnorm_nce_create, .many_rows = MANY},
    {"NCE, ISA", D, draw_sources, subspaces, unnorm_nce_create, .many_rows = MANY},
    {"NCE, two layers", D, draw_sources, two_layers, unnorm_nce_create, .many_rows = MANY},
    {"NCE, topographic ICA", D, draw_sources, ring, unnorm_nce_create, .many_rows = MANY},
    {"NCE, network", D, draw_sources, network, unnorm_nce_create, .many_rows = MANY},
    {"NCE, quartic", 2, draw_real, quartic, unnorm_nce_create, .many_rows = MANY},
    {"NCE, truncated Gaussian", 2, draw_positive, truncated, unnorm_nce_create, .many_rows = MANY,
     .has_origin = true},
    {"NCE, von Mises", 2, draw_real, von_mises, unnorm_nce_create, .many_rows = MANY,
     .has_units = true, .has_origin = true},
    {"NCE, custom energy", 2, draw_positive, own, unnorm_nce_create, attach_own, .many_rows = MANY,
     .rounding = 1e-5, .has_units = true, .has_origin = true},
    {"NCE against a mixture, truncated Gaussian", 2, draw_positive, truncated, against_mixture,
     .many_rows = MANY, .has_units = true, .has_origin = true},
    {"NCE in minibatches, ICA", D, draw_sources, ica, nce_in_batches, .many_rows = MANY},
    {"score matching in minibatches, ICA", D, draw_sources, ica, matching_in_batches,
     .many_rows = MANY},
};

int main(void) {
    ok(unnorm_gaussian_mixture_create(2, 2, &mixture));
    fit(estimator_from(unnorm_em_create), keep_model(mixture),
        data_of(folded(1000, chain(1, 500, 2)), 500, 2));
    return run_grid(cases, UN_COUNT(cases));
}
