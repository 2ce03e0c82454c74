"""The time courses of independent sources."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import Array, real
from .._ica import ICA, source_indices
from ._axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BY_DEFAULT = 20
#: Of the distance between two traces.
_HEIGHT = 0.9


def _label(source: int, share: float) -> str:
    percent = np.format_float_positional(100 * share, 2, fractional=False, trim="-")
    return f"{source} ({percent}%)"


def sources(
    model: ICA,
    X: ArrayLike,
    which: int | Sequence[int] | Array | None = None,
    *,
    sampling_rate: float | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw sources one below another, each scaled to fill its own band.

    Each is labelled with its index, which ``remove_sources`` takes, and with the share of the
    fitted data's variance that it explains.

    Parameters
    ----------
    model : fitted ICA
    X : array-like of shape (n_samples, n_features)
        The rows to draw, in order of time.
    which : int, sequence of int, or mask, optional
        The sources to draw. The default is the first 20.
    sampling_rate : float, optional
        Rows a second, for an axis in seconds.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not isinstance(model, ICA):
        raise TypeError(f"model must be an ICA, not a {type(model).__name__}")
    rate = 1.0 if sampling_rate is None else real("sampling_rate", sampling_rate)
    if not 0 < rate < np.inf:
        raise ValueError(f"sampling_rate must be positive and finite, not {sampling_rate!r}")
    traces = np.asarray(model.transform(X))
    n_rows, n_sources = traces.shape
    default = range(min(n_sources, _MOST_BY_DEFAULT))
    chosen = source_indices(default if which is None else which, n_sources)
    if not chosen.size:
        raise ValueError("which names no source; leave it out to draw the first ones")
    traces = traces[:, chosen]
    low, high = traces.min(axis=0), traces.max(axis=0)
    heights = _HEIGHT * (traces - (low + high) / 2) / np.where(high > low, high - low, 1)
    levels = -np.arange(chosen.size)
    shares = getattr(model, "explained_variance_ratio_", None)

    ax = axes_or_new(ax)
    ax.plot(np.arange(n_rows) / rate, levels + heights, color="C0", linewidth=0.7)
    ax.set_yticks(levels, [str(s) if shares is None else _label(s, shares[s]) for s in chosen])
    ax.set_ylim(levels[-1] - 0.6, 0.6)
    ax.margins(x=0)
    ax.set_xlabel("row" if sampling_rate is None else "time (s)")
    ax.set_ylabel("source" if shares is None else "source (share of variance)")
    return ax
