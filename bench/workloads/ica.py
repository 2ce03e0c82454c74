"""Square ICA: 128 orthogonal sources from 50,000 patches of 16 × 16, whitening included."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from sklearn.decomposition import FastICA

import unnorm
from harness import OURS, Contender, Result, photograph_patches, workload

N_ROWS, N_COMPONENTS, N_STARTS = 50_000, 128, 8


def contrast(sources: np.ndarray) -> float:
    """Σ E log cosh y, which all three minimise over uncorrelated sources of unit variance."""
    assert np.allclose(np.cov(sources.T, bias=True), np.eye(N_COMPONENTS), atol=1e-4)
    return float((np.logaddexp(sources, -sources) - np.log(2)).mean(axis=0).sum())


def beside(name: str, find_filters: Callable[[np.ndarray], np.ndarray]) -> dict[str, Contender]:
    """We stop at the peer's objective. If a start ends above it, the next adds to our time."""
    patches = photograph_patches(16, N_ROWS)
    goal = [np.nan]

    def objective(filters: np.ndarray) -> float:
        return contrast((patches - patches.mean(axis=0)) @ filters.T)

    def peer() -> Result:
        start = time.perf_counter()
        filters = find_filters(patches)
        seconds = time.perf_counter() - start
        goal[0] = objective(filters)
        return Result(goal[0], seconds)

    def fit(seed: int, max_iter: int = 1000) -> Any:
        return unnorm.ICA(N_COMPONENTS, max_iter=max_iter, random_state=seed).fit(patches)

    @cache
    def iterations_to(value: float) -> list[int]:
        """For each start that is needed. Our objective is the contrast plus log π per source."""
        for seed in range(N_STARTS):
            trace = fit(seed).objective_trace_ - N_COMPONENTS * np.log(np.pi)
            if trace[-1] <= value:
                return [1000] * seed + [int(np.argmax(trace <= value))]
        raise RuntimeError(f"none of {N_STARTS} starts reached {name}'s objective, {value}")

    def ours() -> Result:
        limits, start = iterations_to(goal[0]), time.perf_counter()
        models = [fit(seed, limit) for seed, limit in enumerate(limits)]
        return Result(lambda: objective(models[-1].components_), time.perf_counter() - start)

    return {name: peer, OURS: ours}


@workload("ica", "128 sources from 50,000 rows, to FastICA's objective")
def beside_fastica() -> dict[str, Contender]:
    fastica = FastICA(N_COMPONENTS, whiten_solver="eigh", random_state=0)
    return beside("FastICA", lambda patches: fastica.fit(patches).components_)


@workload("ica-picard", "the same, to Picard-O's objective")
def beside_picard() -> dict[str, Contender]:
    from picard import picard

    def find_filters(patches: np.ndarray) -> np.ndarray:
        # From a random start its line searches fail, so it gets fixed-point steps first, as we do.
        options = {"n_components": N_COMPONENTS, "fastica_it": 10, "random_state": 0}
        whitening, rotation, _ = picard(patches.T, **options)
        return rotation @ whitening

    return beside("Picard-O", find_filters)
