"""A mixture of factor analysers, beside Ghahramani and Hinton's EM written in NumPy."""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from harness import OURS, Contender, Result, photograph_patches, workload
from unnorm import FactorMixture

N_ROWS, N_COMPONENTS, N_FACTORS, N_STEPS = 20_000, 10, 8, 40


class Parameters(NamedTuple):
    weights: np.ndarray
    means: np.ndarray
    components: np.ndarray
    noise_variance: np.ndarray


def parameters_of(model: FactorMixture) -> Parameters:
    return Parameters(*(getattr(model, f"{name}_") for name in Parameters._fields))


def recognize(X: np.ndarray, squares: np.ndarray, p: Parameters) -> tuple[np.ndarray, ...]:
    """The terms log π N, and the factors' means and covariances, by two large products."""
    k, q, d = p.components.shape
    precisions = np.broadcast_to(1 / p.noise_variance, (k, d))
    weighted = p.components * precisions[:, None]
    covariances = np.linalg.inv(np.eye(q) + weighted @ p.components.swapaxes(1, 2))
    rows = np.concatenate([weighted, (p.means * precisions)[:, None]], axis=1)
    linear = (rows.reshape(-1, d) @ X.T).reshape(k, q + 1, -1)
    offsets = rows @ p.means[:, :, None]
    drives = linear[:, :q] - offsets[:, :q]
    factors = covariances @ drives
    distances = precisions @ squares.T - 2 * linear[:, q] + offsets[:, q]
    distances -= np.einsum("kqn,kqn->kn", drives, factors)
    peaks = np.log(precisions / (2 * np.pi)).sum(axis=1) + np.linalg.slogdet(covariances)[1]
    return (np.log(p.weights) + peaks / 2)[:, None] - distances / 2, factors, covariances


def objective(X: np.ndarray, p: Parameters) -> float:
    """The negative mean log-likelihood."""
    return -float(logsumexp(recognize(X, X**2, p)[0], axis=0).mean())


def textbook_em(X: np.ndarray, p: Parameters) -> Iterator[tuple[float, Parameters]]:
    """Yields the objective before each step, and the parameters after it."""
    (k, q, d), squares, floor = p.components.shape, X**2, 1e-6 * X.var(axis=0)
    while True:
        terms, factors, covariances = recognize(X, squares, p)
        log_densities = logsumexp(terms, axis=0)
        shares = np.exp(np.maximum(terms - log_densities, -100))
        counts = shares.sum(axis=1)
        u = np.concatenate([factors, np.ones((k, 1, len(X)))], axis=1)
        weighted = shares[:, None] * u
        moments = weighted @ u.swapaxes(1, 2)
        moments[:, :q, :q] += counts[:, None, None] * covariances
        cross = (weighted.reshape(-1, len(X)) @ X).reshape(k, q + 1, d)
        solution = np.linalg.solve(moments, cross)
        rest = shares @ squares - (solution * cross).sum(axis=1)
        is_shared = len(p.noise_variance) < k
        noise = rest.sum(axis=0, keepdims=True) / len(X) if is_shared else rest / counts[:, None]
        p = Parameters(counts / len(X), solution[:, q], solution[:, :q], np.maximum(noise, floor))
        yield -float(log_densities.mean()), p


@workload("factor-mixture", "20,000 × 255, 10 components of 8 factors, to EM's 40th objective")
def factor_mixture() -> dict[str, Contender]:
    # A patch sums to zero, so its last pixel follows from the others.
    X = np.ascontiguousarray(photograph_patches(16, N_ROWS)[:, :-1])
    warnings.filterwarnings("ignore", "Heywood")

    def fit(max_iter: int, start: Parameters | None = None) -> FactorMixture:
        init = start and start._asdict()
        model = FactorMixture(N_COMPONENTS, N_FACTORS, init=init, max_iter=max_iter, random_state=0)
        return model.fit(X)

    start = parameters_of(fit(1))

    def peer() -> Result:
        _, end = next(islice(textbook_em(X, start), N_STEPS - 1, None))
        return Result(lambda: objective(X, end))

    goal = objective(X, next(islice(textbook_em(X, start), N_STEPS - 1, None))[1])
    reached = np.flatnonzero(fit(3 * N_STEPS, start).objective_trace_ <= goal)
    if not reached.size:
        raise RuntimeError(f"the fit does not reach EM's objective, {goal}")

    def ours() -> Result:
        end = parameters_of(fit(int(reached[0]), start))
        return Result(lambda: objective(X, end))

    return {OURS: ours, "NumPy": peer}
