"""The derivatives of an energy that is written in JAX."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.experimental
import jax.numpy as jnp
import numpy as np

from ._arguments import Array
from ._energy_callbacks import check_result
from ._jax_laplacian import laplacian

#: Batches are cut into blocks of these sizes and padded, so that few shapes are ever compiled.
_BLOCKS = 64, 240, 960

#: Third derivatives are taken of so many rows at a time, whose intermediate values stay in cache.
_CACHED_ROWS = 120
_MOST_PROGRAMS = 128

#: Compiled programs, shared by all models so that a second fit of an energy compiles nothing.
_programs: OrderedDict[Any, Any] = OrderedDict()
_lock = threading.Lock()

#: Double precision within a ``with`` block, and on its thread alone.
_enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64

Energy = Callable[[Any, Any], Any]


def _values(f: Energy, params: Any, X: Any) -> Any:
    try:
        values = jnp.asarray(f(params, X))
    except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
        raise TypeError(
            "with autodiff='jax', log_density must be a function that jax.jit can compile: use "
            "jax.numpy in place of NumPy, and jax.numpy.where in place of a test on a value"
        ) from error
    check_result(values.shape, values.dtype == jnp.float64, values.dtype, X.shape)
    return values.reshape(len(X))


def _of_row(f: Energy, params: Any, x: Any) -> Any:
    return jnp.sum(f(params, x[None]))


def _gradient(f: Energy, params: Any, X: Any) -> Any:
    return jax.vmap(jax.grad(partial(_of_row, f)), (None, 0))(params, X)


def _x_gradient(f: Energy, params: Any, X: Any) -> Any:
    return jax.grad(lambda X: _values(f, params, X).sum())(X)


def _weighted_gradient(f: Energy, params: Any, X: Any, c: Any) -> Any:
    return jax.grad(lambda params: _values(f, params, X) @ c)(params)


def _loss_of_row(f: Energy, params: Any, x: Any, a: Any, h: Any, columns: tuple[int, ...]) -> Any:
    own = np.array(columns, int) if len(columns) < len(x) else slice(None)
    energy = partial(_of_row, f, params)
    score = jax.grad(energy)(x)[own]
    bends = laplacian(energy, x, np.eye(len(x))[own] * jnp.sqrt(h[own, None]))
    return bends + ((a[own] + h[own] * score / 2) * score).sum()


def _losses(f: Energy, params: Any, *rows: Any, columns: tuple[int, ...]) -> Any:
    return jax.vmap(partial(_loss_of_row, f, params, columns=columns))(*rows)


def _with_gradient(losses_of: Any, params: Any, *rows: Any) -> Any:
    def add(total: Any, parts: Any) -> Any:
        losses, pull_back = jax.vjp(lambda params: losses_of(params, *parts), params)
        return total + pull_back(jnp.ones_like(losses))[0], losses

    length = _CACHED_ROWS if len(rows[0]) % _CACHED_ROWS == 0 else len(rows[0])
    parts = [array.reshape(-1, length, array.shape[1]) for array in rows]
    total, losses = jax.lax.scan(add, jnp.zeros_like(params), parts)
    return losses.ravel(), total


def _losses_and_gradient(f: Energy, params: Any, *rows: Any, columns: tuple[int, ...]) -> Any:
    return _with_gradient(partial(_losses, f, columns=columns), params, *rows)


def _uniform_losses_and_gradient(f: Energy, params: Any, X: Any, h: Any) -> Any:
    """Where a is 0 and every row has the same h, work on the directions is done once for all.

    Padding is told by its h of 0.
    """

    def of_row(params: Any, x: Any, counts: Any) -> Any:
        return counts[0] * _loss_of_row(f, params, x, 0 * h[0], h[0], tuple(range(len(x))))

    return _with_gradient(jax.vmap(of_row, (None, 0, 0)), params, X, h.any(axis=1, keepdims=True))


def _fingerprint(f: Energy, params: Array, X: Array) -> bytes:
    """Of the computation, since one function may read globals that change between fits."""
    gradient = jax.value_and_grad(lambda params, X: _values(f, params, X).sum(), (0, 1))
    traced = jax.jit(gradient).trace(params, np.zeros((_BLOCKS[0], X.shape[1])))
    digest = hashlib.sha256(traced.lower().as_text().encode())
    for constant in traced.jaxpr.consts:
        if not jnp.issubdtype(getattr(constant, "dtype", float), jax.dtypes.extended):
            digest.update(np.asarray(constant).tobytes())
    return digest.digest()


def _block_size(n_rows: int) -> int:
    """The least block that holds the rows, unless three of a smaller one would."""
    for size, larger in zip(_BLOCKS, _BLOCKS[1:], strict=False):
        if n_rows <= min(3 * size, larger - size):
            return size
    return _BLOCKS[-1]


def _padded(block: Array, size: int, is_rows: bool) -> Array:
    """Rows are padded by one that is in the domain, and their coefficients by zeros."""
    padded = np.empty((size, *block.shape[1:]))
    padded[: len(block)] = block
    padded[len(block) :] = block[0] if is_rows else 0
    return padded


class Derivatives:
    """Each method takes and gives NumPy arrays. ``columns`` are those that are continuous."""

    def __init__(self, log_density: Energy, columns: tuple[int, ...]) -> None:
        self._f, self._columns = log_density, columns
        self._fingerprint: bytes | None = None
        self._own: dict[Any, Any] = {}

    def _compile(self, operation: Any, options: dict[str, Any], *arguments: Array) -> Any:
        key = operation, *options.values(), len(arguments[1])
        self._fingerprint = self._fingerprint or _fingerprint(self._f, *arguments[:2])
        with _lock:
            if (self._fingerprint, key) not in _programs:
                self._fingerprint = _fingerprint(self._f, *arguments[:2])
                function = jax.jit(partial(operation, self._f, **options))
                _programs[self._fingerprint, key] = function.lower(*arguments).compile()
            _programs.move_to_end((self._fingerprint, key))
            if len(_programs) > _MOST_PROGRAMS:
                _programs.popitem(last=False)
            return _programs[self._fingerprint, key]

    def _by_blocks(self, operation: Any, params: Array, *rows: Array, **options: Any) -> list[Any]:
        """All blocks are started before any result is awaited."""
        results, first = [], 0
        with _enable_x64(True):
            while first < len(rows[0]):
                size = _block_size(len(rows[0]) - first)
                blocks = [array[first : first + size] for array in rows]
                if len(blocks[0]) < size:
                    blocks = [_padded(block, size, i == 0) for i, block in enumerate(blocks)]
                if (operation, size) not in self._own:
                    self._own[operation, size] = self._compile(operation, options, params, *blocks)
                results.append(self._own[operation, size](params, *blocks))
                first += size
        return results

    def _for_each_row(self, operation: Any, params: Array, *rows: Array, **options: Any) -> Array:
        return _joined(self._by_blocks(operation, params, *rows, **options), len(rows[0]))

    def log_density(self, params: Array, X: Array) -> Array:
        return self._for_each_row(_values, params, X)

    def gradient(self, params: Array, X: Array) -> Array:
        return self._for_each_row(_gradient, params, X)

    def x_gradient(self, params: Array, X: Array) -> Array:
        return self._for_each_row(_x_gradient, params, X)

    def weighted_gradient(self, params: Array, X: Array, c: Array) -> Array:
        return _total(self._by_blocks(_weighted_gradient, params, X, c))

    def losses(self, params: Array, X: Array, a: Array, h: Array) -> Array:
        return self._for_each_row(_losses, params, X, a, h, columns=self._columns)

    def score_matching_loss(
        self, params: Array, X: Array, a: Array, h: Array
    ) -> tuple[Array, Array]:
        if len(self._columns) == X.shape[1] and not a.any() and (h[1:] == h[:-1]).all():
            parts = self._by_blocks(_uniform_losses_and_gradient, params, X, h)
        else:
            parts = self._by_blocks(_losses_and_gradient, params, X, a, h, columns=self._columns)
        return _joined([part[0] for part in parts], len(X)), _total([part[1] for part in parts])


def _joined(blocks: list[Any], n_rows: int) -> Array:
    arrays = [np.asarray(block) for block in blocks]
    return (arrays[0] if len(arrays) == 1 else np.concatenate(arrays))[:n_rows]


def _total(parts: list[Any]) -> Array:
    total: Array = np.add.reduce([np.asarray(part) for part in parts])
    return total
