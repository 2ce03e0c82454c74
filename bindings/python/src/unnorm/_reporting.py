"""Wald tests and summaries of unnormalised models."""

import ctypes
import difflib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, doubles, real
from ._estimator import Report
from ._iterative import IterativeModel
from ._library import Double, Int, Pointer, function
from ._summary import Summary, c_labels, summary_from

_wald_test = function(
    "wald_test", Pointer, Pointer, Int, Int, Pointer, Pointer, Pointer, Pointer, Pointer
)
_summarize = function("summarize", Pointer, Pointer, Int, Double, Pointer)

_METHOD_NAMES = {
    "nce": "noise-contrastive estimation",
    "conditional_nce": "conditional NCE",
    "pseudo_likelihood": "pseudo-likelihood",
}


class WaldTest(NamedTuple):
    """A statistic that is χ² if the hypothesis is true, and the chance of a larger one."""

    statistic: float
    degrees_of_freedom: int
    p_value: float


def _has_names(entry: object) -> bool:
    return isinstance(entry, list | tuple) and any(isinstance(each, str) for each in entry)


def _selecting(chosen: Sequence[str], names: list[str]) -> Array:
    """The rows of the identity that pick these names."""
    rows = np.zeros((len(chosen), len(names)))
    for row, name in zip(rows, chosen, strict=True):
        if names.count(name) > 1:
            raise ValueError(f"several parameters are named {name!r}; give a matrix instead")
        if name not in names:
            nearest = difflib.get_close_matches(str(name), names, n=5, cutoff=0)
            raise ValueError(f"no parameter is named {name!r}; the nearest are {nearest}")
        row[names.index(name)] = 1
    return rows


class ReportingMixin(IterativeModel):
    """For models that are fitted by one of several methods."""

    def _method(self) -> str:
        raise NotImplementedError

    def _parameter_names(self) -> list[str]:
        """Of the estimates that the model reports one by one, if it does."""
        return []

    def _names_joining(self, pair: Sequence[Any]) -> list[str]:
        raise ValueError(f"the hypothesis lists {pair!r}, but only a family takes pairs of columns")

    def _without_pairs(self, hypothesis: Any) -> Any:
        """Replaces each pair of named columns in a list by the names that join them."""
        if not (isinstance(hypothesis, list | tuple) and any(map(_has_names, hypothesis))):
            return hypothesis
        return [
            name
            for entry in hypothesis
            for name in (self._names_joining(entry) if _has_names(entry) else [entry])
        ]

    def wald_test(
        self,
        hypothesis: str | Sequence[str] | Mapping[str, float] | ArrayLike,
        values: ArrayLike | None = None,
    ) -> WaldTest:
        """Test several coefficients or parameters together, by their covariance.

        Parameters
        ----------
        hypothesis : names, dict or array-like of shape (n_restrictions, n_params)
            Names, to test that all of those are 0; a dict, to test that each has its value there;
            or a matrix R, to test that ``R @ params`` is 0. Among a family's names, a pair of
            columns' names stands for all the coefficients that join them.
        values : array-like of shape (n_restrictions,), optional
            To test against in place of 0.

        Returns
        -------
        WaldTest
            The named tuple ``(statistic, degrees_of_freedom, p_value)``.
        """
        model, names = self._fitted_model(), self._parameter_names()
        if isinstance(hypothesis, Mapping):
            if values is not None:
                raise ValueError("a dict holds its own values; leave values out")
            values = list(hypothesis.values())
            hypothesis = list(hypothesis)
        entries = np.atleast_1d(np.asarray(self._without_pairs(hypothesis), object))
        if not names:
            rows = np.zeros((1, 1))  # The library says why this model has no test.
        elif entries.size == 0 or any(isinstance(entry, str) for entry in entries.flat):
            rows = _selecting(entries.ravel().tolist(), names)
        else:
            rows = np.atleast_2d(doubles(entries, "the hypothesis"))
            if rows.ndim > 2 or rows.shape[1] != len(names):
                raise ValueError(
                    f"the hypothesis must be names, or a matrix with a column for each of the "
                    f"{len(names)} parameters, not of shape {rows.shape}"
                )
        targets = np.ravel(doubles(0 if values is None else values, "values"))
        if targets.size not in (1, len(rows)):
            raise ValueError(f"there are {len(rows)} restrictions, but {targets.size} values")
        statistic, degrees, p_value = Double(), Int(), Double()
        outputs = ctypes.byref(statistic), ctypes.byref(degrees), ctypes.byref(p_value)
        targets = np.resize(targets, len(rows))
        Report(_wald_test, model, rows, len(rows), rows.size, targets, *outputs).warn(stacklevel=2)
        return WaldTest(statistic.value, degrees.value, p_value.value)

    def summary(self, level: float = 0.95) -> Summary:
        """The estimates, their standard errors and intervals, the criterion, and any warnings.

        Parameters
        ----------
        level : float, default=0.95
            The confidence of the intervals.

        Returns
        -------
        Summary
            It prints as text, and a notebook shows it as tables. ``text`` and ``html`` hold each.
        """
        model, names = self._fitted_model(), self._parameter_names()
        labels = c_labels(names) if names else (None, 0)
        facts = {"Method": _METHOD_NAMES.get(self._method(), self._method().replace("_", " "))}
        warnings = list(self._warnings)
        if (ridge := getattr(self, "ridge", 0)) and hasattr(self, "standard_errors_"):
            warnings.append(f"the errors and p-values leave out the bias from the ridge of {ridge}")
        return summary_from(
            _summarize, model, *labels, real("level", level), facts=facts, warnings=warnings
        )
