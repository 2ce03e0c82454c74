"""NCE for the overcomplete ICA of filters.py, against as many rows of Gaussian noise."""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

import unnorm
from autodiff import jax_gradient, time_per_pass, torch_gradient
from harness import OURS, Contender, workload
from workloads.filters import N_COMPONENTS, N_FILTERS, N_ROWS, problem

FLOPS = 8 * N_ROWS * N_COMPONENTS * N_FILTERS


def log_noise(z: np.ndarray) -> np.ndarray:
    return -((z * z).sum(1) + z.shape[1] * np.log(2 * np.pi)) / 2


def margins(xp: Any, v: Any, log_alpha: Any, rows: Any) -> Any:
    """f − log p₀, for rows that end with their log p₀."""
    y = xp.abs(rows[:, :-1] @ (v / xp.sqrt((v * v).sum(1))[:, None]).T)
    log_cosh = y + xp.log((1 + xp.exp(-2 * y)) / 2)
    return -(log_cosh @ xp.exp(log_alpha)) - rows[:, -1]


def logistic_loss(xp: Any, data: Any, noise: Any) -> Any:
    zeros = xp.zeros_like(data)
    return (xp.logaddexp(zeros, -data) + xp.logaddexp(zeros, noise)).sum()


def summed_loss(xp: Any, v: Any, log_alpha: Any, c: Any, pairs: Any) -> Any:
    """Each row holds one of the data and one of the noise."""
    g = margins(xp, v, log_alpha, pairs.reshape(2 * len(pairs), -1)) + c
    return logistic_loss(xp, g[::2], g[1::2])


def one_pass(dtype: type) -> dict[str, Contender]:
    _, z, w, alpha = problem()
    noise = np.random.default_rng(1).normal(size=z.shape)
    pairs = np.column_stack([z, log_noise(z), noise, log_noise(noise)])
    g = margins(np, w, np.log(alpha), pairs.reshape(2 * len(z), -1))
    c = minimize_scalar(lambda c: logistic_loss(np, g[::2] + c, g[1::2] + c)).x

    start = [np.asarray(array, dtype) for array in (w, np.log(alpha), c)]
    z, pairs = z.astype(dtype), pairs.astype(dtype)
    init = {"components": w, "filter_weights": alpha}
    model = unnorm.OvercompleteICA(
        N_FILTERS, whiten=False, init=init, method="nce", noise=(noise, log_noise)
    )
    by_jax = jax_gradient(summed_loss, pairs, *start)
    by_torch = torch_gradient(summed_loss, pairs, *start)
    return {
        OURS: lambda: time_per_pass(model, z),
        "JAX": lambda: by_jax(*start)[0],
        "PyTorch": lambda: by_torch(*start)[0],
    }


@workload(
    "nce", "NCE loss and gradient of overcomplete ICA, 50,000 × 128, 512 filters", flops=FLOPS
)
def pass_in_double() -> dict[str, Contender]:
    return one_pass(np.float64)


@workload("nce-float32", "the same in float32", flops=FLOPS, dtype=np.float32)
def pass_in_float() -> dict[str, Contender]:
    return one_pass(np.float32)
