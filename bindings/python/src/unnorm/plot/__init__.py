"""Pictures of fitted models. Drawing needs matplotlib: ``pip install "unnorm[plot]"``."""

from ._fits import filters, trace

__all__ = ["filters", "trace"]
