"""What the unnormalised models share."""

import inspect
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import takewhile
from traceback import walk_stack
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from . import _methods
from ._arguments import Array, doubles
from ._attributes import start_arrays
from ._data import Data
from ._describe import describe
from ._estimator import Estimator, FitWarning, Report
from ._goodness_of_fit import GoodnessOfFitMixin
from ._groups import group_rows
from ._inference import criterion_of
from ._library import Double, Pointer, function, result_of
from ._model import Model, row_function
from ._nce import NCE, NOT_SAVED, Noise
from ._reporting import ReportingMixin
from ._sampling import SamplingMixin
from ._shard import Shard
from ._stream import Rows

if TYPE_CHECKING:
    from typing_extensions import Self

_log_partition = function("log_partition", Pointer, Pointer)
_log_partition_error = function("log_partition_error", Pointer, Pointer)
_log_unnormalized = row_function("log_unnormalized")
_log_density = row_function("log_density")
_grad_log_density = row_function("grad_log_density")

_NCE_ATTRIBUTES = "nce_log_partition_", "nce_log_partition_error_"

#: The parameters that only one method takes.
_METHOD_PARAMETERS = {
    "nce": ("noise_ratio",),
    "conditional_nce": ("noise_scale", "noise_pairs"),
    "contrastive_divergence": ("cd_steps", "persistent", "n_chains"),
    "pseudo_likelihood": ("field_ridge",),
}

#: Docstring entries for the parameters and attributes below.
_SHARED_PARAMETERS = """method : str
        How to fit: "score_matching", "nce" (noise-contrastive estimation, which also estimates
        log Z), "conditional_nce" or "contrastive_divergence".
    noise : fitted model or (samples, log_density), optional
        The noise for NCE: a model that is sampled exactly, such as a `GaussianMixture`, or an array
        of rows and a function that gives any rows' normalised log-densities. The default is
        Gaussian with the data's mean and covariance, or its like on a bounded domain.
    noise_ratio : float, default=1.0
        How much noise NCE takes for each row of data. More is slower and more accurate.
    noise_scale : float, optional
        Under conditional NCE, the size of the noise that is added to each row, in deviations of the
        data: at most 1. By default it starts at 0.5, and shrinks while the task is too easy.
    noise_pairs : int, default=4
        How many pairs of noisy copies, with opposite steps, each row is told from.
    cd_steps : int, default=1
        Under contrastive divergence, the Markov transitions before each update: the k of CD-k.
    persistent : bool, default=True
        Whether its chains carry on between updates, so that the fit tends to the maximum of the
        likelihood. Otherwise they start again from the data.
    n_chains : int, optional
        How many chains it runs. The default is 1024 or more, by the number of rows.
    batch_size : int, optional
        Learn from minibatches of this many rows, by Adam rather than L-BFGS. An iteration is then a
        sweep of the rows, and ``tol`` is the step at which the fit ends, by default 0.001.
    init : dict, optional
        Starting arrays by name, such as ``{"components": rows}``.
    fixed : sequence of str, default=()
        Names of arrays in ``init`` to hold at their starting values. `CustomEnergy` and
        `ExponentialFamily` also take single parameters, by name or index.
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
    noise_scale_ : float
        After conditional NCE, the noise scale at which the fit ended.
    n_iter_, n_passes_ : int
        The iterations run, and the sweeps over the rows that the fit took.
    converged_ : bool
    objective_trace_ : ndarray of shape (n_iter_ + 1,)
        The objective at the start and after each iteration."""


