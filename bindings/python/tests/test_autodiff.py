"""Energies in JAX and PyTorch, and custom energies of many parameters."""

import pickle
import subprocess
import sys
import tracemalloc
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import unnorm
from unnorm import CustomEnergy

pytestmark = pytest.mark.filterwarnings("error::unnorm.FitWarning")


@pytest.fixture(params=["jax", "torch"])
def package(request, monkeypatch):
    module = pytest.importorskip(request.param)
    if request.param == "jax":  # These fits take less time than their compilation.
        option = "jax_disable_most_optimizations"
        module.config.update(option, True)
        request.addfinalizer(partial(module.config.update, option, False))
        monkeypatch.setattr("unnorm._jax._BLOCKS", (240,))
    else:
        request.addfinalizer(partial(module.set_num_threads, module.get_num_threads()))
        module.set_num_threads(1)
    return request.param


def arrays_of(package):
    return {None: np, "jax": sys.modules.get("jax.numpy"), "torch": sys.modules.get("torch")}[
        package
    ]


def written_in(package, energy, start, **options):
    return CustomEnergy(partial(energy, arrays_of(package)), start, autodiff=package, **options)


def flat(xp, t, X):
    """A Student column, a gamma one, a beta one and an angle, whose mean follows a covariate."""
    x, wait, share, angle, covariate = X.T
    student = -2.5 * xp.log1p(((x - t[0] * covariate) / t[1]) ** 2 / 4)
    return student + t[2] * xp.log(wait) - wait + t[3] * xp.log(share) + t[4] * xp.cos(angle)


def flat_rows(n=480):
    rng = np.random.default_rng(0)
    covariate = rng.normal(size=n)
    x = 2 * covariate + 3 * rng.standard_t(4, n)
    return np.c_[x, rng.gamma(3, size=n), rng.beta(3, 1, n), rng.vonmises(0, 2, n), covariate]


FLAT = {"domain": ["real", "positive", (0, 1), "angle", "given"]}


def curved_and_discrete(xp, t, X):
    """A sphere, a simplex, a binary column, a categorical one and a count."""
    sphere, simplex = t[0] * X[:, 0], t[1] * xp.log(X[:, 3])
    counts = t[4] * X[:, 8] - 0.1 * X[:, 8] ** 2
    return sphere + simplex + t[2] * X[:, 6] * X[:, 1] + t[3] * X[:, 7] + counts


def curved_and_discrete_rows(n=240):
    rng = np.random.default_rng(1)
    directions = rng.normal(size=(n, 3)) + np.array([1, 0, 0])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    discrete = rng.integers(2, size=n), rng.integers(3, size=n), rng.poisson(3, n)
    return np.column_stack([directions, rng.dirichlet([3, 1, 1], n), *discrete])


def assert_same_fit(model, plain):
    assert model.converged_
    assert_allclose(
        model.params_ / plain.standard_errors_, plain.params_ / plain.standard_errors_, atol=0.01
    )
    assert_allclose(model.standard_errors_, plain.standard_errors_, rtol=0.01)


def test_exact_derivatives_give_the_fit_by_differences(package):
    X, start = flat_rows(), [1, 2, 1, 1, 1]
    weights = np.random.default_rng(0).integers(3, size=len(X))
    model, plain = (written_in(each, flat, start, **FLAT) for each in (package, None))
    assert_same_fit(model.fit(X, sample_weight=weights), plain.fit(X, sample_weight=weights))
    assert np.all(np.abs(model.params_ - [2, 3, 2, 2, 2]) < 5 * model.standard_errors_)
    assert model.information_criterion(X, sample_weight=weights) == pytest.approx(
        plain.information_criterion(X, sample_weight=weights), abs=0.05
    )
    # Single precision would miss both by far.
    assert_allclose(model.log_unnormalized(X), flat(np, model.params_, X), rtol=1e-11)
    score = model.grad_log_density(X)
    assert_allclose(score[:, 1], model.params_[2] / X[:, 1] - 1, rtol=1e-10)
    assert_array_equal(score[:, 4], 0)


