"""Overcomplete ICA: 512 log cosh filters on 50,000 patches of 16 × 16 in 128 components."""

import time
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

import unnorm
from autodiff import jax_gradient, time_per_pass, torch_gradient
from harness import OURS, Contender, Result, photograph_patches, workload

N_ROWS, N_COMPONENTS, N_FILTERS = 50_000, 128, 512
FLOPS = 10 * N_ROWS * N_COMPONENTS * N_FILTERS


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


def one_pass(dtype: type) -> dict[str, Contender]:
    _, white, w, alpha = problem()
    z, start = white.astype(dtype), (w.astype(dtype), np.log(alpha).astype(dtype))
    init = {"components": w, "filter_weights": alpha}
    model = unnorm.OvercompleteICA(N_FILTERS, whiten=False, init=init)
    by_jax, by_torch = jax_gradient(summed_loss, z, *start), torch_gradient(summed_loss, z, *start)
    return {
        OURS: lambda: time_per_pass(model, z),
        "JAX": lambda: by_jax(*start)[0],
        "PyTorch": lambda: by_torch(*start)[0],
    }


@workload(
    "score-matching",
    "loss and gradient of overcomplete ICA, 50,000 × 128, 512 filters",
    flops=FLOPS,
)
def pass_in_double() -> dict[str, Contender]:
    return one_pass(np.float64)


@workload(
    "score-matching-float32",
    "loss and gradient of overcomplete ICA in float32",
    flops=FLOPS,
    dtype=np.float32,
)
def pass_in_float() -> dict[str, Contender]:
    return one_pass(np.float32)


@workload("score-matching-fit", "overcomplete ICA, to the peer's objective after 100 iterations")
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
        with threadpool_limits(1, "blas"):  # Or SciPy's idle threads would spin against JAX's.
            found = minimize(flat_gradient, start, jac=True, method="L-BFGS-B", options=options)
        goal[0] = found.fun
        return goal[0]

    def objective(model: Any) -> float:
        white = (patches - model.mean_) @ model.whitening_.T
        filters = model.components_ @ np.linalg.pinv(model.whitening_)
        found = summed_loss(np, filters, np.log(model.filter_weights_), white) / N_ROWS
        assert found <= goal[0], "our fit is short of the peer's objective"
        return found

    def ours_for(n_iterations: int) -> Any:
        model = unnorm.OvercompleteICA(
            N_FILTERS, N_COMPONENTS, max_iter=n_iterations, tol=0, random_state=0
        )
        return model.fit(patches)

    @cache
    def iterations_to(value: float) -> int:
        reached = np.flatnonzero(ours_for(40).objective_trace_ <= value)
        return int(reached[0]) if len(reached) else 1000

    def ours() -> Result:
        n_iterations, start = iterations_to(goal[0]), time.perf_counter()
        model = ours_for(n_iterations)
        return Result(lambda: objective(model), time.perf_counter() - start)

    return {"JAX with L-BFGS-B": peer, OURS: ours}
