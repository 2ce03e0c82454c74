import pickle
import signal
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq, nnls
from scipy.stats import kurtosis
from skimage.io import imread
from sklearn import decomposition, linear_model
from sklearn.datasets import load_iris
from sklearn.decomposition import DictionaryLearning, MiniBatchDictionaryLearning
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

import panel
import unnorm
from support import (
    PHOTOGRAPHS,
    ROOT,
    assert_conforms,
    fit_in_threads,
    load_without_text,
    mixed_atoms,
)
from unnorm import SparseCoding, _interrupt, sparse_encode, vision
from unnorm._data import Data
from unnorm._library import CANCELLED, OK, callback, pending
from unnorm._transformer import transform_with

X, ATOMS = mixed_atoms(3000)
FEW = X[:200]


@pytest.fixture(scope="module")
def fitted():
    return SparseCoding(32, alpha=0.1, random_state=0).fit(X)


def changed(model, **parameters):
    return pickle.loads(pickle.dumps(model)).set_params(**parameters)


def costs(rows, atoms, codes, alpha):
    return ((rows - codes @ atoms) ** 2).sum(axis=1) / 2 + alpha * abs(codes).sum(axis=1)


def n_recovered(model):
    return np.sum(abs(ATOMS @ model.components_.T).max(axis=1) > 0.98)


@pytest.mark.parametrize("parameters", [{}, {"prior": "cauchy", "alpha": 1}, {"batch_size": 500}])
def test_conforms_to_scikit_learn(parameters):
    start = "it shuffles the rows, from which the starting atoms are drawn"
    model = SparseCoding(3, alpha=0.1, max_iter=3).set_params(**parameters)
    assert_conforms(model, {"check_sample_weight_equivalence_on_dense_data": start})


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("algorithm", ["lasso_lars", "lasso_cd"])
def test_no_row_costs_more_than_with_scikit_learn(algorithm, positive):
    options = {"alpha": 0.05, "algorithm": algorithm, "positive": positive}
    theirs = costs(FEW, ATOMS, decomposition.sparse_encode(FEW, ATOMS, **options), 0.05)
    for dtype, margin in (np.float64, 1e-12), (np.float32, 1e-6):
        codes = sparse_encode(FEW.astype(dtype), ATOMS, **options)
        assert codes.dtype == dtype
        assert np.all(costs(FEW, ATOMS, codes, 0.05) <= theirs + margin)


def test_no_penalty_and_no_negative_codes_is_non_negative_least_squares():
    codes = sparse_encode(FEW, ATOMS[:12], alpha=0, positive=True)
    assert_allclose(codes, [nnls(ATOMS[:12].T, row)[0] for row in FEW], atol=1e-10)


def test_pursuit_is_scikit_learns():
    expected = linear_model.orthogonal_mp(ATOMS.T, FEW.T, n_nonzero_coefs=5).T
    assert_allclose(sparse_encode(FEW, ATOMS, algorithm="omp", n_nonzero_coefs=5), expected)
    rows = FEW[(FEW**2).sum(axis=1) > 0.05]
    expected = linear_model.orthogonal_mp(ATOMS.T, rows.T, tol=0.05).T
    assert_allclose(sparse_encode(rows, ATOMS, algorithm="omp", residual=0.05), expected)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-3)])
def test_a_large_dictionary_gives_scikit_learns_codes_on_any_threads(dtype, tolerance):
    rng = np.random.default_rng(0)
    atoms = rng.normal(size=(403, 61))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    rows = rng.normal(size=(75, 61))
    for options in {"algorithm": "omp", "n_nonzero_coefs": 4}, {"algorithm": "lasso_lars"}:
        found = []
        for n_threads in 1, 3:
            with threadpool_limits(n_threads, "openmp"):
                found.append(sparse_encode(rows.astype(dtype), atoms, **options))
        assert_array_equal(*found)
        expected = decomposition.sparse_encode(rows, atoms, **options)
        assert_allclose(found[0], expected, atol=tolerance)


