"""What a model does whose columns may hold labels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from . import _labels
from ._arguments import Array, doubles
from ._data import Data
from ._domains import domains_of
from ._labels import LABELLED_DOMAINS, Found, Labels
from ._model import Model
from ._sampling import SamplingMixin
from ._shard import Shard
from ._stream import Encode, Rows, batches_of


class LabelledMixin(SamplingMixin):
    """Learns the columns' labels in a fit, encodes all input by them, and decodes samples."""

    #: None while no column has labels.
    _labels: Labels | None = None
    #: The least code of each categorical column, at which its functions can be tried.
    _least_codes: list[float] | None = None

    def _domain_names(self) -> list[Any]:
        """The domains that the parameters mention, unchecked."""
        raise NotImplementedError

    def _column_domains(self, n_features: int) -> list[Any]:
        raise NotImplementedError

    def _shares_labels(self) -> bool:
        """Whether all the columns have the same categories, as the positions of a sequence do."""
        return False

    def _takes_labels(self) -> bool:
        return any(isinstance(n, str) and n in LABELLED_DOMAINS for n in self._domain_names())

    def _inspect_batches(self, batches: Iterable[tuple[Any, Any]]) -> tuple[list[Found], list[str]]:
        """What the batches show of each column, and the columns' names for messages."""
        columns: list[Found] = []
        names: list[str] = []
        for rows, weights in batches:
            table = _labels.as_table(rows, self._shares_labels())
            if table is None or not table.shape[1] or (columns and table.shape[1] != len(columns)):
                break  # Reading the rows for the fit will say what is wrong with them.
            Model.create("exponential_family", n_features=table.shape[1])  # It refuses too many.
            domains, names = self._column_domains(table.shape[1]), _labels.names_of(table)
            found = _labels.find_labels(table, domains, weights)
            columns = list(map(_labels.merged, zip(columns or found, found, strict=True)))
            if "categorical" not in domains and _labels.holds_only_numbers(table):
                break
        return columns, names

    def _learn_labels(self, X: Rows | Shard, sample_weight: ArrayLike | None) -> None:
        if isinstance(X, Shard):
            parts = X._gather(lambda: self._inspect_batches(batches_of(X.X, sample_weight)))
            columns = list(map(_labels.merged, zip(*(part[0] for part in parts), strict=False)))
            names = parts[0][1]
        else:
            columns, names = self._inspect_batches(batches_of(X, sample_weight))
        if not columns:
            return
        if self._shares_labels():
            labels = _labels.shared_labels(columns)
        else:
            labels = _labels.column_labels(columns, self._column_domains(len(columns)), names)
        self._least_codes = [
            min(found.seen, default=0) if own is None else 0
            for found, own in zip(columns, labels, strict=True)
        ]
        if any(own is not None for own in labels):
            self._labels = labels

    def _data_to_fit(self, X: Rows | Shard, sample_weight: ArrayLike | None) -> Data:
        if not self._is_warm():
            if self._labels:
                self._labels = None
            if self._takes_labels():
                self._learn_labels(X, sample_weight)
        return super()._data_to_fit(X, sample_weight)

    def _encoder(self, reset: bool) -> Encode | None:
        if not (self._labels or self._takes_labels()):
            return None

        def encode(rows: Any, weights: Any, first_row: int) -> Any:
            table = _labels.as_table(rows, self._shares_labels())
            if table is None or not table.shape[1]:
                return rows
            width = table.shape[1]
            if not reset and self._has_other_columns(table):
                validate_data(self, table, reset=False, skip_check_array=True)  # For its error.
            labels = self._labels or [None] * width
            if width != len(labels):
                raise ValueError(f"a batch has {width} columns, but the first has {len(labels)}")
            domains = self._column_domains(width) if reset else domains_of(self._model)
            encoded = _labels.encode(table, labels, domains, weights, first_row)
            return rows if encoded is table else encoded

        return encode

    def _has_other_columns(self, table: Any) -> bool:
        names = list(getattr(self, "feature_names_in_", ()))
        is_renamed = bool(names) and list(getattr(table, "columns", names)) != names
        return is_renamed or table.shape[1] != self.n_features_in_

    def _decoded(self, rows: Array) -> Array:
        return _labels.decode(rows, self._labels) if self._labels else rows

    def _given_rows(self, given: Any) -> Array:
        domains = domains_of(self._fitted_model())
        columns = [j for j, domain in enumerate(domains) if domain == "given"]
        if not columns:
            raise ValueError("no column has the domain 'given'; leave given out")
        if hasattr(given, "columns") and hasattr(self, "feature_names_in_"):
            names = list(self.feature_names_in_[columns])
            if absent := [name for name in names if name not in given.columns]:
                raise ValueError(f"given lacks the column {absent[0]!r}")
            given = given[names]
        if np.ndim(given) < 2:
            given = np.array(given, object).reshape((-1, 1) if len(columns) == 1 else (1, -1))
        table = _labels.as_table(given, False)
        if table is None or table.shape[1] != len(columns) or not len(table):
            raise ValueError(
                f"given must have rows with a value for each of the {len(columns)} given columns, "
                f"not shape {np.shape(given)}"
            )
        labels = [self._labels[j] if self._labels else None for j in columns]
        return doubles(_labels.encode(table, labels, ["given"] * len(columns), None, 0), "given")

    @property
    def categories_(self) -> Any:
        model = self._fitted_model()
        states = model.get("states").astype(int) if "states" in model.array_names() else None

        def of_column(j: int) -> Array | None:
            if self._labels and (own := self._labels[j]) is not None:
                return own.copy()
            if states is None or model.domain(j) not in ("binary", "categorical"):
                return None
            is_binary = model.domain(j) == "binary"
            return states[j] if is_binary else np.arange(states[j, 0], states[j, 1] + 1)

        categories = list(map(of_column, range(model.size("n_features"))))
        if all(own is None for own in categories):
            raise AttributeError(
                f"this {type(self).__name__} has no 'categories_'; that needs a binary or "
                "categorical column"
            )
        return categories[0] if self._shares_labels() else categories
