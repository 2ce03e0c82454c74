"""Filters, and the course of a fit."""

from typing import TYPE_CHECKING, Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._whitening import PlugInModel
from ..vision import mosaic
from ._axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _patterns(model: Any) -> Any:
    check_is_fitted(model)
    if hasattr(model, "mixing_"):
        return model.mixing_.T
    for name in "filters_", "components_":
        if hasattr(model, name):
            return getattr(model, name)
    raise TypeError(f"a {type(model).__name__} has no filters; pass an array of patterns")


def filters(model: Any, *, n_columns: int | None = None, ax: "Axes | None" = None) -> "Axes":
    """Draw a mosaic of a model's patterns.

    Parameters
    ----------
    model : fitted model, or array-like
        A model's ``mixing_`` is drawn if it has one, since whitening makes the filters themselves
        look noisy. An array is drawn as by `unnorm.vision.mosaic`.
    n_columns : int, optional
        Patterns to a row.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    picture = mosaic(_patterns(model) if isinstance(model, BaseEstimator) else model, n_columns)
    ax = axes_or_new(ax)
    ax.imshow(picture, cmap="gray", vmin=0, vmax=255, interpolation="nearest")
    ax.set_axis_off()
    return ax


def trace(model: Any, *, ax: "Axes | None" = None) -> "Axes":
    """Draw a fitted model's objective against the iteration, and return the axes."""
    check_is_fitted(model)
    if isinstance(model, PlugInModel):
        raise TypeError(f"a {type(model).__name__} is fitted in one step, so it has no trace")
    objectives = model.objective_trace_
    ax = axes_or_new(ax)
    ax.plot(objectives)
    ax.set(xlabel="iteration", ylabel="objective")
    return ax
