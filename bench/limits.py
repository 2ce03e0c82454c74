"""Measure how time and memory grow with the rows, and what a second thread gains.

Each job is a short fit with no cache. Its time, set-up included, is divided by its passes. Prints a
Markdown table.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import unnorm
from harness import Contender, Result, measure, parse_names, product_rate, seconds_for
from unnorm._estimator import Estimator
from unnorm._library import Int, Pointer, function
from workloads import filters, mixtures, sparse

Job = tuple[np.ndarray, Callable[[np.ndarray], int]]


@contextmanager
def without_cache() -> Iterator[None]:
    fit, set_budget = Estimator.fit, function("estimator_set_cache_budget", Pointer, Int)

    def uncached(estimator: Estimator, *arguments: Any) -> Any:
        set_budget(estimator, 0)
        return fit(estimator, *arguments)

    with patch.object(Estimator, "fit", uncached):
        yield


def passes_of(model: Any) -> Callable[[np.ndarray], int]:
    return lambda rows: model.fit(rows).n_passes_


def overcomplete(method: str) -> Job:
    _, z, w, alpha = filters.problem()
    options = {"init": {"components": w, "filter_weights": alpha}, "whiten": False, "max_iter": 2}
    return z, passes_of(unnorm.OvercompleteICA(len(w), method=method, random_state=0, **options))


def mixture(rows: np.ndarray, n_components: int, shape: str) -> Job:
    start = mixtures.started(rows, n_components, shape)
    arrays = {
        f"{name}_init": getattr(start, f"{name}_") for name in ("weights", "means", "precisions")
    }
    return rows, passes_of(start.set_params(**arrays))


def codes() -> Job:
    """The codes are summed into a score, so that no output counts as working memory."""
    model = unnorm.SparseCoding(sparse.N_ATOMS, sparse.ALPHA, max_iter=3, random_state=0)
    rows = sparse.problem()[0]
    model.fit(rows[:20_000])
    return rows, lambda rows: int(np.isfinite(model.score(rows)))


def patches() -> np.ndarray:
    return np.ascontiguousarray(filters.problem()[0][:, :-1])


JOBS: dict[str, Callable[[], Job]] = {
    "score-matching": lambda: overcomplete("score_matching"),
    "nce": lambda: overcomplete("nce"),
    "mixture-full": lambda: mixture(mixtures.patches(), 32, "full"),
    "mixture-many-rows": lambda: mixture(mixtures.simulated(1_000_000, 8, 16), 16, "full"),
    "mixture-diagonal": lambda: mixture(mixtures.patches(), 256, "diag"),
    "factor-analysis": lambda: (patches(), passes_of(unnorm.FactorAnalysis(32))),
    "ica": lambda: (patches(), passes_of(unnorm.ICA(128, max_iter=10, random_state=0))),
    "lasso": codes,
    "dictionary": lambda: (
        sparse.problem()[0],
        passes_of(unnorm.SparseCoding(sparse.N_ATOMS, sparse.ALPHA, max_iter=2, random_state=0)),
    ),
}


def per_pass(work: Callable[[np.ndarray], int], rows: np.ndarray, n_threads: int) -> Contender:
    def run() -> Result:
        counts = []
        with threadpool_limits(n_threads, "openmp"):
            seconds = seconds_for(lambda: counts.append(work(rows)))
        return Result(0, seconds / counts[0])

    return run


def product(n_threads: int) -> Contender:
    def run() -> Result:
        with threadpool_limits(n_threads):
            return Result(0, 1 / product_rate(np.float64, 1200))

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = parse_names(parser, list(JOBS)).names
    warnings.simplefilter("ignore")
    print(
        "| Workload | Time, all over a tenth | MB, a tenth | MB, all "
        "| Gain from a second thread | As a share of gemm's |"
    )
    print("|---" * 6 + "|")
    for name in names:
        rows, work = JOBS[name]()
        runs = [per_pass(work, rows[: len(rows) // 10], 2), per_pass(work, rows, 2)]
        runs += [per_pass(work, rows, 1), product(1), product(2)]
        with without_cache():
            tenth, whole, serial, *gemm = measure(dict(zip("abcde", runs, strict=True)), 3).values()
        gain, gemm_gain = serial.seconds / whole.seconds, gemm[0].seconds / gemm[1].seconds
        print(
            f"| {name} | {whole.seconds / tenth.seconds:.1f}× | {tenth.megabytes:.0f} "
            f"| {whole.megabytes:.0f} | {gain:.2f}× | {gain / gemm_gain:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
