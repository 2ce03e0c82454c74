"""A loss and its gradient from JAX or PyTorch, and the time that ours takes.

A loss is ``loss(xp, *parameters, rows)``, summed over the rows, where ``xp`` is the array module.
"""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np

from harness import Result, seconds_for

BLOCK_SIZES = (2000, 500, 100)


def fastest_of(variants: list[Callable[..., Any]], *arguments: Any) -> Callable[..., Any]:
    """Each runs once untimed, to compile it."""
    for variant in variants:
        variant(*arguments)
    return min(variants, key=lambda variant: seconds_for(lambda: variant(*arguments)))


def jax_gradient(
    loss: Callable[..., Any],
    rows: np.ndarray,
    *start: np.ndarray,
    n_rows: int | None = None,
    block_sizes: tuple[int, ...] = BLOCK_SIZES,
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
        return jax.tree.map(
            lambda x: x / (n_rows or len(rows)), jax.lax.scan(add, zeros, blocks)[0]
        )

    def over(block_size: int) -> Callable[..., Any]:
        blocks = jax.numpy.asarray(rows.reshape(-1, block_size, rows.shape[1]))
        return lambda *parameters: jax.block_until_ready(total(parameters, blocks))

    sizes = [size for size in (len(rows), *block_sizes) if len(rows) % size == 0]
    return fastest_of([over(size) for size in sizes], *start)


def torch_gradient(
    loss: Callable[..., Any], rows: np.ndarray, *start: np.ndarray
) -> Callable[..., Any]:
    import torch

    def over(block_size: int) -> Callable[..., Any]:
        def total(*arrays: np.ndarray) -> tuple[float, list[Any]]:
            parameters, value = [torch.tensor(a, requires_grad=True) for a in arrays], 0.0
            for block in torch.from_numpy(rows).split(block_size):
                part = loss(torch, *parameters, block) / len(rows)
                part.backward()
                value += part.item()
            return value, [parameter.grad for parameter in parameters]

        return total

    return fastest_of([over(size) for size in (len(rows), *BLOCK_SIZES)], *start)


def time_per_pass(model: Any, rows: np.ndarray) -> Result:
    """What twelve more iterations add to a fit, for each evaluation of the loss that they add.

    The model must be given its start, so that every pass is whole and in the rows' precision.
    """
    short, long = (copy(model).set_params(max_iter=n, tol=0) for n in (1, 13))
    seconds = seconds_for(lambda: long.fit(rows)) - seconds_for(lambda: short.fit(rows))
    return Result(long.objective_trace_[0], seconds / (long.n_passes_ - short.n_passes_))
