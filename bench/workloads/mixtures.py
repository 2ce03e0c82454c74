"""One EM iteration of a mixture of Gaussians, from the same start."""

import ctypes
import os
import subprocess
import time
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logsumexp
from sklearn.mixture import GaussianMixture

from harness import OURS, ROOT, Contender, Result, photograph_patches, workload
from unnorm import GaussianMixture as Ours

RIDGE = 1e-6
VLFEAT_DOUBLE = 2

# Flat patches put a few components at the floor, for every contender.
warnings.filterwarnings("ignore", "these components .* at its floor")

# From a number of iterations to the weights, means and covariances after them.
Fit = Callable[[int], tuple[np.ndarray, ...]]


@cache
def patches() -> np.ndarray:
    """8 × 8 patches less their means, without the last pixel, which the others then determine."""
    return np.ascontiguousarray(photograph_patches(8, 100_000)[:, :63])


def simulated(n_rows: int, n_features: int, n_clusters: int) -> np.ndarray:
    """Clusters that overlap, so that few responsibilities are negligible."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(n_rows, n_features))
    labels = rng.integers(n_clusters, size=n_rows)
    for k in range(n_clusters):
        shape = np.eye(n_features) + 0.1 * rng.normal(size=(n_features, n_features))
        rows[labels == k] = rows[labels == k] @ shape + 1.5 * rng.normal(size=n_features)
    return rows


@cache
def armadillo() -> Any:
    library = ROOT / "build/armadillo_mixture.so"
    source = Path(__file__).with_name("armadillo_mixture.cpp")
    # GCC cannot run under hide_avx512.c, since it handles faults itself, so it is told instead.
    environment = dict(os.environ)
    target = "haswell" if "hide_avx512" in environment.pop("LD_PRELOAD", "") else "native"
    flags = ["-O3", f"-march={target}", "-fopenmp", "-shared", "-fPIC", "-DARMA_NO_DEBUG"]
    command = ["c++", *flags, source, "-larmadillo", "-o", library]
    subprocess.run(command, check=True, env=environment)
    learn = ctypes.CDLL(str(library)).learn
    array = np.ctypeslib.ndpointer(np.float64, flags="C")
    learn.argtypes = [array, *[ctypes.c_int64] * 5, array, array, array]
    learn.restype = ctypes.c_bool
    return learn


def negative_log_likelihood(X: np.ndarray, *parameters: np.ndarray) -> float:
    """In NumPy, on the first rows."""
    terms = []
    for weight, mean, covariance in zip(*parameters, strict=True):
        root = np.linalg.cholesky(covariance if covariance.ndim == 2 else np.diag(covariance))
        z = (X[:5000] - mean) @ np.linalg.inv(root).T
        terms.append(np.log(weight) - np.log(np.diag(root)).sum() - (z * z).sum(1) / 2)
    return X.shape[1] * np.log(2 * np.pi) / 2 - logsumexp(terms, axis=0).mean()


def started(X: np.ndarray, n_components: int, shape: str) -> Ours:
    options: dict[str, Any] = {"reg_covar": RIDGE, "tol": 0, "random_state": 0}
    return Ours(n_components, covariance_type=shape, max_iter=5, **options).fit(X)


def by_class(cls: Any, X: np.ndarray, start: Ours) -> Fit:
    def fit(n_iterations: int) -> tuple[np.ndarray, ...]:
        model = cls(
            start.n_components,
            covariance_type=start.covariance_type,
            reg_covar=RIDGE,
            tol=0,
            max_iter=n_iterations,
            weights_init=start.weights_,
            means_init=start.means_,
            precisions_init=start.precisions_,
        ).fit(X)
        return model.weights_, model.means_, model.covariances_

    return fit


def by_armadillo(X: np.ndarray, start: Ours) -> Fit:
    learn, is_full = armadillo(), start.covariance_type == "full"

    def fit(n_iterations: int) -> tuple[np.ndarray, ...]:
        arrays = start.weights_.copy(), start.means_.copy(), start.covariances_.copy()
        if not learn(X, *X.shape, start.n_components, is_full, n_iterations, *arrays):
            raise RuntimeError("Armadillo's fit failed")
        return arrays

    return fit


def by_vlfeat(X: np.ndarray, start: Ours) -> Fit:
    library, pointer, size = ctypes.CDLL("libvl.so.1"), ctypes.c_void_p, ctypes.c_uint64

    def call(name: str, *arguments: Any) -> pointer:
        function = library[f"vl_gmm_{name}"]
        function.restype = pointer
        return pointer(function(*arguments))

    def fit(n_iterations: int) -> tuple[np.ndarray, ...]:
        gmm = call("new", VLFEAT_DOUBLE, size(X.shape[1]), size(start.n_components))
        arrays = {
            "priors": start.weights_,
            "means": start.means_,
            "covariances": start.covariances_,
        }
        arrays = {name: array.copy() for name, array in arrays.items()}
        for name, array in arrays.items():
            call(f"set_{name}", gmm, array.ctypes)
        call("set_covariance_lower_bound", gmm, ctypes.c_double(RIDGE))
        call("set_max_num_iterations", gmm, size(n_iterations))
        call("em", gmm, X.ctypes, size(len(X)))
        for name, array in arrays.items():
            ctypes.memmove(array.ctypes, call(f"get_{name}", gmm), array.nbytes)
        call("delete", gmm)
        return tuple(arrays.values())

    return fit


def timed(X: np.ndarray, fit: Fit, n_more: int) -> Contender:
    """The time is a fit of several iterations less a fit of one, so no side pays for setting up.

    The objective is the one after that first iteration.
    """

    def run() -> Result:
        first = time.perf_counter()
        parameters = fit(1)
        second = time.perf_counter()
        fit(1 + n_more)
        seconds = (time.perf_counter() - second - (second - first)) / n_more
        return Result(lambda: negative_log_likelihood(X, *parameters), seconds)

    return run


def one_iteration(X: np.ndarray, n_components: int, shape: str) -> dict[str, Contender]:
    start = started(X, n_components, shape)
    contenders = {
        OURS: timed(X, by_class(Ours, X, start), 8),
        "scikit-learn": timed(X, by_class(GaussianMixture, X, start), 4),
        "Armadillo": timed(X, by_armadillo(X, start), 2),
    }
    if shape == "diag":
        contenders["VLFeat"] = timed(X, by_vlfeat(X, start), 4)
    return contenders


def beside_double(X: np.ndarray, start: Ours) -> dict[str, Contender]:
    return {
        OURS: timed(X, by_class(Ours, X.astype(np.float32), start), 8),
        "unnorm, in double": timed(X, by_class(Ours, X, start), 8),
    }


@workload("mixture-full", "EM iteration, 100,000 × 63, 32 full covariances", flops=2e5 * 32 * 63**2)
def large_full() -> dict[str, Contender]:
    return one_iteration(patches(), 32, "full")


@workload(
    "mixture-many-rows", "EM iteration, 1,000,000 × 8, 16 full covariances", flops=2e6 * 16 * 8**2
)
def small_full() -> dict[str, Contender]:
    return one_iteration(simulated(1_000_000, 8, 16), 16, "full")


@workload(
    "mixture-diagonal", "EM iteration, 100,000 × 63, 256 diagonal covariances", flops=8e5 * 256 * 63
)
def diagonal() -> dict[str, Contender]:
    return one_iteration(patches(), 256, "diag")


@workload("mixture-full-float32", "the same in float32", flops=2e5 * 32 * 63**2, dtype=np.float32)
def large_full_in_float() -> dict[str, Contender]:
    return beside_double(patches(), started(patches(), 32, "full"))


@workload(
    "mixture-many-rows-float32",
    "the same in float32, from a random start",
    flops=2e6 * 16 * 8**2,
    dtype=np.float32,
)
def small_full_in_float() -> dict[str, Contender]:
    """The default start is so near the maximum that a fit would finish it in double."""
    X = simulated(1_000_000, 8, 16)
    start = Ours(16, init_params="random_from_data", max_iter=1, random_state=0).fit(X)
    return beside_double(X, start)


@workload("mixture-diagonal-float32", "the same in float32", flops=8e5 * 256 * 63, dtype=np.float32)
def diagonal_in_float() -> dict[str, Contender]:
    return beside_double(patches(), started(patches(), 256, "diag"))
