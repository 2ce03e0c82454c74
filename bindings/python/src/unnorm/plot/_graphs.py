"""The interactions of a pairwise family."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import quadratic_assignment
from scipy.spatial.distance import cdist
from sklearn.utils.validation import check_is_fitted

from .._arguments import Array, whole
from ._axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLUE, _RED, _GREY, _PALE_GREY = "#2166ac", "#d6402b", "#404040", "#d4d4d4"
_MOST_ON_A_CIRCLE = 8
_MOST_TO_RETRY = 100


def _interactions(model: Any) -> tuple[Array, bool]:
    """A number for each pair of columns, and whether its sign means anything."""
    check_is_fitted(model)
    if hasattr(model, "couplings_"):
        is_signed = model.couplings_.ndim == 2
        return model.couplings_ if is_signed else model.coupling_strengths_, is_signed
    if not hasattr(model, "precision_"):
        raise TypeError(
            f"model must be an ExponentialFamily of a pairwise family, and this "
            f"{type(model).__name__} has neither couplings_ nor precision_"
        )
    precision, d = model.precision_, model.n_features_in_
    if len(precision) > d:
        return np.linalg.norm(precision.reshape(d, 2, d, 2), axis=(1, 3)), False
    diagonal = np.diag(precision)
    scales = np.sqrt(diagonal) if (diagonal > 0).all() else np.ones(d)
    return -precision / np.outer(scales, scales), True


def _places(n: int) -> Array:
    """Evenly spread points in the unit disc, on Vogel's spiral, of which few are in line."""
    k = np.arange(n)
    if n <= _MOST_ON_A_CIRCLE:
        radii, angles = np.ones(n), 2 * np.pi * k / n
    else:
        radii, angles = np.sqrt((k + 0.5) / (n - 0.5)), np.pi * (3 - 5**0.5) * k
    return np.column_stack([radii * np.sin(angles), radii * np.cos(angles)])


def _layout(strengths: Array) -> Array:
    """Gives each node one of the places, so as to make the strong edges short."""
    n, rng = len(strengths), np.random.default_rng(0)
    places = _places(n)
    lengths = cdist(places, places, "sqeuclidean")
    starts = (
        (1 / n + np.eye(n)[rng.permutation(n)]) / 2 for _ in range(20 if n <= _MOST_TO_RETRY else 1)
    )
    tries = (quadratic_assignment(strengths, lengths, options={"P0": start}) for start in starts)
    return np.asarray(places[min(tries, key=lambda found: found.fun).col_ind])


def graph(model: Any, ax: "Axes | None" = None) -> "Axes":
    """Draw the columns of a pairwise family as nodes, and their interactions as edges.

    An edge's width shows its strength: an Ising coupling, a Potts coupling strength, or an entry
    of −K scaled as a partial correlation is. It is blue if the two columns rise together, red if
    they are opposed, and grey for categories and angles, whose interactions have no one sign.
    Fit with ``alpha`` to leave out the edges that the data do not support.

    Parameters
    ----------
    model : fitted ExponentialFamily
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    values, is_signed = _interactions(model)
    d, strengths = len(values), np.abs(values)
    np.fill_diagonal(strengths, 0)
    strengths /= strengths.max() or 1
    places = _layout(strengths**2)
    first, second = np.nonzero(np.triu(strengths))
    order = np.argsort(strengths[first, second])
    first, second = first[order], second[order]
    shares = strengths[first, second]

    ax = axes_or_new(ax)
    from matplotlib.collections import LineCollection
    from matplotlib.colors import to_rgba_array

    hues = np.where(values[first, second] > 0, _BLUE, _RED) if is_signed else [_GREY] * len(shares)
    colors = to_rgba_array(hues)
    colors[:, 3] = 0.2 + 0.75 * shares
    ends = np.stack([places[first], places[second]], axis=1)
    ax.add_collection(LineCollection(list(ends), colors=colors, linewidths=0.3 + 4.7 * shares))
    box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": _GREY, "linewidth": 0.6}
    size = 10 if d <= 25 else 7.5 if d <= 60 else 5
    for (x, y), name in zip(places, getattr(model, "feature_names_in_", range(d)), strict=True):
        ax.text(x, y, str(name), ha="center", va="center", size=size, bbox=box, parse_math=False)
    ax.set(xlim=(-1.15, 1.15), ylim=(-1.1, 1.1))
    ax.set_axis_off()
    return ax


def _contacts(true_contacts: ArrayLike, d: int) -> Array:
    contacts = np.asarray(true_contacts)
    if contacts.shape != (d, d) or not np.isin(contacts, (0, 1)).all():
        raise ValueError(
            f"true_contacts must be a matrix of booleans of shape {(d, d)}, such as distances < 8"
        )
    return np.asarray(np.logical_or(contacts, contacts.T))


def contact_map(
    model: Any,
    true_contacts: ArrayLike | None = None,
    top: int | None = None,
    min_separation: int = 6,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the pairs of positions that have the highest ``contact_scores_``.

    Parameters
    ----------
    model : fitted ExponentialFamily
        Of the family "potts" or "ising".
    true_contacts : array-like of bool, of shape (n_features, n_features), optional
        These are drawn in grey. A predicted pair is then blue if it is among them, and red if not.
    top : int, optional
        How many pairs to draw. The default is the number of positions. A pair that an l1 penalty
        has left uncoupled is never drawn.
    min_separation : int, default=6
        Leave out pairs that are fewer positions apart than this.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_is_fitted(model)
    if not hasattr(model, "contact_scores_"):
        raise TypeError("model must be an ExponentialFamily of the family 'potts' or 'ising'")
    scores = model.contact_scores_
    d, separation = len(scores), whole("min_separation", min_separation)
    if separation >= d:
        raise ValueError(
            f"no two of the {d} positions are {separation} apart; lower min_separation"
        )
    pairs = np.argwhere(np.triu(model.coupling_strengths_, separation))
    order = np.argsort(-scores[tuple(pairs.T)], kind="stable")
    pairs = pairs[order[: d if top is None else whole("top", top)]]
    contacts = None if true_contacts is None else _contacts(true_contacts, d)

    ax = axes_or_new(ax)
    from matplotlib.colors import ListedColormap

    def mark(chosen: Array, **style: Any) -> None:
        x, y = np.vstack([chosen, chosen[:, ::-1]]).T
        ax.scatter(x, y, s=np.clip((260 / d) ** 2, 2, 60), **style)

    if contacts is None:
        mark(pairs, color=_BLUE, linewidths=0)
        ax.set_title(f"top {len(pairs)} pairs")
    else:
        shades = ListedColormap(["white", _PALE_GREY])
        ax.imshow(contacts, cmap=shades, vmin=0, vmax=1, interpolation="none")
        is_true = contacts[tuple(pairs.T)]
        mark(pairs[is_true], color=_BLUE, linewidths=0, label="in contact")
        mark(pairs[~is_true], color=_RED, marker="x", linewidths=0.9, label="not in contact")
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, handletextpad=0)
        ax.set_title(f"{is_true.sum()} of the top {len(pairs)} pairs are contacts")
    ax.set(xlim=(-0.5, d - 0.5), ylim=(d - 0.5, -0.5), xlabel="position", ylabel="position")
    ax.set_aspect("equal")
    ax.locator_params(integer=True)
    return ax
