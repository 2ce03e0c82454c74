"""Annealed log Z against exact values, and Hamiltonian Monte Carlo on models of photographs.

Run from the repository root: PYTHONPATH=bench python bench/studies/annealing.py
"""

import time
import warnings

import numpy as np

import unnorm
from harness import photograph_patches

N_SEEDS = 20


def calibration(name, model):
    """The errors of annealing over many seeds, in units of its own standard error."""
    found = [model.estimate_log_partition(random_state=seed) for seed in range(N_SEEDS)]
    scores = np.array([(f.value - model.log_partition_) / f.standard_error for f in found])
    print(
        f"{name}: standard error {np.mean([f.standard_error for f in found]):.4f}; errors of "
        f"{np.sqrt(np.mean(scores**2)):.2f} of that as a root mean square, "
        f"{np.abs(scores).max():.2f} at most"
    )


def on_photographs(model, patches):
    model.fit(patches)
    print(type(model).__name__, "exact log Z:", getattr(model, "log_partition_", "unknown"))
    for seed in range(3):
        start = time.process_time()
        found = model.estimate_log_partition(random_state=seed)
        print(
            f"  {found.value:.3f} ± {found.standard_error:.3f}, {found.effective_chains:.0f} "
            f"effective chains, {time.process_time() - start:.1f} s of CPU"
        )
    start = time.process_time()
    chains = model.sample_chains(10_000)
    print(
        f"  10,000 rows: acceptance {chains.acceptance:.2f}, correlation {chains.correlation:.2f}, "
        f"{time.process_time() - start:.1f} s of CPU"
    )


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    X = rng.logistic(size=(8000, 10)) @ (rng.normal(size=(10, 10)) + 3 * np.eye(10))
    calibration("Gaussian", unnorm.ExponentialFamily("gaussian").fit(X))
    calibration("square ICA", unnorm.ICA(method="score_matching", random_state=0).fit(X))

    warnings.filterwarnings("ignore", "the fit had not converged")
    rows = unnorm.vision.ContrastNormalization().fit_transform(photograph_patches(12, 20_000))
    options = {"n_components": 80, "max_iter": 40, "tol": 1e-2, "random_state": 0}
    on_photographs(unnorm.ICA(method="score_matching", **options), rows.astype("float32"))
    on_photographs(unnorm.OvercompleteICA(240, **options), rows.astype("float32"))
