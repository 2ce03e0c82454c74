"""Overcomplete ICA: 512 log cosh filters on 50,000 patches of 16 × 16 in 128 components."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import minimize

import unnorm
from harness import OURS, Contender, Result, photograph_patches, workload

N_ROWS, N_COMPONENTS, N_FILTERS = 50_000, 128, 512
BLOCK_SIZES = (N_ROWS, 2000, 500)


@cache
def problem() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The patches, the same whitened, and starting filters and filter weights."""
    patches = unnorm.vision.ContrastNormalization().fit_transform(photograph_patches(16, N_ROWS))
    w = np.random.default_rng(0).normal(size=(N_FILTERS, N_COMPONENTS))
    w /= np.linalg.norm(w, axis=1, keepdims=True)
    alpha = np.full(N_FILTERS, 1.5 * N_COMPONENTS / N_FILTERS)
    return patches, unnorm.Whitening(N_COMPONENTS).fit_transform(patches), w, alpha


def summed_loss(xp: Any, v: Any, log_alpha: Any, z: Any) -> Any:
    """The score-matching loss of some rows, in NumPy, JAX or PyTorch."""
    w, alpha = v / xp.sqrt((v * v).sum(1))[:, None], xp.exp(log_alpha)
    g = -xp.tanh(z @ w.T)
    psi = (alpha * g) @ w
    return ((g * g - 1) @ alpha).sum() + (psi * psi).sum() / 2


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fastest_of(variants: list[Callable[..., Any]], *arguments: Any) -> Callable[..., Any]:
    """Each runs once untimed, to compile it."""
    for variant in variants:
        variant(*arguments)
    return min(variants, key=lambda variant: seconds_for(lambda: variant(*arguments)))


def jax_gradient(
    loss: Callable[..., Any], rows: np.ndarray, *start: np.ndarray
) -> Callable[..., Any]:
    """A compiled mean loss with its gradient, over whichever size of row block is fastest."""
    import jax

    jax.config.update("jax_enable_x64", True)
    gradient = jax.value_and_grad(lambda parameters, z: loss(jax.numpy, *parameters, z))

    @jax.jit
    def total(parameters: Any, blocks: Any) -> Any:
        def add(sums: Any, block: Any) -> tuple[Any, None]:
            return jax.tree.map(jax.numpy.add, sums, gradient(parameters, block)), None

        zeros = jax.tree.map(jax.numpy.zeros_like, (blocks[0, 0, 0], parameters))
        return jax.tree.map(lambda x: x / N_ROWS, jax.lax.scan(add, zeros, blocks)[0])

    def over(block_size: int) -> Callable[..., Any]:
        blocks = jax.numpy.asarray(rows.reshape(-1, block_size, rows.shape[1]))
        return lambda *parameters: jax.block_until_ready(total(parameters, blocks))

    return fastest_of([over(size) for size in BLOCK_SIZES], *start)


def torch_gradient(
    loss: Callable[..., Any], rows: np.ndarray, *start: np.ndarray
) -> Callable[..., Any]:
    import torch

    def over(block_size: int) -> Callable[..., Any]:
        def total(*arrays: np.ndarray) -> tuple[float, list[Any]]:
            parameters, value = [torch.tensor(a, requires_grad=True) for a in arrays], 0.0
            for block in torch.from_numpy(rows).split(block_size):
                part = loss(torch, *parameters, block) / N_ROWS
                part.backward()
                value += part.item()
            return value, [parameter.grad for parameter in parameters]

        return total

    return fastest_of([over(size) for size in BLOCK_SIZES], *start)


def time_per_pass(model: Any, z: np.ndarray) -> Result:
    """A short fit with all its overhead, per evaluation of the loss. Two passes check the rows."""
    seconds = seconds_for(lambda: model.fit(z))
    return Result(model.objective_trace_[0], seconds / (model.n_passes_ - 2))


def one_pass(dtype: type) -> dict[str, Contender]:
    _, white, w, alpha = problem()
    z, start = white.astype(dtype), (w.astype(dtype), np.log(alpha).astype(dtype))
    init = {"components": w, "filter_weights": alpha}
    model = unnorm.OvercompleteICA(N_FILTERS, whiten=False, init=init, max_iter=4)
    by_jax, by_torch = jax_gradient(summed_loss, z, *start), torch_gradient(summed_loss, z, *start)
    return {
        OURS: lambda: time_per_pass(model, z),
        "JAX": lambda: by_jax(*start)[0],
        "PyTorch": lambda: by_torch(*start)[0],
    }


@workload(
    "B1",
    "score-matching loss and gradient",
    target=2.5,
    flops=10 * N_ROWS * N_COMPONENTS * N_FILTERS,
)
def pass_in_double() -> dict[str, Contender]:
    return one_pass(np.float64)


@workload("B1f", "the same in float32", target=1.8, flops=10 * N_ROWS * N_COMPONENTS * N_FILTERS)
def pass_in_float() -> dict[str, Contender]:
    return one_pass(np.float32)


@workload("B2", "the whole fit, to the peer's objective after 100 iterations", target=10)
def whole_fit() -> dict[str, Contender]:
    patches, z, w, alpha = problem()
    gradient = jax_gradient(summed_loss, z, w, np.log(alpha))
    goal = [np.nan]

    def flat_gradient(x: np.ndarray) -> tuple[float, np.ndarray]:
        value, (by_w, by_alpha) = gradient(x[: w.size].reshape(w.shape), x[w.size :])
        return float(value), np.append(by_w, by_alpha)

    def peer() -> float:
        options = {"maxiter": 100, "ftol": 0, "gtol": 0}
        start = np.append(w, np.log(alpha))
        goal[0] = minimize(flat_gradient, start, jac=True, method="L-BFGS-B", options=options).fun
        return goal[0]

    def objective(model: Any) -> float:
        white = (patches - model.mean_) @ model.whitening_.T
        filters = model.components_ @ np.linalg.pinv(model.whitening_)
        return summed_loss(np, filters, np.log(model.filter_weights_), white) / N_ROWS

    def ours_for(n_iterations: int) -> Any:
        model = unnorm.OvercompleteICA(
            N_FILTERS, N_COMPONENTS, max_iter=n_iterations, tol=0, random_state=0
        )
        return model.fit(patches.astype(np.float32))

    @cache
    def iterations_to(value: float) -> int:
        reached = np.flatnonzero(ours_for(120).objective_trace_ <= value)
        return int(reached[0]) if len(reached) else 1000

    def ours() -> Result:
        n_iterations, start = iterations_to(goal[0]), time.perf_counter()
        model = ours_for(n_iterations)
        return Result(lambda: objective(model), time.perf_counter() - start)

    return {"JAX with L-BFGS-B": peer, OURS: ours}
