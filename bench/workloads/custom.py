"""An energy written in JAX: our fit of it, against score matching written out in JAX."""

from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.stats import ortho_group

from autodiff import fastest_of, jax_gradient
from harness import OURS, Contender, workload
from unnorm import CustomEnergy

N_ROWS, N_COLUMNS, N_EXPERTS = 5000, 14, 7
SAME_OBJECTIVE = 1e-9


def experts(xp: Any, params: Any, X: Any) -> Any:
    """A Gaussian times Student experts, which share a shape."""
    responses = X @ params[2:].reshape(N_EXPERTS, N_COLUMNS).T
    tails = xp.log1p(responses**2).sum(axis=-1)
    return -xp.exp(params[0]) * (X**2).sum(axis=-1) / 2 - xp.exp(params[1]) * tails


def problem() -> tuple[np.ndarray, np.ndarray]:
    """Half the sources are heavy-tailed. The columns are in the units that a fit would give them,
    so that both contenders minimise the same loss."""
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(N_ROWS, N_COLUMNS))
    sources[:, :N_EXPERTS] = 0.3 * rng.standard_t(4, (N_ROWS, N_EXPERTS))
    X = sources @ ortho_group.rvs(N_COLUMNS, random_state=rng)
    X -= X.mean(axis=0)
    X /= np.abs(X).mean(axis=0) * np.sqrt(np.pi / 2)
    return X, np.r_[0, 0, rng.normal(scale=0.3, size=N_EXPERTS * N_COLUMNS)]


def loss_by_hessian(xp: Any, params: Any, X: Any) -> Any:
    import jax

    def of_row(x: Any) -> Any:
        score, change = jax.linearize(jax.grad(partial(experts, xp, params)), x)
        return xp.trace(jax.vmap(change)(xp.eye(N_COLUMNS))) + score @ score / 2

    return jax.vmap(of_row)(X).sum()


def loss_by_axes(xp: Any, params: Any, X: Any) -> Any:
    import jax

    def along(axis: Any, x: Any) -> Any:
        def slope(x: Any) -> Any:
            return jax.jvp(partial(experts, xp, params), (x,), (axis,))[1]

        first, second = jax.jvp(slope, (x,), (axis,))
        return second + first**2 / 2

    return jax.vmap(jax.vmap(along, (0, None)), (None, 0))(xp.eye(N_COLUMNS), X).sum()


@workload("custom-energy", "a JAX energy of 100 parameters, 5,000 × 14, by score matching")
def custom_energy() -> dict[str, Contender]:
    """Neither is timed while it compiles. JAX stops as soon as it reaches our objective."""
    import jax.numpy as jnp

    X, start = problem()
    model = CustomEnergy(partial(experts, jnp), start, autodiff="jax", standard_errors=False)

    def ours() -> float:
        return model.fit(X).objective_trace_[-1]

    target = ours()
    losses = loss_by_hessian, loss_by_axes
    variants = [jax_gradient(f, X, start, block_sizes=(500, 100, 25)) for f in losses]
    gradient = fastest_of(variants, start)

    def evaluate(params: np.ndarray) -> tuple[float, np.ndarray]:
        value, (slopes,) = gradient(params)
        return float(value), np.asarray(slopes)

    def stop_at_target(intermediate_result: OptimizeResult) -> None:
        if intermediate_result.fun <= target + SAME_OBJECTIVE * abs(target):
            raise StopIteration

    def by_hand() -> float:
        options = {"ftol": 1e-14, "gtol": 0}
        return minimize(
            evaluate, start, jac=True, method="L-BFGS-B", callback=stop_at_target, options=options
        ).fun

    return {OURS: ours, "JAX with L-BFGS": by_hand}
