import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV

import unnorm
from support import assert_conforms
from unnorm import ExponentialFamily

NO_RANK = {
    "check_sample_weight_equivalence_on_dense_data": "its 15 rows cannot determine 30 columns"
}


def chain(n_rows, n_columns, correlation=0.6):
    X = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    for j in range(1, n_columns):
        X[:, j] = correlation * X[:, j - 1] + (1 - correlation**2) ** 0.5 * X[:, j]
    return X


def gamma_statistics(X):
    return np.c_[-X, np.log(X)]


@pytest.mark.parametrize(
    ("estimator", "exceptions"),
    [
        (ExponentialFamily(ridge=0.1), {}),
        (ExponentialFamily(alpha=0.1), {}),
        (ExponentialFamily(), NO_RANK),
        (ExponentialFamily("von_mises", ridge=0.1), {}),
    ],
)
def test_scikit_learn_checks(estimator, exceptions):
    assert_conforms(estimator, exceptions)


def test_gaussian_is_scipys():
    X = chain(500, 4) * [1, 10, 0.1, 3] + [5, -2, 0, 100]
    model = ExponentialFamily().fit(X)
    mean, covariance = X.mean(axis=0), np.cov(X.T, bias=True)
    assert model.converged_
    assert_allclose(model.precision_, np.linalg.inv(covariance))
    assert_allclose(model.linear_, model.precision_ @ mean)
    assert_allclose(model.score_samples(X), stats.multivariate_normal(mean, covariance).logpdf(X))
    assert_allclose(ExponentialFamily(solver="lbfgs").fit(X).coef_, model.coef_, rtol=1e-4)


@pytest.mark.parametrize("family", ["gaussian", "truncated_gaussian", "gamma", "von_mises"])
def test_coefficients_multiply_the_named_statistics(family):
    X = np.abs(chain(300, 3) + 1)
    model = ExponentialFamily(family).fit(X)
    names = vars(np) | {f"x{j}": X[:, j] for j in range(3)}
    t = np.transpose([eval(name.replace("^", "**"), names) for name in model.coef_names_])
    assert np.ptp(model.log_unnormalized(X) - t @ model.coef_) < 1e-10


def test_a_data_frame_names_the_statistics():
    model = ExponentialFamily().fit(pd.DataFrame(chain(50, 2), columns=["x1", "age"]))
    assert model.coef_names_ == ["-x1^2/2", "x1", "-age^2/2", "age", "-x1*age"]
    with pytest.raises(AttributeError, match="needs an l1 penalty"):
        _ = model.path_


@pytest.mark.parametrize("domain", ["positive", (0, None)])
def test_domains_are_written_as_for_a_custom_energy(domain):
    X = np.random.default_rng(0).gamma(1.5, size=(500, 1))
    model = ExponentialFamily(gamma_statistics, domain=domain).fit(X)
    assert_allclose(model.coef_[0], X.mean() / X.var(), rtol=1e-5)


@pytest.mark.parametrize(
    "statistics",
    [
        lambda X: np.c_[X, X**2, np.abs(X[:, 1] - 0.3)],
        lambda X: np.c_[X, X**2, X[:, 0] * (X[:, 0] > 0.5)],
        lambda X: np.c_[X, X**2].astype(np.float32),
    ],
    ids=["kink", "jump", "float32"],
)
def test_rough_statistics_are_flagged(statistics):
    with pytest.warns(unnorm.FitWarning, match="not smooth"):
        ExponentialFamily(statistics).fit(chain(200, 2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-8, 0), (1e8, 0), (1, 1e6)])
def test_steep_statistics_and_their_derivatives_pass(unit, origin):
    def statistics(X):
        z = (X - origin) / unit
        return np.c_[z, z**2, np.tanh(300 * z)]

    def derivatives(X, column):
        z = (X - origin) / unit
        t = np.tanh(300 * z)
        first, second = [z**0, 2 * z, 300 * (1 - t**2)], [0 * z, 2 * z**0, -18e4 * t * (1 - t**2)]
        return np.hstack(first) / unit, np.hstack(second) / unit**2

    model = ExponentialFamily(statistics, derivatives=derivatives)
    assert model.fit(origin + unit * chain(5000, 1)).coef_[1] == pytest.approx(-0.5, abs=0.05)


