"""How far one pass of `partial_fit` ends below a fit to all the rows, on real tables.

A shortfall is in log-likelihood a row or, for sparse coding, in per cent of the cost. Seconds are
processor time. Give some of "mixtures", "factors", "atoms" and "sorted"; the default is all.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets, decomposition
from sklearn.base import clone
from statsmodels import datasets as surveys

sys.path.insert(0, str(Path(__file__).parents[1]))
import unnorm
from harness import photograph_patches


def shuffled(rows: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(np.asarray(rows, float))


def colours() -> np.ndarray:
    """Pixels of a photograph, each moved within its level."""
    pixels = shuffled(datasets.load_sample_image("china.jpg").reshape(-1, 3))[:100_000]
    return pixels + np.random.default_rng(0).random(pixels.shape)


TABLES: dict[str, Callable[[], np.ndarray]] = {
    "iris": lambda: datasets.load_iris().data,
    "wine": lambda: datasets.load_wine().data,
    "breast cancer": lambda: datasets.load_breast_cancer().data,
    "digits": lambda: datasets.load_digits().data / 16,
    "health survey": lambda: surveys.randhie.load_pandas().data.to_numpy(),
    "colours": colours,
    "patches 4": lambda: photograph_patches(4, 60_000)[:, 1:],
    "patches 8": lambda: photograph_patches(8, 30_000),
    "patches 36": lambda: photograph_patches(36, 4000),
}


def one_pass(model: Any, rows: np.ndarray) -> float:
    """Learns in 100 batches, or fewer of 32 rows, and gives the seconds."""
    start = time.process_time()
    for batch in np.array_split(rows, min(100, len(rows) // 32)):
        model.partial_fit(batch)
    return time.process_time() - start


def compare(name: str, model: Any, missing: float = 0, by_column: int | None = None) -> None:
    rows = shuffled(TABLES[name]())
    rows[np.random.default_rng(1).random(rows.shape) < missing] = np.nan
    rows = rows if by_column is None else rows[np.argsort(rows[:, by_column])]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        seconds = one_pass(model, rows)
    start = time.process_time()
    whole = clone(model).fit(rows)
    whole_seconds, best = time.process_time() - start, whole.score(rows)
    unit = -best / 100 if isinstance(model, unnorm.SparseCoding) else 1
    short = (best - model.score(rows)) / unit
    warned = any("random order" in str(warning.message) for warning in caught)
    print(
        f"{name}, {missing:.0%} missing, {model!r}: short by {short:.4f} "
        f"in {seconds:.2f} s (fit {whole_seconds:.2f} s){', with a warning' * warned}",
        flush=True,
    )
    if isinstance(model, unnorm.PCA) and not np.isnan(rows).any():
        peer = decomposition.IncrementalPCA(model.n_components)
        seconds, centred = one_pass(peer, rows), rows - rows.mean(axis=0)
        kept = [np.sum((centred @ m.components_.T) ** 2) for m in (whole, model, peer)]
        lost = 1 - np.array(kept[1:]) / kept[0]
        print(f"    variance lost {lost[0]:.1e}; IncrementalPCA {lost[1]:.1e} in {seconds:.2f} s")
    if isinstance(model, unnorm.SparseCoding):
        k, alpha = model.n_components, model.alpha
        peer = decomposition.MiniBatchDictionaryLearning(k, alpha=alpha, random_state=0)
        seconds = one_pass(peer, rows)
        judge = unnorm.SparseCoding(k, alpha)
        judge.components_ = peer.components_
        short = (best - judge.score(rows)) / unit
        print(f"    MiniBatchDictionaryLearning short by {short:.4f} in {seconds:.2f} s")


gaussians = partial(unnorm.GaussianMixture, random_state=0)


def mixtures() -> None:
    for name in "iris", "wine", "breast cancer":
        compare(name, gaussians(3))
    compare("digits", gaussians(10, covariance_type="diag", reg_covar=0.01))
    compare("health survey", gaussians(4, covariance_type="EEE"))
    for shape in "VVV", "VEV", "VVI":
        compare("colours", gaussians(8, covariance_type=shape))
    compare("colours", gaussians(4), missing=0.1)
    compare("colours", unnorm.StudentMixture(5, random_state=0))
    compare("patches 4", gaussians(5, reg_covar=1e-4))
    compare("patches 4", unnorm.FactorMixture(3, 3, random_state=0))


def factors() -> None:
    for name in "breast cancer", "digits", "patches 8", "patches 36":
        compare(name, unnorm.PCA(10))
    compare("patches 36", unnorm.FactorAnalysis(10))
    for name in "breast cancer", "health survey", "patches 4":
        compare(name, unnorm.FactorAnalysis(3))
        compare(name, unnorm.FactorAnalysis(3), missing=0.1)
        compare(name, unnorm.PCA(3), missing=0.1)


def atoms() -> None:
    compare("digits", unnorm.SparseCoding(32, 0.5, random_state=0, max_iter=200))
    compare("patches 8", unnorm.SparseCoding(64, 1.0, random_state=0, max_iter=100))


def sorted_rows() -> None:
    compare("iris", gaussians(3), by_column=2)
    compare("colours", gaussians(8), by_column=0)
    compare("patches 4", unnorm.FactorAnalysis(3), missing=0.1, by_column=0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    studies = {"mixtures": mixtures, "factors": factors, "atoms": atoms, "sorted": sorted_rows}
    for wanted in sys.argv[1:] or studies:
        studies[wanted]()
