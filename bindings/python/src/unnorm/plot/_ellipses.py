"""The components of a mixture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import Array, check_type, real
from .._data import masked_as_nan
from .._mixture import GaussianMixture
from ._axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _plane_covariances(mixture: GaussianMixture, columns: list[int]) -> Array:
    """Each component's 2 × 2 covariance in two of the columns."""
    n_components, n_features = mixture.means_.shape
    stored = mixture._model.get("covariances")
    if stored.shape[1] == n_features:
        return np.broadcast_to(stored[:, columns][:, :, columns], (n_components, 2, 2))
    variances = np.broadcast_to(stored, (n_components, 1, n_features))[:, :, columns]
    return np.where(np.eye(2, dtype=bool), variances, 0)


def ellipses(
    mixture: GaussianMixture,
    X: ArrayLike | None = None,
    *,
    columns: Sequence[int] = (0, 1),
    mass: float = 0.95,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw each component of a mixture as an ellipse.

    Parameters
    ----------
    mixture : GaussianMixture
    X : array-like of shape (n_samples, n_features), optional
        Rows to draw, each in the colour of its most probable component.
    columns : pair of int, default=(0, 1)
        The plane to draw in.
    mass : float, default=0.95
        The share of a component's mass in that plane that its ellipse holds.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_type("mixture", mixture, GaussianMixture, "a GaussianMixture")
    means, pair = mixture.means_, np.ravel(columns).tolist()
    if len(pair) != 2 or pair[0] == pair[1] or not set(pair) <= set(range(means.shape[1])):
        raise ValueError(f"columns must be two of the {means.shape[1]} features, not {columns!r}")
    if not 0 < real("mass", mass) < 1:
        raise ValueError(f"mass must lie between 0 and 1, not {mass!r}")
    ax = axes_or_new(ax)
    if X is not None:
        labels, rows = mixture.predict(X), np.asarray(masked_as_nan(X))[:, pair]
        for k in range(len(means)):
            x, y = rows[labels == k].T
            ax.scatter(x, y, s=10, color=f"C{k}", alpha=0.5, linewidths=0)
    angles = np.linspace(0, 2 * np.pi, 181)
    circle = np.sqrt(-2 * np.log1p(-mass)) * np.array([np.cos(angles), np.sin(angles)])
    for k, covariance in enumerate(_plane_covariances(mixture, pair)):
        outline = means[k, pair, None] + np.linalg.cholesky(covariance) @ circle
        ax.plot(*outline, color=f"C{k}", label=f"{k}: weight {mixture.weights_[k]:.2f}")
        ax.scatter(means[k, pair[0]], means[k, pair[1]], marker="+", s=80, color="black", zorder=3)
    names = getattr(mixture, "feature_names_in_", [f"column {j}" for j in range(means.shape[1])])
    ax.set(xlabel=names[pair[0]], ylabel=names[pair[1]])
    if len(means) <= 10:
        ax.legend()
    return ax