def test_planted_atoms_are_recovered(fitted):
    assert fitted.converged_ and n_recovered(fitted) >= 30
    assert n_recovered(changed(fitted, batch_size=256).fit(X.astype(np.float32))) >= 30
    assert (
        n_recovered(
            changed(
                fitted,
                prior="cauchy",
                alpha=0.01,
                cauchy_scale=0.2,
                dict_init=fitted.components_,
                tol=1e-2,
            ).fit(X[:1000])
        )
        >= 30
    )


def test_the_fit_describes_its_own_codes(fitted):
    codes = fitted.transform(X)
    cost = costs(X, fitted.components_, codes, 0.1).mean()
    assert_allclose([-fitted.score(X), fitted.objective_trace_[-1]], cost)
    assert_allclose(fitted.usage_, np.mean(codes != 0, axis=0))
    assert_allclose(fitted.code_scales_**2, np.mean(codes**2, axis=0))
    assert_allclose(fitted.noise_variance_, np.mean((X - fitted.reconstruct(X)) ** 2))
    assert_allclose(fitted.inverse_transform(codes), codes @ fitted.components_, atol=1e-12)


def test_weights_are_repeated_rows_and_an_outlier_of_no_weight_is_not_seen():
    rows, weights = X[:500].copy(), np.arange(500) % 6
    rows[0] = 1e9
    for batch_size in None, 200:
        model = SparseCoding(8, alpha=0.2, batch_size=batch_size, tol=1e-3, random_state=0)
        expected = model.fit(rows.repeat(weights, axis=0)).components_
        assert_allclose(model.fit(rows, sample_weight=weights).components_, expected, atol=1e-8)


def test_too_large_an_alpha_is_told_the_largest_that_works(fitted):
    gappy = np.where(np.arange(16) == 3, np.nan, FEW)
    largest = abs(np.nan_to_num(gappy) @ fitted.components_.T).max()
    for sparse in False, True:
        with pytest.warns(unnorm.FitWarning, match=f"largest useful alpha .* is {largest:g}"):
            changed(fitted, transform_alpha=50, sparse_output=sparse).transform(gappy)
    assert np.count_nonzero(changed(fitted, transform_alpha=0.999 * largest).transform(gappy)) == 1
    with pytest.warns(unnorm.FitWarning, match="largest useful alpha"):
        SparseCoding(4, alpha=50).fit(X)


