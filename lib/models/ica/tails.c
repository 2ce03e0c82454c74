/* Which sources have light tails. For a response y, the heaviness
 *
 *     E tanh′(y) E y² − E y tanh y
 *
 * is 0 if y is Gaussian. Where it is positive a heavy-tailed density separates the source, and
 * where it is negative the light-tailed one does (Lee, Girolami and Sejnowski 1999). */
#include "models/ica/ica.h"

#include <math.h>

#include "numeric/dense.h"

/* The scale that suits a source of unit variance, roughly, under any of the densities. */
static const double USUAL_SCALE = 1.45;

/* On n Gaussian rows of unit variance, the heaviness has about this deviation over √n. */
static const double HEAVINESS_DEVIATION = 0.35;

/* A change of density that gains less may differ from none by rounding alone. */
static const double LEAST_GAIN = 1e-6;

/* E −G(u) for a standard Gaussian u, by quadrature. */
static double gaussian_loss(un_potential potential) {
    static const double losses[] = {[UN_LOGCOSH] = 0.374567207491,
                                    [UN_LOGISTIC] = 0.638564416604,
                                    [UN_SQRT] = 1.354530806481,
                                    [UN_STUDENT] = 0.330964186336,
                                    [UN_LAPLACE] = M_2_SQRTPI};
    return losses[potential];
}

double un_ica_log_partition(const unnorm_model *model, bool is_light) {
    return is_light ? (log(2 * M_PI) + 1) / 2
                    : un_potential_log_partition((un_potential)un_choice(model, ICA_POTENTIAL));
}

double un_ica_loss_constant(const unnorm_model *model, bool is_light, un_likelihood_rules rules) {
    if (!is_light || !rules.orthogonal)
        return un_ica_log_partition(model, is_light);
    const double light_loss = 0.5 - gaussian_loss(UN_LOGCOSH);
    return un_ica_log_partition(model, false) +
           gaussian_loss((un_potential)un_choice(model, ICA_POTENTIAL)) - light_loss;
}

typedef struct tail_means {
    double of[ICA_N_TAIL_SUMS];
} tail_means;

typedef enum responses {
    AS_SCALED, /* The density's own, with their losses. */
    UNSCALED   /* Those of the filters at unit length. */
} responses;

/* Gives a tail_means for each source, in `arena`, which is the same in every process. */
static unnorm_status inspect(const unnorm_model *model, un_view *view, responses which,
                             un_arena *arena, const tail_means **result) {
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    un_ica_state state;
    UN_TRY(un_ica_make_state(model, view->precision, arena, &state));
    state.with_losses = which == AS_SCALED;
    if (which == UNSCALED)
        state.w =
            un_as_reals(m * m, un_values(model, ICA_WHITENED_FILTERS), view->precision, arena);
    const un_summand summand = {
        .add = un_separation_kernels_for(view->precision)->tails,
        .state = &state,
        .length = m * ICA_N_TAIL_SUMS,
        .needs = {.flops_per_row = (double)m * (double)(2 * m + 60), .panels = m}};
    double *means = un_vector(arena, summand.length);
    UN_TRY(arena->status);
    UN_TRY(un_sum_rows(view, &summand, means));
    *result = (const tail_means *)means;
    return un_comm_broadcast(&view->dataset->comm, means, summand.length);
}

static double heaviness_of(tail_means means) {
    return means.of[ICA_TANH_SLOPE] * means.of[ICA_SQUARE] - means.of[ICA_TANH_PRODUCT];
}

unnorm_status un_ica_start_scales(unnorm_model *model, un_view *view, un_likelihood_rules rules) {
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    double *scales = un_values(model, ICA_GAINS);
    un_fill(m, rules.orthogonal ? 1 : USUAL_SCALE, scales);
    if (rules.orthogonal || un_whitens(model))
        return UNNORM_OK;
    UN_ARENA(arena);
    const tail_means *means = NULL;
    UN_TRY(inspect(model, view, UNSCALED, &arena, &means));
    for (int64_t k = 0; k < m; k++)
        if (isnormal(means[k].of[ICA_SQUARE]))
            scales[k] /= sqrt(means[k].of[ICA_SQUARE]);
    return UNNORM_OK;
}

unnorm_status un_ica_start_tails(unnorm_model *model, un_view *view, un_likelihood_rules rules) {
    UN_ARENA(arena);
    const tail_means *means = NULL;
    const bool is_white = un_whitens(model) || rules.orthogonal;
    UN_TRY(inspect(model, view, is_white ? UNSCALED : AS_SCALED, &arena, &means));
    for (int64_t k = 0; k < model->sizes[UN_N_COMPONENTS]; k++)
        un_values(model, ICA_LIGHT_TAILS)[k] = heaviness_of(means[k]) < 0;
    return UNNORM_OK;
}

