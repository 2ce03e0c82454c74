"""Pseudo-likelihood: a path of Ising graphs, and a Potts model of a protein family.

The Potts workload simulates its family, unless the variable ALIGNMENT names a file with one aligned
sequence on each line.
"""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax
from threadpoolctl import threadpool_limits

from harness import OURS, Contender, Result, seconds_for, workload
from unnorm import ExponentialFamily, similarity_weights

N_ROWS, N_COLUMNS = 10_000, 100
PENALTIES = np.geomspace(0.06, 0.0006, 50)
LETTERS = "-ACDEFGHIKLMNPQRSTVWY"

# Each column is regressed on the others and keeps its penalty of least eBIC, as in IsingFit. It
# prints the seconds in glmnet, and then which coefficients are not zero.
GLMNET = f"""
suppressMessages(library(glmnet))
x <- matrix(readBin(commandArgs(TRUE)[1], "double", {N_ROWS * N_COLUMNS}), {N_ROWS})
penalties <- c({", ".join(map(str, PENALTIES))})
regress <- function(j) glmnet(x[, -j], x[, j], "binomial", lambda = penalties, standardize = FALSE)
seconds <- system.time(
    fits <- parallel::mclapply(1:{N_COLUMNS}, regress, mc.cores = {os.cpu_count()}))[["elapsed"]]
chosen <- sapply(1:{N_COLUMNS}, function(j) {{
    ebic <- deviance(fits[[j]]) + fits[[j]]$df * (log({N_ROWS}) + log({N_COLUMNS - 1}))
    append(fits[[j]]$beta[, which.min(ebic)] != 0, FALSE, j - 1)
}})
cat(seconds, as.integer(chosen))
"""


def ising_problem() -> tuple[np.ndarray, np.ndarray]:
    """Rows from 30 Gibbs sweeps, and the graph, in which a column has about four neighbours."""
    rng, shape = np.random.default_rng(0), (N_COLUMNS, N_COLUMNS)
    sizes = rng.choice([-1, 1], shape) * rng.uniform(0.5, 1, shape)
    couplings = np.triu((rng.random(shape) < 0.04) * sizes, 1)
    couplings += couplings.T
    fields = rng.normal(scale=0.5, size=N_COLUMNS) - couplings.sum(axis=1) / 2
    X = np.zeros((N_ROWS, N_COLUMNS))
    for j in np.tile(np.arange(N_COLUMNS), 30):
        X[:, j] = rng.random(N_ROWS) < expit(fields[j] + X @ couplings[j])
    return X, couplings != 0


@workload("ising", "Ising graph, 10,000 × 100, a path of 50 penalties")
def ising_path() -> dict[str, Contender]:
    """The objective shown is the edges that are false or missed, per true edge."""
    X, graph = ising_problem()

    def errors(found: np.ndarray) -> float:
        return (found != graph).sum() / graph.sum()

    def ours() -> Result:
        model = ExponentialFamily("ising", alpha=PENALTIES).fit(X)
        return Result(lambda: errors(model.couplings_ != 0))

    def glmnet() -> Result:
        with tempfile.TemporaryDirectory() as folder:
            script, path = Path(folder, "fit.R"), Path(folder, "rows")
            script.write_text(GLMNET)
            path.write_bytes(X.tobytes("F"))
            printed = np.array(subprocess.check_output(["Rscript", script, path]).split(), float)
        chosen = printed[1:].reshape(graph.shape) != 0
        return Result(errors(chosen & chosen.T), seconds=printed[0])

    return {OURS: ours, "R glmnet": glmnet}


def alignment(n_sequences: int = 3068, length: int = 75) -> np.ndarray:
    """Codes of `LETTERS`. Simulated sequences are mutated copies of earlier ones."""
    if path := os.environ.get("ALIGNMENT"):
        lines = Path(path).read_text().split()
        return np.array([[max(LETTERS.find(letter), 0) for letter in line] for line in lines])
    rng = np.random.default_rng(0)
    profiles = rng.dirichlet(np.full(len(LETTERS), 0.4), length)
    X = np.transpose([rng.choice(len(LETTERS), n_sequences, p=profile) for profile in profiles])
    for i in range(1, n_sequences):
        X[i] = np.where(rng.random(length) < rng.uniform(0, 0.4), X[i], X[rng.integers(i)])
    return X


@workload("potts", "Potts model of 3,068 sequences of 75 letters, to within 1 of the optimum")
def potts_fit() -> dict[str, Contender]:
    """The objective is the summed loss plus 0.01 |h|² + 0.2 (d − 1) Σ |J|², over pairs."""
    import jax

    jax.config.update("jax_enable_x64", True)
    X = alignment()
    weights, (n_rows, d), q = similarity_weights(X), X.shape, len(LETTERS)
    on_fields, on_couplings, total = 0.01, 0.2 * (d - 1), weights.sum()
    one_hot = np.eye(q)[X]
    first, second = np.triu_indices(d, 1)

    def objective(theta: Any, xp: Any = np, log_shares: Any = log_softmax) -> Any:
        fields, blocks = theta[: d * q].reshape(d, q), theta[d * q :].reshape(-1, q, q)
        places = np.full((d, d), len(blocks))
        places[first, second] = range(len(blocks))
        upper = xp.concatenate([blocks, xp.zeros((1, q, q))])[places]
        upper = upper.transpose(0, 2, 1, 3).reshape(d * q, d * q)
        logits = fields + (one_hot.reshape(n_rows, -1) @ (upper + upper.T)).reshape(n_rows, d, q)
        loss = -weights @ (log_shares(logits, axis=2) * one_hot).sum(axis=(1, 2))
        return loss + on_fields * (fields**2).sum() + on_couplings * (blocks**2).sum()

    def model(**limits: Any) -> ExponentialFamily:
        ridges = {"ridge": on_couplings / total, "field_ridge": 2 * on_fields / total}
        return ExponentialFamily("potts", **ridges, **limits)

    trace = total * model().fit(X, sample_weight=weights).objective_trace_
    goal = trace[-1] + 1
    gradient = jax.jit(jax.value_and_grad(lambda x: objective(x, jax.numpy, jax.nn.log_softmax)))
    fields = np.log(np.tensordot(weights, one_hot, 1) + 0.5)
    start = np.append(fields - fields.mean(axis=1, keepdims=True), np.zeros(len(first) * q * q))
    jax.block_until_ready(gradient(start))

    def ours() -> Result:
        fitted = model(max_iter=int(np.argmax(trace <= goal)))
        seconds = seconds_for(lambda: fitted.fit(X, sample_weight=weights))
        return Result(lambda: objective(fitted.coef_), seconds)

    def stop_at_goal(intermediate_result: Any) -> None:
        if intermediate_result.fun <= goal:
            raise StopIteration

    def peer() -> float:
        with threadpool_limits(1, "blas"):  # Or SciPy's idle threads would spin against JAX's.
            return minimize(
                lambda x: tuple(map(np.asarray, gradient(x))),
                start,
                jac=True,
                method="L-BFGS-B",
                callback=stop_at_goal,
                options={"ftol": 0, "gtol": 0},
            ).fun

    return {OURS: ours, "JAX with L-BFGS-B": peer}
