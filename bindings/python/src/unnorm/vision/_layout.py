"""Where the inputs of a higher-order unit lie.

A patch of side S spans [0, S]², with x to the right and y down. An orientation is the direction of
the stripes, in degrees anticlockwise from horizontal. Frequencies are in cycles per pixel.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import Array, check_type, doubles


@dataclass(frozen=True, eq=False)
class Layout:
    """The place and tuning of each of some oriented cells.

    Attributes
    ----------
    patch_size : int
    x, y : ndarray of shape (n_cells,)
        In pixels from the patch's top left corner.
    orientation : ndarray of shape (n_cells,)
        Of the stripes, in degrees anticlockwise from horizontal, from 0 to 180.
    frequency : ndarray of shape (n_cells,)
        In cycles per pixel.
    """

    patch_size: int
    x: Array
    y: Array
    orientation: Array
    frequency: Array


def places_of(layout: Layout) -> Array:
    """As complex numbers with y upward, so that their angles compare with orientations."""
    return np.asarray(layout.x - 1j * layout.y)


def axes_of(orientation: ArrayLike) -> Array:
    """Unit complex numbers of twice the angle, which can be averaged."""
    return np.asarray(np.exp(2j * np.radians(orientation)))


def units_over(layout: Layout, weights: ArrayLike) -> Array:
    check_type("layout", layout, Layout, "a bank's layout_, or the result of fit_gabors")
    units = np.atleast_2d(doubles(weights, "weights"))
    if units.shape[1:] != layout.x.shape:
        raise ValueError(
            f"weights must have one row per unit and one column for each of the {len(layout.x)} "
            f"cells, not shape {units.shape}; pass a model's mixing_ transposed"
        )
    if not np.isfinite(units).all():
        raise ValueError("the weights must be finite")
    return units


def side_of(n_pixels: int) -> int:
    if (side := math.isqrt(n_pixels)) ** 2 != n_pixels:
        raise ValueError(f"each row must be a square patch, but there are {n_pixels} feature(s)")
    return side
