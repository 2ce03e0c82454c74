"""The caller's own energy."""

import copy
import reprlib
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds

from ._arguments import Array, doubles
from ._attributes import FittedArray, fitted_number, starts_in
from ._describe import describe
from ._domain_model import DomainModel, StandardErrors
from ._domains import (
    Domains,
    Interval,
    column_domains,
    declare,
    domains_of,
    ends_of,
    mentioned_in,
    one_each,
)
from ._energy_callbacks import attach
from ._estimator import Estimator
from ._interrupt import interruptible
from ._library import Int, Pointer, function
from ._model import Model

_create = function("custom_energy_create", Int, Int, Pointer, Pointer)
_check = function("custom_energy_check", Pointer, Pointer)

BatchFunction: TypeAlias = Callable[[Any, Any], Any]

_OPTIMUM = (
    "a fit that reached an isolated optimum inside the bounds, and standard_errors=True for over "
    "256 parameters, or 40 under NCE or conditional NCE"
)


def _is_index(entry: object) -> bool:
    return isinstance(entry, Integral) and not isinstance(entry, bool)


def _is_name(entry: object) -> bool:
    return isinstance(entry, str)


def _checked_names(given: Any, n_params: int) -> list[str]:
    if given is None:
        return [f"theta[{k}]" for k in range(n_params)]
    names = [given] if isinstance(given, str) else given
    is_ordered = isinstance(names, Collection) and not isinstance(names, Set | Mapping)
    if not (is_ordered and getattr(names, "ndim", 1) == 1 and all(map(_is_name, names))):
        raise ValueError(f"param_names must be a list of strings, not {given!r}")
    if len(names) != n_params:
        raise ValueError(f"param_names has {len(names)} names, but there are {n_params} parameters")
    names = [str(name) for name in names]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"param_names repeats {repeated}; give each parameter a name of its own")
    return names


