"""The eigenvalues of a parallel analysis."""

from typing import TYPE_CHECKING

import numpy as np

from .._arguments import whole
from .._correlations import ParallelAnalysis
from ._axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_USUALLY_SHOWN = 30


def scree(
    result: ParallelAnalysis, *, n_shown: int | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw the data's eigenvalues beside those of chance, with the ones that are kept filled in.

    Parameters
    ----------
    result : ParallelAnalysis
        From `unnorm.parallel_analysis`.
    n_shown : int, optional
        How many eigenvalues to draw. The default is 30, or twice as many as are kept.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not isinstance(result, ParallelAnalysis):
        raise TypeError(
            f"result must come from parallel_analysis, not be a {type(result).__name__}"
        )
    k = result.n_factors
    count = max(_USUALLY_SHOWN, 2 * k) if n_shown is None else whole("n_shown", n_shown)
    values = result.eigenvalues[:count]
    places = np.arange(1, len(values) + 1)
    noun = result.method.removesuffix("s")
    ax = axes_or_new(ax)
    (line,) = ax.plot(places, values, "o-", markerfacecolor="white", label="data")
    ax.plot(places, result.thresholds[:count], "--", color="0.4", label="chance")
    kept = f"{k} {noun if k == 1 else result.method} kept"
    ax.plot(places[:k], values[:k], "o", color=line.get_color(), label=kept)
    ax.set(xlabel=noun, ylabel="eigenvalue")
    ax.locator_params(axis="x", integer=True)
    ax.legend()
    return ax
