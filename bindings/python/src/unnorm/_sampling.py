"""Sampling from an unnormalised model, and estimating its log Z."""

import warnings
from contextlib import suppress
from ctypes import byref
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from ._arguments import Array, RandomState, seed_from, whole
from ._base import BaseModel
from ._interrupt import interruptible
from ._library import Double, Handle, Int, Pointer, Seed, UnsupportedError, function

_create = function("sampler_create", Pointer)
_set_seed = function("sampler_set_seed", Pointer, Seed)
_SETTERS = {
    "n_chains": function("sampler_set_chains", Pointer, Int),
    "n_warmup": function("sampler_set_warmup", Pointer, Int),
    "thinning": function("sampler_set_thinning", Pointer, Int),
    "n_temperatures": function("sampler_set_temperatures", Pointer, Int),
}
_draw = function("sampler_draw", Pointer, Pointer, Int, Pointer, Int)
_draw_given = function("sampler_draw_given", Pointer, Pointer, Pointer, Int, Int, Pointer, Int)
_anneal = function("sampler_anneal", Pointer, Pointer, Pointer, Pointer)
_acceptance = function("sampler_acceptance", Pointer, returns=Double)
_step = function("sampler_step", Pointer, returns=Double)
_correlation = function("sampler_correlation", Pointer, returns=Double)
_effective_chains = function("sampler_effective_chains", Pointer, returns=Double)
_sample_exactly = function("sample", Pointer, Int, Seed, Pointer, Int)

_STUCK_CORRELATION = 0.8
_FEW_EFFECTIVE_CHAINS = 30


class Chains(NamedTuple):
    """Draws by Hamiltonian Monte Carlo, and how well the chains moved."""

    #: Of shape (n_samples, n_features), from each chain in turn.
    samples: Array
    #: The mean probability of accepting a proposal; the warm-up aims at 0.8.
    acceptance: float
    #: The leapfrog step, in units of each coordinate's deviation.
    step: float
    #: The largest correlation, in any coordinate, between a chain's successive draws.
    correlation: float


class LogPartition(NamedTuple):
    """An annealed estimate of log Z."""

    value: float
    standard_error: float
    #: (Σw)²/Σw² over the chains' weights.
    effective_chains: float
    acceptance: float


class _Sampler(Handle):
    _free = function("sampler_free", Pointer, returns=None)

    def __init__(self, seed: int, **counts: int) -> None:
        super().__init__(_create)
        _set_seed(self, seed)
        for name, count in counts.items():
            _SETTERS[name](self, whole(name, count))


