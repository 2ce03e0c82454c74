"""The shapes of higher-order units, read from their weights on oriented cells."""

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import Array
from ._layout import Layout, axes_of, places_of, units_over


def _ratio(above: Array, below: Array) -> Array:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(above / below)


def collinearity(weights: ArrayLike, layout: Layout) -> Array:
    """How far each unit's excitatory cells lie end to end.

    It is the mean, over pairs of cells, of cos 2a, where a is the angle between a cell's stripes
    and the line to the other cell. A pair counts as the product of its squared positive weights and
    its distance. So it is 1 for a straight contour, −1 for cells side by side, 0 for no order, and
    NaN for excitation at a single place.

    Parameters
    ----------
    weights : array-like of shape (n_units, n_cells)
    layout : Layout
    """
    excitation = np.maximum(units_over(layout, weights), 0) ** 2
    offsets = places_of(layout)[:, None] - places_of(layout)
    alignments = (axes_of(layout.orientation) * np.exp(-2j * np.angle(offsets))).real
    aligned, total = (
        (excitation @ pairs * excitation).sum(axis=1)
        for pairs in (alignments * np.abs(offsets), np.abs(offsets))
    )
    return _ratio(aligned, total)


def band_agreement(weights: ArrayLike, layout: Layout) -> Array:
    """How far each unit has the same weights in every frequency band.

    With wᵢ its weights in band i of B, this is Σᵢ≠ⱼ wᵢ·wⱼ / ((B − 1) Σᵢ |wᵢ|²): 1 if they are all
    equal, and 0 if they are unrelated or the unit keeps to one band.

    Parameters
    ----------
    weights : array-like of shape (n_units, n_cells)
    layout : Layout
        Of `ComplexCells` with two bands or more.
    """
    units, n_bands = units_over(layout, weights), len(np.unique(layout.frequency))
    cells = np.stack([layout.x, layout.y, layout.orientation])
    if n_bands < 2 or not np.array_equal(
        cells, np.tile(cells[:, : cells.shape[1] // n_bands], n_bands)
    ):
        raise ValueError("the layout must repeat its places and orientations in two or more bands")
    summed = units.reshape(len(units), n_bands, -1).sum(axis=1)
    own = (units**2).sum(axis=1)
    return _ratio((summed**2).sum(axis=1) - own, (n_bands - 1) * own)
