"""What the tests share."""

import os
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.utils.estimator_checks import check_estimator

import unnorm
from unnorm._model import Model

ROOT = Path(__file__).parents[3]
PHOTOGRAPHS = sorted((ROOT / "examples/data").glob("*.png"))
BUILD = Path(os.environ.get("UNNORM_BUILD", ROOT / "build"))

NEEDS_LOG_Z = dict.fromkeys(
    ["check_methods_subset_invariance", "check_methods_sample_order_invariance"],
    "they call score_samples, which raises until log Z is known",
)


def mixed_sources(n_rows, n_sources=4, seed=0):
    """Rows of mixed Laplace sources of unit variance, and the mixing matrix."""
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(n_sources, n_sources)) + 2 * np.eye(n_sources)
    return rng.laplace(scale=0.5**0.5, size=(n_rows, n_sources)) @ mixing.T, mixing


def spins(n_rows):
    """Three columns of 0 and 1, with fields -1, 0.5 and 0, and a coupling of 1.5 between two."""
    states = np.array(list(np.ndindex(2, 2, 2)))
    mass = np.exp(states @ [-1, 0.5, 0] + 1.5 * states[:, 0] * states[:, 1])
    return np.random.default_rng(0).choice(states, n_rows, p=mass / mass.sum())


def alignment(n_rows):
    """Sequences of five letters, whose last mostly repeats the first."""
    rng = np.random.default_rng(0)
    X = rng.choice(list("-ACD"), (n_rows, 5))
    X[:, 4] = np.where(rng.random(n_rows) < 0.7, X[:, 0], X[:, 4])
    return list(map("".join, X))


def assert_conforms(estimator, exceptions=None):
    """Run scikit-learn's checks: exactly those in `exceptions`, a dict of reasons, may fail."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    if hasattr(estimator, "predict_proba"):  # These two then ask for a classifier's tags.
        for name in "check_estimator_sparse_array", "check_estimator_sparse_matrix":
            if "multi_class" in str(getattr(failed.get(name), "__cause__", "")):
                del failed[name]
    if "check_sample_weight_equivalence_on_dense_data" in (exceptions or {}):
        failed.pop("check_sample_weight_equivalence_on_sparse_data", None)  # For the same reason.
    unexpected = {name: error for name, error in failed.items() if name not in (exceptions or {})}
    assert not unexpected, "\n".join(f"{name}: {error!r}" for name, error in unexpected.items())
    assert set(exceptions or {}) <= set(failed), "these exceptions are no longer needed"


def mixed_atoms(n_rows, seed=0):
    """Rows that each mix 3 of 32 atoms in 16 dimensions, with noise of 0.01; and the atoms."""
    rng = np.random.default_rng(seed)
    atoms = rng.normal(size=(32, 16))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    codes = rng.normal(size=(n_rows, 32)) * (rng.random((n_rows, 32)).argsort() < 3)
    return codes @ atoms + 0.01 * rng.normal(size=(n_rows, 16)), atoms


def every_method():
    """An estimator for each way of fitting, by name, to suit `mixed_sources`."""
    return {
        "closed form": unnorm.ExponentialFamily("gaussian"),
        "score matching": unnorm.OvercompleteICA(6, tol=1e-9, random_state=0),
        "NCE": unnorm.ICA(method="nce", tol=1e-9, random_state=0),
        "mixture": unnorm.GaussianMixture(2, random_state=0),
        "factors": unnorm.FactorAnalysis(1),
        "ICA": unnorm.ICA(tol=1e-9, random_state=0),
    }


def behaviour(model, rows):
    """The log-density of some rows, up to a constant."""
    values = getattr(model, "log_unnormalized", model.score_samples)(rows)
    return values - values[0]


def load_without_text(path):
    """What other languages see of a file that Python saved."""
    model = Model.load(path)
    model.text = ""
    model.save(path)
    return unnorm.load(path)


def fit_in_threads(make, parts):
    """Each part's fitted model, or its error."""
    barrier, offers = threading.Barrier(len(parts), timeout=60), [None] * len(parts)

    def fit(rank):
        def allreduce(values):
            offers[rank] = values
            barrier.wait()
            total = sum(offers)
            barrier.wait()
            return total

        return make().fit(unnorm.Shard(parts[rank], rank, len(parts), allreduce))

    with ThreadPoolExecutor(len(parts)) as threads:
        futures = [threads.submit(fit, rank) for rank in range(len(parts))]
    return [future.exception() or future.result() for future in futures]
