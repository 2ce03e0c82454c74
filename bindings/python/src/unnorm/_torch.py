"""The derivatives of an energy that is written in PyTorch."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from ._arguments import Array
from ._energy_callbacks import check_result

_lock = threading.RLock()


@contextmanager
def _in_double(differentiable: bool = True) -> Iterator[None]:
    """The tensors that an energy makes take the default type, which the whole process shares."""
    with _lock, torch.inference_mode(False), torch.set_grad_enabled(differentiable):
        before = torch.get_default_dtype()
        torch.set_default_dtype(torch.float64)
        try:
            yield
        finally:
            torch.set_default_dtype(before)


def _variable(array: Array) -> Any:
    return torch.from_numpy(array).requires_grad_()


def _derivative(total: Any, variable: Any, again: bool = False) -> Any:
    """It is 0 where ``total`` does not depend on the variable."""
    if not total.requires_grad:
        return torch.zeros_like(variable)
    return torch.autograd.grad(total, variable, create_graph=again, materialize_grads=True)[0]


class Derivatives:
    """Each method takes and gives NumPy arrays. ``columns`` are those that are continuous."""

    def __init__(self, log_density: Callable[[Any, Any], Any], columns: tuple[int, ...]) -> None:
        self._f, self._columns = log_density, columns

    def _values(self, params: Any, X: Any) -> Any:
        """The function gets copies, which it may change in place."""
        values = self._f(params.clone(), X.clone())
        if not isinstance(values, torch.Tensor):
            raise TypeError(
                "with autodiff='torch', log_density must return a tensor, not a "
                f"{type(values).__name__}; use torch's functions in place of NumPy's"
            )
        is_double = values.dtype == torch.float64
        check_result(tuple(values.shape), is_double, values.dtype, tuple(X.shape))
        return values.reshape(len(X)).cpu()

    def _losses(self, params: Any, X: Array, a: Array, h: Array, again: bool) -> Any:
        """The rows are independent, so the derivative of a sum over them is each one's own."""
        rows, seconds = _variable(X), torch.zeros(X.shape)
        first = _derivative(self._values(params, rows).sum(), rows, again=True)
        for j in self._columns:
            if first.requires_grad:
                (second,) = torch.autograd.grad(
                    first[:, j].sum(), rows, None, True, again, materialize_grads=True
                )
                seconds[:, j] = second[:, j]
        terms = torch.from_numpy(a) * first + torch.from_numpy(h) * (seconds + first**2 / 2)
        return terms[:, list(self._columns)].sum(dim=1)

    def log_density(self, params: Array, X: Array) -> Any:
        with _in_double(differentiable=False):
            return self._values(torch.from_numpy(params), torch.from_numpy(X)).detach().numpy()

    def x_gradient(self, params: Array, X: Array) -> Any:
        with _in_double():
            rows = _variable(X)
            values = self._values(torch.from_numpy(params), rows)
            return _derivative(values.sum(), rows).detach().numpy()

    def weighted_gradient(self, params: Array, X: Array, c: Array) -> Any:
        with _in_double():
            theta = _variable(params)
            total = self._values(theta, torch.from_numpy(X)) @ torch.from_numpy(c)
            return _derivative(total, theta).detach().numpy()

    def losses(self, params: Array, X: Array, a: Array, h: Array) -> Any:
        with _in_double():
            return self._losses(torch.from_numpy(params), X, a, h, again=False).detach().numpy()

    def score_matching_loss(self, params: Array, X: Array, a: Array, h: Array) -> tuple[Any, Any]:
        with _in_double():
            theta = _variable(params)
            losses = self._losses(theta, X, a, h, again=True)
            return losses.detach().numpy(), _derivative(losses.sum(), theta).detach().numpy()
