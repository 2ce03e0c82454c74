"""Unnormalised and latent-cause probability models, as scikit-learn estimators."""

from . import _config, plot, vision
from . import mne as mne  # Not in __all__, where a star import would hide MNE itself.
from ._config import show_config
from ._correlations import ParallelAnalysis, parallel_analysis, polychoric
from ._custom_energy import CustomEnergy
from ._estimator import FitWarning
from ._exponential_family import ExponentialFamily
from ._factor import PCA, FactorAnalysis
from ._factor_mixture import FactorMixture
from ._goodness_of_fit import GoodnessOfFit
from ._ica import ICA, OvercompleteICA
from ._inference import select_model
from ._layered import LayeredImageModel
from ._library import PeerError
from ._library import version as __version__
from ._mixture import GaussianMixture
from ._network import EnergyNetwork
from ._pooled import ISA, TopographicICA, TwoLayerModel
from ._random_field import MarkovRandomField
from ._selection import select_mixture
from ._shard import Shard
from ._similarity import similarity_weights
from ._sparse_coding import SparseCoding, sparse_encode
from ._storage import load
from ._student_mixture import StudentMixture
from ._whitening import Whitening

__all__ = [
    "CustomEnergy",
    "EnergyNetwork",
    "ExponentialFamily",
    "FactorAnalysis",
    "FactorMixture",
    "FitWarning",
    "GaussianMixture",
    "GoodnessOfFit",
    "ICA",
    "ISA",
    "LayeredImageModel",
    "MarkovRandomField",
    "OvercompleteICA",
    "PCA",
    "ParallelAnalysis",
    "PeerError",
    "Shard",
    "SparseCoding",
    "StudentMixture",
    "TopographicICA",
    "TwoLayerModel",
    "Whitening",
    "__version__",
    "load",
    "parallel_analysis",
    "plot",
    "polychoric",
    "select_mixture",
    "select_model",
    "show_config",
    "similarity_weights",
    "sparse_encode",
    "vision",
]

_config.warn_of_a_slow_build()
