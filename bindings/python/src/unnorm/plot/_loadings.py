"""The loadings of a factor analysis or a PCA."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._arguments import Array
from ._axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 40
_MOST_NUMBERED_FACTORS = 10


def _standardized(model: Any) -> Array:
    """Each loading over its column's deviation under the model: features × components."""
    if hasattr(model, "standardized_loadings_"):
        return np.asarray(model.standardized_loadings_.T)
    axes, noise = model.components_.T, model.noise_variance_
    pattern = axes * np.sqrt(model.explained_variance_)
    variances = axes**2 @ (model.explained_variance_ - noise) + noise
    return np.asarray(pattern / np.sqrt(np.where(variances > 0, variances, 1))[:, None])


def loadings(
    model: Any, *, feature_names: Sequence[str] | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw a model's standardised loadings as a heat map, with a row for each feature.

    Unless the rotation is oblique, each is the correlation of a feature with a component.

    Parameters
    ----------
    model : fitted FactorAnalysis or PCA
    feature_names : sequence of str, optional
        The default is the names of the columns that the model was fitted to.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_is_fitted(model)
    if not hasattr(model, "noise_variance_") or not hasattr(model, "get_covariance"):
        raise TypeError(f"model must be a FactorAnalysis or PCA, not a {type(model).__name__}")
    values = _standardized(model)
    d, k = values.shape
    default = getattr(model, "feature_names_in_", range(d))
    names = [str(name) for name in np.ravel(default if feature_names is None else feature_names)]
    if len(names) != d:
        raise ValueError(f"feature_names must have {d} entries, not {len(names)}")
    ax = axes_or_new(ax)
    image = ax.imshow(values, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    ax.figure.colorbar(image, ax=ax, label="standardised loading")
    ax.set_xlabel("factor" if hasattr(model, "uniquenesses_") else "component")
    ax.locator_params(integer=True, min_n_ticks=1)
    if d <= _MOST_LABELS:
        ax.set_yticks(range(d), names, parse_math=False)
    if d <= _MOST_LABELS and k <= _MOST_NUMBERED_FACTORS:
        for (j, a), value in np.ndenumerate(values):
            color = "white" if abs(value) > 0.6 else "black"
            text = f"{round(value, 2) + 0:.2f}"
            ax.text(a, j, text, ha="center", va="center", color=color, size="small")
    return ax
