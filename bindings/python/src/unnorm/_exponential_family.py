"""Exponential families, and sparse graphs."""

import copy
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, doubles, real
from ._attributes import FittedArray, fitted_number, starts_in
from ._data import Data
from ._describe import describe
from ._domain_model import DomainModel, StandardErrors
from ._domains import (
    NAMES,
    Domains,
    blank_on,
    column_domains,
    declare,
    domains_of,
    ends_of,
    is_interval,
    mentioned_in,
    point_in,
)
from ._estimator import Estimator
from ._held import coefficients_of
from ._library import Int, Pointer, function
from ._methods import closed_form, pseudo_likelihood
from ._model import Model
from ._penalties import penalize_closed_form, penalize_pseudo_likelihood
from ._settings import Setting, Switch
from ._statistic_names import columns_in, statistic_names, with_labels
from ._statistics import Derivatives, Statistics

_hold = function("exponential_family_hold", Pointer, Pointer, Pointer, Int)

_SINGLE_VALUES = (
    "family",
    "method",
    "solver",
    "ridge",
    "batch_size",
    "assume_centered",
    "calibrate_ebic",
    "standard_errors",
)
_PATH_ARRAYS = "path_penalties", "path_ebic", "path_edges", "entry_penalties"
_L1 = "an l1 penalty, alpha"
_DISCRETE = "the family 'ising' or 'potts'"
_ERRORS = (
    "a converged fit by score matching or pseudo-likelihood with alpha=0 and no minibatches, by "
    "persistent contrastive divergence, or by NCE or conditional NCE on float64; and "
    "standard_errors=True for over 500 coefficients, or 40 under either NCE"
)
_COVARIANCE = (
    "standard errors, at most 2,000 coefficients, and standard_errors=True for a large Gaussian fit"
)


class PenaltyPath(NamedTuple):
    """Each l1 penalty that was solved, from the largest, with its eBIC and its number of edges.

    ``entry_alphas[j, k]`` is the largest of them at which columns j and k were joined, or 0.
    """

    alphas: Array
    ebic: Array
    n_edges: Array
    entry_alphas: Array


def _blank(family: str) -> Model:
    model = Model.create("exponential_family", n_features=3)  # Enough for any family.
    model.set_choice("family", family)
    return model


def _own_interval(family: str, domain: str = "auto") -> tuple[float, float]:
    """The ends of a named domain, or of the family's own."""
    model = _blank(family)
    model.set_choice("domain", domain)
    return model.interval(0)


@cache
def _own_domain(family: str) -> str | None:
    """None for a wrong name, which the fit reports."""
    with suppress(ValueError):
        return _blank(family).domain(0)
    return None


class _Fields(FittedArray):
    """An array over states, with the axes of the states last, or none of them for Ising."""

    def __get__(self, owner: Any, _type: type | None = None) -> Array:
        values = super().__get__(owner, _type)
        if owner is None or self.attribute in owner._assigned:
            return values
        return values.reshape(self.shape(owner._model))

    def shape(self, model: Model) -> tuple[int, ...]:
        n_columns, n_states = model.shape("fields")
        order = len(model.shape(self.name)) - 1
        return (n_columns,) * order + (n_states,) * order * (model.choice("family") != "ising")


class _Strengths(FittedArray):
    """An array that follows ``gap`` without a new fit."""

    def __get__(self, owner: Any, _type: type | None = None) -> Array:
        if owner is not None and owner._fitted_model().number("gap") != owner._gap_code():
            owner = copy.copy(owner)
            owner._model = owner._current_model()
        return super().__get__(owner, _type)


