"""Rows that are not in memory, and fits that are saved as they go."""

import pickle
import signal
import subprocess
import sys
import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pytest
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import unnorm
from support import behaviour, every_method, mixed_atoms, mixed_sources

pytestmark = pytest.mark.filterwarnings("ignore:Heywood")

X, _ = mixed_sources(3000)
WEIGHTS = np.random.default_rng(0).integers(0, 4, len(X))
CUTS = [0, 7, 7, 1900]


@pytest.mark.parametrize("name", every_method())
def test_a_function_gives_the_bits_of_the_array(name):
    def batches():
        return zip(np.split(X, CUTS), np.split(WEIGHTS, CUTS), strict=True)

    whole = every_method()[name].fit(X, sample_weight=WEIGHTS)
    streamed = every_method()[name].fit(batches)
    assert_array_equal(behaviour(streamed, batches), behaviour(whole, X))
    assert getattr(streamed, "n_samples_", WEIGHTS.sum()) == WEIGHTS.sum()


@pytest.mark.parametrize("batch_size", [None, 256])
def test_a_function_gives_the_dictionary_of_the_array(batch_size):
    rows, atoms = mixed_atoms(len(X))
    start = np.vstack([atoms[:29], atoms[:2], np.zeros(16)])
    whole = unnorm.SparseCoding(alpha=0.1, dict_init=start, batch_size=batch_size, random_state=0)
    streamed = clone(whole).fit(
        lambda: zip(np.split(rows, CUTS), np.split(WEIGHTS, CUTS), strict=True)
    )
    assert_array_equal(streamed.components_, whole.fit(rows, sample_weight=WEIGHTS).components_)
    assert streamed.n_replaced_ >= 3

    streamed.set_params(sparse_output=True)
    codes = streamed.transform(lambda: np.split(rows, CUTS))
    assert_array_equal(codes.toarray(), whole.transform(rows))
    with pytest.warns(unnorm.FitWarning, match="largest useful alpha"):
        streamed.set_params(transform_alpha=100).transform(lambda: np.split(rows, CUTS))


@pytest.mark.parametrize("name", every_method())
def test_a_score_counts_the_weights_that_a_function_yields(name):
    model = every_method()[name].fit(X)
    weights = np.r_[np.ones(1000), WEIGHTS[1000:]]
    streamed = model.score(lambda: [X[:1000], (X[1000:], weights[1000:])])
    assert_allclose(streamed, model.score(X, sample_weight=weights), rtol=1e-12)
    if name != "NCE":  # Its noise follows the total weight.
        assert_allclose(model.score(X, sample_weight=2), model.score(X), rtol=1e-12)


def test_masked_cells_are_missing_in_batches_and_in_sparse_encode():
    rows, atoms = mixed_atoms(300)
    mask = np.random.default_rng(0).random(rows.shape) < 0.1
    masked = np.ma.masked_array(np.where(mask, 1e3, rows), mask)
    holed = masked.filled(np.nan)
    assert_array_equal(
        unnorm.PCA(2).fit(lambda: [masked[:100], masked[100:]]).mean_,
        unnorm.PCA(2).fit(holed).mean_,
    )
    assert_array_equal(
        unnorm.sparse_encode(masked, atoms, alpha=0.1),
        unnorm.sparse_encode(holed, atoms, alpha=0.1),
    )


@pytest.fixture(params=["memory map", "HDF5", "Zarr"])
def store(request, tmp_path):
    def write(values):
        path = tmp_path / f"array{values.ndim}"
        chunks = (5000, *values.shape[1:])
        if request.param == "HDF5":
            return h5py.File(path, "w").create_dataset("x", data=values, chunks=chunks)
        if request.param == "Zarr":
            return zarr.array(values, chunks=chunks, store=str(path))
        values.tofile(path)
        return np.memmap(path, values.dtype, "r", shape=values.shape)

    return write