def test_sparse_output_never_forms_the_dense_codes(fitted):
    sparse = changed(fitted, sparse_output=True)
    codes = sparse.transform(X)
    assert codes.has_canonical_format
    assert_array_equal(codes.toarray(), fitted.transform(X))
    assert_allclose(sparse.inverse_transform(codes), fitted.reconstruct(X), atol=1e-12)
    tracemalloc.start()
    codes = sparse_encode(X, np.tile(ATOMS, (30, 1)), alpha=0.1, sparse_output=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < np.prod(codes.shape)


def test_missing_cells_are_learned_through_and_filled():
    blank = np.random.default_rng(0).random(X.shape) < 0.15
    gappy = np.where(blank, np.nan, X)
    model = SparseCoding(32, alpha=0.1, tol=1e-5, random_state=0).fit(gappy)
    assert n_recovered(model) >= 30
    filled = model.set_params(transform_alpha=0.01).impute(gappy)
    assert_array_equal(filled[~blank], X[~blank])
    assert np.std((filled - X)[blank]) < 0.3 * np.std(X)


def test_a_saved_model_encodes_and_samples_alike(fitted, tmp_path):
    model = changed(fitted, transform_algorithm="omp", transform_n_nonzero_coefs=2)
    model.save(tmp_path / "model")
    loaded = unnorm.load(tmp_path / "model")
    assert_array_equal(loaded.transform(FEW), model.transform(FEW))
    assert set(np.count_nonzero(loaded.transform(FEW), axis=1)) == {2}
    assert_array_equal(loaded.sample(5, random_state=1), fitted.sample(5, random_state=1))
    assert_allclose(loaded.sample(20_000).var(), X.var(), rtol=0.25)


@pytest.mark.parametrize(
    "changes",
    [{"transform_alpha": 0.01}, {"transform_alpha": 0}, {"transform_algorithm": "omp"}],
)
def test_the_encoder_is_saved_for_other_languages(changes, fitted, tmp_path):
    model = changed(fitted, **changes)
    model.save(tmp_path / "model")
    loaded = load_without_text(tmp_path / "model")
    assert changes.items() <= loaded.get_params().items()
    assert_array_equal(transform_with(loaded._model, Data(FEW), 32), model.transform(FEW))
    assert (model.transform(FEW) != fitted.transform(FEW)).any()
    assert_array_equal(loaded.usage_, fitted.usage_)
    assert loaded.score(FEW) == fitted.score(FEW)


def test_transform_alpha_steers_the_codes_and_not_the_fit():
    plain, steered = (
        SparseCoding(48, alpha=0.5, transform_alpha=alpha, tol=1e-2, random_state=0).fit(X[:200])
        for alpha in (None, 0.01)
    )
    assert_array_equal(steered.components_, plain.components_)
    expected = unnorm.sparse_encode(FEW, plain.components_, alpha=0.01)
    assert_array_equal(steered.transform(FEW), expected)
    with pytest.raises(ValueError, match="transform_alpha"):
        steered.set_params(transform_alpha=-1).transform(FEW)


@pytest.mark.parametrize("batch_size", [None, 256])
def test_a_warm_start_carries_on(batch_size, fitted):
    model = changed(fitted, batch_size=batch_size, max_iter=2)
    with pytest.warns(ConvergenceWarning):
        model.fit(X)
    assert model.set_params(max_iter=1000, warm_start=True).fit(X).converged_
    assert_allclose(model.score(X), fitted.score(X), rtol=0.03)


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"alpha": -1}, "alpha"),
        ({"prior": "normal"}, "'cauchy'"),
        ({"cauchy_scale": 0}, "cauchy_scale"),
        ({"batch_size": 0}, "batch_size"),
        ({"dict_init": np.ones((3, 5))}, "dict_init"),
        ({"dict_init": np.full((3, 16), np.nan)}, "dict_init"),
        ({"transform_algorithm": "threshold"}, "'omp'"),
        ({"transform_n_nonzero_coefs": 1.5}, "n_nonzero_coefs"),
        ({"transform_alpha": -1}, "alpha"),
    ],
)
def test_bad_parameters_are_named(parameters, words):
    with pytest.raises(ValueError, match=words):
        SparseCoding(**parameters).fit(FEW).transform(FEW)


def test_photographs_give_oriented_atoms_and_sparser_codes():
    images = [vision.whiten_image(imread(path)) for path in PHOTOGRAPHS]
    rng = np.random.default_rng(0)
    rows = rng.permutation(vision.sample_patches(images, 8, 20_000, random_state=0))
    held_out, training = np.split(rows.astype(np.float32), [2000])
    model = SparseCoding(128, alpha=1, batch_size=500, tol=1e-3, random_state=0).fit(training)

    power = abs(np.fft.fft2(model.components_.reshape(-1, 8, 8), (32, 32))) ** 2
    angles = np.arctan2(np.fft.fftfreq(32)[:, None], np.fft.fftfreq(32))
    oriented = abs((power * np.exp(2j * angles)).sum((1, 2))) > power.sum((1, 2)) / 2
    assert oriented.mean() > 0.75

    def kurtosis_at_a_tenth_of_the_variance(atoms):
        def excess(alpha):
            rebuilt = sparse_encode(held_out, atoms, alpha=alpha) @ atoms
            return np.var(held_out - rebuilt) / np.var(held_out) - 0.1

        alpha = brentq(excess, 0.1, 2, xtol=1e-3)
        return kurtosis(sparse_encode(held_out, atoms, alpha=alpha), axis=None)

    random = rng.normal(size=(128, 64))
    random /= np.linalg.norm(random, axis=1, keepdims=True)
    learned, unlearned = map(kurtosis_at_a_tenth_of_the_variance, (model.components_, random))
    assert learned > 2 * unlearned


def test_each_argument_of_scikit_learn_is_taken_or_on_the_page():
    page = (ROOT / "docs/models/sparse-coding.md").read_text()
    theirs = DictionaryLearning().get_params() | MiniBatchDictionaryLearning().get_params()
    assert [name for name in theirs if f"`{name}`" not in page] == []
    hinted = SparseCoding(4, tol=0.1, random_state=0, fit_algorithm="cd", n_jobs=2).fit(FEW)
    plain = SparseCoding(4, tol=0.1, random_state=0).fit(FEW)
    assert_array_equal(hinted.components_, plain.components_)


