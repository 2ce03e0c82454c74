"""Compares each information criterion's penalty with the optimism that it estimates.

The optimism is the summed loss on as many new rows, less that on the fitted ones. Each data set of
a batch serves as new rows for the others, so that the large variance of the loss itself cancels.
The units and the noise density are the same for every fit, since they define the loss. On the
whole line SMIC counts in the rows' standard deviations, so there the true ones are 1.

    python bench/studies/criteria.py [number of data sets]
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.special import softmax

from unnorm import ExponentialFamily, FitWarning

Array = NDArray[np.float64]
Draw = Callable[[int], Array]

N_ROWS, BATCH = 1000, 10
rng = np.random.default_rng(0)
STATES = np.array(list(np.ndindex(2, 2, 2, 2)), float)


class Case(NamedTuple):
    space: str
    family: str
    options: dict[str, Any]
    right: Draw
    wrong: Draw
    noise: Draw
    log_noise: Callable[[Array], Array]


def unit(X: Array) -> Array:
    return np.asarray(X / np.linalg.norm(X, axis=1, keepdims=True))


def spins(triple: float) -> Draw:
    a, b, c, d = STATES.T
    mass = softmax(a * b + b * c - c * d - 0.5 * (a + b) + triple * a * c * (b + d - 1))
    return lambda n: rng.choice(STATES, n, p=mass)


def level(value: float) -> Callable[[Array], Array]:
    return lambda X: np.full(len(X), value)


IN_RAW_UNITS = {"init": {"scale": [1, 1]}, "fixed": ["scale"]}
MIXING = np.array([[1, 0.6], [0, 0.8]])
CASES = [
    Case(
        "line",
        "gaussian",
        {"init": {"scale": [1]}, "fixed": ["scale"]},
        lambda n: rng.normal(size=(n, 1)),
        lambda n: rng.laplace(0, 0.5**0.5, (n, 1)),
        lambda n: rng.normal(0, 1.5, (n, 1)),
        lambda X: stats.norm.logpdf(X[:, 0], 0, 1.5),
    ),
    Case(
        "plane",
        "gaussian",
        IN_RAW_UNITS,
        lambda n: rng.normal(size=(n, 2)) @ MIXING,
        lambda n: rng.logistic(0, 3**0.5 / np.pi, (n, 2)) @ MIXING,
        lambda n: rng.normal(0, 1.5, (n, 2)),
        lambda X: stats.norm.logpdf(X, 0, 1.5).sum(axis=1),
    ),
    Case(
        "half-line",
        "truncated_gaussian",
        IN_RAW_UNITS,
        lambda n: abs(rng.normal(size=(n, 2))),
        lambda n: rng.weibull(1.6, (n, 2)),
        lambda n: rng.exponential(size=(n, 2)),
        lambda X: -X.sum(axis=1),
    ),
    Case(
        "circle",
        "von_mises",
        {"degree": 2},
        lambda n: rng.vonmises(1, 1, (n, 1)),
        lambda n: rng.laplace(1, 1, (n, 1)) % (2 * np.pi),
        lambda n: rng.uniform(-np.pi, np.pi, (n, 1)),
        level(-np.log(2 * np.pi)),
    ),
    Case(
        "sphere",
        "von_mises_fisher",
        {},
        lambda n: stats.vonmises_fisher([0, 0, 1], 2).rvs(n, rng),
        lambda n: unit(rng.normal([0, 0, 1], [2, 0.5, 1], (n, 3))),
        lambda n: unit(rng.normal(size=(n, 3))),
        level(-np.log(4 * np.pi)),
    ),
    Case(
        "simplex",
        "dirichlet",
        {},
        lambda n: rng.dirichlet([2, 3, 4, 2], n),
        lambda n: softmax(rng.normal(0, [0.2, 0.5, 1, 0.7], (n, 4)), axis=1),
        lambda n: rng.dirichlet(np.ones(4), n),
        level(np.log(6)),
    ),
    Case(
        "binary",
        "ising",
        {},
        spins(0),
        spins(2),
        lambda n: rng.choice(STATES, n),
        level(-np.log(16)),
    ),
]


def loss(case: Case, model: ExponentialFamily, X: Array, noise: Array) -> float:
    """Of N_ROWS such rows, on the criterion's scale. NCE's constant stays as it was fitted."""
    if model.method != "nce":
        return (1 + (model.method_ == "score_matching")) * N_ROWS * model.objective(X)
    data_logits, noise_logits = (
        model.log_unnormalized(rows) - model.nce_log_partition_ - case.log_noise(rows)
        for rows in (X, noise)
    )
    return N_ROWS * float(np.mean(np.logaddexp(0, -data_logits) + np.logaddexp(0, noise_logits)))


def one_batch(case: Case, draw: Draw, by_nce: bool) -> tuple[float, float]:
    """The penalty of the first data set, and the mean optimism of all."""
    X, noise = draw(BATCH * N_ROWS), case.noise(BATCH * N_ROWS)
    penalty, gaps = None, []
    for rows, own_noise in zip(np.split(X, BATCH), np.split(noise, BATCH), strict=True):
        nce = {"method": "nce", "noise": (own_noise, case.log_noise)} if by_nce else {}
        model = ExponentialFamily(case.family, standard_errors=False, **case.options, **nce)
        fitted = loss(case, model.fit(rows), rows, own_noise)
        gaps.append((loss(case, model, X, noise) - fitted) * BATCH / (BATCH - 1))
        if penalty is None:
            if case.family == "gaussian" and not by_nce:  # Subtract a loss in SMIC's own units.
                model = ExponentialFamily(case.family, standard_errors=False).fit(rows)
                fitted = loss(case, model, rows, own_noise)
            penalty = model.information_criterion(rows) - fitted
    return float(penalty or 0), float(np.mean(gaps))


def main(n_sets: int) -> bool:
    print(f"{n_sets} data sets of {N_ROWS} rows")
    print(f"{'Space':10}{'Criterion':11}{'Model':7}{'Penalty':>8}{'Optimism':>17}{'Ratio':>7}")
    ratios = []
    for case in CASES:
        for name in ("composite" if case.space == "binary" else "SMIC"), "NCIC":
            for truth, draw in ("right", case.right), ("wrong", case.wrong):
                found = [one_batch(case, draw, name == "NCIC") for _ in range(n_sets // BATCH)]
                penalty, optimism = np.mean(found, axis=0)
                error = stats.sem(found)[1]
                ratios.append(penalty / optimism)
                print(
                    f"{case.space:10}{name:11}{truth:7}{penalty:8.2f}{optimism:10.2f} ± {error:.2f}"
                    f"{ratios[-1]:7.3f}",
                    flush=True,
                )
    return all(abs(ratio - 1) <= 0.1 for ratio in ratios)


if __name__ == "__main__":
    warnings.simplefilter("ignore", FitWarning)  # A wrong model may draw one.
    sys.exit(not main(int(sys.argv[1]) if len(sys.argv) > 1 else 1500))
