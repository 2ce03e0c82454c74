"""Factor analysis of 16 × 16 patches, and the steps of a questionnaire's analysis."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn import decomposition

from harness import OURS, Contender, Result, photograph_patches, workload
from unnorm import FactorAnalysis, parallel_analysis, polychoric

N_ROWS, N_COLUMNS, N_FACTORS = 50_000, 255, 32


# Prints the seconds, then the uniquenesses and loadings of the correlation matrix.
FACTANAL = f"""
seconds <- system.time(fit <- factanal(x, {N_FACTORS}, rotation = "none"))[["elapsed"]]
cat(sprintf("%.17g", c(seconds, fit$uniquenesses, fit$loadings)))
"""


def run_r(code: str, rows: np.ndarray) -> np.ndarray:
    """The numbers that the code prints, given the rows as `x`."""
    with tempfile.TemporaryDirectory() as folder:
        script, path = Path(folder, "fit.R"), Path(folder, "rows")
        read = f'x <- matrix(readBin(commandArgs(TRUE)[1], "double", {rows.size}), {len(rows)})'
        script.write_text(f"{read}\n{code}")
        path.write_bytes(rows.tobytes("F"))
        return np.array(subprocess.check_output(["Rscript", script, path]).split(), float)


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
        printed = run_r(FACTANAL, rows)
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


def questionnaire() -> np.ndarray:
    """5,000 answers on a scale of 6 to 40 items about 5 correlated traits, with 2% left blank."""
    rng = np.random.default_rng(0)
    traits = rng.multivariate_normal(np.zeros(5), 0.3 + 0.7 * np.eye(5), 5000)
    latent = np.repeat(traits, 8, axis=1) * rng.uniform(0.6, 1.2, 40) + rng.normal(size=(5000, 40))
    answers = 1.0 + np.digitize(latent + rng.uniform(-0.7, 0.7, 40), [-2, -1, 0, 1, 2])
    return np.where(rng.random(answers.shape) < 0.02, np.nan, answers)


def in_r(package: str, call: str, outcome: str, rows: np.ndarray) -> Contender:
    """Times `fit <- call`, and gives `outcome` in place of an objective."""
    code = f"""
    suppressMessages(library({package}))
    x <- as.data.frame(ifelse(is.nan(x), NA, x))
    invisible(capture.output(seconds <- system.time(fit <- {call})[["elapsed"]]))
    cat(sprintf("%.17g", c({outcome}, seconds)))
    """
    return lambda: Result(*run_r(code, rows))


@workload("polychoric", "5,000 × 40 items of 6 levels; the mean correlation")
def polychoric_correlations() -> dict[str, Contender]:
    rows = questionnaire()
    return {
        OURS: lambda: float(polychoric(rows).mean()),
        "R psych": in_r("psych", "polychoric(x)", "mean(fit$rho)", rows),
        "R lavaan": in_r(
            "lavaan", 'lavCor(x, ordered = names(x), missing = "pairwise")', "mean(fit)", rows
        ),
    }


@workload("parallel-analysis", "5,000 × 40, 20 draws; the number of factors")
def number_of_factors() -> dict[str, Contender]:
    rows = questionnaire()
    return {
        OURS: lambda: parallel_analysis(rows, n_draws=20).n_factors,
        "R psych": in_r("psych", 'fa.parallel(x, fa = "fa", plot = FALSE)', "fit$nfact", rows),
    }


@workload("factor-report", "5,000 × 40 with missing cells, 5 factors, geomin and χ²; the BIC")
def factor_report() -> dict[str, Contender]:
    rows = questionnaire()
    call = (
        'efa(x, nfactors = 5, missing = "ml", se = "none", output = "lavaan", '
        "rotation.args = list(geomin.epsilon = 0.01))"
    )
    return {
        OURS: lambda: FactorAnalysis(5, rotation="geomin").fit(rows).bic(rows),
        "R lavaan": in_r("lavaan", call, 'fitMeasures(fit, "bic")', rows),
    }