def test_quartic_and_its_errors_are_the_equations_at_any_shift():
    x = np.tanh(chain(2000, 1))
    powers = np.arange(1, 5)
    first, second = powers * x ** (powers - 1), powers * (powers - 1) * x ** (powers - 2.0)
    inverse = np.linalg.inv(first.T @ first / len(x))
    theta = -inverse @ second.mean(axis=0)
    influence = (first * (first @ theta)[:, None] + second) @ inverse
    model = ExponentialFamily("polynomial").fit(x)
    assert_allclose(model.coef_, theta)
    assert_allclose(model.standard_errors_, influence.std(axis=0) / len(x) ** 0.5)
    shifted = ExponentialFamily("polynomial").fit(x + 1e4)
    assert_allclose(shifted.grad_log_density(x + 1e4), model.grad_log_density(x), atol=1e-8)


def test_von_mises_finds_a_planted_coupling():
    rng = np.random.default_rng(0)
    first = rng.vonmises(1, 2, 20_000)
    model = ExponentialFamily("von_mises").fit(np.c_[first, rng.vonmises(first, 3)])
    truth = [2 * np.cos(1), 2 * np.sin(1), 0, 0, 3, 0, 0, 3]
    assert (np.abs(model.coef_ - truth) < 4 * model.standard_errors_).all()
    assert model.standard_errors_.max() < 0.1


@pytest.mark.parametrize(
    ("family", "transform"),
    [("gaussian", np.asarray), ("gamma", np.square), ("von_mises", np.asarray)],
)
def test_ebic_finds_a_chain(family, transform):
    model = ExponentialFamily(family, alpha="ebic").fit(transform(chain(2000, 20, 0.7)))
    path = model.path_
    joined = np.triu(path.entry_alphas >= model.alpha_, 1)
    assert np.diag(joined, 1).all()
    assert joined.sum() == path.n_edges[path.alphas == model.alpha_] <= 21
    assert path.ebic[path.alphas == model.alpha_] == path.ebic.min()
    assert not hasattr(model, "standard_errors_")


def test_the_capped_weight_finds_a_truncated_graph_better_than_the_square():
    rng = np.random.default_rng(0)
    K = np.kron(np.eye(4), np.ones((10, 10))) * rng.uniform(0.5, 1, (40, 40))
    K = np.triu(K * (rng.random(K.shape) < 0.8), 1)
    K += K.T + (0.1 - np.linalg.eigvalsh(K + K.T)[0]) * np.eye(40)
    X = rng.random((1000, 40))
    for j in np.tile(np.arange(40), 30):
        mean, deviation = X[:, j] - X @ K[j] / K[j, j], K[j, j] ** -0.5
        tail = (1 - rng.random(1000)) * special.ndtr(mean / deviation)
        X[:, j] = np.maximum(mean - deviation * special.ndtri(tail), 0)
    model = ExponentialFamily(
        "truncated_gaussian",
        alpha=np.geomspace(3, 1e-3, 100),
        assume_centered=True,
        diagonal_multiplier=1.6,
    )
    pairs = np.triu_indices(40, 1)
    capped, square = (
        roc_auc_score(K[pairs] != 0, model.set_params(boundary=h).fit(X).path_.entry_alphas[pairs])
        for h in ("capped", "square")
    )
    assert capped > max(0.8, square + 0.05)


def test_own_statistics_match_the_built_in_family(tmp_path):
    X = np.random.default_rng(0).gamma(1.5, size=(5000, 1))
    expected = ExponentialFamily("gamma").fit(X)
    model = ExponentialFamily(gamma_statistics, domain="non_negative").fit(X)
    assert_allclose(model.coef_, expected.coef_, rtol=1e-5)
    assert_allclose(model.standard_errors_, expected.standard_errors_, rtol=1e-5)

    model.save(tmp_path / "gamma.unnorm")
    with pytest.raises(ValueError, match="attach"):
        unnorm.load(tmp_path / "gamma.unnorm").log_unnormalized(X)
    loaded = unnorm.load(tmp_path / "gamma.unnorm", family=gamma_statistics)
    for restored in loaded, pickle.loads(pickle.dumps(model)):
        assert_array_equal(restored.log_unnormalized(X), model.log_unnormalized(X))