@dataclass(repr=False, eq=False)
class CustomEnergy(DomainModel):
    """Any smooth unnormalised log-density, given as a function in NumPy, JAX or PyTorch.

    The functions are called with batches of rows that lie inside the domain but need not be rows
    of the data, so each row's result must follow from that row alone. A result that is not finite
    makes the optimiser take a shorter step; an exception ends the call, and reaches its caller.

    They get numbers. Where the data hold text, booleans or pandas categories, they get each
    label's position in ``categories_``.

    Parameters
    ----------
    log_density : callable
        ``log_density(params, X)`` returns log p + log Z, of shape (n_rows,).
    initial_params : array-like of shape (n_params,)
        Where a fit starts. The log-density must be finite there on all the data. A start whose
        density is far too narrow or too wide for the data is first rescaled.
    gradient : callable, optional
        ``gradient(params, X)`` returns the derivatives of ``log_density`` in the parameters, of
        shape (n_rows, n_params). Without it they are found by differences, which is slower.
    autodiff : {"jax", "torch"}, optional
        The package that ``log_density`` is written in. It then gets that package's arrays, in
        double precision, and all its derivatives are found automatically.
    domain : str, pair or sequence of these, default="real"
        For all columns or for each: "real", "non_negative", "positive", "angle" (in radians),
        ``(lower, upper)``, "binary", "categorical", "count", or "given" for a covariate. The
        columns marked "sphere" form one unit vector, and those marked "simplex" one composition.
        A fit to bounded data is wrong unless the bounds are declared here.
    bounds : pair, sequence of pairs or scipy.optimize.Bounds, optional
        ``(lower, upper)`` for all parameters or for each; None is no bound. The parameters,
        including the initial ones, stay strictly inside.
    x_gradient : callable, optional
        ``x_gradient(params, X)`` returns the derivatives of ``log_density`` in the row, of shape
        (n_rows, n_features). Sampling and ``grad_log_density`` use it in place of differences.
    weighted_gradient : callable, optional
        ``weighted_gradient(params, X, c)`` returns ``c @ gradient(params, X)``, of shape
        (n_params,), without forming that matrix. Thousands of parameters need it, or ``autodiff``.
    score_matching_loss : callable, optional
        ``score_matching_loss(params, X, a, h)`` returns each row's Σⱼ aⱼψⱼ + hⱼ(∂ⱼψⱼ + ψⱼ²/2),
        where ψ is the derivative in the row, and the gradient in the parameters of their sum.
        Score matching uses it in place of differences. ``a`` and ``h`` have the shape of ``X``.
    n_directions : int, optional
        Along how many directions score matching takes each row's differences: the axes if there
        are that many, and otherwise random ones. The default is the axes up to 16, and then 8.
    param_names : sequence of str, optional
        A distinct name for each parameter. The default is ``theta[0]``, ``theta[1]``, and so on.
    ridge : float, default=0
        A quadratic penalty on the parameters, under pseudo-likelihood.
    standard_errors : bool or "auto", default="auto"
        Whether to find them, which takes a few passes for each parameter. "auto" does for up to
        256 parameters, or 40 under NCE, and True for up to 1,024. Persistent contrastive divergence
        finds them for up to 40, whatever this is.
    {shared parameters}

    Attributes
    ----------
    params_ : ndarray of shape (n_params,)
    params_covariance_ : ndarray of shape (n_params, n_params)
        By the sandwich formula, so it holds even if the model is wrong. It is absent unless the
        fit reached an isolated optimum inside the bounds; see ``standard_errors`` too.
    standard_errors_ : ndarray of shape (n_params,)
        The roots of its diagonal; NaN for a parameter that is ``fixed``.
    n_groups_ : int
        How many groups or blocks the standard errors rest on, if the fit had any.
    categories_ : list
        For each binary or categorical column, or given one that held labels, an array of its values
        in the order of their codes; None for any other column.
    {shared attributes}
    """

    log_density: BatchFunction | None
    initial_params: ArrayLike
    gradient: BatchFunction | None = None
    _: KW_ONLY
    autodiff: str | None = None
    domain: Domains = "real"
    bounds: Interval | Sequence[Interval] | Bounds | None = None
    x_gradient: BatchFunction | None = None
    weighted_gradient: Callable[[Array, Array, Array], ArrayLike] | None = None
    score_matching_loss: Callable[..., tuple[ArrayLike, ArrayLike]] | None = None
    n_directions: int | None = None
    param_names: Sequence[str] | None = None
    ridge: float = 0.0
    standard_errors: bool | str = "auto"

    _kind = "custom_energy"
    _unexposed_arrays = (
        *("start", "bounds", "domain", "ends", "held"),  # These hold the constructor's arguments.
        *("mean", "deviation", "shift", "scale", "states", "criterion", "n_samples"),
    )
    params_ = FittedArray("parameters")
    params_covariance_ = FittedArray("parameter_covariance", needs=_OPTIMUM)
    standard_errors_ = StandardErrors("standard_errors", needs=_OPTIMUM)
    n_groups_ = fitted_number("n_groups", needs="standard errors, and groups or block_length")

    def _domain_names(self) -> list[Any]:
        return mentioned_in(self.domain)

    def _column_domains(self, n_features: int) -> list[Any]:
        return column_domains(self.domain, n_features)

    def _sized_model(self, n_features: int) -> Model:
        start = np.atleast_1d(np.asarray(self.initial_params, object))
        if start.ndim != 1:
            raise ValueError(f"initial_params must have one dimension, not shape {start.shape}")
        try:
            start = doubles(start)
        except (TypeError, ValueError):
            raise ValueError(
                f"initial_params must be numbers, not {self.initial_params!r}"
            ) from None
        return Model(_create, n_features, start.size, start)

    def _estimator(self) -> Estimator:
        if self.ridge != 0 and self._method() != "pseudo_likelihood":
            raise ValueError("ridge needs method='pseudo_likelihood'")
        return super()._estimator()

    def _parameter_names(self) -> list[str]:
        """A name for each entry of ``params_``, or before a fit of ``initial_params``."""
        is_fitted = self.__sklearn_is_fitted__()
        model = self._model if is_fitted else self._sized_model(1)
        return _checked_names(self.param_names, model.size("n_parameters"))

    @property
    def _placeholders(self) -> dict[str, Any]:  # type: ignore[override]
        """A file holds the names as a list, whatever held them."""
        names = None if self.param_names is None else self._parameter_names()
        return super()._placeholders | {"param_names": names}

    def _split_fixed(self, n_params: int) -> tuple[list[int], list[Any]]:
        """The parameters that ``fixed`` lists, by index from the start, and the arrays.

        A parameter hides any array of the same name.
        """
        places = {name: k for k, name in enumerate(_checked_names(self.param_names, n_params))}
        entries = [places.get(e, e) if _is_name(e) else e for e in self._fixed_entries()]
        indices = [int(entry) for entry in entries if _is_index(entry)]
        if not all(-n_params <= index < n_params for index in indices):
            raise ValueError(f"fixed lists {indices}, but there are only {n_params} parameters")
        arrays = [entry for entry in entries if not _is_index(entry)]
        known = {"params", "params_", "parameters", *starts_in(self.init)}
        if self.param_names is None:
            known |= describe(self._kind).arrays.keys()
        if unknown := [name for name in arrays if _is_name(name) and name not in known]:
            raise ValueError(
                f"fixed lists {unknown}, but the parameters are named {reprlib.repr(list(places))}"
            )
        return sorted({index % n_params for index in indices}), arrays

    def _fixed_arrays(self) -> list[Any]:
        return self._split_fixed(np.size(np.asarray(self.initial_params, object)))[1]

    def _configure(self, model: Model) -> None:
        super()._configure(model)
        n_features, n_params = model.size("n_features"), model.size("n_parameters")
        declare(model, self._column_domains(n_features), self._labels)
        given: Any = (None, None) if self.bounds is None else self.bounds
        if isinstance(given, Bounds):
            given = np.transpose([given.lb, given.ub]).squeeze()
        pairs = one_each("bounds", given, n_params, "parameters")
        model.set("bounds", [ends_of(pair, "a bound is (lower, upper)") for pair in pairs])
        self._hold(model)

    def _hold(self, model: Model) -> None:
        """A held parameter has no bounds, since their change of variable would round it."""
        held, bounds = self._split_fixed(model.size("n_parameters"))[0], model.get("bounds")
        if self._is_warm() and model.size("n_held") not in (0, len(held)):
            raise ValueError("a warm start cannot change how many parameters are fixed; fit afresh")
        if held:
            bounds[held] = -np.inf, np.inf
            model.set("bounds", bounds)
            model.set("held", held)
            model.fix("held")

    def _attach(self, model: Model) -> None:
        attach(self, model)

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        held = model.get("held").astype(int).tolist() if model.size("n_held") else ()
        return super()._parameters_of(model) | {
            "fixed": held,
            "log_density": None,
            "initial_params": model.get("start"),
            "domain": domains_of(model),
            "bounds": model.get("bounds"),
        }

    def check_derivatives(self, X: ArrayLike, params: ArrayLike | None = None) -> None:
        """Compare the derivatives that were given with differences of ``log_density`` on ``X``.

        Every fit does this at its start. A mistake can hide there, behind a parameter of 0 or 1.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        params : array-like of shape (n_params,), optional
            The default is ``params_`` after a fit, and ``initial_params`` before one.

        Raises
        ------
        ValueError
            Naming each parameter or column whose derivative is off by more than a thousandth.
        """
        owner = copy.copy(self).set_params(warm_start=False)
        data = owner._fitted_data(X) if self._labels else owner._data_to_fit(X, None)
        model = owner._create(data.n_cols)
        owner._configure(model)
        owner._attach(model)
        if params is not None or self.__sklearn_is_fitted__():
            model.set("parameters", self.params_ if params is None else params)
        with interruptible():
            _check(model, data)
