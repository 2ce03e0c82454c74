"""Models that pool squared filter responses."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ._arguments import size, whole
from ._attributes import starts_in
from ._library import Int, Pointer, function
from ._likelihood import LikelihoodModel
from ._model import Model
from ._settings import Switch
from ._transformer import InvertibleTransformer

_create_topographic = function("topographic_ica_create", Int, Int, Int, Int, Int, Pointer)


def _default_epsilon(method: str) -> float:
    return 0.1 if method == "likelihood" else 1.0


@dataclass(repr=False, eq=False)
class _PooledModel(InvertibleTransformer, LikelihoodModel):
    _: KW_ONLY
    epsilon: float | None = None
    precision_floor: float = 0.5
    whiten: bool = True

    _c_names = {"whiten": Switch("input", off="identity", on="whiten")}

    def _options(self) -> dict[str, Any]:
        if self.whiten not in (True, False):
            raise ValueError(f"whiten must be True or False, not {self.whiten!r}")
        epsilon = _default_epsilon(self.method) if self.epsilon is None else self.epsilon
        return super()._options() | {"epsilon": epsilon}

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        epsilon = model.number("epsilon")
        is_default = epsilon == _default_epsilon(cls.method)
        return super()._parameters_of(model) | {"epsilon": None if is_default else epsilon}


@dataclass(repr=False, eq=False)
class ISA(_PooledModel):
    """Independent subspace analysis: log p = −Σₕ √(ε + |yₕ|²) − log Z, with Z known exactly.

    Here y is ``transform(X)``, and each yₕ is ``subspace_size`` consecutive columns of it. The
    subspaces are independent, and the sources within one share a scale.

    Parameters
    ----------
    n_components : int, optional
        A multiple of ``subspace_size``. The default is the largest that the data's rank allows.
    subspace_size : int, default=2
    epsilon : float, optional
        The ε that rounds the density's peak. The default is 0.1 for likelihood, and otherwise 1.
    precision_floor : float, default=0.5
        Keeps filters from abandoning a direction of the whitened rows; 0 lets them. Likelihood has
        no need of it.
    whiten : bool, default=True
        Pass False for rows that are already white.
    {shared parameters}

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        ``transform(X)`` is ``(X - mean_) @ components_.T``, on the density's own scale.
    mixing_ : ndarray of shape (n_features, n_components)
    pooling_ : ndarray of shape (n_components // subspace_size, n_components)
        A row of ones and zeros for each subspace.
    mean_ : ndarray of shape (n_features,)
    whitening_ : ndarray of shape (n_components, n_features)
    {shared attributes}
    """

    n_components: int | None = None
    subspace_size: int = 2

    _kind = "pooled"

    @classmethod
    def _describes(cls, model: Model) -> bool:
        return model.size("subspace_size") > 0


@dataclass(repr=False, eq=False)
class TopographicICA(_PooledModel):
    """Topographic ICA: log p = −Σₕ √(ε + |yₕ|²) − log Z, with a pool at each place on a torus.

    Here y is ``transform(X)``, whose columns fill the grid row by row, and yₕ holds those near
    place h. Filters whose magnitudes rise and fall together end up as neighbours.

    Parameters
    ----------
    grid_shape : (int, int), optional
        Rows and columns. The default is a near square with a filter for each component.
    radius : int, default=1
        A pool reaches this many steps along each axis: 1 gives 3 × 3, and 2 gives 5 × 5.
    n_components : int, optional
        How many principal components to keep. The default is as many as the grid and the rank of
        the data allow. Likelihood needs one for each place.
    epsilon : float, optional
        The ε that rounds the density's peak. The default is 0.1 for likelihood, and otherwise 1.
    precision_floor : float, default=0.5
        Keeps filters from abandoning a direction of the whitened rows; 0 lets them. Likelihood has
        no need of it.
    whiten : bool, default=True
        Pass False for rows that are already white.
    {shared parameters}

    Attributes
    ----------
    components_ : ndarray of shape (n_filters, n_features)
        ``transform(X)`` is ``(X - mean_) @ components_.T``, on the density's own scale.
    mixing_ : ndarray of shape (n_features, n_filters)
        The inverse of ``components_``, unless there are more filters than components.
    pooling_ : ndarray of shape (n_filters, n_filters)
        A row of ones and zeros for each neighbourhood.
    grid_shape_ : (int, int)
    mean_ : ndarray of shape (n_features,)
    whitening_ : ndarray of shape (n_components, n_features)
    {shared attributes}
    """

    grid_shape: tuple[int, int] | None = None
    radius: int = 1
    n_components: int | None = None

    _kind = "pooled"

    @property
    def grid_shape_(self) -> tuple[int, int]:
        model = self._fitted_model()
        return model.size("grid_rows"), model.size("grid_cols")

    def _sized_model(self, n_features: int) -> Model:
        sides = [0, 0]
        if self.grid_shape is not None:
            if np.array(self.grid_shape, object).shape != (2,):
                raise ValueError(f"grid_shape must be (rows, columns), not {self.grid_shape!r}")
            sides = [whole("each side of grid_shape", side) for side in self.grid_shape]
        n_components = size("n_components", self.n_components)
        radius = whole("radius", self.radius, least=0)
        return Model(_create_topographic, n_features, n_components, *sides, radius)

    @classmethod
    def _describes(cls, model: Model) -> bool:
        return model.size("neighborhood") > 0

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        sides = model.requested_size("grid_rows"), model.requested_size("grid_cols")
        return super()._parameters_of(model) | {
            "grid_shape": sides if all(sides) else None,
            "radius": model.size("neighborhood") // 2,
        }


@dataclass(repr=False, eq=False)
class TwoLayerModel(_PooledModel):
    """Filters and their pooling, both learned: log p = −Σₕ √(ε + Σⱼ Mₕⱼ yⱼ²) − log Z.

    Here y is ``transform(X)`` and M is ``pooling_``, which is non-negative and turns sparse. An
    entry that is zero stays zero. For a pooling of your own, pass ``init={"pooling": M}`` and
    ``fixed=["pooling"]``; only then can likelihood fit it.

    Parameters
    ----------
    n_filters : int, optional
        The default is one per component.
    n_pools : int, optional
        The default is one per filter. Pools that the data do not need fade away.
    n_components : int, optional
        How many principal components to keep. The default is as many as the filters and the rank
        of the data allow.
    start_pool_size : int, default=32
        How many filters each pool may choose among. The cost of the first iterations grows as its
        square.
    epsilon : float, optional
        The ε that rounds the density's peak. The default is 0.1 for likelihood, and otherwise 1.
    precision_floor : float, default=0.5
        Keeps filters from abandoning a direction of the whitened rows; 0 lets them. Likelihood has
        no need of it.
    whiten : bool, default=True
        Pass False for rows that are already white.
    {shared parameters}

    Attributes
    ----------
    components_ : ndarray of shape (n_filters, n_features)
        ``transform(X)`` is ``(X - mean_) @ components_.T``. From the default start it has unit
        variance, and the filters of a pool are consecutive.
    mixing_ : ndarray of shape (n_features, n_filters)
        The inverse of ``components_``, unless there are more filters than components.
    pooling_ : ndarray of shape (n_pools, n_filters)
        From the default start, the heaviest pool comes first.
    mean_ : ndarray of shape (n_features,)
    whitening_ : ndarray of shape (n_components, n_features)
    {shared attributes}
    """

    n_filters: int | None = None
    n_pools: int | None = None
    n_components: int | None = None
    _: KW_ONLY
    start_pool_size: int = 32
    method: str = "score_matching"

    _kind = "pooled"

    def _sizes(self) -> dict[str, int]:
        sizes = super()._sizes()
        for name, values in starts_in(self.init).items():
            if name.rstrip("_") == "pooling" and np.ndim(values) == 2:
                sizes["n_filters"] = sizes["n_filters"] or np.shape(values)[1]
        return sizes

    @classmethod
    def _describes(cls, model: Model) -> bool:
        return not ISA._describes(model) and not TopographicICA._describes(model)
