"""Sparse coding of whitened 12 × 12 patches: the lasso's codes, and learning the atoms."""

import time
import warnings
from functools import cache
from itertools import count
from typing import Any

import numpy as np
from sklearn import decomposition

import unnorm
from harness import OURS, Contender, Result, photograph_patches, workload

N_TRAINING, N_HELD_OUT, N_ATOMS, ALPHA = 90_000, 10_000, 288, 1.5


@cache
def problem() -> list[np.ndarray]:
    """The training and the held-out patches."""
    patches = photograph_patches(12, N_TRAINING + N_HELD_OUT)
    with warnings.catch_warnings():
        warnings.simplefilter(
            "ignore", unnorm.FitWarning
        )  # Without its mean, a patch loses a rank.
        white = unnorm.Whitening(kind="zca").fit_transform(patches)
    return np.split(np.random.default_rng(0).permutation(white), [N_TRAINING])


def cost(codes: Any, atoms: np.ndarray) -> float:
    """The mean over the held-out patches, in double."""
    codes = codes.astype(np.float64)
    residuals = problem()[1] - codes @ atoms.astype(np.float64)
    return float((residuals**2).sum() / 2 + ALPHA * abs(codes).sum()) / N_HELD_OUT


def spams_codes(rows: np.ndarray, atoms: np.ndarray) -> Any:
    import spams

    return spams.lasso(rows.T, D=np.asfortranarray(atoms.T), lambda1=ALPHA).T


def learn(rows: np.ndarray, n_iterations: int) -> np.ndarray:
    model = unnorm.SparseCoding(
        N_ATOMS, ALPHA, batch_size=1000, max_iter=n_iterations, tol=0, random_state=0
    )
    return np.array(model.fit(rows).components_)


@cache
def learned_atoms() -> np.ndarray:
    return learn(problem()[0].astype(np.float32), 10)


def encoding(dtype: type) -> dict[str, Contender]:
    """Each contender gives its usual output: SPAMS a sparse matrix, the others dense ones."""
    rows, atoms = problem()[1].astype(dtype), learned_atoms().astype(dtype)

    def judged(codes: Any) -> Result:
        return Result(lambda: cost(codes, atoms))

    return {
        OURS: lambda: judged(unnorm.sparse_encode(rows, atoms, alpha=ALPHA)),
        "SPAMS": lambda: judged(spams_codes(rows, atoms)),
        "scikit-learn": lambda: judged(
            decomposition.sparse_encode(rows, atoms, algorithm="lasso_cd", alpha=ALPHA)
        ),
    }


def learning(dtype: type) -> dict[str, Contender]:
    """SPAMS sets the goal, and its lasso judges both dictionaries."""
    import spams

    rows, goal = problem()[0].astype(dtype), [np.nan]

    def held_out_cost(atoms: np.ndarray) -> float:
        return cost(spams_codes(problem()[1], atoms.astype(np.float64)), atoms)

    def peer() -> Result:
        start = time.perf_counter()
        atoms = spams.trainDL(
            rows.T, K=N_ATOMS, lambda1=ALPHA, batchsize=512, iter=800, verbose=False
        )
        seconds = time.perf_counter() - start
        goal[0] = held_out_cost(atoms.T)
        return Result(goal[0], seconds)

    @cache
    def cost_after(n_iterations: int) -> float:
        return held_out_cost(learn(rows, n_iterations))

    def ours() -> Result:
        n_iterations = next(n for n in count(1) if cost_after(n) <= goal[0] or n == 30)
        start = time.perf_counter()
        atoms = learn(rows, n_iterations)
        return Result(lambda: held_out_cost(atoms), time.perf_counter() - start)

    return {"SPAMS": peer, OURS: ours}


@workload("lasso", "sparse codes of 10,000 × 144, with 288 atoms", flops=2e4 * 144 * 288)
def codes_in_double() -> dict[str, Contender]:
    return encoding(np.float64)


@workload("lasso-float32", "the same in float32", flops=2e4 * 144 * 288, dtype=np.float32)
def codes_in_float() -> dict[str, Contender]:
    return encoding(np.float32)


@workload("dictionary", "learning 288 atoms, to the peer's held-out cost after 800 batches")
def atoms_in_double() -> dict[str, Contender]:
    return learning(np.float64)


@workload("dictionary-float32", "the same in float32", dtype=np.float32)
def atoms_in_float() -> dict[str, Contender]:
    return learning(np.float32)
