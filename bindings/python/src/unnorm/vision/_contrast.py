"""Contrast normalisation."""

from dataclasses import dataclass

from .._transformer import Transformer
from .._whitening import PlugInModel


@dataclass(repr=False, eq=False)
class ContrastNormalization(Transformer, PlugInModel):
    """Remove each patch's mean, and divide what is left, x, by √(|x|² + ε).

    Parameters
    ----------
    quantile : float, default=0.1
        ε is this quantile of |x|² over the training patches that are not flat.

    Attributes
    ----------
    epsilon_ : float
    """

    quantile: float = 0.1

    _kind = "contrast_normalization"
