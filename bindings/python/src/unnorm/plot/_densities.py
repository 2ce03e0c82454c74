"""Densities on the sphere and on the triangle."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import Array, check_type
from .._domain_model import DomainModel
from .._domains import domains_of
from .._stream import open_data
from .._unnormalized import _log_unnormalized
from ._axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The share of the fitted mass inside each contour.
_MASSES = np.array([0.99, 0.95, 0.8, 0.5, 0.2])
_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
_N_STEPS = 240


def _column_names(model: DomainModel, domain: str) -> list[str]:
    """Of a model whose space is that domain, in three columns."""
    check_type("model", model, DomainModel, "an ExponentialFamily or a CustomEnergy")
    domains = domains_of(model._fitted_model())
    if domains != [domain] * 3:
        raise ValueError(f"the picture needs three columns on the {domain}, not {domains}")
    return list(getattr(model, "feature_names_in_", ["x0", "x1", "x2"]))


def _checked_rows(model: DomainModel, X: ArrayLike) -> Array:
    model.log_unnormalized(X)  # It names any row that is off the space.
    return np.asarray(X, float)


def _mass_above(model: DomainModel, points: Array, areas: Array) -> Array:
    """For each point of a grid, the share of the mass that lies where the density is higher."""
    values = model._model.apply(_log_unnormalized, open_data(points, None, lambda rows: rows))
    masses = areas * np.exp(values - values.max())
    _, level = np.unique(-values, return_inverse=True)
    at_level = np.bincount(level, masses) / masses.sum()
    return np.asarray((np.cumsum(at_level) - at_level / 2)[level])


def _shade(ax: "Axes", x: Array, y: Array, mass_above: Array) -> None:
    levels = [0, *_MASSES[::-1]]
    colors = ["#2b6ca3", "#5b9bcb", "#92c0e0", "#c3dcf0", "#e6f0f9"]
    bands = ax.contourf(x, y, mass_above.reshape(x.shape), levels, colors=colors)
    ax.figure.colorbar(bands, ax=ax, shrink=0.6, format="{x:.0%}", label="share of the mass")
    ax.set_aspect("equal")
    ax.set_axis_off()


def _hammer(longitude: ArrayLike, latitude: ArrayLike) -> tuple[Array, Array]:
    """Hammer's equal-area projection."""
    half = np.divide(longitude, 2)
    divisor = np.sqrt(1 + np.cos(latitude) * np.cos(half))
    return 2 * np.cos(latitude) * np.sin(half) / divisor, np.sin(latitude) / divisor


def sphere_density(
    model: DomainModel, X: ArrayLike | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw a density on the sphere, as the smallest regions that hold 20% to 99% of its mass.

    The map has equal areas, with x = (cos lat cos lon, cos lat sin lon, sin lat).

    Parameters
    ----------
    model : ExponentialFamily or CustomEnergy
        Fitted, with three columns on the sphere. It needs no log Z.
    X : array-like of shape (n_samples, 3), optional
        Rows to draw as points.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    _column_names(model, "sphere")
    rows = None if X is None else _checked_rows(model, X)
    around, upwards = np.linspace(-np.pi, np.pi, 2 * _N_STEPS), np.linspace(-1, 1, _N_STEPS)
    upwards *= np.pi / 2
    longitude, latitude = np.meshgrid(around, upwards)
    radius = np.cos(latitude)
    points = np.stack([radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)])
    mass_above = _mass_above(model, points.reshape(3, -1).T, radius.ravel())
    ax = axes_or_new(ax)
    _shade(ax, *_hammer(longitude, latitude), mass_above)
    for degrees in range(-180, 181, 60):
        is_edge = abs(degrees) == 180
        meridian = _hammer(np.radians(degrees), upwards)
        ax.plot(*meridian, color="black" if is_edge else "0.6", linewidth=0.8 if is_edge else 0.4)
        if not is_edge:
            ax.text(float(_hammer(np.radians(degrees), 0)[0]), 0, f"{degrees}°", size=7)
    for degrees in range(-60, 61, 30):
        x, y = _hammer(around, np.radians(degrees))
        ax.plot(x, y, color="0.6", linewidth=0.4)
        ax.text(1.04 * x[0], 1.04 * y[0], f"{degrees}°", size=7, ha="right", va="center")
    if rows is not None:
        x, y, z = rows.T
        on_map = _hammer(np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)))
        ax.scatter(*on_map, s=5, color="black", linewidths=0, zorder=3)
    return ax


def simplex_density(
    model: DomainModel, X: ArrayLike | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw a density on the triangle, as the smallest regions that hold 20% to 99% of its mass.

    Parameters
    ----------
    model : ExponentialFamily or CustomEnergy
        Fitted, with three columns on the simplex. It needs no log Z.
    X : array-like of shape (n_samples, 3), optional
        Rows to draw as points.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    names = _column_names(model, "simplex")
    rows = None if X is None else _checked_rows(model, X)
    # x is the square of a point on the sphere, so the grid is finest at the edges, where the
    # density may be infinite.
    angles = (np.arange(_N_STEPS) + 0.5) / _N_STEPS * np.pi / 2
    across, top = np.meshgrid(np.sin(angles) ** 2, np.sin(angles) ** 2)
    points = np.stack([(1 - top) * (1 - across), (1 - top) * across, top], axis=-1)
    areas = (1 - top) * np.sqrt(top * (1 - top) * across * (1 - across))
    mass_above = _mass_above(model, points.reshape(-1, 3), areas.ravel())
    ax = axes_or_new(ax)
    x, y = np.moveaxis(points @ _CORNERS, -1, 0)
    _shade(ax, x, y, mass_above)
    ax.fill(*_CORNERS.T, fill=False, edgecolor="black", linewidth=0.8, clip_on=False)
    for name, (x, y) in zip(names, _CORNERS, strict=True):
        ax.text(x, y + (0.04 if y else -0.04), name, ha="center", va="center", parse_math=False)
    if rows is not None:
        x, y = (rows / rows.sum(axis=1, keepdims=True) @ _CORNERS).T
        ax.scatter(x, y, s=5, color="black", linewidths=0, zorder=3, clip_on=False)
    ax.set(xlim=(-0.06, 1.06), ylim=(-0.08, 0.95))
    return ax
