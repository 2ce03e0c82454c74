"""Fit mixtures of factor analysers to real tables, beside textbook EM and scikit-learn's mixtures.

Columns are standardised, and every fourth row is held out. Each figure is a mean log-density, and
the median over the seeds. A star marks a fit of ours with a collapsed component.

    PYTHONPATH=bench python bench/studies/factor_mixture.py
"""

import warnings
from collections.abc import Iterator
from itertools import islice

import numpy as np
import skimage.data
import sklearn.datasets
import statsmodels.datasets
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from unnorm import FactorMixture
from workloads.factor_mixture import Parameters, objective, textbook_em

N_COMPONENTS, N_FACTORS, N_SEEDS = 3, 3, 3
MOST_STEPS, LEAST_GAIN = 1000, 1e-6


def tables() -> Iterator[tuple[str, np.ndarray]]:
    for name in "wine", "breast_cancer", "diabetes", "digits":
        yield name, getattr(sklearn.datasets, f"load_{name}")().data
    for name in "macrodata", "star98", "anes96", "fertility":
        frame = getattr(statsmodels.datasets, name).load_pandas().data.select_dtypes("number")
        yield name, frame.dropna(axis=1, how="all").dropna().to_numpy(float)
    yield "lfw_subset", skimage.data.lfw_subset().reshape(200, -1).astype(float)


def by_textbook(X: np.ndarray, seed: int) -> Parameters:
    """From probabilistic PCA of each k-means cluster."""
    labels = KMeans(N_COMPONENTS, n_init=3, random_state=seed).fit_predict(X)
    parts = [PCA(N_FACTORS).fit(X[labels == c]) for c in range(N_COMPONENTS)]
    noise = np.array([[part.noise_variance_ + 1e-3] for part in parts])
    end = Parameters(
        np.bincount(labels) / len(X),
        np.array([part.mean_ for part in parts]),
        np.array([part.components_ * np.sqrt(part.explained_variance_)[:, None] for part in parts]),
        noise * np.ones(X.shape[1]),
    )
    last = np.inf
    for value, following in islice(textbook_em(X, end), MOST_STEPS):
        if last - value < LEAST_GAIN:
            break
        last, end = value, following
    return end


def scores(train: np.ndarray, test: np.ndarray, seed: int) -> list[float]:
    ours = FactorMixture(N_COMPONENTS, N_FACTORS, random_state=seed).fit(train)
    peer = by_textbook(train, seed)
    gaussians = [
        GaussianMixture(N_COMPONENTS, covariance_type=shape, random_state=seed).fit(train)
        for shape in ("full", "diag")
    ]
    fitted = [ours.score(train), -objective(train, peer)]
    held_out = [ours.score(test), -objective(test, peer), *(g.score(test) for g in gaussians)]
    return [float(ours.collapsed_.any()), *fitted, *held_out]


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Table | Fitted: ours | EM | Held out: ours | EM | Full | Diagonal |")
    print("|---" * 7 + "|")
    for name, table in tables():
        is_held_out = np.arange(len(table)) % 4 == 0
        X = table[:, table[~is_held_out].std(axis=0) > 0]
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        found = [scores(X[~is_held_out], X[is_held_out], seed) for seed in range(N_SEEDS)]
        collapsed, *medians = np.median(found, axis=0)
        cells = " | ".join(f"{value:.2f}" for value in medians)
        print(f"| {name}{'*' * int(collapsed)}, {len(X)} × {X.shape[1]} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