def test_base_measure_and_derivatives_on_an_interval():
    X = np.random.default_rng(0).beta(3, 5, size=(20_000, 1))
    model = ExponentialFamily(
        np.log,
        domain=(0, 1),
        derivatives=lambda X, column: (1 / X, -1 / X**2),
        base_measure=lambda X: 4 * np.log1p(-X[:, 0]),
    ).fit(X)
    assert abs(model.coef_[0] - 2) < 3 * model.standard_errors_[0] < 0.1


def test_what_a_function_raises_reaches_the_caller():
    def only_the_probe(X):
        return X if len(X) == 2 else 1 / 0

    with pytest.raises(ZeroDivisionError):
        ExponentialFamily(only_the_probe).fit(chain(50, 1))
    with pytest.raises(ValueError, match="base_measure must give shape"):
        ExponentialFamily(np.square, base_measure=np.sum).fit(chain(50, 1))


def test_cross_validation_prefers_a_sparse_graph():
    search = GridSearchCV(ExponentialFamily(), {"alpha": [0, 0.1, 10]}, cv=3).fit(chain(150, 30))
    assert search.best_params_ == {"alpha": 0.1}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"family": "truncated_gaussian"}, r"row 0, column 1 is -0.03"),
        ({"family": lambda X: np.c_[X, X[:, 0]]}, "t0 and t2"),
        ({"family": "normal"}, "'gaussian'"),
        ({"degree": 3}, "no degree"),
        ({"domain": "angle"}, "domain"),
        ({"family": "polynomial", "domain": (1, 0)}, "less than"),
        ({"family": "polynomial", "domain": 3}, "lower, upper"),
        ({"family": "polynomial", "alpha": 0.1}, "pairwise"),
        ({"alpha": "bic"}, "'ebic'"),
        ({"alpha": -1}, "alpha"),
        ({"ridge": 1, "solver": "lbfgs"}, "closed form"),
        ({"alpha": 0.1, "standard_errors": True}, "no standard errors"),
        ({"family": "custom"}, "function that gives"),
        ({"family": "polynomial", "domain": ["angle", "real"]}, "for all the columns"),
        ({"family": np.sin, "domain": ["angle"] * 3}, "each of the 2 columns"),
        ({"family": lambda X: (X - X.mean(axis=0)) ** 2}, "that row alone"),
        ({"family": np.square, "domain": "angle"}, "does not repeat"),
        ({"family": lambda X: np.exp(1j * X)}, "real numbers"),
        ({"family": np.square, "derivatives": lambda X, j: 2 * X}, "a pair"),
        (
            {"family": np.square, "derivatives": lambda X, j: (2 * X, 2 + 0 * X)},
            "first derivative in column 0 of output 1",
        ),
        ({"solver": "newton"}, "solver"),
        ({"base_measure": np.abs}, "function as the family"),
    ],
)
def test_mistakes_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        ExponentialFamily(**options).fit(chain(50, 2))


def test_angles_in_degrees_are_flagged():
    angles = np.random.default_rng(0).vonmises(1, 2, (500, 2))
    ExponentialFamily("von_mises").fit(angles + 2 * np.pi)
    with pytest.warns(unnorm.FitWarning, match="column 1 .* degrees"):
        ExponentialFamily("von_mises").fit(angles * [1, 180 / np.pi])


def test_the_gaussians_objective_is_half_the_trace_of_its_standardised_precision():
    X = np.random.default_rng(0).normal(size=(200, 3)) @ np.triu(np.ones((3, 3)))
    expected = -np.trace(np.linalg.inv(np.corrcoef(X.T))) / 2
    assert ExponentialFamily().fit(X).objective(X) == pytest.approx(expected)
