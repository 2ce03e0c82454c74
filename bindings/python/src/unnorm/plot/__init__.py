"""Pictures of fitted models. Drawing needs matplotlib: ``pip install "unnorm[plot]"``."""

from ._densities import simplex_density, sphere_density
from ._ellipses import ellipses
from ._fits import filters, trace
from ._graphs import contact_map, graph
from ._loadings import loadings
from ._misfit import misfit
from ._scree import scree
from ._selection import criteria
from ._sources import sources
from ._vision import anzai_histogram, conditional_histogram, tuning, units

__all__ = [
    "anzai_histogram",
    "conditional_histogram",
    "contact_map",
    "criteria",
    "ellipses",
    "filters",
    "graph",
    "loadings",
    "misfit",
    "scree",
    "simplex_density",
    "sources",
    "sphere_density",
    "trace",
    "tuning",
    "units",
]