def test_curved_and_discrete_spaces(package):
    domain = ["sphere"] * 3 + ["simplex"] * 3 + ["binary", "categorical", "count"]
    X = curved_and_discrete_rows()
    model, plain = (
        written_in(each, curved_and_discrete, np.zeros(5), domain=domain).fit(X)
        for each in (package, None)
    )
    assert_same_fit(model, plain)


def normal(xp, t, X):
    return t[0] * X[:, 0] - xp.exp(t[1]) * X[:, 0] ** 2 / 2


@pytest.fixture(scope="module")
def heights():
    return np.random.default_rng(2).normal(1, 0.5, (240, 1))


@pytest.mark.parametrize(
    ("package", "method"),
    [("torch", "nce"), ("jax", "contrastive_divergence")],
    indirect=["package"],
)
def test_the_other_methods_approach_maximum_likelihood(package, method, heights):
    model = written_in(package, normal, [0, 0], method=method, random_state=0)
    model.set_params(n_chains=240 if method != "nce" else None).fit(heights)
    precision = 1 / heights.var()
    expected = [heights.mean() * precision, np.log(precision)]
    assert np.all(np.abs(model.params_ - expected) < 2 * model.standard_errors_)


def test_a_held_parameter_and_groups(package, heights):
    options = {"param_names": ["shift", "log precision"], "fixed": ["log precision"]}
    model = written_in(package, normal, [0, np.log(4)], **options)
    model.fit(np.repeat(heights, 2, axis=0), groups=np.repeat(np.arange(240), 2))
    assert_allclose(model.params_, [4 * heights.mean(), np.log(4)], rtol=1e-6)
    assert_allclose(model.standard_errors_, [4 * heights.std(ddof=1) / 240**0.5, np.nan], rtol=1e-4)
    assert model.n_groups_ == 240
    assert "log precision" in str(model.summary())


def test_the_stein_test_tells_a_wrong_energy(package, heights):
    model = written_in(package, normal, [0, 0]).fit(heights)
    rng = np.random.default_rng(3)
    right, wrong = rng.normal(1, 0.5, (240, 1)), 0.5 + rng.exponential(0.5, (240, 1))
    options = {"refit": False, "random_state": 0}
    assert model.goodness_of_fit(right, **options).p_value > 0.05
    assert model.goodness_of_fit(wrong, **options).p_value < 0.01


def gaussian(params, X):
    return params[0] * X[:, 0] - params[1] * X[:, 0] ** 2 / 2


def test_many_rows_of_one_weight(package, monkeypatch):
    """JAX has a program of its own for them, which must ignore the last block's padding."""
    if package == "jax":
        monkeypatch.setattr("unnorm._jax._BLOCKS", (64, 960))
    X = np.random.default_rng(7).normal([1, -5], [0.5, 20], (1000, 2))

    def log_density(t, X):
        return X @ t[:2] - X**2 @ t[2:] / 2

    model = CustomEnergy(log_density, [0, 0, 1, 1], autodiff=package, standard_errors=False).fit(X)
    expected = np.r_[X.mean(axis=0), 1, 1] / np.tile(X.var(axis=0), 2)
    assert_allclose(model.params_, expected, rtol=1e-3)


@pytest.mark.parametrize("package", ["jax"], indirect=True)
def test_the_laplacian_is_the_trace_of_the_hessian(package):
    jax = sys.modules[package]
    from unnorm._jax_laplacian import laplacian

    jnp, rng = jax.numpy, np.random.default_rng(8)
    W, x, directions = rng.normal(size=(3, 4)), rng.normal(size=3), rng.normal(size=(2, 3))

    def f(x):
        u = jax.nn.softplus(x @ W)
        chained = jax.lax.scan(lambda total, v: (jnp.sin(total * v), total), x[0], x)[0]
        chosen = jnp.where(u > 1, u * u, 1 / u).sum() + jnp.sort(x)[0] ** 3 + u[jnp.argmax(u)]
        broadcast = jnp.tanh(x[0] * W + x[:, None]).sum()
        return jax.nn.logsumexp(u) + chained + chosen + broadcast + jnp.log1p(x**2).prod()

    found, hessian = jax.jit(lambda x, v: (laplacian(f, x, v), jax.hessian(f)(x)))(x, directions)
    assert found == pytest.approx(np.trace(directions @ np.array(hessian) @ directions.T), rel=1e-4)


