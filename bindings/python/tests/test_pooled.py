import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import special
from sklearn.exceptions import ConvergenceWarning

import unnorm
from support import PHOTOGRAPHS, assert_conforms
from unnorm._pooled import ISA, TopographicICA, TwoLayerModel


def mixed_groups(sizes, n_rows, seed=0):
    """Mixed sources whose groups each have density ∝ exp −|s|, and the mixing matrix."""
    rng = np.random.default_rng(seed)
    scales = np.sqrt(rng.chisquare(np.add(sizes, 1), size=(n_rows, len(sizes))))
    sources = rng.normal(size=(n_rows, sum(sizes))) * np.repeat(scales, sizes, axis=1)
    mixing = rng.normal(size=(sum(sizes), sum(sizes)))
    return sources @ mixing.T, mixing


def pooled_groups(model, mixing):
    """The sets of sources that the model's pools respond to, ignoring faint pools."""
    weights = model.pooling_ @ (model.components_ @ mixing) ** 2
    return {tuple(np.flatnonzero(row > 0.3)) for row in weights if row.max() > 0.3}


# Several checks set n_components to 1, which only subspaces of 1 allow.
@pytest.mark.parametrize(
    "estimator",
    [ISA(subspace_size=1, max_iter=2), TopographicICA(max_iter=2), TwoLayerModel(max_iter=2)],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learn_checks(estimator):
    assert_conforms(estimator)


@pytest.mark.parametrize("method", ["likelihood", "score_matching"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_isa_finds_the_subspaces(dtype, method):
    X, mixing = mixed_groups([3, 3, 3], 10_000)
    isa = ISA(subspace_size=3, method=method, random_state=0).fit(X.astype(dtype))
    assert isa.converged_
    assert pooled_groups(isa, mixing) == {(0, 1, 2), (3, 4, 5), (6, 7, 8)}
    assert_array_equal(isa.pooling_, np.kron(np.eye(3), np.ones(3)))
    assert_allclose(isa.inverse_transform(isa.transform(X)), X, atol=1e-9)


@pytest.mark.parametrize(("n", "epsilon"), [(1, 1e-6), (2, 1.0), (5, 100.0), (40, 0.1)])
def test_log_partition_is_a_bessel_function(n, epsilon):
    X, _ = mixed_groups([n, n], 500)
    with pytest.warns(ConvergenceWarning):
        isa = ISA(subspace_size=n, epsilon=epsilon, max_iter=0, random_state=0).fit(X)
    order, delta = (n + 1) / 2, epsilon**0.5
    each = 2 * (2 * np.pi) ** (order - 1) * delta**order * special.kv(order, delta)
    assert_allclose(isa.log_partition_, 2 * np.log(each) - np.linalg.slogdet(isa.components_)[1])


def test_likelihood_is_the_books_objective_and_picks_the_subspace_size():
    X, _ = mixed_groups([3, 3, 3, 3], 6000)
    fits = {n: ISA(subspace_size=n, random_state=0).fit(X[:4000]) for n in (1, 2, 3, 4, 6)}
    assert max(fits, key=lambda n: fits[n].score(X[4000:])) == 3

    model = TopographicICA((3, 4), random_state=0).fit(X)
    y = model.transform(X)
    y /= y.std()
    assert_allclose(np.cov(y.T, bias=True), np.eye(12), atol=1e-10)
    expected = np.sqrt(y**2 @ model.pooling_.T + 0.1).sum(axis=1).mean()
    assert_allclose([model.objective(X), -model.score(X), model.objective_trace_[-1]], expected)


@pytest.mark.parametrize("method", ["likelihood", "score_matching"])
@pytest.mark.parametrize("model", [ISA(subspace_size=4), TopographicICA()], ids=["isa", "grid"])
def test_components_are_not_dropped_in_silence(model, method):
    X, _ = mixed_groups([4, 4, 4, 1], 2000)
    model.set_params(n_components=None, method=method, tol=1e-2, random_state=0)
    with pytest.warns(unnorm.FitWarning, match="rank 13, but only the 12 strongest"):
        model.fit(X)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.set_params(n_components=12).fit(X)


def test_two_layers_find_groups_that_they_were_not_told():
    X, mixing = mixed_groups([4, 1, 2, 3], 20_000)
    model = TwoLayerModel(random_state=0).fit(X)
    assert pooled_groups(model, mixing) == {(0, 1, 2, 3), (4,), (5, 6), (7, 8, 9)}
    assert model.pooling_.min() == 0
    assert_allclose(model.transform(X).std(axis=0), 1)


def test_a_pooling_of_ones_own():
    X, mixing = mixed_groups([1, 3, 2], 10_000)
    pooling = np.repeat(np.eye(3), [2, 1, 3], axis=1)
    model = TwoLayerModel(init={"pooling": pooling}, fixed=["pooling"], random_state=0).fit(X)
    assert_array_equal(model.pooling_, pooling)
    assert pooled_groups(model, mixing) == {(0,), (1, 2, 3), (4, 5)}


def test_topographic_density_and_objective_are_the_equations():
    X, _ = mixed_groups([4, 4, 4], 2000)
    with pytest.warns(ConvergenceWarning):
        model = TopographicICA((4, 5), method="score_matching", epsilon=0.5, max_iter=10)
        model.set_params(random_state=0).fit(X)
    M, y = model.pooling_, model.transform(X)
    assert model.grid_shape_ == (4, 5)
    assert_array_equal(np.flatnonzero(M[0]), [0, 1, 4, 5, 6, 9, 15, 16, 19])
    roots = np.sqrt(y**2 @ M.T + 0.5)
    assert_allclose(model.log_unnormalized(X), -roots.sum(axis=1))

    W = model.components_ @ np.linalg.inv(model.whitening_)
    b = 1 / roots @ M
    psi = -(b * y) @ W
    bends = (((M * y[:, None]) @ W) ** 2).sum(axis=2) / roots**3
    terms = bends.sum(axis=1) - b @ (W**2).sum(axis=1) + (psi**2).sum(axis=1) / 2
    assert_allclose(model.objective(X), terms.mean())
    assert_allclose(model.grad_log_density(X), psi @ model.whitening_, atol=1e-10)


@pytest.mark.filterwarnings("ignore")
def test_the_floor_keeps_isa_a_density_on_photographs():
    patches = unnorm.vision.sample_patches(map(Image.open, PHOTOGRAPHS), 12, 15_000, random_state=0)
    X = unnorm.vision.ContrastNormalization().fit_transform(patches).astype(np.float32)
    isa = ISA(64, 4, method="score_matching", max_iter=150, random_state=1).fit(X)
    W, M = isa.components_ @ np.linalg.pinv(isa.whitening_), isa.pooling_
    precision = W.T * ((M @ (W**2).sum(axis=1) + 1) ** -0.5 @ M) @ W
    assert np.linalg.eigvalsh(precision)[0] > 0.4
    assert_allclose(isa.objective_trace_[-1], isa.objective(X), rtol=1e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "model",
    [ISA(6, 3, epsilon=0.3), TopographicICA((1, 6), 2), TwoLayerModel(7, 3, start_pool_size=4)],
    ids=lambda model: type(model).__name__,
)
def test_a_file_without_its_description_loads_as_the_right_class(model, tmp_path):
    X, _ = mixed_groups([3, 3], 500)
    parameters = model.get_params()
    model.set_params(max_iter=3).fit(X)._model.save(tmp_path / "model")
    loaded = unnorm.load(tmp_path / "model")
    assert type(loaded) is type(model)
    assert loaded.get_params() == parameters
    assert_array_equal(loaded.log_unnormalized(X), model.log_unnormalized(X))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (ISA(5, 2), "not a multiple"),
        (ISA(subspace_size=7), "n_features = 6"),
        (ISA(epsilon=0), "epsilon"),
        (TopographicICA((3, 3)), "more filters than components"),
        (TwoLayerModel(method="likelihood"), "score matching"),
        (TopographicICA(16), "grid_shape"),
        (TopographicICA(radius=-1), "radius"),
        (TwoLayerModel(2, n_components=4), "2 filters"),
        (TwoLayerModel(init={"pooling": -np.eye(6)}), "0 or more"),
    ],
)
def test_bad_arguments_are_named(model, words):
    with pytest.raises(ValueError, match=words):
        model.fit(mixed_groups([3, 3], 100)[0])
