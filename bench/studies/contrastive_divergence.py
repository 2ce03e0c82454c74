"""Persistent contrastive divergence against maximum likelihood, on six public data sets.

Usage: contrastive_divergence.py FOLDER

The folder holds NAME/NAME.csv for R's wind, reinis, sales, polar, magrem and arctic_lake. Each is
fitted with default settings, and by CD-1. Simulated Gaussians then show what the tolerance means
where the fit ends with chains.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import gammaln

import unnorm


def unit_vectors(latitude, longitude):
    a, b = np.radians(latitude), np.radians(longitude)
    return np.column_stack([np.cos(a) * np.cos(b), np.cos(a) * np.sin(b), np.sin(a)])


def conway_maxwell(X):
    return np.column_stack([X, -gammaln(X + 1)])


def problems(folder):
    """Name, model, rows, weights, what to report, and its value at the maximum."""

    def read(name):
        return pd.read_csv(folder / name / f"{name}.csv")

    wind = read("wind").to_numpy()
    yield (
        "wind: log-likelihood",
        {"family": "von_mises"},
        (wind, None),
        lambda model: model.score_samples(wind).sum(),
        -417.1,
    )
    table = read("reinis").to_numpy(float)
    cells, counts = table[table[:, -1] > 0, :-1], table[table[:, -1] > 0, -1]
    yield (
        "reinis: deviance",
        {"family": "ising"},
        (cells, counts),
        lambda model: 2 * counts @ (np.log(counts / counts.sum()) - model.score_samples(cells)),
        47.35098,
    )
    sales = read("sales").to_numpy(float)
    yield (
        "sales: λ, ν",
        {"family": conway_maxwell, "domain": "count"},
        (sales[:, :1], sales[:, 1]),
        lambda model: [np.exp(model.coef_[0]), model.coef_[1]],
        [0.974624, 0.128143],
    )
    polar = read("polar")
    yield (
        "polar: κ",
        {"family": "von_mises_fisher"},
        (unit_vectors(polar["lat"], polar["long"]), None),
        lambda model: np.linalg.norm(model.linear_),
        4.318318,
    )
    magrem = read("magrem")
    yield (
        "magrem: η",
        {"family": "fisher_bingham"},
        (unit_vectors(magrem["maglat"], magrem["maglong"]), None),
        lambda model: model.linear_,
        [0.8116, -1.594, 0.2231],
    )
    lake = read("arctic_lake").to_numpy()[:, :3]
    yield (
        "arctic_lake: a",
        {"family": "dirichlet"},
        (lake / lake.sum(axis=1, keepdims=True), None),
        lambda model: model.concentration_,
        [1.0212002, 2.3183802, 1.2986656],
    )


def shown(values):
    return ", ".join(f"{value:.7g}" for value in np.ravel(values))


def distance(X, tol, n_seeds=12):
    """From a Gaussian's maximum, which is its closed form, in standard errors."""
    exact = unnorm.ExponentialFamily().fit(X)
    found = [
        unnorm.ExponentialFamily(method="contrastive_divergence", tol=tol, random_state=seed).fit(X)
        for seed in range(n_seeds)
    ]
    errors = np.array([model.coef_ - exact.coef_ for model in found]) / exact.standard_errors_
    return np.sqrt(np.mean(errors**2))


def by_tolerance():
    print("| Correlation of neighbouring columns | Default, `tol=0.1` | `tol=0.03` |")
    for rho in 0, 0.9:
        covariance = rho ** np.abs(np.subtract.outer(range(3), range(3)))
        X = np.random.default_rng(0).multivariate_normal(np.zeros(3), covariance, 1000)
        print(f"| {rho} | {distance(X, None):.3f} | {distance(X, 0.03):.3f} |")


def by_data(folder):
    print("| Data | Maximum likelihood | Persistent | CD-1 |")
    for name, options, (X, weights), summarize, expected in problems(folder):
        cells = [name, shown(expected)]
        for persistent in True, False:
            model = unnorm.ExponentialFamily(
                **options, method="contrastive_divergence", persistent=persistent, random_state=0
            )
            cells.append(shown(summarize(model.fit(X, sample_weight=weights))))
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    by_data(Path(sys.argv[1]))
    by_tolerance()