def atoms_spanning(ratio, shape=(20, 6)):
    atoms = np.random.default_rng(0).normal(size=shape)
    return atoms * (np.geomspace(1, ratio, len(atoms)) / np.linalg.norm(atoms, axis=1))[:, None]


@pytest.mark.parametrize(("ratio", "alpha"), [(1e4, 0.1), (10, 1e-3), (1, 1e-2), (1, 1e-5)])
def test_single_precision_codes_reach_the_minimum(ratio, alpha):
    atoms = atoms_spanning(ratio)
    rows = np.random.default_rng(1).normal(size=(500, 6)).astype(np.float32)
    exact = sparse_encode(rows.astype(float), atoms, alpha=alpha)
    pulls = (rows - exact @ atoms) @ atoms.T / alpha
    assert abs(pulls).max() < 1 + 1e-6
    assert_allclose(pulls[exact != 0], np.sign(exact[exact != 0]), atol=1e-6)
    narrow = sparse_encode(rows, atoms, alpha=alpha).astype(float)
    assert_allclose(costs(rows, atoms, narrow, alpha), costs(rows, atoms, exact, alpha), rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_pursuit_compares_atoms_at_unit_length(dtype):
    atoms, rng = atoms_spanning(1e4, (80, 64)), np.random.default_rng(1)
    planted = rng.permuted(np.tile(np.r_[1.0, -1.5, np.zeros(78)], (200, 1)), axis=1)
    planted /= np.linalg.norm(atoms, axis=1)
    rows = (planted @ atoms).astype(dtype)
    codes = sparse_encode(rows, atoms, algorithm="omp", n_nonzero_coefs=2)
    assert_allclose(codes, planted, rtol=1e-4)


def test_cauchy_codes_of_unequal_atoms_are_stationary():
    atoms = atoms_spanning(1e4, (6, 10))
    rows = np.random.default_rng(1).normal(size=(50, 10))
    codes = sparse_encode(rows, atoms, alpha=0.1, prior="cauchy")
    assert_allclose((rows - codes @ atoms) @ atoms.T, 0.2 * codes / (1 + codes**2), atol=1e-4)


def test_minibatches_take_no_notice_of_the_weights_sum():
    model = SparseCoding(32, alpha=0.1, batch_size=500, tol=1e-2, random_state=0)
    plain = model.fit(X).components_
    assert_allclose(model.fit(X, sample_weight=np.full(len(X), 2.0**-12)).components_, plain)


@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_minibatches_come_near_the_full_fit_at_any_scale(fitted, scale):
    model = SparseCoding(32, alpha=0.1 * scale, batch_size=100, random_state=0)
    model.fit(scale * X)
    assert model.score(scale * X) / scale**2 == pytest.approx(fitted.score(X), rel=0.03)


def test_a_loose_tolerance_does_not_end_the_warm_up():
    assert SparseCoding(32, alpha=0.1, batch_size=100, tol=10, random_state=0).fit(X).n_iter_ == 2


def test_many_atoms_warm_up_for_only_one_epoch():
    assert SparseCoding(64, alpha=0.3, batch_size=256, tol=10, random_state=0).fit(FEW).n_iter_ == 2


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_shards_share_minibatches(fitted, dtype):
    def make():
        return SparseCoding(32, alpha=0.1, batch_size=100, random_state=0)

    first, *others = fit_in_threads(make, np.split(X.astype(dtype), [0, 700]))
    for other in others:
        assert_array_equal(other.components_, first.components_)
    assert first.score(X) == pytest.approx(fitted.score(X), rel=0.03)


@pytest.mark.parametrize("n_rows", [1, 40])
@pytest.mark.parametrize("lengths", [1, np.geomspace(1e-3, 1e3, 27)[:, None]])
def test_pursuit_in_float_agrees_with_double(n_rows, lengths):
    rows, atoms = X[:n_rows, :13], ATOMS[:27, :13]
    atoms = lengths * atoms / np.linalg.norm(atoms, axis=1, keepdims=True)
    wide, narrow = (
        sparse_encode(rows.astype(dtype), atoms, algorithm="omp", n_nonzero_coefs=3)
        for dtype in "df"
    )
    assert narrow.dtype == np.float32
    assert_allclose(narrow, wide, rtol=1e-3)


@pytest.mark.parametrize(
    ("atoms", "message"), [(ATOMS[:, 1:], "columns"), (ATOMS * np.inf, "dictionary.*infinite")]
)
def test_a_bad_dictionary_is_refused(atoms, message):
    with pytest.raises(ValueError, match=message):
        sparse_encode(FEW, atoms)


@pytest.mark.parametrize("name", ["algorithm", "positive", "sparse_output"])
def test_an_array_for_an_option_is_refused_by_name(name):
    with pytest.raises(ValueError, match=name):
        sparse_encode(FEW, ATOMS, **{name: np.ones(2)})


def test_a_masked_dictionary_is_refused():
    with pytest.raises(ValueError, match="dictionary has masked cells"):
        sparse_encode(FEW, np.ma.masked_greater(ATOMS, 0.5))


def test_a_wild_cell_takes_one_atom_and_leaves_the_others_their_fit():
    rows = load_iris().data
    rows[75, 2] = 9999999
    rest = np.delete(rows, 75, axis=0)
    axes = np.linalg.svd(rows, full_matrices=False)[2]
    atoms = SparseCoding(4, random_state=0).fit(rows).components_
    found, plain = (costs(rest, A, sparse_encode(rest, A), 1).mean() for A in (atoms, axes))
    assert abs(atoms[:, 2]).max() > 1 - 1e-9
    assert found < plain - 1


@pytest.mark.parametrize(
    "options",
    [
        {"n_nonzero_coefs": 2},
        {"residual": 0.1},
        {"cauchy_scale": 2},
        {"alpha": 2, "algorithm": "omp"},
        {"prior": "cauchy", "algorithm": "omp"},
    ],
    ids=str,
)
def test_encoding_points_out_an_option_outside_its_mode(options):
    with pytest.warns(unnorm.FitWarning, match=f"{next(iter(options))} has no effect"):
        sparse_encode(FEW, ATOMS, **options)


def test_encoding_keeps_nothing_from_an_earlier_call():
    rows = np.array([[3.0, -2.0]])
    for alpha, atoms in [
        (1, np.eye(2)),
        (1, -np.eye(2)),
        (0.5, np.eye(2)),
        (np.int8(1), np.eye(2)),
    ]:
        expected = (rows - alpha * np.sign(rows)) @ atoms
        assert_allclose(sparse_encode(rows, atoms, alpha=alpha), expected)
    with pytest.raises(ValueError, match="alpha must be a number"):
        sparse_encode(rows, np.eye(2), alpha=[1])


@pytest.mark.parametrize("options", [{}, {"sparse_output": True}, {"prior": "cauchy"}], ids=str)
def test_ctrl_c_stops_encoding_between_rows(options, monkeypatch):
    """So many polls come only from within the pass, and none follows the one that cancels."""
    random, polls = np.random.default_rng(0), []
    rows, atoms = random.normal(size=(20_000, 64)), random.normal(size=(256, 64)) / 8

    def poll():
        polls.append(None)
        if len(polls) == 4:
            signal.getsignal(signal.SIGINT)(signal.SIGINT, None)
        return OK if pending.error is None else CANCELLED

    monkeypatch.setattr(_interrupt, "_poll", callback(poll))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with threadpool_limits(1), pytest.raises(KeyboardInterrupt):
            sparse_encode(rows, atoms, alpha=2, **options)
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(polls) == 4


@pytest.mark.parametrize(
    ("name", "form", "k"), [("ccard", "after PCA", 5), ("digits", "standardised", 16)]
)
def test_no_default_fit_ends_above_one_from_the_principal_axes(name, form, k):
    rows = panel.rows(name, form)[:: 2 if name == "ccard" else 1]
    axes = np.linalg.svd(rows, full_matrices=False)[2][:k]
    to_match = SparseCoding(k, dict_init=axes).fit(rows).score(rows)
    for seed in range(3):
        assert SparseCoding(k, random_state=seed).fit(rows).score(rows) > to_match - panel.MARGIN
