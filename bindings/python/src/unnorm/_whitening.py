"""Whitening."""

from dataclasses import KW_ONLY, dataclass

from ._attributes import FittedArray
from ._base import BaseModel
from ._estimator import Estimator
from ._library import Pointer, function
from ._transformer import InvertibleTransformer

_plug_in = function("plug_in_create", Pointer)


class PlugInModel(BaseModel):
    """A model whose arrays are statistics of the sample."""

    def _estimator(self) -> Estimator:
        return Estimator(_plug_in)


@dataclass(repr=False, eq=False)
class Whitening(InvertibleTransformer, PlugInModel):
    """Map rows to uncorrelated outputs of unit variance.

    Parameters
    ----------
    n_components : int, optional
        How many principal components to keep. The default is the rank of the data.
    kind : {"pca", "zca"}, default="pca"
        "zca" turns the components back into the coordinates of the data.

    Attributes
    ----------
    components_ : ndarray of shape (n_outputs, n_features)
        ``transform(X)`` is ``(X - mean_) @ components_.T``.
    mean_ : ndarray of shape (n_features,)
    variances_ : ndarray of shape (rank_,)
        Along each principal axis, with the total weight as divisor.
    rank_ : int
        The dimensions that the data span, to rounding.
    """

    n_components: int | None = None
    _: KW_ONLY
    kind: str = "pca"

    _kind = "whitening"
    components_ = FittedArray("filters")
    _unexposed_arrays = ("axes", "whitening", "dewhitening", "basis")

    @property
    def rank_(self) -> int:
        return self._fitted_model().size("rank")
