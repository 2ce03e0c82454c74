"""Testing whether rows could have come from a model."""

import copy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, RandomState, check_among, seed_from, size, when
from ._base import BaseModel
from ._data import Data
from ._estimator import Estimator, Report
from ._interrupt import interruptible
from ._iterative import IterativeModel
from ._library import Double, Enum, Handle, Int, Pointer, Seed, function
from ._shard import Shard, SharedData
from ._stream import Rows

_create = function("stein_create", Pointer)
_set_seed = function("stein_set_seed", Pointer, Seed)
_set_form = function("stein_set_form", Pointer, Enum)
_set_rows = function("stein_set_rows", Pointer, Enum)
_set_draws = function("stein_set_draws", Pointer, Int)
_set_refit = function("stein_set_refit", Pointer, Enum)
_set_whiten = function("stein_set_whiten", Pointer, Enum)
_run = function("stein_run", Pointer, Pointer, Pointer, Pointer, Pointer)
_statistic = function("stein_statistic", Pointer, returns=Double)
_p_value = function("stein_p_value", Pointer, returns=Double)
_form_used = function("stein_form_used", Pointer, returns=Enum)
_whitened = function("stein_whitened", Pointer, returns=Enum)
_refitted = function("stein_refitted", Pointer, returns=Enum)
_conservative = function("stein_conservative", Pointer, returns=Enum)
_n_draws = function("stein_n_draws", Pointer, returns=Int)
_draws = function("stein_draws", Pointer, Pointer, Int)
_witness = function("stein_witness", Pointer, Pointer, Pointer, Int)

_FORMS = "auto", "quadratic", "linear"


class _Test(Handle):
    _free = function("stein_free", Pointer, returns=None)

    #: The estimator as it was when tested, which checks rows and keeps any callbacks alive.
    owner: BaseModel


@dataclass(frozen=True, eq=False)
class GoodnessOfFit:
    """The result of a kernel Stein test.

    Attributes
    ----------
    statistic : float
    p_value : float
        At least ``1 / (1 + len(draws))``.
    form : {"quadratic", "linear"}
    whitened : bool
        Whether the real columns were whitened, and not only standardised.
    refitted : bool
        Whether the draws came from simulating and refitting, and not from random signs.
    conservative : bool
        Whether the draws fail to allow for a fit to these rows. A large p-value then says little.
    draws : ndarray
        What the statistic might have been, were the model true.
    """

    statistic: float
    p_value: float
    form: str
    whitened: bool
    refitted: bool
    conservative: bool
    draws: Array = field(repr=False)
    _test: _Test | None = field(repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_test": None}

    def _model(self) -> BaseModel:
        if self._test is None:
            raise ValueError("a result that was pickled or copied has no witness; test again")
        return self._test.owner

    def witness(self, X: ArrayLike) -> Array:
        """Where the misfit lies: a value for each row of ``X``, which may be any rows.

        Its mean under the model is 0, and its sum over the tested rows is ``statistic``. So it is
        large at the rows that speak against the model. `unnorm.plot.misfit` draws it.
        """
        data = self._model()._fitted_data(X)
        values = np.empty(data.n_rows)
        with interruptible():
            _witness(self._test, data, values, values.size)
        return values


class GoodnessOfFitMixin(IterativeModel):
    """For models with a score."""

    def _data_to_test(self, X: Rows | Shard, sample_weight: ArrayLike | None) -> Data:
        if not isinstance(X, Shard):
            return self._fitted_data(X, sample_weight)
        return SharedData(X, sample_weight, partial(self._rows, reset=False), self._encoder(False))

    def _refitter(self, required: bool) -> Estimator | None:
        """The estimator of the fit, less its standard errors. A loaded model may lack its noise."""
        plain: Any = copy.copy(self)
        if hasattr(plain, "standard_errors"):
            plain.standard_errors = False
        try:
            estimator: Estimator = plain._estimator()
        except ValueError:
            if required:
                raise
            return None
        estimator.configure(0, self.max_iter, self.tol)  # Each refit has a seed of its own.
        return estimator

    def goodness_of_fit(
        self,
        X: Rows | Shard,
        sample_weight: ArrayLike | None = None,
        *,
        refit: bool | str = "auto",
        fitted: bool | str = "auto",
        whiten: bool | str = "auto",
        form: str = "auto",
        n_draws: int | None = None,
        random_state: RandomState = None,
    ) -> GoodnessOfFit:
        """Test whether independent rows could have come from the model, by a kernel Stein test.

        With refits it tests the family of densities. Without them it tests the fitted density as
        it stands, which flatters it on its own rows, and counts its errors against it on others.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            With no missing cell. It may be in any form that ``fit`` takes.
        sample_weight : array-like of shape (n_samples,), optional
            Frequencies: a row of weight 3 counts as three rows.
        refit : bool or "auto", default="auto"
            Whether to find the p-value by simulating rows from the model and fitting them. "auto"
            does so on the fitted rows, and on held-out rows that are over a tenth as many; but if
            that would take more than about ten seconds, it warns instead.
        fitted : bool or "auto", default="auto"
            Whether the model was fitted to ``X``, with or without other rows. "auto" knows only the
            whole of the fitted rows, by their number and their mean.
        whiten : bool or "auto", default="auto"
            Whether to whiten the real columns, since strong correlations cost power. "auto" does so
            if the others explain over 90% of the variance of one, or for refits with under ten rows
            to a column.
        form : {"auto", "quadratic", "linear"}, default="auto"
            "quadratic" sums over all pairs of rows, and "linear" over the pairs with 256 of them.
            "auto" is quadratic up to about 20,000 rows of 10 columns.
        n_draws : int, optional
            Of the statistic under the model. The default is 999, or 199 if each is a refit.
        random_state : int, RandomState or Generator, optional
            The default is the estimator's own.

        Returns
        -------
        GoodnessOfFit
            With ``statistic`` and ``p_value``.
        """
        model, test = self._fitted_model(), _Test(_create)
        check_among("form", form, *_FORMS)
        _set_form(test, _FORMS.index(form))
        _set_rows(test, when("fitted", fitted))
        _set_refit(test, when("refit", refit))
        _set_whiten(test, when("whiten", whiten))
        _set_draws(test, size("n_draws", n_draws))
        test.owner = copy.copy(self)
        with interruptible():
            data = self._data_to_test(X, sample_weight)
            seed = seed_from(self.random_state if random_state is None else random_state)
            _set_seed(test, data.common_seed(seed))
            estimator = self._refitter(required=refit not in ("auto", False))
            report = Report(_run, test, estimator, model, data)
        report.warn(stacklevel=2)
        draws = np.empty(_n_draws(test))
        _draws(test, draws, draws.size)
        flags = bool(_whitened(test)), bool(_refitted(test)), bool(_conservative(test))
        return GoodnessOfFit(
            _statistic(test), _p_value(test), _FORMS[_form_used(test)], *flags, draws, test
        )