class SamplingMixin(BaseModel):
    """Adds ``sample``, ``sample_chains`` and ``estimate_log_partition``."""

    def _sampling_seed(self, random_state: RandomState) -> int:
        own = getattr(self, "random_state", None)
        return seed_from(own if random_state is None else random_state)

    def _blank_rows(self, n_samples: int) -> Array:
        return np.empty((whole("n_samples", n_samples), self._fitted_model().size("n_features")))

    def _given_rows(self, given: ArrayLike) -> Array:
        """The given columns' values as a row-major matrix of doubles."""
        raise ValueError(f"a {type(self).__name__} has no given columns; leave given out")

    def _decoded(self, rows: Array) -> Array:
        """Drawn rows as the caller would write them."""
        return rows

    def _draw(self, n_samples: int, sampler: _Sampler, given: ArrayLike | None) -> Array:
        if given is None:
            rows = self._blank_rows(n_samples)
            _draw(sampler, self._model, len(rows), rows, rows.size)
            return rows
        values = self._given_rows(given)
        if len(values) == 1:
            values = np.repeat(values, whole("n_samples", n_samples), axis=0)
        elif whole("n_samples", n_samples) not in (1, len(values)):
            raise ValueError(
                f"n_samples is {n_samples}, but given has {len(values)} rows; give one row for "
                "all the draws, or one for each"
            )
        rows = self._blank_rows(len(values))
        _draw_given(sampler, self._model, values, *values.shape, rows, rows.size)
        return rows

    def _run_chains(
        self, n_samples: int, sampler: _Sampler, given: ArrayLike | None = None
    ) -> Chains:
        with interruptible():
            rows = self._decoded(self._draw(n_samples, sampler, given))
        chains = Chains(rows, _acceptance(sampler), _step(sampler), _correlation(sampler))
        if chains.correlation > _STUCK_CORRELATION:
            warnings.warn(
                f"a chain's successive draws have correlation {chains.correlation:.2f}; if the "
                "density has separate modes, their shares in the sample may be wrong, and "
                "otherwise sample_chains needs more thinning and a longer warm-up",
                ConvergenceWarning,
                stacklevel=3,
            )
        return chains

    def sample(
        self,
        n_samples: int = 1,
        random_state: RandomState = None,
        *,
        given: ArrayLike | None = None,
    ) -> Array:
        """Draw rows: exactly where the model allows, and otherwise as `sample_chains` does.

        Parameters
        ----------
        n_samples : int, default=1
        random_state : int, RandomState or Generator, optional
            The default is the estimator's own.
        given : array-like or DataFrame, optional
            The values of the columns whose domain is "given", in their order or by name. There is
            one draw for each row, or ``n_samples`` draws for a single row.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            With labels in the columns that were fitted to labels.
        """
        rows, seed = self._blank_rows(n_samples), self._sampling_seed(random_state)
        if given is None:
            with suppress(UnsupportedError):
                _sample_exactly(self._model, len(rows), seed, rows, rows.size)
                return self._decoded(rows)
        return self._run_chains(n_samples, _Sampler(seed), given).samples

    def sample_chains(
        self,
        n_samples: int,
        *,
        n_chains: int = 256,
        n_warmup: int = 200,
        thinning: int = 5,
        random_state: RandomState = None,
        given: ArrayLike | None = None,
    ) -> Chains:
        """Draw rows by Markov chains, and report how well they moved.

        Continuous columns move by Hamiltonian Monte Carlo, and discrete ones by Gibbs sampling.

        Parameters
        ----------
        n_samples : int
        n_chains : int, default=256
            Rounded up to a multiple of 16.
        n_warmup : int, default=200
            The transitions that adapt the step, before any draw; at least 20.
        thinning : int, default=5
            The transitions from one of a chain's draws to its next.
        random_state : int, RandomState or Generator, optional
            The default is the estimator's own.
        given : array-like or DataFrame, optional
            As for `sample`.

        Returns
        -------
        Chains
            A named tuple of ``samples``, ``acceptance``, ``step`` and ``correlation``.
        """
        seed = self._sampling_seed(random_state)
        sampler = _Sampler(seed, n_chains=n_chains, n_warmup=n_warmup, thinning=thinning)
        return self._run_chains(n_samples, sampler, given)

    def estimate_log_partition(
        self,
        *,
        n_temperatures: int = 1000,
        n_chains: int = 256,
        n_warmup: int = 200,
        random_state: RandomState = None,
    ) -> LogPartition:
        """Estimate log Z by annealed importance sampling.

        The estimate becomes ``log_partition_``, unless that is known exactly, and
        ``score_samples`` then works.

        Parameters
        ----------
        n_temperatures : int, default=1000
            The variance of the estimate falls about as the inverse of this.
        n_chains, n_warmup, random_state
            As for `sample_chains`.

        Returns
        -------
        LogPartition
            A named tuple of ``value``, ``standard_error``, ``effective_chains`` and ``acceptance``.
        """
        model = self._fitted_model().clone()
        seed = self._sampling_seed(random_state)
        sampler = _Sampler(
            seed, n_chains=n_chains, n_warmup=n_warmup, n_temperatures=n_temperatures
        )
        value, error = Double(), Double()
        with interruptible():
            _anneal(sampler, model, byref(value), byref(error))
        self._model = model
        effective = _effective_chains(sampler)
        if effective < _FEW_EFFECTIVE_CHAINS:
            warnings.warn(
                f"only {effective:.1f} chains carry the weight, so log Z may be too low and its "
                "standard error too small; raise n_temperatures or n_chains",
                ConvergenceWarning,
                stacklevel=2,
            )
        return LogPartition(value.value, error.value, effective, _acceptance(sampler))
