"""Learning from one batch at a time."""

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ._arguments import check_scalars
from ._data import Data
from ._estimator import Estimator, Report
from ._interrupt import interruptible
from ._iterative import IterativeModel
from ._known_labels import label_rows
from ._library import Double, Enum, Pointer, function
from ._model import Model
from ._names import renaming
from ._shard import Shard
from ._stream import Rows

if TYPE_CHECKING:
    from typing_extensions import Self

_partial_fit = function("partial_fit", Pointer, Pointer, Pointer, Pointer)
_weight_seen = function("model_weight_seen", Pointer, returns=Double)
_drop_history = function("model_drop_history", Pointer)
_set_precision = function("estimator_set_precision", Pointer, Enum)


class _TooFewRowsError(Exception):
    """The model holds the rows so far, but has no arrays for its class to work on."""

    def __init__(self, report: Report) -> None:
        self.report = report


class PartialFitMixin(IterativeModel):
    """For models whose EM can blend the statistics of successive batches."""

    #: A model whose batches have been too few for any fit.
    _waiting: Model | None = None

    def partial_fit(
        self,
        X: Rows | Shard,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        labels: ArrayLike | None = None,
    ) -> "Self":
        """Learn from one more batch, of any size, after earlier ones or after `fit`.

        Batches should come in random order, and there is a warning if they do not. PCA and factor
        analysis of up to 1,024 columns with no missing cell need no order: they equal `fit`.

        The model holds a sample of some thousands of rows, to which it is refitted at times, so its
        components may change their order. `save` keeps that sample; see `drop_history`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Or anything else that `fit` takes. A batch that fails changes nothing.
        y : ignored
        sample_weight : array-like of shape (n_samples,), optional
        labels : array-like of shape (n_samples,), optional
            For a Gaussian or Student mixture, as in its ``fit``.

        Returns
        -------
        self
        """
        self._fit_batch(X, sample_weight, labels).warn(stacklevel=2)
        return self

    def _fit_batch(
        self, X: Rows | Shard, sample_weight: ArrayLike | None, labels: ArrayLike | None
    ) -> Report:
        with interruptible(), self._unchanged_on_error(), renaming(self._attribute_names):
            earlier = self._model if self.__sklearn_is_fitted__() else self._waiting
            data = label_rows(self._open_to_fit(X, sample_weight, reset=earlier is None), labels)
            data.is_batch = True
            model = self._model_to_fit(data.n_cols) if earlier is None else self._resumed(earlier)
            try:
                return self._fit(model, data)
            except _TooFewRowsError as error:
                self._waiting = model
                return error.report

    def _resumed(self, earlier: Model) -> Model:
        check_scalars(type(self), vars(self))
        is_changed = any(getattr(self, n) is not value for n, value in self._created_with.items())
        if is_changed and not self._keeps_its_form(self.n_features_in_):
            raise ValueError("partial_fit cannot change the model's sizes or form; fit afresh")
        model = earlier.clone()
        model.text = ""
        if not self._origin:
            self._set_options(model)
        return model

    def _learn(self, estimator: Estimator, model: Model, data: Data) -> Report:
        self.__dict__.pop("_waiting", None)
        if not data.is_batch:
            return super()._learn(estimator, model, data)
        _set_precision(estimator, data.is_float32)
        report = Report(_partial_fit, estimator, model, data)
        if model.missing_array():
            raise _TooFewRowsError(report)
        return report

    @property
    def n_samples_seen_(self) -> float:
        """The rows that the model has learned from, or their total weight; 0 if that is unknown."""
        weight = float(_weight_seen(self._fitted_model()))
        return int(weight) if weight.is_integer() else weight

    def drop_history(self) -> "Self":
        """Discard the rows and sums that `partial_fit` keeps, so that a file holds none of them.

        Later batches carry on as they do after `fit`.
        """
        model = self._fitted_model().clone()
        _drop_history(model)
        self._model = model
        return self