/* Each source whose heaviness has the wrong sign tries the other density, and keeps the better. */
unnorm_status un_ica_switch_tails(unnorm_model *model, un_training *training,
                                  un_likelihood_rules rules, bool *changed) {
    if (!rules.extended || un_is_fixed(model, ICA_LIGHT_TAILS))
        return UNNORM_OK;
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    const bool rescales = !rules.orthogonal && !un_is_fixed(model, ICA_GAINS);
    double *light = un_values(model, ICA_LIGHT_TAILS), *scales = un_values(model, ICA_GAINS);
    UN_ARENA(arena);
    const tail_means *before = NULL, *after = NULL;
    double *stretches = un_vector(&arena, m); /* 0 for a source that tries nothing. */
    UN_TRY(inspect(model, training->view, AS_SCALED, &arena, &before));
    for (int64_t k = 0; k < m; k++) {
        if ((heaviness_of(before[k]) < 0) == un_ica_is_light(model, k))
            continue;
        stretches[k] = rescales ? USUAL_SCALE / sqrt(before[k].of[ICA_SQUARE]) : 1;
        scales[k] *= stretches[k];
        light[k] = 1 - light[k];
    }
    if (un_largest(m, stretches) == 0)
        return UNNORM_OK;
    UN_TRY(inspect(model, training->view, AS_SCALED, &arena, &after));
    for (int64_t k = 0; k < m; k++) {
        if (stretches[k] == 0)
            continue;
        const bool is_light = un_ica_is_light(model, k);
        const double gain = before[k].of[ICA_LOSS] + un_ica_loss_constant(model, !is_light, rules) -
                            after[k].of[ICA_LOSS] - un_ica_loss_constant(model, is_light, rules) +
                            log(stretches[k]);
        if (gain > LEAST_GAIN) {
            *changed = true;
        } else {
            scales[k] /= stretches[k];
            light[k] = 1 - light[k];
        }
    }
    return UNNORM_OK;
}

/* Mardia's kurtosis of the responses to n filters, in standard errors. For Gaussian responses with
 * covariance C, E|y|⁴ = (tr C)² + 2 tr C². */
static unnorm_status joint_kurtosis(un_view *view, int64_t n, const double *filters, double n_rows,
                                    double *score) {
    const int64_t m = view->n_cols;
    UN_ARENA(arena);
    const un_ica_state state = {.n_filters = n,
                                .n_components = m,
                                .w = un_as_reals(n * m, filters, view->precision, &arena)};
    const un_summand summand = {
        .add = un_separation_kernels_for(view->precision)->radial,
        .state = &state,
        .length = 1 + n * n,
        .needs = {.flops_per_row = 2 * (double)n * (double)(m + n + 2), .panels = 2 * n}};
    double *means = un_vector(&arena, summand.length), trace = 0;
    UN_TRY(arena.status);
    UN_TRY(un_sum_rows(view, &summand, means));
    const double *covariance = means + 1, squares = un_dot(n * n, covariance, covariance);
    for (int64_t k = 0; k < n; k++)
        trace += covariance[k * n + k];
    const double expected = (trace * trace + 2 * squares) * (n_rows - 1) / (n_rows + 1);
    *score = (means[0] - expected) / (squares * sqrt((8 + 16 / (double)n) / n_rows));
    return UNNORM_OK;
}

/* A heavy-tailed density mixes light-tailed sources so evenly that each response may look Gaussian.
 * Their joint kurtosis is the same however they are mixed. */
unnorm_status un_ica_diagnose_tails(const unnorm_model *model, un_training *training) {
    const int64_t m = model->sizes[UN_N_COMPONENTS];
    const double n_rows = un_sample_size(training->view->dataset, UN_FOR_RANK);
    UN_ARENA(arena);
    const tail_means *means = NULL;
    double *doubtful = un_matrix(&arena, m, m), score = 0;
    UN_TRY(inspect(model, training->view, UNSCALED, &arena, &means));
    int64_t n = 0;
    for (int64_t k = 0; k < m; k++) {
        const bool is_white = fabs(means[k].of[ICA_SQUARE] - 1) < 0.5;
        if (is_white && !un_ica_is_light(model, k) &&
            heaviness_of(means[k]) < UN_CLEARLY_HEAVY + 4 * HEAVINESS_DEVIATION / sqrt(n_rows))
            un_copy(m, un_values(model, ICA_WHITENED_FILTERS) + k * m, doubtful + m * n++);
    }
    if (n > 0)
        UN_TRY(joint_kurtosis(training->view, n, doubtful, n_rows, &score));
    if (score < -4)
        un_warn(training->warnings, UNNORM_WARNING_MISMATCH,
                "up to %" PRId64 " of the %" PRId64
                " sources have light tails, and a heavy-tailed potential does not separate those; "
                "only likelihood with 'extended' on (the default) looks for them, and if that "
                "missed them, try more iterations or another start",
                n, m);
    return UNNORM_OK;
}
