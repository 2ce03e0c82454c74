"""Learning from one batch at a time."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.exceptions import NotFittedError

import unnorm
from support import fit_in_threads, load_without_text, mixed_atoms
from unnorm import PCA, FactorAnalysis, FactorMixture, GaussianMixture, SparseCoding, StudentMixture

pytestmark = pytest.mark.filterwarnings("ignore::unnorm.FitWarning")

SHAPES = ["EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE"]
SHAPES += ["VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV"]


def clusters(n_rows, missing=0.0, seed=0):
    """Rows of three overlapping clusters in 5 columns, and the cluster of each."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])
    means, mixing = 2 * rng.normal(size=(3, 5)), np.eye(5) + 0.3 * rng.normal(size=(3, 5, 5))
    X = means[labels] + np.einsum("nij,nj->ni", mixing[labels], rng.normal(size=(n_rows, 5)))
    return np.where(rng.random(X.shape) < missing, np.nan, X), labels


def learn(model, X, size, **by_row):
    for first in range(0, X.shape[0], size):
        part = slice(first, first + size)
        model.partial_fit(X[part], **{name: values[part] for name, values in by_row.items()})
    return model


def shortfall(model, X):
    return clone(model).fit(X).score(X) - model.score(X)


def order_warnings(run):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        run()
    return [w for w in caught if "random order" in str(w.message)]


MODELS = {
    "gaussian": lambda: GaussianMixture(3, random_state=0),
    "outliers": lambda: GaussianMixture(3, outlier_component=True, random_state=0),
    "student": lambda: StudentMixture(3, random_state=0),
    "factor mixture": lambda: FactorMixture(3, 1, random_state=0),
    "pca": lambda: PCA(2),
    "factors": lambda: FactorAnalysis(2, rotation="varimax"),
    "atoms": lambda: SparseCoding(4, 0.5, random_state=0),
}


@pytest.mark.parametrize("name", MODELS)
def test_one_pass_ends_near_the_full_fit(name):
    X, _ = clusters(12_000, missing=0.1 * (name in ("gaussian", "pca", "factors")))
    model = MODELS[name]()
    assert not order_warnings(lambda: learn(model, X, 1500))
    assert model.n_samples_seen_ == len(X)
    assert shortfall(model, X) < 0.02


@pytest.mark.parametrize("shape", SHAPES)
def test_steps_alone_reach_the_fit_of_each_shape(shape):
    X, _ = clusters(6000)
    model = GaussianMixture(3, covariance_type=shape, random_state=0).fit(X[:1500])
    best = pickle.loads(pickle.dumps(model)).set_params(warm_start=True).fit(X).score(X)
    model.means_ = model.means_ + 0.3
    assert best - model.score(X) > 0.1
    assert best - learn(model, X[1500:], 150).score(X) < 0.02


def test_batches_leave_the_local_optimum_of_a_small_fit():
    X, _ = clusters(6000)
    model = GaussianMixture(3, covariance_type="EVE", random_state=0).fit(X[:300])
    assert shortfall(learn(model, X[300:], 150), X) < 0.02


@pytest.mark.parametrize("size", [1, 7, 500])
def test_pca_and_factor_analysis_equal_the_full_fit_in_any_order(size):
    X = load_wine().data
    weights = np.arange(len(X)) % 3 + 1.0
    pca, whole = learn(PCA(3), X, size, sample_weight=weights), PCA(3).fit(X, None, weights)
    assert_allclose(pca.components_, whole.components_, atol=1e-9)
    assert_allclose(pca.singular_values_, whole.singular_values_, rtol=1e-9)
    assert pca.n_samples_ == weights.sum()
    factors, whole = learn(FactorAnalysis(2), X, max(size, 7)), FactorAnalysis(2).fit(X)
    assert_allclose(factors.noise_variance_, whole.noise_variance_, rtol=1e-5)
    assert factors.rmsea_ == pytest.approx(whole.rmsea_)


