"""Time mixtures, factor analysis and PCA beside scikit-learn's, over shapes of every kind.

Prints a Markdown table of scikit-learn's time over ours, and fails if any ratio is below 1. Both
sides run one line of code that differs only in its import. A mixture's fit is its default start
and five iterations.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import decomposition, mixture

import unnorm

# Rows, columns, components and, for a mixture, its covariance type.
MIXTURES = [
    (100, 2, 2, "full"),
    (300, 2, 3, "full"),
    (10_000_000, 2, 2, "spherical"),
    (20_000, 3, 1000, "diag"),
    (10_000, 3, 200, "full"),
    (50_000, 17, 10, "full"),
    (50_000, 17, 10, "tied"),
    (200, 17, 2, "diag"),
    (10_000, 100, 5, "full"),
    (20_000, 100, 50, "spherical"),
    (2000, 500, 2, "full"),
    (5000, 500, 5, "tied"),
    (100, 500, 2, "diag"),
    (10_000, 500, 20, "diag"),
]
LINEAR = [
    (100, 3, 1),
    (10_000_000, 2, 1),
    (1_000_000, 3, 2),
    (500_000, 17, 5),
    (100, 100, 10),
    (100_000, 100, 10),
    (20_000, 500, 2),
    (20_000, 500, 100),
    (1000, 500, 10),
    (100, 500, 5),
    (200, 20_000, 10),
]
METHODS = ("fit", "score_samples", "predict", "predict_proba", "transform", "inverse_transform")

Case = tuple[str, np.ndarray, Any, Any]


def mixture_cases(most_rows: int) -> Iterator[Case]:
    for n, d, k, shape in (case for case in MIXTURES if case[0] <= most_rows):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n, d)) + 2 * rng.normal(size=(k, d))[rng.integers(k, size=n)]
        options = {"covariance_type": shape, "tol": 0, "max_iter": 5, "random_state": 0}
        pair = (cls(k, **options) for cls in (unnorm.GaussianMixture, mixture.GaussianMixture))
        yield f"{n:,} × {d}, {k} {shape}", X, *pair


def linear_cases(name: str, most_rows: int) -> Iterator[Case]:
    for n, d, k in (case for case in LINEAR if case[0] <= most_rows):
        if name == "FactorAnalysis" and n * d > 5e6:  # It would take scikit-learn minutes.
            n = 5_000_000 // d
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n, d)) + rng.normal(size=(n, k)) @ rng.normal(size=(k, d))
        pair = (getattr(module, name)(k, random_state=0) for module in (unnorm, decomposition))
        yield f"{n:,} × {d:,}, {k}", X, *pair


CASES: dict[str, Callable[[int], Iterator[Case]]] = {
    "GaussianMixture": mixture_cases,
    "FactorAnalysis": partial(linear_cases, "FactorAnalysis"),
    "PCA": partial(linear_cases, "PCA"),
}


def seconds(call: Callable[[], object], clock: Callable[[], float]) -> float:
    """The median of three calls or more, or of as many as begin within half a second."""
    runs: list[float] = []
    while sum(runs) < (0.5 if len(runs) < 3 else 0.02):
        start = clock()
        call()
        runs.append(clock() - start)
    return float(np.median(runs))


def lead(method: str, X: np.ndarray, models: list[Any], clock: Callable[[], float]) -> float:
    """NaN where scikit-learn has no such method, or would form a matrix of many columns squared."""
    too_wide = method == "score_samples" and X.shape[1] > 1000
    if too_wide or not hasattr(models[1], method):
        return np.nan
    rows = models[0].transform(X) if method == "inverse_transform" else X
    times = []
    for model in models:
        if clock is time.perf_counter:
            time.sleep(0.1)  # The other side's threads go idle.
        times.append(seconds(partial(getattr(model, method), rows), clock))
    return times[1] / times[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--most-rows", type=int, default=10_000_000, help="leave out larger cases")
    parser.add_argument("--float32", action="store_true")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter

    warnings.simplefilter("ignore")
    print("| Model | Shape | " + " | ".join(f"`{method}`" for method in METHODS) + " |")
    print("|---" * (len(METHODS) + 2) + "|")
    n_slower = 0
    for name in options.models:
        for title, rows, *models in CASES[name](options.most_rows):
            X = rows.astype(np.float32) if options.float32 else rows
            leads = [lead(method, X, models, clock) for method in METHODS]
            n_slower += sum(ratio < 1 for ratio in leads)
            cells = " | ".join("" if np.isnan(ratio) else f"{ratio:.1f}×" for ratio in leads)
            print(f"| `{name}` | {title} | {cells} |", flush=True)
    return int(n_slower > 0)


if __name__ == "__main__":
    sys.exit(main())
