"""Factor analysis of 16 × 16 patches, to the maximum of the likelihood."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn import decomposition

from harness import OURS, Contender, Result, photograph_patches, workload
from unnorm import FactorAnalysis

N_ROWS, N_COLUMNS, N_FACTORS = 50_000, 255, 32


# Prints the seconds, then the uniquenesses and loadings of the correlation matrix.
FACTANAL = f"""
x <- matrix(readBin(commandArgs(TRUE)[1], "double", {N_ROWS * N_COLUMNS}), {N_ROWS})
seconds <- system.time(fit <- factanal(x, {N_FACTORS}, rotation = "none"))[["elapsed"]]
cat(sprintf("%.17g", c(seconds, fit$uniquenesses, fit$loadings)))
"""


def objective(covariance: np.ndarray, loadings: np.ndarray, noise: np.ndarray) -> float:
    """The negative mean log-likelihood."""
    model = loadings.T @ loadings + np.diag(noise)
    misfit = np.trace(np.linalg.solve(model, covariance))
    return float(np.linalg.slogdet(2 * np.pi * model)[1] + misfit) / 2


@workload("factor-analysis", "a whole fit, 50,000 × 255, 32 factors", flops=N_ROWS * N_COLUMNS**2)
def factor_analysis() -> dict[str, Contender]:
    # A patch sums to zero, so its last pixel follows from the others.
    rows = np.ascontiguousarray(photograph_patches(16, N_ROWS)[:, :N_COLUMNS])
    covariance = np.cov(rows.T, ddof=0)

    def fit(model: FactorAnalysis | decomposition.FactorAnalysis) -> Result:
        model.fit(rows)
        return Result(lambda: objective(covariance, model.components_, model.noise_variance_))

    def factanal() -> Result:
        with tempfile.TemporaryDirectory() as folder:
            script, path = Path(folder, "fit.R"), Path(folder, "rows")
            script.write_text(FACTANAL)
            path.write_bytes(rows.tobytes("F"))
            printed = np.array(subprocess.check_output(["Rscript", script, path]).split(), float)
        variances, table = np.diag(covariance), printed[1:].reshape(-1, N_COLUMNS)
        reached = objective(covariance, table[1:] * np.sqrt(variances), table[0] * variances)
        return Result(reached, seconds=printed[0])

    return {
        OURS: lambda: fit(FactorAnalysis(N_FACTORS)),
        "R factanal": factanal,
        "scikit-learn": lambda: fit(decomposition.FactorAnalysis(N_FACTORS)),
        "scikit-learn, LAPACK": lambda: fit(
            decomposition.FactorAnalysis(N_FACTORS, svd_method="lapack")
        ),
    }
