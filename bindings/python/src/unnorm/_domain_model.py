"""What the models with a declared domain share."""

import re
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _methods
from ._arguments import Array
from ._attributes import FittedArray
from ._data import Data
from ._interrupt import interruptible
from ._labelled import LabelledMixin
from ._library import Double, Pointer, function, result_of
from ._model import Model
from ._unnormalized import UnnormalizedModel

_hyvarinen_score = function("hyvarinen_score", Pointer, Pointer, Pointer)

#: Takes the place of the entry for ``method`` in a model with a declared domain.
_DOMAIN_METHOD = """method : str, default="auto"
    How to fit: "score_matching", "nce" (which also estimates log Z), "conditional_nce",
    "pseudo_likelihood" or "contrastive_divergence". "auto" is pseudo-likelihood if a column is
    discrete, and otherwise score matching; the attribute ``method_`` says which it was.
"""


class StandardErrors(FittedArray):
    """Standard errors, of which a parameter that is held has none."""

    def __get__(self, owner: Any, _type: type | None = None) -> Array:
        errors = super().__get__(owner, _type)
        if owner is not None and "held" in owner._model.array_names():
            errors = errors.copy()
            errors[owner._model.get("held").astype(int)] = np.nan
            errors.flags.writeable = False
        return errors


@dataclass(repr=False, eq=False)
class DomainModel(LabelledMixin, UnnormalizedModel):
    """An unnormalised model of the columns as they are, on a declared domain."""

    _: KW_ONLY
    method: str = "auto"

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__:
            cls.__doc__ = re.sub(r"^method : .*\n( .*\n)+", _DOMAIN_METHOD, cls.__doc__, flags=re.M)

    @classmethod
    def _migrated(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Release 1.0, which had no ``persistent``, wrote the default method by its name."""
        is_default = "persistent" not in stored and stored.get("method") == "score_matching"
        return stored | {"method": "auto"} if is_default else stored

    def _is_automatic(self) -> bool:
        return isinstance(self.method, str) and self.method == "auto"

    def _method_for(self, model: Model) -> str:
        if not self._is_automatic():
            return self.method
        is_discrete = _methods.pseudo_likelihood().suits(model)
        return "pseudo_likelihood" if is_discrete else "score_matching"

    @cached_property
    def method_(self) -> str:
        """The method of the last fit; for a model that had none here, that of the next."""
        return self._method_for(self._fitted_model())

    def _method(self) -> str:
        return self.method_ if self._is_automatic() else self.method

    def _prepare(self, model: Model, data: Data) -> None:
        self.method_ = self._method_for(model)
        super()._prepare(model, data)

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The negated Hyvärinen score, for model selection: higher is better.

        This is the score-matching loss with a boundary weight and units that follow from ``X``
        alone. So on the same rows it compares any exponential families and custom energies, on any
        domains, which `objective` does not. A binary or categorical column adds −log p(xⱼ | the
        rest) to the loss, and a given one nothing. So two models must agree on which columns are
        discrete, given, or on the sphere or the simplex.

        Under NCE it is the negated `objective`, and compares models that have the same ``noise``
        and ``noise_ratio``.
        """
        self._fitted_model()
        if self._method() == "nce":
            return super().score(X, y, sample_weight)
        data = self._fitted_data(X, sample_weight)
        with interruptible():
            return -float(result_of(_hyvarinen_score, Double, self._model, data))
