"""How often 95% intervals cover the truth on a time series, with blocks and without.

The rows are functions of a Gaussian autoregression, so most of the models are wrong as well. The
truth is what a very long series of independent rows gives.

    python bench/studies/grouped_rows.py [number of series]
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.special import softmax

from unnorm import CustomEnergy, ExponentialFamily, FitWarning

Array = NDArray[np.float64]

N_ROWS, BLOCK_LENGTH, CORRELATION, N_FOR_TRUTH = 4000, 50, 0.7, 1_000_000
MIXING = np.array([[1, 0.5, 0], [0, 0.8, 0.5], [0, 0, 0.8]])
rng = np.random.default_rng(0)


def series(n: int, correlation: float) -> Array:
    shocks = rng.normal(size=(n, 3))
    shocks[1:] *= np.sqrt(1 - correlation**2)
    return np.asarray(lfilter([1], [1, -correlation], shocks, axis=0) @ MIXING + [0.5, 0, 0])


def bell(params: Array, X: Array) -> Array:
    return np.asarray(-params[0] * (X[:, 0] - params[1]) ** 2 / 2)


CASES: dict[str, tuple[Any, Callable[[Array], Array]]] = {
    "line": (ExponentialFamily("gaussian"), lambda Z: Z),
    "half-line": (ExponentialFamily("truncated_gaussian"), lambda Z: abs(Z[:, :2])),
    "circle": (ExponentialFamily("von_mises"), lambda Z: np.arctan2(Z[:, 1:], Z[:, :1])),
    "sphere": (
        ExponentialFamily("fisher_bingham"),
        lambda Z: Z / np.linalg.norm(Z, axis=1, keepdims=True),
    ),
    "simplex": (ExponentialFamily("dirichlet"), lambda Z: softmax(Z, axis=1)),
    "binary": (ExponentialFamily("ising"), lambda Z: 1.0 * (Z > 0)),
    "line, NCE": (ExponentialFamily("gaussian", method="nce"), lambda Z: Z[:, :1]),
    "line, custom energy": (CustomEnergy(bell, [1, 0]), lambda Z: Z[:, :1]),
}


def estimates(model: Any) -> Array:
    return np.array(model.params_ if isinstance(model, CustomEnergy) else model.coef_)


def main(n_series: int) -> bool:
    print(
        f"{n_series} series of {N_ROWS} rows, correlation {CORRELATION}, blocks of {BLOCK_LENGTH}"
    )
    is_sound = True
    for name, (model, shape) in CASES.items():
        model.set_params(random_state=0)
        truth = estimates(model.fit(shape(series(N_FOR_TRUTH, 0))))
        covered: dict[int | None, list[NDArray[np.bool_]]] = {BLOCK_LENGTH: [], None: []}
        for seed in range(n_series):
            X = shape(series(N_ROWS, CORRELATION))
            for length, found in covered.items():
                model.set_params(random_state=seed).fit(X, block_length=length)
                found.append(abs(estimates(model) - truth) < 1.96 * model.standard_errors_)
        each, plain = (np.mean(found, axis=0) for found in covered.values())
        print(
            f"{name:20} blocks {each.mean():.1%} ({each.min():.1%} to {each.max():.1%})   "
            f"none {plain.mean():.1%}",
            flush=True,
        )
        is_sound &= 0.92 <= each.mean() <= 0.98
    return is_sound


if __name__ == "__main__":
    warnings.simplefilter("ignore", FitWarning)  # A wrong model may draw one.
    sys.exit(not main(int(sys.argv[1]) if len(sys.argv) > 1 else 500))
