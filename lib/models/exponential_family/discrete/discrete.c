/* The sizes and the derived arrays of the Ising and Potts families. */
#include "models/exponential_family/discrete/discrete.h"

#include "numeric/dense.h"

unnorm_status un_set_graph_sizes(unnorm_model *model, int64_t q) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    const int64_t p = un_plus(d * q, un_times(un_n_pairs(d), q * q));
    if (p > UN_MAX_SIZE / 2)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "%" PRId64 " columns with %" PRId64 " feature%s each have over a billion "
                       "couplings; use fewer columns or categories",
                       d, q, q == 1 ? "" : "s");
    UN_TRY(un_set_size(model, FAMILY_N_COLUMN_FEATURES, q));
    UN_TRY(un_set_size(model, FAMILY_N_PAIR_FEATURES, q * q));
    return un_set_size(model, FAMILY_N_STATISTICS, p);
}

un_graph_place un_find_graph_place(const unnorm_model *model, int64_t statistic) {
    const int64_t d = model->sizes[UN_N_FEATURES], q = un_features_of(model);
    if (statistic < d * q)
        return (un_graph_place){statistic / q, statistic / q, statistic % q, statistic % q};
    const int64_t pair = (statistic - d * q) / (q * q), entry = (statistic - d * q) % (q * q);
    int64_t j = 0;
    while (un_pair_index(d, j + 1, j + 2) <= pair)
        j++;
    return (un_graph_place){j, j + 1 + pair - un_pair_index(d, j, j + 1), entry / q, entry % q};
}

/* Takes off the average product (Dunn, Wahl and Gloor 2008): what two columns would share if each
 * were coupled to all others alike. */
static unnorm_status score_contacts(int64_t d, const double *strengths, double *scores) {
    UN_ARENA(arena);
    double *totals = un_vector(&arena, d), total = 0;
    UN_TRY(arena.status);
    for (int64_t i = 0; i < d * d; i++) {
        totals[i / d] += strengths[i];
        total += strengths[i];
    }
    const double factor = total > 0 ? (double)d / (double)(d - 1) / total : 0;
    for (int64_t j = 0; j < d; j++)
        for (int64_t k = 0; k < d; k++)
            scores[j * d + k] = j == k ? 0 : strengths[j * d + k] - totals[j] * totals[k] * factor;
    return UNNORM_OK;
}

unnorm_status un_derive_graph(unnorm_model *model,
                              double (*strength)(const unnorm_model *model, const double *block)) {
    const int64_t d = model->sizes[UN_N_FEATURES], q = un_features_of(model);
    for (int array = FAMILY_FIELDS; array <= FAMILY_CONTACT_SCORES; array++)
        UN_TRY(un_make_array(model, array));
    const double *theta = un_values(model, FAMILY_THETA), *block = theta + d * q;
    double *couplings = un_values(model, FAMILY_COUPLINGS);
    double *strengths = un_values(model, FAMILY_COUPLING_STRENGTHS);
    un_copy(d * q, theta, un_values(model, FAMILY_FIELDS));
    for (int64_t j = 0; j < d; j++) {
        for (int64_t k = j + 1; k < d; k++, block += q * q) {
            un_copy(q * q, block, couplings + (j * d + k) * q * q);
            un_transpose(q, q, block, couplings + (k * d + j) * q * q);
            strengths[j * d + k] = strengths[k * d + j] = strength(model, block);
        }
    }
    return score_contacts(d, strengths, un_values(model, FAMILY_CONTACT_SCORES));
}

unnorm_status un_keep_graph_path(unnorm_model *model, const un_path *path) {
    return un_family_quadratic.keep_path(model, path);
}
