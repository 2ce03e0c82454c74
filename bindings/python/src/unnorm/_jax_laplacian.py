"""The Laplacian of a JAX function, carried forwards through its operations (Li et al. 2024).

The trace of a Hessian takes every second derivative through every operation. This takes their sum,
and through an elementwise operation it needs no derivative along a single direction.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.extend import core

_ELEMENTWISE = {
    *("add", "sub", "mul", "div", "neg", "pow", "integer_pow", "square", "sqrt", "rsqrt"),
    *("exp", "expm1", "log", "log1p", "logistic", "sin", "cos", "tanh", "sinh", "cosh", "erf"),
}


class _Varying(NamedTuple):
    """An array that depends on x. The compiler drops whatever is not used."""

    value: Any
    slopes: Any  #: Along each direction, which is the first axis.
    squares: Any  #: The sum of the slopes' squares.
    laplacian: Any


def _varying(value: Any, slopes: Any, laplacian: Any) -> _Varying:
    return _Varying(value, slopes, (slopes * slopes).sum(axis=0), laplacian)


def _value(entry: Any) -> Any:
    return entry.value if isinstance(entry, _Varying) else entry


def _derivatives(f: Callable[..., Any], values: list[Any], direction: list[Any]) -> Any:
    """The first and the second."""
    return jax.jvp(lambda *values: jax.jvp(f, values, tuple(direction))[1], values, direction)


def _through_elementwise(f: Callable[..., Any], x: _Varying) -> _Varying:
    """The squares go in as a tangent, so that a linear operation makes no use of them."""

    def slope(value: Any) -> Any:
        return jax.jvp(f, [value], [jnp.ones_like(value)])[1][0]

    first, second = jax.jvp(slope, [x.value], [x.squares])
    bends = first * x.laplacian + second
    return _Varying(f(x.value)[0], first * x.slopes, first * first * x.squares, bends)


def _through_any(f: Callable[..., Any], inputs: list[_Varying]) -> list[Any]:
    values = [x.value for x in inputs]
    outputs = list(f(*values))
    smooth = [k for k, y in enumerate(outputs) if jnp.issubdtype(y.dtype, jnp.inexact)]

    def g(*values: Any) -> list[Any]:
        results = f(*values)
        return [results[k] for k in smooth]

    if smooth:
        firsts, seconds = jax.vmap(lambda v: _derivatives(g, values, v))([x.slopes for x in inputs])
        carried = jax.jvp(g, values, [x.laplacian for x in inputs])[1]
        for k, first, second, rest in zip(smooth, firsts, seconds, carried, strict=True):
            outputs[k] = _varying(outputs[k], first, rest + second.sum(axis=0))
    return outputs


def _through(jaxpr: Any, equation: Any, inputs: list[Any]) -> Sequence[Any]:
    places = [k for k, entry in enumerate(inputs) if isinstance(entry, _Varying)]
    variables = dict.fromkeys(v for v in equation.invars if not isinstance(v, core.Literal))
    alone = jaxpr.replace(
        constvars=[], invars=list(variables), outvars=equation.outvars, eqns=[equation]
    )

    def f(*values: Any) -> Any:
        given = dict(zip(map(id, equation.invars), map(_value, inputs), strict=True))
        given |= {id(equation.invars[k]): v for k, v in zip(places, values, strict=True)}
        return core.jaxpr_as_fun(core.ClosedJaxpr(alone, []))(*[given[id(v)] for v in variables])

    varying = [inputs[k] for k in places]
    if not varying:
        return list(f())
    is_elementwise = equation.primitive.name in _ELEMENTWISE and len(varying) == 1
    if is_elementwise and equation.outvars[0].aval.shape == varying[0].value.shape:
        return [_through_elementwise(f, varying[0])]
    return _through_any(f, varying)


def laplacian(f: Callable[[Any], Any], x: Any, directions: Any) -> Any:
    """The sum of a scalar function's second derivatives at x along the rows of ``directions``."""
    traced = jax.make_jaxpr(f)(x)
    known = dict(zip(traced.jaxpr.constvars, traced.consts, strict=True))
    known[traced.jaxpr.invars[0]] = _varying(x, directions, jnp.zeros_like(x))

    def read(variable: Any) -> Any:
        return variable.val if isinstance(variable, core.Literal) else known[variable]

    for equation in traced.jaxpr.eqns:
        outputs = _through(traced.jaxpr, equation, [read(v) for v in equation.invars])
        known |= dict(zip(equation.outvars, outputs, strict=True))
    result = read(traced.jaxpr.outvars[0])
    return result.laplacian if isinstance(result, _Varying) else jnp.zeros((), x.dtype)