def test_files_and_pickles(package, heights, tmp_path):
    model = CustomEnergy(gaussian, [0, 1], autodiff=package).fit(heights)
    model.save(tmp_path / "model")
    for copy in (
        unnorm.load(tmp_path / "model", log_density=gaussian),
        pickle.loads(pickle.dumps(model)),
    ):
        assert copy.autodiff == package
        assert_array_equal(copy.grad_log_density(heights), model.grad_log_density(heights))


def test_a_constant_that_changes_is_seen(package, heights, tmp_path):
    unit = [1.0]

    def log_density(params, X):
        return gaussian(params, X / unit[0])

    CustomEnergy(gaussian, [0, 1], autodiff=package).fit(heights).save(tmp_path / "model")
    for unit[0] in 2.0, 3.0:
        model = unnorm.load(tmp_path / "model", log_density=log_density)
        assert_allclose(model.log_unnormalized(heights), log_density(model.params_, heights))


def test_the_packages_own_precision_is_left_alone(package, heights):
    CustomEnergy(gaussian, [0, 1], autodiff=package).fit(heights)
    xp = arrays_of(package)
    assert xp.ones(1).dtype == xp.float32


@pytest.mark.parametrize(
    ("energy", "words"),
    [
        (lambda xp, t, X: normal(xp, t, X).sum(), "must return shape"),
        (lambda xp, t, X: xp.asarray(normal(xp, t, X), dtype=xp.float32), "float64"),
        (lambda xp, t, X: np.asarray(normal(xp, t, X)), "in place of NumPy"),
        (lambda xp, t, X: normal(xp, t, X - X.mean()), "batch"),
    ],
)
def test_a_faulty_energy_is_refused(package, heights, energy, words):
    with pytest.raises((TypeError, ValueError), match=words):
        written_in(package, energy, [0, 0]).fit(heights)


@pytest.mark.filterwarnings("ignore:there are no standard errors|the fit stalled")
def test_a_kink_is_flagged_although_the_derivatives_miss_it(package, heights):
    def kinked(xp, t, X):
        return -t[0] * X[:, 0] ** 2 - xp.abs(X[:, 0] - 1)

    with pytest.warns(unnorm.FitWarning, match="not smooth"):
        written_in(package, kinked, [1]).fit(heights)


def test_wrong_options(heights):
    with pytest.raises(ValueError, match="autodiff"):
        CustomEnergy(gaussian, [0, 1], autodiff="numpy").fit(heights)
    with pytest.raises(ValueError, match="finds gradient itself"):
        CustomEnergy(gaussian, [0, 1], gaussian, autodiff="jax").fit(heights)


def test_a_missing_package_is_named(heights, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r"pip install 'unnorm\[torch\]'"):
        CustomEnergy(gaussian, [0, 1], autodiff="torch").fit(heights)


def test_importing_unnorm_imports_neither_package():
    code = "import sys, unnorm; assert not {'jax', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def correlated_rows(n, d):
    rng = np.random.default_rng(4)
    X = rng.normal(size=(n, d)) @ (np.eye(d) + 0.2 * rng.normal(size=(d, d)))
    return X - X.mean(axis=0)


@pytest.mark.parametrize("is_factored", [False, True])
def test_55_parameters_without_derivatives(is_factored):
    """The estimate is the inverse covariance, and the delta method gives its errors."""
    X, lower, n_points = correlated_rows(120, 10), np.tril_indices(10), [0]

    def precision_of(params):
        L = np.zeros((10, 10))
        L[lower] = params
        return L @ L.T if is_factored else L + np.tril(L, -1).T

    def log_density(params, X):
        n_points[0] += len(X)
        return -np.einsum("ij,ij->i", X @ precision_of(params), X) / 2

    model = CustomEnergy(log_density, np.eye(10)[lower]).fit(X)
    K = np.linalg.inv(X.T @ X / len(X))
    assert_allclose(precision_of(model.params_), K, atol=1e-3)
    slopes = np.transpose(
        [
            (precision_of(model.params_ + e) - precision_of(model.params_ - e))[lower] / 2
            for e in np.eye(55)
        ]
    )
    Y = X @ K
    errors = (Y[:, lower[0]] * Y[:, lower[1]]).std(axis=0) / len(X) ** 0.5
    assert_allclose(np.diag(slopes @ model.params_covariance_ @ slopes.T) ** 0.5, errors, rtol=0.01)
    gradient_by_differences = 2 * 55 * 21 * len(X)
    assert n_points[0] < 40 * gradient_by_differences