def test_a_large_offset_costs_pca_no_digits():
    X = load_iris().data
    model = learn(PCA(0.99), X + 1e6, 10)
    assert_allclose(model.explained_variance_, PCA(0.99).fit(X).explained_variance_, rtol=1e-7)


@pytest.mark.parametrize("model", [PCA(2), FactorAnalysis(2)], ids=repr)
def test_wide_rows_are_sketched_whether_dense_or_sparse(model):
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(2, 1100)) * (rng.random((2, 1100)) < 0.2)
    X = rng.normal(size=(600, 2)) @ loadings + (rng.random((600, 1100)) < 0.1)
    whole = clone(model).fit(X).score(X)
    for rows in X, csr_array(X):
        assert whole - learn(clone(model), rows, 300).score(X) < 0.02
    after_a_tiny_batch = clone(model).partial_fit(X[:2]).partial_fit(X[2:])
    assert whole - after_a_tiny_batch.score(X) < 0.1
    X[0, 0] = np.nan
    assert whole - after_a_tiny_batch.partial_fit(X[:1]).partial_fit(X[1:2]).score(X) < 0.1


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("name", MODELS)
def test_a_resumed_fit_equals_one_never_interrupted(name, missing, tmp_path):
    X, _ = clusters(540, missing)
    model = MODELS[name]().partial_fit(X[:500])
    model.save(tmp_path / "model")
    twins = [unnorm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    for each in model, *twins:
        learn(each, X[500:], 4 if missing else 20)
    for twin in twins:
        assert twin._model.to_bytes() == model._model.to_bytes()


def test_a_file_from_another_language_carries_on(tmp_path):
    X, _ = clusters(900)
    model = learn(GaussianMixture(3), X[:600], 200)
    model.save(tmp_path / "model")
    twin = learn(load_without_text(tmp_path / "model"), X[600:], 30)
    assert_array_equal(twin.means_, learn(model, X[600:], 30).means_)


def test_a_dropped_history_leaves_no_row_in_the_file(tmp_path):
    X, _ = clusters(500)
    model = learn(GaussianMixture(3, random_state=0), X, 100)
    assert X[0].tobytes() in model._model.to_bytes()
    model.drop_history().save(tmp_path / "model")
    assert X[0].tobytes() not in (tmp_path / "model").read_bytes()
    assert unnorm.load(tmp_path / "model").partial_fit(X[:10]).n_samples_seen_ == 510


@pytest.mark.parametrize("name", MODELS)
def test_a_small_batch_after_a_fit_moves_it_little(name):
    X, _ = clusters(3000)
    model = MODELS[name]().fit(X)
    before = model.score(X)
    assert model.partial_fit(X[:1]).partial_fit(X[1:4]).score(X) > before - 1e-3
    assert model.fit(X[:100]).n_samples_seen_ == 100


@pytest.mark.parametrize("name", MODELS)
def test_tiny_first_batches_do_no_lasting_harm(name):
    X, _ = clusters(9000, missing=0.02)
    model = learn(MODELS[name](), X[:4], 1).partial_fit(X[4:])
    assert shortfall(model, X) < 0.02


def test_rows_are_held_until_they_suffice():
    X, _ = clusters(100)
    model = GaussianMixture(3, random_state=0)
    with pytest.warns(unnorm.FitWarning, match="rows so far are held.*only 2 samples"):
        model.partial_fit(X[:2])
    with pytest.raises(NotFittedError):
        model.predict(X)
    with pytest.raises(ValueError, match="features"):
        model.partial_fit(X[:, :3])
    assert model.partial_fit(X[2:]).n_samples_seen_ == 100


@pytest.mark.parametrize("n_rows", [1500, 12_000])
def test_sorted_batches_warn_and_are_repaired(n_rows):
    X, labels = clusters(n_rows)
    model = GaussianMixture(3, random_state=0)
    assert order_warnings(lambda: learn(model, X[np.argsort(labels)], n_rows // 12))
    assert shortfall(model, X) < 0.02


def test_batches_sorted_by_their_spread_warn():
    X, _ = mixed_atoms(2000)
    model = SparseCoding(32, 0.1, random_state=0)
    assert order_warnings(lambda: learn(model, X[np.argsort(abs(X).sum(axis=1))], 500))


def test_heavy_tails_and_uneven_batches_raise_no_false_alarm():
    X = np.random.default_rng(0).standard_cauchy((3000, 4))
    X[-1] = 1e6
    model = StudentMixture(1)
    assert not order_warnings(lambda: model.partial_fit(X[:2940]).partial_fit(X[2940:]))


def test_labels_and_starts_keep_the_order_of_the_components():
    X, labels = clusters(1500)
    known = np.where(np.arange(len(X)) % 5 == 0, 2 - labels, -1)
    model = learn(GaussianMixture(3, random_state=0), X, 100, labels=known)
    assert np.mean(model.predict(X) == 2 - labels) > 0.9
    started = GaussianMixture(3, means_init=model.means_, random_state=0)
    assert_allclose(learn(started.partial_fit(X[:4]), X[4:], 374).means_, model.means_, atol=0.2)
    with pytest.raises(ValueError, match="takes no labels"):
        PCA(2).partial_fit(X, labels=labels)


def test_a_wrong_label_is_refused_at_once_by_its_row_in_the_batch():
    X, _ = clusters(100)
    model = GaussianMixture(3, random_state=0)
    for _ in range(2):
        with pytest.raises(ValueError, match="row 1 has the label 7"):
            model.partial_fit(X[:2], labels=[0, 7])
        model.partial_fit(X)


@pytest.mark.parametrize("name", MODELS)
def test_a_batch_may_lack_a_column(name):
    X, _ = clusters(1010)
    X[1000:, 2] = np.nan
    model = MODELS[name]().partial_fit(X[:1000])
    before = model.score(X)
    assert model.partial_fit(X[1000:]).score(X) == pytest.approx(before, abs=0.01)


@pytest.mark.parametrize("name", MODELS)
def test_a_batch_that_fails_changes_nothing(name):
    X, _ = clusters(300)
    model = MODELS[name]().partial_fit(X)
    before = model._model.to_bytes()
    X[3, 1] = np.inf
    with pytest.raises(ValueError, match="row 3, column 1 is infinite"):
        model.partial_fit(X)
    X[3, 1] = 1e200
    with pytest.raises((ValueError, ArithmeticError), match="overflow|out of range"):
        model.partial_fit(X[:5])
    with pytest.raises(ValueError, match="sizes or form"):
        model.set_params(n_components=1).partial_fit(X[10:])
    assert model._model.to_bytes() == before


@pytest.mark.parametrize("name", ["gaussian", "pca", "atoms"])
def test_shards_and_streams_give_the_same_model(name):
    X, _ = clusters(630)
    edges = [slice(0, 2), slice(2, 300), slice(300, 600), slice(600, 630)]
    whole, streamed = MODELS[name](), MODELS[name]()
    for part in edges:
        whole.partial_fit(X[part])
        streamed.partial_fit(lambda part=part: np.array_split(X[part], 2))
    assert streamed.score(X) == whole.score(X)

    class InBatches:
        def fit(self, shard):
            model = MODELS[name]()
            for part in edges:
                shard.X = np.array_split(X[part], 2)[shard.rank]
                model.partial_fit(shard)
            return model

    first, second = fit_in_threads(InBatches, [X, X])
    assert first.score(X) == second.score(X) == pytest.approx(whole.score(X), abs=1e-4)


def test_digits_as_float32():
    X = np.random.default_rng(0).permutation(load_digits().data).astype(np.float32)
    assert abs(shortfall(learn(PCA(10, whiten=True), X, 50), X)) < 1e-6
