"""Where a plot is drawn. matplotlib is imported only here, and only when needed."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def axes_or_new(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError:
        raise ImportError('plots need matplotlib: pip install "unnorm[plot]"') from None
    return pyplot.figure(layout="constrained").add_subplot()
