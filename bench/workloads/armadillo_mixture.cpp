// Armadillo's EM from a given start, for mixtures.py, which compiles this file.
#include <cstdint>

#include <armadillo>

namespace {

// Armadillo is column-major with a sample to a column, so it reads NumPy's rows as they lie.
template <typename Model, typename Covariances>
bool iterate(const arma::mat &rows, int64_t n_iterations, arma::rowvec &weights, arma::mat &means,
             Covariances &covariances, const Covariances &(*covariances_of)(const Model &)) {
    Model model;
    model.set_params(means, covariances, weights);
    if (!model.learn(rows, weights.n_elem, arma::eucl_dist, arma::keep_existing, 0, n_iterations,
                     1e-10, false))
        return false;
    weights = model.hefts;
    means = model.means;
    covariances = covariances_of(model);
    return true;
}

const arma::cube &full_covariances(const arma::gmm_full &model) {
    return model.fcovs;
}

const arma::mat &diagonal_covariances(const arma::gmm_diag &model) {
    return model.dcovs;
}

} // namespace

// Replaces the last three arrays by the fitted ones. Its only caller is Python.
// NOLINTNEXTLINE(clang-diagnostic-missing-prototypes)
extern "C" bool learn(double *x, int64_t n_rows, int64_t d, int64_t n_components, int64_t full,
                      int64_t n_iterations, double *weights, double *means, double *covariances) {
    const arma::mat rows(x, d, n_rows, false, true);
    arma::rowvec hefts(weights, n_components, false, true);
    arma::mat centres(means, d, n_components, false, true);
    if (full) {
        arma::cube matrices(covariances, d, d, n_components, false, true);
        return iterate(rows, n_iterations, hefts, centres, matrices, full_covariances);
    }
    arma::mat diagonals(covariances, d, n_components, false, true);
    return iterate(rows, n_iterations, hefts, centres, diagonals, diagonal_covariances);
}
