"""Fit custom energies of thousands of parameters, and check each optimum in NumPy.

python bench/studies/many_parameters.py [--autodiff jax|torch]
"""

import argparse
import resource
import time
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

from unnorm import CustomEnergy

RIDGE = 0.05


def report(title: str, model: CustomEnergy, X: np.ndarray) -> None:
    start = time.process_time()
    model.fit(X)
    seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{title}: {model.params_.size} parameters on {len(X)} × {X.shape[1]}; {model.n_iter_} "
        f"iterations, converged {model.converged_}, {seconds:.1f} s of processor time; the "
        f"process has peaked at {megabytes:.0f} MB",
        flush=True,
    )


def quadratic_form(d: int, autodiff: str | None, **options: Any) -> CustomEnergy:
    """f = h·x + Σ_{j<k} Jⱼₖxⱼxₖ, less Σ Kⱼxⱼ²/2 on the real line."""
    is_real = "domain" not in options
    upper = np.triu_indices(d, 0 if is_real else 1)
    places, factors = np.zeros((d, d), int), np.zeros((d, d))
    places[upper] = d + np.arange(len(upper[0]))
    factors[upper] = np.where(upper[0] == upper[1], -0.5, 1)

    def log_density(params: Any, X: Any) -> Any:
        J = params[places] * (X.new_tensor(factors) if autodiff == "torch" else factors)
        return ((X @ J + params[:d]) * X).sum(1)

    def weighted_gradient(_: np.ndarray, X: np.ndarray, c: np.ndarray) -> np.ndarray:
        return np.r_[c @ X, ((X.T * c) @ X * factors)[upper]]

    given = {"autodiff": autodiff} if autodiff else {"weighted_gradient": weighted_gradient}
    return CustomEnergy(log_density, np.r_[np.zeros(d), upper[0] == upper[1]], **given, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--autodiff", choices=["jax", "torch"])
    autodiff = parser.parse_args().autodiff

    X, d = np.where(load_digits().data[:500] > 7, 1.0, -1.0), 64
    model = quadratic_form(d, autodiff, domain="binary", ridge=RIDGE)
    report("An Ising model of the digits", model, X)
    upper, J = np.triu_indices(d, 1), np.zeros((d, d))
    J[upper] = model.params_[d:]
    residuals = X - np.tanh(model.params_[:d] + X @ (J + J.T))
    pulls = np.r_[residuals.sum(axis=0), (X.T @ residuals + residuals.T @ X)[upper]] / len(X)
    print(f"  largest entry of the gradient: {np.abs(RIDGE * model.params_ - pulls).max():.1e}")

    rng, d = np.random.default_rng(0), 80
    X = rng.normal(size=(500, d)) @ (np.eye(d) + 0.03 * rng.normal(size=(d, d)))
    model = quadratic_form(d, autodiff, n_directions=d)
    report("A Gaussian", model, X)
    upper, K = np.triu_indices(d), np.linalg.inv(np.cov(X.T, bias=True))
    expected = np.r_[K @ X.mean(axis=0), np.where(upper[0] == upper[1], 1, -1) * K[upper]]
    print(f"  largest gap to the closed form: {np.abs(model.params_ - expected).max():.1e}")


if __name__ == "__main__":
    main()
