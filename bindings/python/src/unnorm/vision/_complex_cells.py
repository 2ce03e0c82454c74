"""A bank of fixed complex cells."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .._arguments import doubles, whole
from .._library import Int, Pointer, function
from .._model import Model
from .._settings import Switch
from .._transformer import Transformer
from .._whitening import PlugInModel
from ._layout import Layout, side_of

_create = function("complex_cells_create", Int, Int, Int, Pointer, Int, Pointer)


@dataclass(repr=False, eq=False)
class ComplexCells(Transformer, PlugInModel):
    """The amplitudes of quadrature pairs of Gabor filters, for square patches.

    Each row of ``transform(X)`` is an array of shape `grid_shape_`, flattened. On patches of
    32 × 32 the defaults are the 1,296 cells of Hosoya and Hyvärinen's model of V2.

    Parameters
    ----------
    places : int or sequence of float, default=6
        How many evenly spaced places lie along each side, or their distances from the border.
    n_orientations : int, default=12
    frequencies : sequence of float, default=(1/8, 1/6, 1/4)
        In cycles per pixel.
    envelope : float, default=0.4
        The deviation of the round Gaussian envelope, in wavelengths.
    gain : {"power", "equal"}, default="power"
        A pair's norm is ``frequency ** exponent``, or is fitted to make each band's mean energy 1.
    exponent : float, default=1.15
    output : {"amplitude", "energy"}, default="amplitude"
        The root of the pair's summed squares, or that sum.
    center : bool, default=False
        Subtract from each patch's outputs their mean.

    Attributes
    ----------
    layout_ : Layout
        The place and tuning of each output.
    grid_shape_ : tuple
        (n_bands, n_orientations, places down, places across)
    gains_ : ndarray of shape (n_bands,)
    """

    places: int | Sequence[float] = 6
    n_orientations: int = 12
    frequencies: Sequence[float] = (1 / 8, 1 / 6, 1 / 4)
    _: KW_ONLY
    envelope: float = 0.4
    gain: str = "power"
    exponent: float = 1.15
    output: str = "amplitude"
    center: bool = False

    _kind = "complex_cells"
    _c_names = {"center": Switch("center", off="none", on="cells")}
    _unexposed_arrays = ("frequencies", "places")

    @property
    def grid_shape_(self) -> tuple[int, ...]:
        names = "n_bands", "n_orientations", "n_places", "n_places"
        return tuple(map(self._fitted_model().size, names))

    @property
    def layout_(self) -> Layout:
        model = self._fitted_model()
        places = model.get("places")
        orientations = np.linspace(0, 180, model.size("n_orientations"), endpoint=False)
        grids = np.meshgrid(model.get("frequencies"), orientations, places, places, indexing="ij")
        frequency, orientation, y, x = map(np.ravel, grids)
        return Layout(model.size("patch_size"), x, y, orientation, frequency)

    def _sized_model(self, n_features: int) -> Model:
        is_count = np.ndim(self.places) == 0
        n_places = whole("places", self.places) if is_count else np.size(self.places)
        n_orientations = whole("n_orientations", self.n_orientations)
        bands = doubles(self.frequencies)
        model = Model(_create, side_of(n_features), n_places, n_orientations, bands, bands.size)
        if not is_count:
            model.set("places", self.places)
        return model

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        arrays = {name: tuple(model.get(name).tolist()) for name in ("places", "frequencies")}
        return super()._parameters_of(model) | arrays
