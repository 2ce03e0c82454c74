"""Higher-order units, and what is measured of them."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .. import vision
from .._arguments import Array, check_among, check_type, doubles, real, size
from ..vision._layout import units_over
from ._axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EXCITATION, _INHIBITION = (0.85, 0.1, 0.1), (0.1, 0.3, 0.85)


def _bands(layout: vision.Layout, band_edges: ArrayLike | None) -> tuple[Array, int]:
    """Each cell's band, and the number of bands."""
    if band_edges is not None:
        return np.digitize(layout.frequency, doubles(band_edges, "band_edges").ravel()), np.size(
            band_edges
        ) + 1
    if isinstance(layout, vision.GaborFits):
        return np.zeros(len(layout.x), int), 1
    frequencies, bands = np.unique(layout.frequency, return_inverse=True)
    return bands, len(frequencies)


def units(
    weights: ArrayLike,
    layout: vision.Layout,
    *,
    n_columns: int | None = None,
    band_edges: ArrayLike | None = None,
    threshold: float = 0.15,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw each unit's weights as oriented ellipses, in one square for each frequency band.

    Red excites and blue inhibits, and opacity is the weight as a share of the unit's largest. A
    unit's bands lie side by side, the coarsest first.

    Parameters
    ----------
    weights : array-like of shape (n_units, n_cells)
    layout : Layout
        A bank's ``layout_``, or the result of `unnorm.vision.fit_gabors`.
    n_columns : int, optional
        Units to a row. The default makes the picture nearly square.
    band_edges : array-like, optional
        Frequencies that divide the bands. By default a bank has its own, and fitted Gabors one.
    threshold : float, default=0.15
        Smaller shares are not drawn.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    rows, (bands, n_bands) = units_over(layout, weights), _bands(layout, band_edges)
    across = size("n_columns", n_columns) or math.ceil(math.sqrt(len(rows) / n_bands))
    ax = axes_or_new(ax)
    from matplotlib.collections import EllipseCollection, PolyCollection

    side = layout.patch_size
    row, column = np.divmod(np.arange(len(rows)), across)
    origins = side * (column * (n_bands + 0.12) + 1.12j * row)
    corners = np.add.outer(origins, side * np.arange(n_bands)).ravel()
    squares = corners[:, None] + side * np.array([0, 1, 1 + 1j, 1j])
    outlines = np.stack([squares.real, squares.imag], axis=-1)
    ax.add_collection(PolyCollection(list(outlines), fc="white", ec="0.7", linewidths=0.5))

    shares = rows / np.maximum(np.abs(rows).max(axis=1, keepdims=True), np.finfo(float).tiny)
    unit, cell = np.nonzero(np.abs(shares) > real("threshold", threshold))
    weakest_first = np.argsort(np.abs(shares[unit, cell]))
    unit, cell = unit[weakest_first], cell[weakest_first]
    centres = origins[unit] + side * bands[cell] + layout.x[cell] + 1j * layout.y[cell]
    if isinstance(layout, vision.GaborFits):
        lengths = np.minimum(2 * layout.length[cell], side / 3)
    else:
        lengths = np.full(len(cell), 1.1 * np.diff(np.unique(layout.x)).min(initial=side / 3))
    hues = np.where(shares[unit, cell, None] > 0, _EXCITATION, _INHIBITION)
    ellipses = EllipseCollection(
        lengths,
        lengths / 4.5,
        layout.orientation[cell],
        units="x",
        offsets=np.c_[centres.real, centres.imag],
        offset_transform=ax.transData,
        facecolors=np.c_[hues, np.abs(shares[unit, cell])],
        linewidths=0,
    )
    ax.add_collection(ellipses)
    ax.set(xlim=(-1, squares.real.max() + 1), ylim=(squares.imag.max() + 1, -1), aspect=1)
    ax.set_axis_off()
    return ax


def conditional_histogram(
    given: ArrayLike,
    values: ArrayLike,
    n_bins: int = 31,
    coverage: float = 0.99,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw `unnorm.vision.conditional_histogram` with ``given`` across, and return the axes.

    Each column is scaled so that its peak is white.
    """
    shares, across, up = vision.conditional_histogram(given, values, n_bins, coverage)
    ax = axes_or_new(ax)
    peaks = np.maximum(shares.max(axis=1), np.finfo(float).tiny)
    ax.pcolormesh(across, up, shares.T / peaks, cmap="gray", vmin=0, vmax=1)
    return ax


def tuning(measured: vision.Tuning, of: str = "orientation", *, ax: "Axes | None" = None) -> "Axes":
    """Draw each unit's tuning to "orientation", "frequency" or "phase", and return the axes.

    Each curve is scaled to a peak of 1.
    """
    check_type("measured", measured, vision.Tuning, "the result of vision.grating_tuning")
    phases = np.linspace(0, 360, measured.phase_curves.shape[1], endpoint=False)
    choices = {
        "orientation": (measured.orientations, measured.orientation_curves, "degrees"),
        "frequency": (measured.frequencies, measured.frequency_curves, "cycles per pixel"),
        "phase": (phases, measured.phase_curves, "degrees"),
    }
    check_among("of", of, *choices)
    shown, curves, unit = choices[of]
    ax = axes_or_new(ax)
    ax.plot(shown, curves.T / np.maximum(curves.max(axis=1), np.finfo(float).tiny))
    ax.set(xlabel=f"{of} ({unit})", ylabel="rate", ylim=(0, 1.05))
    return ax


def anzai_histogram(test: vision.AnzaiTest, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the histogram of Anzai's test beside that of macaque V2, and return the axes."""
    check_type("test", test, vision.AnzaiTest, "the result of vision.anzai_test")
    ax = axes_or_new(ax)
    middles = np.arange(7.5, 90, 15)
    ax.bar(middles - 3, 100 * test.histogram, 6, label="model")
    ax.bar(middles + 3, 100 * np.array(vision.MACAQUE_V2), 6, color="0.6", label="macaque V2")
    ax.set(xticks=range(0, 91, 15), xlabel="largest difference (degrees)", ylabel="% of units")
    ax.legend()
    return ax
