"""The shapes of higher-order units, read from their weights on oriented cells."""

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import Array
from ._layout import Layout, axes_of, places_of, units_over

#: What `classify_units` returns, but for "unoriented".
UNIT_CLASSES = ("broad", "side", "cross", "end", "corner")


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


def _strong(weights: Array) -> Array:
    """Squares of the weights above a third of the largest, as shares of their sum."""
    squares = np.where(weights > weights.max() / 3, weights, 0) ** 2
    return np.asarray(squares / squares.sum())


def _class_of(weights: Array, places: Array, axes: Array) -> str:
    if weights.max() <= 0:
        return "unoriented"
    excitation = _strong(weights)
    axis = excitation @ axes
    if abs(axis) < 0.5:
        return "unoriented"
    if -weights.min() < 0.4 * weights.max():
        return "broad"
    inhibition, turns = _strong(-weights), axes * abs(axis) / axis
    if (inhibition @ turns).real < 0:
        return "cross"
    offsets = (places - excitation @ places) * np.exp(-0.5j * np.angle(axis))
    along, across = offsets.real, offsets.imag
    if (inhibition - excitation) @ (along**2 - across**2) < 0:
        return "side"
    left, right = (excitation * np.maximum(sign * across.round(9), 0) @ turns for sign in (1, -1))
    narrowing = np.angle(right * np.conj(left), deg=True) / 2 * np.sign(inhibition @ along)
    return "corner" if narrowing > 20 else "end"


def classify_units(weights: ArrayLike, layout: Layout) -> Array:
    """Sort units into the five classes of Hosoya and Hyvärinen (2015), by a rule of our own.

    A unit's excitation is its weights above a third of the largest, each counting as its square,
    and its inhibition likewise. Its axis is the mean orientation of the excitation, through the
    centre of that. The first of these that holds is its class.

    - "unoriented": the excitation's circular variance of orientation exceeds 1/2.
    - "broad": no inhibitory weight reaches 0.4 of the largest excitatory one.
    - "cross": the inhibition's mean orientation is more than 45° from the axis.
    - "side": the inhibition's mean square distance from the centre exceeds the excitation's by
      more across the axis than along it.
    - "corner": the excitation on the two sides of the axis converges, at more than 20°, towards the
      inhibited end.
    - "end": the rest, which have aligned excitation and inhibition at an end.

    Parameters
    ----------
    weights : array-like of shape (n_units, n_cells)
    layout : Layout

    Returns
    -------
    ndarray of str, of shape (n_units,)
    """
    units = units_over(layout, weights)
    places, axes = places_of(layout), axes_of(layout.orientation)
    return np.array([_class_of(unit, places, axes) for unit in units], str)
