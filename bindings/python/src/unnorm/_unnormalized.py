"""What the unnormalised models share."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from ._arguments import Array, size
from ._base import IterativeModel, start_arrays
from ._data import Data
from ._estimator import Estimator, Report
from ._library import Double, Int, Pointer, function, result_of
from ._model import Model, row_function
from ._nce import NCE, NOT_SAVED, Noise
from ._sampling import SamplingMixin

_score_matching = function("score_matching_create", Pointer)
_set_directions = function("score_matching_set_directions", Pointer, Int)
_log_partition = function("log_partition", Pointer, Pointer)
_log_partition_error = function("log_partition_error", Pointer, Pointer)
_log_unnormalized = row_function("log_unnormalized")
_log_density = row_function("log_density")
_grad_log_density = row_function("grad_log_density")

_NCE_ATTRIBUTES = "nce_log_partition_", "nce_log_partition_error_"

#: Docstring entries for the parameters and attributes below.
_SHARED_PARAMETERS = """method : {"score_matching", "nce"}
        How to fit. Noise-contrastive estimation also estimates log Z.
    noise : fitted model or (samples, log_density), optional
        The noise for NCE: a model that is sampled exactly, such as a `GaussianMixture`, or an array
        of rows and a function that gives any rows' normalised log-densities. The default is
        Gaussian with the data's mean and covariance, or its like on a bounded domain.
    noise_ratio : float, default=1.0
        How much noise NCE takes for each row of data. More is slower and more accurate.
    batch_size : int, optional
        Learn from minibatches of this many rows, by Adam rather than L-BFGS. An iteration is then a
        sweep of the rows, and ``tol`` is the step at which the fit ends, by default 0.001.
    init : dict, optional
        Starting arrays by name, such as ``{"components": rows}``.
    fixed : sequence of str, default=()
        Names of arrays in ``init`` to hold at their starting values.
    max_iter : int, default=1000
        The most iterations to run.
    tol : float, optional
        Stop once no entry of the gradient, in standardised coordinates, exceeds this. The default
        depends on the model.
    random_state : int, RandomState or Generator, optional
        Seeds the start and any noise.
    warm_start : bool, default=False
        Carry on from the last fit.
    verbose : bool, default=False
        Show a progress bar."""

_SHARED_ATTRIBUTES = """log_partition_, log_partition_error_ : float
        log Z, where it is known; and its standard error, which is 0 if it is exact.
    nce_log_partition_, nce_log_partition_error_ : float
        After NCE, its own estimate of log Z, even where an exact one is known; and the standard
        error of that, which is NaN unless the model's parameters have standard errors.
    n_iter_, n_passes_ : int
        The iterations run, and the sweeps over the rows that the fit took.
    converged_ : bool
    objective_trace_ : ndarray of shape (n_iter_ + 1,)
        The objective at the start and after each iteration."""


@dataclass(repr=False, eq=False)
class UnnormalizedModel(SamplingMixin, IterativeModel):
    """A model of log p(x) + log Z.

    In a subclass's docstring, ``{shared parameters}`` and ``{shared attributes}`` stand for the
    entries that all these models have.
    """

    _: KW_ONLY
    method: str = "score_matching"
    noise: Noise = None
    noise_ratio: float = 1.0
    batch_size: int | None = None
    init: Mapping[str, ArrayLike] | None = None
    fixed: Sequence[str] = ()

    #: For messages; a subclass that adds a method handles it in `_estimator`.
    _methods: ClassVar[tuple[str, ...]] = ("score_matching", "nce")
    _stand_ins: ClassVar[dict[str, Any]] = {"noise": NOT_SAVED}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__:
            text = inspect.cleandoc(cls.__doc__)
            text = text.replace("{shared parameters}", _SHARED_PARAMETERS.replace("\n    ", "\n"))
            cls.__doc__ = text.replace(
                "{shared attributes}", _SHARED_ATTRIBUTES.replace("\n    ", "\n")
            )

    def _start(self, model: Model) -> None:
        start_arrays(self, model, self.init, self.fixed)

    def _estimator(self) -> Estimator:
        if self.method == "nce":
            wanted = getattr(self, "standard_errors", "auto")
            estimator: Estimator = NCE(self.noise, self.noise_ratio, wanted)
        elif self.method == "score_matching":
            estimator = Estimator(_score_matching)
            _set_directions(estimator, size("n_directions", getattr(self, "n_directions", None)))
        else:
            raise ValueError(f"method must be one of {self._methods}, not {self.method!r}")
        estimator.set_batch_size(self.batch_size)
        return estimator

    def _fit(self, model: Model, data: Data) -> Report:
        if self.noise is not None and self.method != "nce":
            raise ValueError(f"noise needs method='nce', not {self.method!r}")
        report = super()._fit(model, data)
        for name, value in zip(_NCE_ATTRIBUTES, report.log_partition, strict=True):
            self.__dict__.pop(name, None)
            if self.method == "nce":
                setattr(self, name, value)
        return report

    def _once_known(self, read: Callable[..., None]) -> float:
        model = self._fitted_model()
        try:
            return float(result_of(read, Double, model))
        except ValueError as error:
            raise AttributeError(str(error)) from None

    @property
    def log_partition_(self) -> float:
        return self._once_known(_log_partition)

    @property
    def log_partition_error_(self) -> float:
        return self._once_known(_log_partition_error)

    def log_unnormalized(self, X: ArrayLike) -> Array:
        """The log-density plus log Z, for each row of ``X``."""
        data = self._fitted_data(X)
        return self._model.apply(_log_unnormalized, data)

    def grad_log_density(self, X: ArrayLike) -> Array:
        """The score: the gradient of the log-density at each row of ``X``."""
        data = self._fitted_data(X)
        return self._model.apply(_grad_log_density, data, data.n_cols)

    def score_samples(self, X: ArrayLike) -> Array:
        """The normalised log-density of each row of ``X``; ValueError while log Z is unknown."""
        return self._log_densities(self._fitted_data(X))

    def _log_densities(self, data: Data) -> Array:
        return self._model.apply(_log_density, data)

    def objective(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The loss that ``method`` minimises, on ``X``."""
        data = self._fitted_data(X, sample_weight)
        estimator = self._estimator()
        estimator.configure(getattr(self, "_seed", 0))
        return estimator.objective(self._model, data)

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The negated `objective`, for model selection: higher is better.

        The loss is measured in the model's whitened coordinates. So it compares models that have
        the same ``method`` and ``n_components`` and were fitted to the same data, and no others.
        Under NCE they need the same ``noise`` and ``noise_ratio`` too.
        """
        return -self.objective(X, sample_weight)