def student(t, X):
    """Six columns, and the normal gap between any two more."""
    gaps = np.diff(X[:, 6:]) ** 2 @ t[12:]
    return -2.5 * np.log1p((X[:, :6] * t[:6] - t[6:12]) ** 2 / 4).sum(axis=1) - gaps / 2


def weighted_student_gradient(t, X, c):
    u = X[:, :6] * t[:6] - t[6:12]
    slopes = -5 * u / (4 + u**2)
    return np.r_[c @ (slopes * X[:, :6]), -c @ slopes, -c @ np.diff(X[:, 6:]) ** 2 / 2]


def test_errors_from_values_match_those_from_gradients():
    """A Student density is no exponential family, so its Hessian is not the Gauss–Newton matrix.

    Two nearly equal columns make up most of the loss, but must not spoil the others' errors.
    """
    rng = np.random.default_rng(5)
    X, pair = rng.standard_t(4, (240, 6)), rng.normal(size=(240, 2)) @ [[1, 1], [0, 0.03]]
    start, errors = np.repeat([1.0, 0], 6), []
    for given in None, weighted_student_gradient:
        for rows, first in (X, start), (np.c_[X, pair], np.r_[start, 1000]):
            model = CustomEnergy(student, first, weighted_gradient=given).fit(rows)
            assert model.converged_
            errors.append(model.standard_errors_[:12])
    assert_allclose(errors[1:], [errors[0]] * 3, rtol=0.01)


@pytest.mark.filterwarnings("ignore:the fit stalled")
def test_a_flat_direction_is_found_from_values():
    def log_density(t, X):
        return X @ t[:6] - X**2 @ t[6:12] / 2 + t[12] * (X[:, 0] + X[:, 1])

    with pytest.warns(unnorm.FitWarning, match="along these parameters: 0, 1, 12"):
        CustomEnergy(log_density, np.ones(13)).fit(correlated_rows(240, 6))


def test_a_score_matching_loss_is_used_and_checked(heights):
    def loss(t, X, a, h, sign=1):
        score = t[0] - t[1] * X
        slope = a + h * score
        gradient = [slope.sum(), -(slope * X + h).sum()]
        return a * score + h * (score**2 / 2 - sign * t[1]), gradient

    model = CustomEnergy(gaussian, [0, 1], score_matching_loss=loss).fit(heights)
    assert_allclose(model.params_, np.r_[heights.mean(), 1] / heights.var(), rtol=1e-5)
    with pytest.raises(ValueError, match="loss in column 0 is off"):
        model.set_params(score_matching_loss=partial(loss, sign=-1)).fit(heights)


def test_two_thousand_parameters_need_no_matrix_of_gradients():
    d, upper = 64, np.triu_indices(64, 1)
    X = np.random.default_rng(6).choice([-1.0, 1.0], (48, d))

    def log_density(t, X):
        J = np.zeros((d, d))
        J[upper] = t[d:]
        return np.einsum("ij,ij->i", X @ J + t[:d], X)

    def weighted_gradient(_, X, c):
        return np.r_[c @ X, ((X.T * c) @ X)[upper]]

    start = np.zeros(d * (d + 1) // 2)
    model = CustomEnergy(
        log_density, start, weighted_gradient=weighted_gradient, domain="binary", ridge=1
    )
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) * (d + 1) * len(start) / 4
    J = np.zeros((d, d))
    J[upper] = model.params_[d:]
    residuals = X - np.tanh(model.params_[:d] + X @ (J + J.T))
    pulls = np.r_[residuals.sum(axis=0), (X.T @ residuals + residuals.T @ X)[upper]] / len(X)
    assert_allclose(model.params_, pulls, atol=1e-5)  # The ridge balances the pseudo-likelihood.
