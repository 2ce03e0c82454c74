"""Contrast normalisation."""

from dataclasses import dataclass
from typing import Any

from .._library import Int, Pointer, function
from .._model import Model
from .._transformer import Transformer
from .._whitening import PlugInModel

_create = function("contrast_normalization_create", Int, Pointer)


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

    @property
    def epsilon_(self) -> float:
        return float(self._fitted_model().get("epsilon"))

    def _create(self, n_features: int) -> Model:
        return Model(_create, n_features)

    def _configure(self, model: Model) -> None:
        model.set_number("quantile", self.quantile)

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        return {"quantile": model.number("quantile")}
