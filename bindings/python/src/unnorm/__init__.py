"""Unnormalised and latent-cause probability models, as scikit-learn estimators."""

from . import plot, vision
from ._config import show_config
from ._custom_energy import CustomEnergy
from ._estimator import FitWarning
from ._factor import PCA, FactorAnalysis
from ._ica import ICA, OvercompleteICA
from ._library import version as __version__
from ._storage import load
from ._whitening import Whitening

__all__ = [
    "CustomEnergy",
    "FactorAnalysis",
    "FitWarning",
    "ICA",
    "OvercompleteICA",
    "PCA",
    "Whitening",
    "__version__",
    "load",
    "plot",
    "show_config",
    "vision",
]
