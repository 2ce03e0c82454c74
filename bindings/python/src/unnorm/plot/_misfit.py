"""Where a model fails its test of fit."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import Array, check_type
from .._goodness_of_fit import GoodnessOfFit
from ._axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_N_BINS = 4
_MOST_CANDIDATES = 40
_LABEL = "contribution to the statistic"


def _most_telling(rows: Array, values: Array, weights: Array) -> list[int]:
    """The two columns whose quartiles best predict the values."""
    centred = weights * (values - np.average(values, weights=weights))

    def explained(cells: Array) -> float:
        totals, sums = np.bincount(cells, weights), np.bincount(cells, centred)
        return float(np.sum(sums[totals > 0] ** 2 / totals[totals > 0]))

    edges = np.quantile(rows, np.arange(1, _N_BINS) / _N_BINS, axis=0)
    edges = np.minimum(edges, np.nextafter(rows.max(axis=0), -np.inf))
    bins = sum(rows > edge for edge in edges).T  # type: ignore[union-attr]
    best = sorted(range(len(bins)), key=lambda j: -explained(bins[j]))
    pairs = combinations(sorted(best[:_MOST_CANDIDATES]), 2)
    return list(max(pairs, key=lambda p: explained(_N_BINS * bins[p[0]] + bins[p[1]])))


def _places(columns: Sequence[int | str] | int | str, names: list[str]) -> list[int]:
    given = [columns] if isinstance(columns, int | str) else list(columns)
    known = [*names, *range(len(names))]
    if len(given) not in (1, 2) or not all(column in known for column in given):
        raise ValueError(f"columns must be one or two of {names}, or their indices, not {given}")
    return [known.index(column) % len(names) for column in given]


def misfit(
    result: GoodnessOfFit,
    X: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    columns: Sequence[int | str] | int | str | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw each row's contribution to a test of fit. Red rows speak against the model.

    Rows that fall on one point share a marker, which is larger and has their mean colour.

    Parameters
    ----------
    result : GoodnessOfFit
        From a model's ``goodness_of_fit``.
    X : array-like of shape (n_samples, n_features)
        The tested rows, or a few thousand of them.
    sample_weight : array-like of shape (n_samples,), optional
        Their frequencies.
    columns : one or two names or indices, optional
        The default is the two that best predict the contributions. With one, the contribution is
        the vertical axis.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_type("result", result, GoodnessOfFit, "the result of goodness_of_fit")
    model = result._model()
    rows = getattr(model._fitted_data(X), "rows", None)
    if rows is None:
        raise TypeError("the picture needs rows that are in memory; give a few thousand of them")
    weights = np.ones(len(rows)) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != rows.shape[:1] or not (weights.min() >= 0 and 0 < weights.max() < np.inf):
        raise ValueError("sample_weight must hold a frequency for each row, and not all 0")
    kept, d = weights > 0, rows.shape[1]
    rows, values, weights = rows[kept], result.witness(X)[kept], weights[kept]
    names = list(getattr(model, "feature_names_in_", [f"x{j}" for j in range(d)]))
    if columns is None:
        columns = _most_telling(rows, values, weights) if d > 2 else range(d)
    shown = _places(columns, names)
    points, place = np.unique(rows[:, shown], axis=0, return_inverse=True)
    totals = np.bincount(place.ravel(), weights)
    means = np.bincount(place.ravel(), weights * values) / totals
    counts = totals * len(rows) / weights.sum()
    order = np.argsort(np.abs(means))
    points, means, sizes = points[order], means[order], 20 * np.sqrt(counts[order])
    ax = axes_or_new(ax)
    if len(shown) == 1:
        ax.axhline(0, color="0.6", linewidth=0.8, zorder=0)
    heights = means if len(shown) == 1 else points[:, 1]
    limit = np.quantile(np.abs(means), 0.99) or 1
    markers = ax.scatter(
        points[:, 0], heights, sizes, means, cmap="RdBu_r", edgecolors="0.4", linewidths=0.3
    )
    markers.set_clim(-limit, limit)
    if len(shown) == 2:
        ax.figure.colorbar(markers, ax=ax, label=_LABEL)
    ax.set_xlabel(names[shown[0]], parse_math=False)
    ax.set_ylabel(names[shown[1]] if len(shown) == 2 else _LABEL, parse_math=False)
    ax.set_title(f"Stein test: p {'≤' if result.conservative else '='} {result.p_value:.3g}")
    return ax
