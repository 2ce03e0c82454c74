"""Pictures of fitted models. Drawing needs matplotlib: ``pip install "unnorm[plot]"``."""

from ._ellipses import ellipses
from ._fits import filters, trace
from ._loadings import loadings

__all__ = ["ellipses", "filters", "loadings", "trace"]