@dataclass(repr=False, eq=False)
class ExponentialFamily(DomainModel):
    """An exponential family, log p(x) = θ·t(x) + b(x) − log Z, fitted without Z.

    ``fixed`` may list coefficients by name or index, and pairs of columns, which stand for all the
    coefficients that join them. Those are held at their values in ``init["coef"]``, or else at 0.
    A dict gives each entry its value.

    Parameters
    ----------
    family : str or callable, default="gaussian"
        The pairwise families are ``"gaussian"`` and ``"truncated_gaussian"``, −xᵀKx/2 + η·x;
        ``"gamma"``, −√xᵀK√x + η·log x; ``"von_mises"``, for angles; ``"ising"``,
        Σ hⱼxⱼ + Σ Jⱼₖxⱼxₖ over j < k, for binary columns; and ``"potts"``, its like for categories.
        On the sphere there are ``"von_mises_fisher"``, η·x; ``"bingham"``, −xᵀKx/2 with tr K = 0;
        and ``"fisher_bingham"``, their sum. On the simplex there are ``"dirichlet"``,
        Σ (aⱼ − 1) log xⱼ, and ``"pairwise_simplex"``, which adds −xᵀKx/2 + η·x. ``"polynomial"``
        has all monomials up to ``degree``.

        A function ``t(X)`` gives your own statistics, one row of them for each row of ``X``. It
        gets numbers: in place of text, a boolean or a pandas category, its position in
        ``categories_``.
    degree : int, optional
        Of a polynomial (by default 4), or of the harmonics of von Mises (by default 1).
    domain : str, pair or sequence of these, optional
        "real", "non_negative", "positive", "angle" or ``(lower, upper)``, for every column. The
        default is the family's own, or else ``"real"``. Your own statistics take any domains that
        `CustomEnergy` does, and one for each column.
    alpha : float, sequence of float or "ebic", default=0
        The l1 penalty on the edges of a pairwise family, in standardised units. Of several values
        the one with the least eBIC is kept; ``"ebic"`` chooses the values too.
    ridge : float, default=0
        A quadratic penalty on the standardised coefficients; under pseudo-likelihood, on the
        coefficients as they are.
    solver : {"auto", "closed_form", "lbfgs"}, default="auto"
        For score matching; ``"auto"`` is the closed form, which alone takes penalties.
    assume_centered : bool, default=False
        Hold η at 0.
    boundary : {"auto", "capped", "square", "log_ratio"}, default="auto"
        How score matching weighs a row at a standardised distance r from an end of the domain:
        min(r, 3) or r². ``"auto"`` is r² for gamma and for your own statistics. ``"log_ratio"``
        is for the simplex, and matches scores in the logarithms of the shares' ratios.
    boundary_cap : float, optional
        The distance beyond which the capped weight stops growing.
    field_ridge : float, optional
        Takes the place of ``ridge`` for the fields of an Ising or Potts model.
    gap : category, optional
        The category of a Potts model, such as ``"-"``, that ``coupling_strengths_`` leaves out.
        A change takes effect without a new fit.
    ebic_gamma : float, default=0.5
        0 gives BIC, and more gives fewer edges.
    calibrate_ebic : bool, default=True
        Put eBIC's loss on the scale of a likelihood. False gives the published 2nJ, which admits
        many false edges where columns are strongly related.
    diagonal_multiplier : float, optional
        Keeps an l1 fit bounded when rows are few. By default it is used only then, and for
        dependent columns.
    standard_errors : bool or "auto", default="auto"
        ``"auto"`` finds them for up to 500 coefficients, and for a Gaussian of any size; under
        NCE or conditional NCE for up to 40, or 256 if True. ``coef_covariance_`` comes with them,
        for up to 2,000 coefficients; but a large Gaussian fit, such as 20 columns by 200,000 rows,
        needs True.
    base_measure : callable, optional
        ``b(X)``, one value for each row, to go with your own statistics.
    derivatives, base_derivatives : callable, optional
        ``f(X, column)`` gives the first and the second derivative of ``t`` or ``b`` in one column,
        each shaped as ``t(X)`` or ``b(X)`` is. The default is central differences. A fit
        checks them against differences.
    {shared parameters}

    Attributes
    ----------
    coef_ : ndarray of shape (n_statistics,)
        θ, in the units of ``X``.
    coef_names_ : list of str
        The statistic that each coefficient multiplies, with a DataFrame's names for the columns
        and labels for codes, as in ``[smokes=yes]*[coughs=yes]``.
    standard_errors_ : ndarray of shape (n_statistics,)
        Of ``coef_``, after score matching or pseudo-likelihood with no l1 penalty, or NCE on
        float64. One that the rows cannot show is infinite, with a warning, and that of a
        coefficient in ``fixed`` is NaN.
    coef_covariance_ : ndarray of shape (n_statistics, n_statistics)
        The covariance of ``coef_``, with zeros for a coefficient in ``fixed``.
    n_groups_ : float
        How many groups or blocks the standard errors came from, if the rows had any.
    precision_ : ndarray of shape (n_features, n_features)
        K of a pairwise family. For von Mises each column has two rows, its cosine and its sine.
    linear_ : ndarray of shape (n_features,)
        η.
    concentration_ : ndarray of shape (n_features,)
        a, on the simplex.
    fields_ : ndarray of shape (n_features,) or (n_features, n_categories)
        h, of an Ising or a Potts model. Ising's x is −1 and 1 if the data were, and else 0 and 1.
    couplings_ : ndarray of shape (n_features, n_features[, n_categories, n_categories])
        J, which is symmetric.
    coupling_strengths_, contact_scores_ : ndarray of shape (n_features, n_features)
        The norm of each pair's couplings; and that less the average-product correction.
    categories_ : ndarray or list
        For Potts, the categories that all the columns share, in the order of the last axes above.
        Otherwise an array of values for each binary or categorical column, or given one that held
        labels, in the order of their codes; and None for any other column.
    alpha_ : float
        The l1 penalty of the fitted model.
    path_ : PenaltyPath
        The named tuple ``(alphas, ebic, n_edges, entry_alphas)``, after an l1 fit.
    {shared attributes}
    """

    family: str | Callable[[Array], ArrayLike] = "gaussian"
    degree: int | None = None
    domain: Domains | None = None
    alpha: ArrayLike = 0.0
    ridge: float = 0.0
    _: KW_ONLY
    solver: str = "auto"
    assume_centered: bool = False
    boundary: str = "auto"
    boundary_cap: float | None = None
    field_ridge: float | None = None
    gap: str | float | None = None
    ebic_gamma: float = 0.5
    calibrate_ebic: bool = True
    diagonal_multiplier: float | None = None
    standard_errors: bool | str = "auto"
    base_measure: Callable[[Array], ArrayLike] | None = None
    derivatives: Derivatives | None = None
    base_derivatives: Derivatives | None = None

    _kind = "exponential_family"
    _c_names = {"assume_centered": Switch("linear_terms", off="free", on="zero")}
    _unexposed_arrays = (
        "shift",
        "scale",
        "standardized_coefficients",
        "penalty",
        *_PATH_ARRAYS,
        "column_domains",
        "column_ends",
        "states",
        *("held", "held_values", "criterion", "n_samples"),
    )
    alpha_ = fitted_number("penalty", needs=_L1)
    coef_ = FittedArray("coefficients")
    standard_errors_ = StandardErrors("standard_errors", needs=_ERRORS)
    coef_covariance_ = FittedArray("coefficient_covariance", needs=_COVARIANCE)
    n_groups_ = fitted_number("n_groups", needs="standard errors, and groups or block_length")
    precision_ = FittedArray("precision", needs="a pairwise family")
    linear_ = FittedArray("linear", needs="a family with a term η·x")
    concentration_ = FittedArray("concentration", needs="a family on the simplex")
    fields_ = _Fields("fields", needs=_DISCRETE)
    couplings_ = _Fields("couplings", needs=_DISCRETE)
    coupling_strengths_ = _Strengths("coupling_strengths", needs=_DISCRETE)
    contact_scores_ = _Strengths("contact_scores", needs=_DISCRETE)

    def _has_column_domains(self) -> bool:
        is_shared = isinstance(self.domain, str | None) or is_interval(self.domain)
        return callable(self.family) and not is_shared

    def _interval(self) -> tuple[float, float]:
        """The ends of a domain that is given as a pair; else the whole line."""
        if isinstance(self.domain, str | None) or self._has_column_domains():
            return -np.inf, np.inf
        expected = "domain must be one name or (lower, upper) for all the columns"
        return ends_of(self.domain, f"{expected} (your own statistics take one for each)")

    def _domain_names(self) -> list[Any]:
        return (
            mentioned_in(self.domain) if callable(self.family) else [_own_domain(str(self.family))]
        )

    def _column_domains(self, n_features: int) -> list[Any]:
        if not callable(self.family):
            return self._domain_names() * n_features
        is_default = self.domain is None or (isinstance(self.domain, str) and self.domain == "auto")
        return column_domains("real" if is_default else self.domain, n_features)

    def _shares_labels(self) -> bool:
        return not callable(self.family) and self._domain_names() == ["categorical"]

    def _statistics(self, n_features: int) -> Statistics | None:
        own = self.derivatives, self.base_measure, self.base_derivatives
        if callable(self.family):
            point = point_in(self._column_domains(n_features), self._least_codes)
            return Statistics(point, self.family, *own)
        if any(each is not None for each in own):
            raise ValueError("base_measure and derivatives need a function as the family")
        return None

    def _sized_model(self, n_features: int) -> Model:
        for name in _SINGLE_VALUES:
            if isinstance(value := getattr(self, name), np.ndarray) and value.ndim > 0:
                raise ValueError(f"{name} must be a single value, not {value!r}")
        if statistics := self._statistics(n_features):
            return statistics.create_model()
        if self.family == "custom":
            raise ValueError(
                "family must be the function that gives your statistics; a file holds no "
                "functions, so load one with unnorm.load(path, family=...)"
            )
        return super()._sized_model(n_features)

    def _create(self, n_features: int) -> Model:
        model = super()._create(n_features)
        if self._has_column_domains() or (callable(self.family) and self._labels):
            declare(model, self._column_domains(n_features), self._labels)
        return model

    @classmethod
    def _settings(cls) -> list[Setting]:
        """``gap`` is a category here, and its code in C."""
        return [setting for setting in super()._settings() if setting.name != "gap"]

    def _gap_code(self) -> float:
        if self.gap is None:
            return float(describe(self._kind).options["gap"].default)
        if not self._shares_labels():
            raise ValueError("gap needs the family 'potts'")
        if not self._labels:
            if isinstance(self.gap, str):
                raise ValueError(f"gap is {self.gap!r}, but the categories are numbers")
            return real("gap", self.gap)
        categories = np.asarray(self._labels[0]).tolist()
        if isinstance(self.gap, float) and all(isinstance(each, str) for each in categories):
            return self.gap  # A file that another language has changed gives only the code.
        if self.gap not in categories:
            raise ValueError(
                f"gap is {self.gap!r}, but the categories are {categories}; leave it out if the "
                "data have no gaps"
            )
        return float(categories.index(self.gap))

    def _options(self) -> dict[str, Any]:
        lower, upper = self._interval()
        name = self.domain if isinstance(self.domain, str) else None
        return super()._options() | {
            "gap": self._gap_code(),
            "family": "custom" if callable(self.family) else self.family,
            "domain": "interval" if is_interval(self.domain) else name or "auto",
            "lower": lower,
            "upper": upper,
        }

    def _attach(self, model: Model) -> None:
        if "states" in model.array_names():
            self._least_codes = model.get("states")[:, 0].tolist()
        if statistics := self._statistics(model.size("n_features")):
            statistics.attach(model)

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        parameters, ends = super()._parameters_of(model), model.interval(0)
        if "held" in model.array_names():
            indices, values = model.get("held").astype(int), model.get("held_values")
            parameters["fixed"] = dict(zip(indices.tolist(), values.tolist(), strict=True))
        if np.isfinite(gap := model.number("gap")):
            parameters["gap"] = gap
        if "column_domains" in model.array_names():
            return parameters | {"domain": domains_of(model)}
        is_cut = parameters["domain"] is None and ends != _own_interval(parameters["family"])
        if is_cut or parameters["domain"] == "interval":
            parameters["domain"] = ends
        return parameters

    def _is_array(self, entry: Any) -> bool:
        """An array can be fixed only where ``init`` sets one, so otherwise a column hides it."""
        if not isinstance(entry, str) or isinstance(self.fixed, Mapping):
            return False
        if entry in getattr(self, "feature_names_in_", ()) and not self.init:
            return False
        return (
            entry in describe(self._kind).arrays
            or entry.rstrip("_") + "_" in self._array_attributes()
        )

    def _fixed_arrays(self) -> list[Any]:
        return list(filter(self._is_array, self._fixed_entries()))

    def _column_names(self, n_features: int) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{j}" for j in range(n_features)]))

    def _held_values(self, model: Model, data: Data) -> dict[int, float]:
        entries = [entry for entry in self._fixed_entries() if not self._is_array(entry)]
        if not entries:
            return {}
        if model.size("n_statistics") == 0:  # A Potts model's depend on the categories.
            model, estimator = model.clone(), pseudo_likelihood(1, standard_errors=False)
            estimator.configure(0, max_iter=0)
            estimator.fit(model, data)
        plain = statistic_names(model)
        columns, joined = self._column_names(data.n_cols), columns_in(plain)
        names, start = self._with_labels(plain), np.zeros(len(plain))
        for name, values in starts_in(self.init).items():
            if name in ("coef", "coef_", "coefficients"):
                start = doubles(values).ravel()
        return {
            k: real("a value in fixed", self.fixed[entry])
            if isinstance(self.fixed, Mapping)
            else start[k]
            for entry in entries
            for k in coefficients_of(entry, names, columns, joined)
        }

    def _prepare(self, model: Model, data: Data) -> None:
        if "held" in model.array_names():
            _hold(model, None, None, 0)
        if held := self._held_values(model, data):
            _hold(model, np.array(list(held), np.int64), np.array(list(held.values())), len(held))
        super()._prepare(model, data)

    def _estimator(self) -> Estimator:
        if self.solver not in ("auto", "closed_form", "lbfgs"):
            raise ValueError(
                f"solver must be 'auto', 'closed_form' or 'lbfgs', not {self.solver!r}"
            )
        is_sparse = not np.array_equal(self.alpha, 0)
        if self.standard_errors is True and is_sparse:
            raise ValueError("an l1 fit has no standard errors; set alpha=0")
        if self.standard_errors is True and self.batch_size:
            raise ValueError("minibatches give no standard errors; unset batch_size")
        if self._method() == "pseudo_likelihood" and self.solver != "closed_form":
            estimator = super()._estimator()
            if is_sparse:
                penalize_pseudo_likelihood(estimator, self.alpha, self.ebic_gamma)
            return estimator
        is_iterative = self.solver == "lbfgs" or self.batch_size or self._has_discrete_columns()
        if self._method() != "score_matching" or is_iterative:
            if is_sparse or self.ridge != 0 or self.solver == "closed_form":
                raise ValueError(
                    "alpha and ridge need the closed form or pseudo-likelihood, and the closed "
                    "form needs method='score_matching' and no batch_size"
                )
            return super()._estimator()
        estimator = closed_form(self.ridge, self.standard_errors)
        if is_sparse:
            penalize_closed_form(
                estimator,
                self.alpha,
                self.ebic_gamma,
                self.calibrate_ebic,
                self.diagonal_multiplier,
            )
        return estimator

    def _has_discrete_columns(self) -> bool:
        names = {name for name in self._domain_names() if isinstance(name, str) and name in NAMES}
        blanks = (blank_on([name]) for name in names - {"interval"})
        return any(map(pseudo_likelihood().suits, blanks))

    def _unused_parameters(self) -> dict[str, str]:
        unused = super()._unused_parameters()
        if isinstance(self.alpha, Real) and self.alpha == 0:
            unused |= dict.fromkeys(["ebic_gamma", "calibrate_ebic", "diagonal_multiplier"], _L1)
        elif self._method() == "pseudo_likelihood":
            unused |= dict.fromkeys(["calibrate_ebic", "diagonal_multiplier"], "the closed form")
        if callable(self.family):
            unused["degree"] = "the family 'polynomial' or 'von_mises'"
        return unused

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = self._shares_labels()
        if isinstance(self.domain, str | None):
            family = "custom" if callable(self.family) else self.family
            with suppress(ValueError):  # The fit reports a wrong name.
                tags.input_tags.positive_only = _own_interval(family, self.domain or "auto")[0] == 0
        return tags

    @property
    def coef_names_(self) -> list[str]:
        return self._with_labels(statistic_names(self._fitted_model()))

    def _with_labels(self, names: list[str]) -> list[str]:
        return with_labels(names, getattr(self, "feature_names_in_", None), self._labels)

    def _parameter_names(self) -> list[str]:
        return self.coef_names_

    def _names_joining(self, pair: Sequence[Any]) -> list[str]:
        names, joined = self.coef_names_, columns_in(statistic_names(self._model))
        columns = self._column_names(self._model.size("n_features"))
        return [names[k] for k in coefficients_of(pair, names, columns, joined, "the hypothesis")]

    @property
    def path_(self) -> PenaltyPath:
        alphas, ebic, n_edges, entries = (
            FittedArray(name, needs=_L1).__get__(self) for name in _PATH_ARRAYS
        )
        return PenaltyPath(alphas, ebic, n_edges.astype(int), entries)
