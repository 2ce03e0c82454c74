"""The network energy."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ._arguments import Array, size, widths
from ._describe import describe
from ._library import Int, Pointer, function
from ._model import Model
from ._unnormalized import UnnormalizedModel

_create = function("network_create", Int, Int, Pointer, Int, Pointer)


def _widths(model: Model) -> tuple[int, ...]:
    names = (name for name in describe(model.kind).sizes if name.startswith("width_"))
    return tuple(filter(None, map(model.size, names)))


@dataclass(repr=False, eq=False)
class EnergyNetwork(UnnormalizedModel):
    """A flexible density for a few dimensions: log p(z) = network(z) − |z|²/2 − log Z.

    The network is a multilayer perceptron on the whitened rows ``z = (X - mean_) @ whitening_.T``.
    It grows at most linearly, so Z is always finite. Nothing but its size and ``max_iter`` keeps it
    from overfitting: choose them by `score` on held-out rows. The default method is ``"nce"``.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(32, 32)
        The units in each of 1 to 8 hidden layers.
    n_components : int, optional
        How many principal components the network sees; the rest are taken to be Gaussian. The
        default is the rank of the data.
    activation : {"tanh", "softplus", "silu"}, default="tanh"
    n_directions : int, optional
        Along how many directions score matching takes each row's differences: the axes if there
        are that many, and otherwise random ones. The default is the axes up to 16, and then 8.
    {shared parameters}

    Attributes
    ----------
    coefs_ : list of ndarray
        Each layer's weights, of shape (n_inputs, n_units). The last has one column.
    intercepts_ : list of ndarray
        Each hidden layer's biases. The output has none, since log Z takes its place.
    mean_ : ndarray of shape (n_features,)
    whitening_ : ndarray of shape (n_components, n_features)
    {shared attributes}
    """

    hidden_layer_sizes: int | Sequence[int] = (32, 32)
    _: KW_ONLY
    method: str = "nce"
    n_components: int | None = None
    activation: str = "tanh"
    n_directions: int | None = None

    _kind = "network"
    _unexposed_arrays = ("axes", "variances", "dewhitening", "weights", "biases")

    @property
    def coefs_(self) -> list[Array]:
        model = self._fitted_model()
        shapes = list(pairwise((model.size("n_components"), *_widths(model), 1)))
        ends = np.cumsum([n_inputs * n_units for n_inputs, n_units in shapes])
        layers = np.split(model.get("weights"), ends[:-1])
        return [w.reshape(shape, order="F") for w, shape in zip(layers, shapes, strict=True)]

    @property
    def intercepts_(self) -> list[Array]:
        model = self._fitted_model()
        return np.split(model.get("biases"), np.cumsum(_widths(model))[:-1])

    def _sized_model(self, n_features: int) -> Model:
        sizes = widths("hidden_layer_sizes", self.hidden_layer_sizes)
        n_components = size("n_components", self.n_components)
        return Model(_create, n_features, n_components, sizes, len(sizes))

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        return super()._parameters_of(model) | {"hidden_layer_sizes": _widths(model)}