def _callers_level() -> int:
    """The ``stacklevel`` of the nearest frame outside this package, at any depth of subclass."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe(1)))
    return 1 + len(list(takewhile(lambda name: name.startswith(f"{__package__}."), modules)))


def _is_named_array(name: object, values: Any) -> bool:
    try:
        doubles(values)
    except (TypeError, ValueError):
        return False
    return isinstance(name, str)


@dataclass(repr=False, eq=False)
class UnnormalizedModel(GoodnessOfFitMixin, SamplingMixin, ReportingMixin):
    """A model of log p(x) + log Z.

    In a subclass's docstring, ``{shared parameters}`` and ``{shared attributes}`` stand for the
    entries that all these models have.
    """

    _: KW_ONLY
    method: str = "score_matching"
    noise: Noise = None
    noise_ratio: float = 1.0
    noise_scale: float | None = None
    noise_pairs: int = 4
    cd_steps: int = 1
    persistent: bool = True
    n_chains: int | None = None
    batch_size: int | None = None
    init: Mapping[str, ArrayLike] | None = None
    fixed: Sequence[str | int] = ()

    _placeholders: ClassVar[dict[str, Any]] = {"noise": NOT_SAVED}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__:
            text = inspect.cleandoc(cls.__doc__)
            text = text.replace("{shared parameters}", _SHARED_PARAMETERS.replace("\n    ", "\n"))
            cls.__doc__ = text.replace(
                "{shared attributes}", _SHARED_ATTRIBUTES.replace("\n    ", "\n")
            )

    def _fixed_entries(self) -> list[Any]:
        fixed: Any = () if self.fixed is None else self.fixed
        if isinstance(fixed, np.ndarray):
            fixed = fixed.tolist()
        return (
            list(fixed) if isinstance(fixed, Iterable) and not isinstance(fixed, str) else [fixed]
        )

    def _fixed_arrays(self) -> list[Any]:
        """The entries of ``fixed`` that should name arrays."""
        return self._fixed_entries()

    def _start(self, model: Model) -> None:
        init, fixed = {} if self.init is None else self.init, self._fixed_arrays()
        if not (isinstance(init, Mapping) and all(map(_is_named_array, init, init.values()))):
            raise ValueError(f"init must be a dict of arrays by name, not {self.init!r}")
        if not all(isinstance(name, str) for name in fixed):
            raise ValueError(
                "fixed must list names of arrays, or single parameters of a CustomEnergy or an "
                f"ExponentialFamily, not {self.fixed!r}"
            )
        start_arrays(self, model, init, fixed)

    def _unused_parameters(self) -> dict[str, str]:
        """Parameters that this fit cannot pass to the library, each with what it needs."""
        method = self._method()
        unused: dict[str, str] = {}
        for owner, names in _METHOD_PARAMETERS.items():
            if owner != method:
                unused |= dict.fromkeys(names, f"method='{owner}'")
        if method != "score_matching":
            unused["n_directions"] = "method='score_matching'"
        if method not in ("score_matching", "pseudo_likelihood"):
            unused |= dict.fromkeys(["boundary", "boundary_cap"], "method='score_matching'")
        return unused

    def _warn_of_unused_parameters(self) -> None:
        for name, needs in self._unused_parameters().items():
            default: Any = getattr(type(self), name, None)
            value = getattr(self, name, default)
            if value is not default and not np.array_equal(value, default):
                message = f"{name} has no effect without {needs}; leave it out"
                warnings.warn(FitWarning(message, "mismatch"), stacklevel=_callers_level())

    def _method(self) -> str:
        """The method in use, where ``method`` may leave that open."""
        return self.method

    def _check_method(self) -> None:
        """The closed form is no method here, but a ``solver`` for score matching."""
        offered = tuple(name for name in describe(self._kind).methods if name != "closed_form")
        if not (isinstance(self._method(), str) and self._method() in offered):
            raise ValueError(f"method must be one of {offered}, not {self.method!r}")

    def _estimator(self) -> Estimator:
        self._check_method()
        method, wanted = self._method(), getattr(self, "standard_errors", "auto")
        if method == "nce":
            estimator: Estimator = NCE(self.noise, self.noise_ratio, wanted)
        elif method == "conditional_nce":
            estimator = _methods.conditional_nce(self.noise_scale, self.noise_pairs, wanted)
        elif method == "contrastive_divergence":
            estimator = _methods.contrastive_divergence(
                self.cd_steps, self.persistent, self.n_chains
            )
        elif method == "pseudo_likelihood":
            ridges = getattr(self, "ridge", 0), getattr(self, "field_ridge", None)
            estimator = _methods.pseudo_likelihood(*ridges, wanted)
        else:
            estimator = _methods.score_matching(getattr(self, "n_directions", None), wanted)
        estimator.set_batch_size(self.batch_size)
        return estimator

    def fit(
        self,
        X: Rows | Shard,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        block_length: int | None = None,
    ) -> "Self":
        """Fit the model.

        A fit that fails leaves the estimator as it was. Ctrl-C keeps the model reached so far,
        which ``warm_start=True`` carries on.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Arrays of float32 or float64 are not copied, and set the precision of the arithmetic.
            An HDF5 or Zarr array is read in slices, and a function is called for each pass over
            the batches that it yields. A `Shard` shares the fit between processes.
        y : ignored
        sample_weight : array-like of shape (n_samples,), optional
            Frequencies: a row of weight 3 counts as three rows.
        groups : array-like of shape (n_samples,), optional
            Labels of any type, in any order. Standard errors then allow for any dependence among
            the rows that share a label. The estimates do not change.
        block_length : int, optional
            For a time series: makes each run of so many rows a group.

        Returns
        -------
        self
        """
        report = self._fit_rows(
            X, sample_weight, lambda data: group_rows(data, groups, block_length)
        )
        report.warn(stacklevel=2)
        return self

    def _prepare(self, model: Model, data: Data) -> None:
        """Settle what a fit needs of the parameters, once its model and rows are known."""
        self._check_method()
        if self.noise is not None and self.method != "nce":
            raise ValueError(f"noise needs method='nce', not {self._method()!r}")
        self._warn_of_unused_parameters()

    def _fit(self, model: Model, data: Data) -> Report:
        self._prepare(model, data)
        return super()._fit(model, data)

    def _keep(self, model: Model, report: Report) -> None:
        super()._keep(model, report)
        for name in "criteria_", "passed_over_", "noise_scale_":
            self.__dict__.pop(name, None)
        if self.method == "conditional_nce":
            self.noise_scale_ = report.noise_scale
        for name, value in zip(_NCE_ATTRIBUTES, report.log_partition, strict=True):
            self.__dict__.pop(name, None)
            if self.method == "nce":
                setattr(self, name, value)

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
        """The loss that ``method`` minimises, on ``X``.

        Under conditional NCE the noise has the scale ``noise_scale``, or 0.5 if that is None.
        """
        data = self._fitted_data(X, sample_weight)
        return self._seeded_estimator().objective(self._model, data)

    def _seeded_estimator(self) -> Estimator:
        estimator = self._estimator()
        estimator.configure(getattr(self, "_seed", 0))
        return estimator

    def information_criterion(
        self,
        X: Rows,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        block_length: int | None = None,
    ) -> float:
        """SMIC, NCIC or the composite-likelihood criterion, by ``method``; lower is better.

        It is the summed loss plus a penalty, and estimates that loss on as many new rows. Pass the
        rows, weights and groups that were fitted. Criteria compare only between models that measure
        the same loss, which `select_model` checks. Any `ExponentialFamily` and `CustomEnergy` with
        the same method and domains do, except that under score matching on a domain with an end,
        the families need ``boundary="square"``.

        Other methods and l1 fits have none. Nor have models of over 1,024 parameters, or 2,000
        for the closed form and for Ising and Potts models.
        """
        data = group_rows(self._fitted_data(X, sample_weight), groups, block_length)
        value, report = criterion_of(self._seeded_estimator(), self._model, data)
        report.warn(stacklevel=2)
        is_drawn = self._method() == "nce" and not isinstance(self.noise, tuple | list)
        if is_drawn and self.random_state is None:
            message = (
                "NCIC compares only models that met the same noise; give each the same integer "
                "random_state, or use select_model"
            )
            warnings.warn(FitWarning(message, "mismatch"), stacklevel=2)
        return value

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The negated `objective`, for model selection: higher is better.

        The loss is measured in the model's whitened coordinates. So it compares models that have
        the same ``method`` and ``n_components`` and were fitted to the same data, and no others.
        Under NCE they need the same ``noise`` and ``noise_ratio`` too, and under conditional
        NCE the same ``noise_scale``.

        Contrastive divergence minimises the negative log-likelihood, which needs log Z. Its score
        is therefore that of score matching, unless the log-density has a kink.
        """
        model, estimator = self._fitted_model(), _methods.score_matching()
        if self._method() == "contrastive_divergence" and estimator.suits(model):
            return -estimator.objective(model, self._fitted_data(X, sample_weight))
        return -self.objective(X, sample_weight)
