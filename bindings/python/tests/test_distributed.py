"""Fits that several processes share."""

import os
import signal

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import unnorm
import unnorm.dask
from support import behaviour, every_method, fit_in_threads, mixed_atoms, mixed_sources

pytestmark = pytest.mark.filterwarnings("ignore:Heywood")

X, _ = mixed_sources(3000)
WEIGHTS = np.random.default_rng(0).integers(0, 4, len(X))


def test_shards_agree_on_a_seed_and_count_all_rows():
    parts = X[:0], X[:10], lambda: [X[10:]]
    first, *others = fit_in_threads(lambda: unnorm.ICA(method="nce"), parts)
    for other in others:
        assert_array_equal(other.components_, first.components_)
    assert {model.n_samples_ for model in fit_in_threads(unnorm.PCA, parts)} == {len(X)}


def test_a_shard_is_transformed_and_scored_on_its_own():
    model = unnorm.ICA(random_state=0)
    shard = unnorm.Shard(X, 0, 1, lambda values: values)
    assert_array_equal(model.fit_transform(shard), model.transform(X))
    assert model.score(shard) == model.score(X)
    with pytest.raises(ValueError, match="allreduce must return the sum"):
        model.fit(unnorm.Shard(X, 0, 1, lambda values: None))


def test_a_short_sum_travels_in_its_header():
    lengths = []

    class CountedShard(unnorm.Shard):
        def _sum_array(self, values):
            lengths.append(len(values))
            return super()._sum_array(values)

    class CountedWhitening(unnorm.Whitening):
        def fit(self, shard):
            return super().fit(CountedShard(**vars(shard)))

    first, _ = fit_in_threads(CountedWhitening, np.split(X, 2))
    assert_allclose(first.transform(X), unnorm.Whitening().fit_transform(X), atol=1e-10)
    assert {length for length in lengths if length > 3} == {128}


@pytest.mark.parametrize(("bad", "words"), [(X * np.nan, "NaN"), (X[0], "2D array")])
def test_one_bad_shard_ends_the_others(bad, words):
    good, failed = fit_in_threads(unnorm.Whitening, [X, bad])
    assert isinstance(good, unnorm.PeerError)
    assert isinstance(failed, ValueError) and words in str(failed)


def test_shards_must_agree_on_names_and_precision():
    frame = pd.DataFrame(X, columns=list("abcd"))
    unlike = {
        "another order": [frame, lambda: [frame[list("badc")]], X[:0]],
        "same dtype": [X.astype(np.float32), X[:0]],
    }
    for words, parts in unlike.items():
        for error in fit_in_threads(unnorm.Whitening, parts):
            assert isinstance(error, ValueError) and words in str(error)
    for model in fit_in_threads(unnorm.PCA, [frame[:9], lambda: [frame[9:]], X[:0]]):
        assert model.n_samples_ == len(X)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=3, **options) as cluster, Client(cluster) as client:
        yield client


def spread(client, rows):
    """Uneven chunks over three workers, of which the second has only an empty one."""
    workers = sorted(client.nthreads())
    parts = zip(np.split(rows, [50, 50, 2000]), [0, 1, 2, 0], strict=True)
    return da.concatenate(
        [
            da.from_delayed(
                client.scatter([part], workers=workers[worker], hash=False)[0],
                part.shape,
                part.dtype,
            )
            for part, worker in parts
        ]
    )


@pytest.mark.parametrize("name", every_method())
def test_dask_reaches_the_fit_in_memory(client, name):
    whole = every_method()[name].fit(X, sample_weight=WEIGHTS)
    shared = unnorm.dask.fit(every_method()[name], spread(client, X), WEIGHTS, client=client)
    assert_allclose(behaviour(shared, X), behaviour(whole, X), atol=1e-4)
    assert_allclose(shared.score(X), whole.score(X), rtol=1e-7)


@pytest.mark.parametrize("batch_size", [None, 1000])
def test_dask_learns_a_dictionary_and_replaces_its_atoms(client, batch_size):
    rows, atoms = mixed_atoms(2 * len(X))
    training, held_out = np.split(rows, 2)
    start = np.vstack([atoms[:29], atoms[:2], np.zeros(16)])
    whole = unnorm.SparseCoding(
        alpha=0.1, dict_init=start, batch_size=batch_size, tol=2e-3, random_state=0
    )
    shared = unnorm.dask.fit(clone(whole), spread(client, training), client=client)
    assert_allclose(shared.score(held_out), whole.fit(training).score(held_out), rtol=0.01)
    assert shared.n_replaced_ >= 3 and shared.usage_.all()


def test_dask_passes_on_warnings_and_errors(client):
    model = unnorm.ICA(max_iter=2, method="score_matching")
    with pytest.warns(ConvergenceWarning):
        unnorm.dask.fit(model, da.from_array(X, chunks=(700, 2)))
    assert_allclose(model.transform(da.from_array(X)), model.transform(X))
    before, bad = model.components_, X.copy()
    bad[60, 1] = np.inf
    with pytest.raises(ValueError, match="among the rows on .*row 10, column 1 is infinite"):
        unnorm.dask.fit(model, spread(client, bad))
    assert_array_equal(model.components_, before)


def test_two_fits_with_equal_arguments_keep_their_own_results(client):
    models = [unnorm.Whitening().fit(rows) for rows in (X, X**2)]
    expected = [model.transform(X) for model in models]
    lazy = da.from_array(X, chunks=(1500, -1))
    blocks = [lazy.map_blocks(model.transform, meta=X[:0]) for model in models]
    assert_allclose(da.compute(*blocks), expected)
    sent = [client.submit(lambda rows, model: model.transform(rows), X, each) for each in models]
    assert_allclose(client.gather(sent), expected)


def test_dask_heeds_masks(client):
    hidden = np.arange(len(X)) % 9 == 0
    masked = np.ma.masked_equal(
        np.where(hidden[:, None] & [True, False, False, False], -999, X), -999
    )
    shared = unnorm.dask.fit(
        unnorm.GaussianMixture(random_state=0), da.from_array(masked, 1000, asarray=False)
    )
    assert_allclose(
        shared.means_, unnorm.GaussianMixture(random_state=0).fit(masked).means_, atol=1e-6
    )
    with pytest.raises(ValueError, match="sample_weight has masked cells"):
        unnorm.dask.fit(unnorm.PCA(), spread(client, X), np.ma.array(WEIGHTS, mask=hidden))


@pytest.mark.parametrize("victim", [0, 2])
def test_losing_a_worker_ends_the_fit(client, victim):
    client.wait_for_workers(3, timeout=120)
    doomed = client.run(os.getpid)[sorted(client.nthreads())[victim]]

    def log_density(params, rows):
        if os.getpid() == doomed and params[0] != 3:
            os.kill(doomed, signal.SIGKILL)
        return -params[0] * (rows**2).sum(axis=1)

    with pytest.raises(unnorm.PeerError, match="was lost"):
        unnorm.dask.fit(unnorm.CustomEnergy(log_density, [3.0]), spread(client, X))
    client.wait_for_workers(3, timeout=120)
    assert unnorm.dask.fit(unnorm.PCA(), spread(client, X)).n_samples_ == len(X)
