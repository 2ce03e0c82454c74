"""The components of a mixture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import Array, check_type, real
from .._data import masked_as_nan
from .._mixture import EllipticalMixture
from ._axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _plane_covariances(mixture: EllipticalMixture, columns: list[int]) -> Array:
    """Each component's 2 × 2 covariance in two of the columns."""
    n_components, n_features = mixture.means_.shape
    stored = mixture._model.get("covariances")
    if stored.shape[1] == n_features:
        return np.broadcast_to(stored[:, columns][:, :, columns], (n_components, 2, 2))
    variances = np.broadcast_to(stored, (n_components, 1, n_features))[:, :, columns]
    return np.where(np.eye(2, dtype=bool), variances, 0)


def _radii(mixture: EllipticalMixture, mass: float) -> Array:
    """The Mahalanobis distance within which each component has this mass, in a plane."""
    squared = np.full(len(mixture.means_), -2 * np.log1p(-mass))
    degrees = getattr(mixture, "degrees_of_freedom_", None)
    radii: Array = np.sqrt(squared if degrees is None else degrees * np.expm1(squared / degrees))
    return radii


def ellipses(
    mixture: EllipticalMixture,
    X: ArrayLike | None = None,
    *,
    columns: Sequence[int] = (0, 1),
    mass: float = 0.95,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw each component of a mixture as an ellipse.

    Parameters
    ----------
    mixture : GaussianMixture or StudentMixture
    X : array-like of shape (n_samples, n_features), optional
        Rows to draw, each in the colour of its most probable component. Outliers are grey crosses.
    columns : pair of int, default=(0, 1)
        The plane to draw in.
    mass : float, default=0.95
        The share of a component's mass in that plane that its ellipse holds.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_type("mixture", mixture, EllipticalMixture, "a GaussianMixture or a StudentMixture")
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
        if (labels < 0).any():
            x, y = rows[labels < 0].T
            label = f"outliers: {np.mean(labels < 0):.1%} of the rows"
            ax.scatter(x, y, s=14, color="0.4", marker="x", linewidths=0.8, label=label)
    angles = np.linspace(0, 2 * np.pi, 181)
    circle, radii = np.array([np.cos(angles), np.sin(angles)]), _radii(mixture, mass)
    for k, covariance in enumerate(_plane_covariances(mixture, pair)):
        outline = means[k, pair, None] + radii[k] * np.linalg.cholesky(covariance) @ circle
        ax.plot(*outline, color=f"C{k}", label=f"{k}: weight {mixture.weights_[k]:.2f}")
        ax.scatter(means[k, pair[0]], means[k, pair[1]], marker="+", s=80, color="black", zorder=3)
    names = getattr(mixture, "feature_names_in_", [f"column {j}" for j in range(means.shape[1])])
    ax.set_xlabel(names[pair[0]], parse_math=False)
    ax.set_ylabel(names[pair[1]], parse_math=False)
    if len(means) <= 10:
        ax.legend()
    return ax
