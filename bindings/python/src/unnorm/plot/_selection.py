"""The criterion of each mixture that a selection tried."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ._axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = "osD^vPX"


def criteria(model: Any, *, within: float | None = None, ax: "Axes | None" = None) -> "Axes":
    """Draw a selection's criterion against the number of components, with a line for each shape.

    The legend goes from the best shape to the worst. Fits that were passed over leave gaps.

    Parameters
    ----------
    model : GaussianMixture
        As `unnorm.select_mixture` returned it.
    within : float, optional
        Show only the values that are at most this far above the chosen one's.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not hasattr(model, "criteria_"):
        raise TypeError("this model has no criteria_; pass the one that select_mixture returned")
    if within is not None and not 0 < within < np.inf:
        raise ValueError(f"within must be positive and finite, not {within!r}")
    sound = {key: value for key, value in model.criteria_.items() if key not in model.passed_over_}
    sizes = sorted({size for size, _ in model.criteria_})
    listed = list(dict.fromkeys(shape for _, shape in model.criteria_))
    ranked = dict.fromkeys([*(key[1] for key in sorted(sound, key=sound.__getitem__)), *listed])

    ax = axes_or_new(ax)
    for shape in ranked:
        at = listed.index(shape)
        values = [sound.get((size, shape), np.nan) for size in sizes]
        style = f"C{at % 10}{_MARKERS[at % len(_MARKERS)]}{'-' if at < 10 else '--'}"
        ax.plot(sizes, values, style, label=shape, markersize=4, linewidth=1)
    chosen = sound.get((model.n_components, model.covariance_type), np.nan)
    ax.plot(model.n_components, chosen, "ko", fillstyle="none", markersize=13, label="chosen")
    if within is not None:
        ax.set_ylim(chosen - 0.06 * within, chosen + within)
    name = getattr(model, "criterion_", "").upper() or "criterion"
    ax.set(xlabel="components", ylabel=f"{name} (lower is better)")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax
