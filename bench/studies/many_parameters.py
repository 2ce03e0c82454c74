"""Fit an Ising model of 2,080 parameters to the digits as a custom energy, and check the optimum.

python bench/studies/many_parameters.py [--autodiff jax|torch] [--rows 500]
"""

import argparse
import resource
import time
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

from unnorm import CustomEnergy

D, RIDGE, TOLERANCE = 64, 0.5, 1e-4
UPPER = np.triu_indices(D, 1)
IS_UPPER = np.triu(np.ones((D, D)), 1)
PLACES = np.zeros((D, D), int)
PLACES[UPPER] = D + np.arange(len(UPPER[0]))


def log_density(params: Any, X: Any) -> Any:
    """f = h·x + Σ_{j<k} Jⱼₖxⱼxₖ, in any of the three packages."""
    mask = X.new_tensor(IS_UPPER) if hasattr(X, "new_tensor") else IS_UPPER
    return ((X @ (params[PLACES] * mask) + params[:D]) * X).sum(1)


def weighted_gradient(_: np.ndarray, X: np.ndarray, c: np.ndarray) -> np.ndarray:
    return np.r_[c @ X, ((X.T * c) @ X)[UPPER]]


def loss_gradient(params: np.ndarray, X: np.ndarray) -> np.ndarray:
    J = params[PLACES] * IS_UPPER
    residuals = X - np.tanh(params[:D] + X @ (J + J.T))
    pulls = np.r_[residuals.sum(axis=0), (X.T @ residuals + residuals.T @ X)[UPPER]]
    return RIDGE * params - pulls / len(X)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--autodiff", choices=["jax", "torch"])
    parser.add_argument("--rows", type=int, default=500)
    options = parser.parse_args()
    X = np.where(load_digits().data[: options.rows] > 7, 1.0, -1.0)
    model = CustomEnergy(
        log_density,
        np.zeros(D + len(UPPER[0])),
        autodiff=options.autodiff,
        weighted_gradient=None if options.autodiff else weighted_gradient,
        domain="binary",
        ridge=RIDGE,
        tol=TOLERANCE,
    )
    start = time.process_time()
    model.fit(X)
    print(f"{model.n_iter_} iterations in {time.process_time() - start:.1f} s of processor time")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    print(f"largest entry of the gradient: {np.abs(loss_gradient(model.params_, X)).max():.1e}")


if __name__ == "__main__":
    main()