def test_stored_arrays_are_read_a_slice_at_a_time(store, monkeypatch):
    monkeypatch.setattr("unnorm._stream._CELLS_IN_A_SLICE", 1000)
    rows = (100 * mixed_sources(100_000, 8)[0]).astype(np.int16)
    weights = np.arange(len(rows)) % 3
    expected = unnorm.Whitening().fit(rows, sample_weight=weights)
    stored, stored_weights = store(rows), store(weights)
    tracemalloc.start()
    model = unnorm.Whitening().fit(stored, sample_weight=stored_weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.size * 8 / 3
    assert_array_equal(model.transform(stored), expected.transform(rows))
    with pytest.raises(ValueError, match="100000 rows"):
        model.fit(stored, sample_weight=weights[1:])


def test_batches_keep_their_names_precision_and_shape():
    frame = pd.DataFrame(X.astype(np.float32), columns=list("abcd"))
    model = unnorm.Whitening().fit(lambda: [frame[:0], frame[:100], frame[100:]])
    assert list(model.feature_names_in_) == list("abcd")
    assert model.transform(lambda: [frame]).dtype == np.float32
    with pytest.raises(ValueError, match="batch 1 has other columns"):
        model.fit(lambda: [frame, frame[list("badc")]])

    patches = np.random.default_rng(0).laplace(size=(60, 6, 7))
    field = unnorm.MarkovRandomField(2, 2, random_state=0)
    assert_array_equal(
        clone(field).fit(lambda: np.split(patches, 3)).filters_, field.fit(patches).filters_
    )


def changing(change):
    passes = iter(range(10**6))
    return lambda: [X[:1000], X[1000:] if next(passes) < 2 else change()]


@pytest.mark.parametrize(
    ("source", "error", "words"),
    [
        (changing(lambda: 1 / 0), ZeroDivisionError, "division"),
        (changing(lambda: X[1001:]), ValueError, "3000 rows on its first pass and fewer"),
        (changing(lambda: X), ValueError, "3000 rows on its first pass and more"),
        (changing(lambda: X[1000:, :3]), ValueError, r"batch 1 has shape \(2000, 3\)"),
        (changing(lambda: (X[1000:], WEIGHTS)), ValueError, "2000 rows but 3000 weights"),
        (lambda: [X, X * np.nan], ValueError, "row 3000, column 0 is NaN"),
        (lambda: [], ValueError, "no batches"),
        (lambda: X, TypeError, "must yield batches"),
        (lambda: None, TypeError, "must yield batches"),
        (iter([X]), ValueError, "pass the function"),
    ],
)
def test_a_bad_source_is_named_and_loses_nothing(source, error, words):
    model = unnorm.ICA(random_state=0).fit(X)
    before = model.components_
    with pytest.raises(error, match=words):
        model.fit(source)
    assert_array_equal(model.components_, before)


KILLED_AT_ITS_THIRD_SAVE = """
import os, signal, sys, numpy, pickle, unnorm
model, X = pickle.load(sys.stdin.buffer)
saves, save = iter(range(3)), type(model).save
def save_or_die(*arguments):
    save(*arguments) if next(saves) < 2 else os.kill(os.getpid(), signal.SIGKILL)
type(model).save = save_or_die
model.set_checkpoint("checkpoint", seconds=0).fit(X)
"""


@pytest.mark.parametrize("name", ["score matching", "NCE", "mixture", "ICA"])
def test_a_killed_fit_resumes_from_its_checkpoint(name, tmp_path):
    model = every_method()[name]
    command = [sys.executable, "-c", KILLED_AT_ITS_THIRD_SAVE]
    killed = subprocess.run(command, input=pickle.dumps((model, X)), cwd=tmp_path)
    assert killed.returncode == -signal.SIGKILL
    resumed = unnorm.load(tmp_path / "checkpoint")
    assert (resumed.n_iter_, resumed.converged_) == (2, False)
    trace, expected = resumed.fit(X).objective_trace_, model.fit(X).objective_trace_
    assert abs(trace[0] - expected[-1]) <= abs(expected[2] - expected[-1]) + 1e-9
    assert_allclose(trace[-1], expected[-1], rtol=1e-7)


def test_a_resumed_fit_does_not_change_its_noise_in_silence(tmp_path):
    path, noise = tmp_path / "model", unnorm.GaussianMixture(2, random_state=0).fit(X)
    model = unnorm.ICA(method="nce", noise=noise, random_state=0).set_checkpoint(path).fit(X)
    loaded = unnorm.load(path)
    assert loaded.score_samples(X).shape == (len(X),)
    for use in loaded.fit, loaded.score:
        with pytest.raises(ValueError, match="noise of its own"):
            use(X)
    resumed = unnorm.load(path, noise=noise).fit(X)
    assert_allclose(resumed.objective_trace_[-1], model.objective_trace_[-1], rtol=1e-7)
    with pytest.raises(ValueError, match="noise needs method='nce'"):
        unnorm.ICA(noise=noise).fit(X)


def test_a_checkpoint_that_cannot_be_written_stops_the_fit_at_once(tmp_path):
    model = unnorm.ICA(random_state=0).set_checkpoint(tmp_path / "absent" / "model")
    with pytest.raises(FileNotFoundError, match="absent"):
        model.fit(X)
    assert clone(model).fit(X).converged_
