"""The NCE loss and gradient of the network energy and of the layered image model, with ν = 1."""

from collections.abc import Callable
from typing import Any

import numpy as np

import unnorm
from autodiff import jax_gradient, time_per_pass
from harness import OURS, Contender, photograph_patches, workload

N_ROWS = 50_000


def flops_of(*widths: int) -> float:
    """Over data and noise. A layer takes three products, but nothing goes back to the rows."""
    weights = np.multiply(widths[:-1], widths[1:])
    return float(2 * N_ROWS * 2 * (3 * weights.sum() - weights[0]))


def log_normal(z: Any) -> Any:
    return -(z * z).sum(1) / 2 - z.shape[1] * np.log(2 * np.pi).item() / 2


def network(xp: Any, w1: Any, w2: Any, v: Any, b1: Any, b2: Any, z: Any) -> Any:
    return (xp.tanh(xp.tanh(z @ w1 + b1) @ w2 + b2) @ v)[:, 0]


def two_layers(xp: Any, w: Any, q: Any, b: Any, z: Any) -> Any:
    s = z - z.mean(1, keepdims=True)
    s *= xp.sqrt((z.shape[1] - 1) / (s * s).sum(1, keepdims=True))
    return xp.logaddexp(0, 4 * (xp.log1p((s @ w.T) ** 2 @ q.T) + b)).sum(1) / 4


def started(model: Any, z: np.ndarray, *names: str) -> Any:
    """Takes `z` to be white, and starts from the named arrays of a short fit."""
    d = z.shape[1]
    noise = np.random.default_rng(1).normal(size=z.shape).astype(z.dtype)
    white = {"mean": np.zeros(d), "axes": np.eye(d), "variances": np.ones(d)}
    model.set_params(method="nce", noise=(noise, log_normal), init=white, tol=0, random_state=0)
    handle = model.set_params(max_iter=6).fit(z)._model
    start = white | {name: handle.get(name) for name in names}
    return model.set_params(init=start, max_iter=0).fit(z)


def one_pass(
    model: Any, z: np.ndarray, log_ratio: Callable[..., Any], *arrays: np.ndarray
) -> dict[str, Contender]:
    def summed_loss(xp: Any, c: Any, *rest: Any) -> Any:
        *parameters, rows = rest
        return xp.logaddexp(0, rows[:, 0] * (log_ratio(xp, *parameters, rows[:, 1:]) + c)).sum()

    rows = np.c_[np.repeat([-1, 1], len(z)), np.r_[z, model.noise[0]]].astype(z.dtype)
    c = -model.log_partition_ - log_normal(0 * z[:1])
    start = [array.astype(z.dtype) for array in (c, *arrays)]
    by_jax = jax_gradient(summed_loss, rows, *start, n_rows=len(z))
    return {OURS: lambda: time_per_pass(model, z), "JAX": lambda: by_jax(*start)[0]}


@workload(
    "network", "NCE loss and gradient: 50,000 × 2, 32 and 32 units", flops=flops_of(2, 32, 32, 1)
)
def network_pass() -> dict[str, Contender]:
    a, b = np.random.default_rng(0).normal(size=(2, N_ROWS))
    z = unnorm.Whitening().fit_transform(np.c_[a, a**2 + b / 2])
    model = started(unnorm.EnergyNetwork(), z, "weights", "biases")
    return one_pass(model, z, network, *model.coefs_, *model.intercepts_)


@workload(
    "layered",
    "NCE gradient in float32: 50,000 × 128, 128 filters, 32 pools",
    flops=flops_of(128, 128, 32),
    dtype=np.float32,
)
def layered_pass() -> dict[str, Contender]:
    z = unnorm.Whitening(128).fit_transform(photograph_patches(16, N_ROWS).astype(np.float32))
    model = started(unnorm.LayeredImageModel((128, 32)), z, "filters", "pooling", "biases_2")
    return one_pass(model, z, two_layers, model.components_, model.pooling_, model.biases_)
