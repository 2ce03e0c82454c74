"""Fitting a Dask array where its chunks lie. Needs ``pip install "unnorm[dask]"``.

Each worker that holds chunks runs the ordinary fit on a `Shard`. Their sums meet in an actor, so
nothing but Dask's own connections is used, and no row leaves its worker.
"""

import asyncio
import copy
import time
import warnings
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar

import dask.array as da
import distributed
import numpy as np
from distributed.utils import sync

from ._arguments import Array
from ._base import BaseModel
from ._library import Int, PeerError, function
from ._shard import Shard

__all__ = ["fit"]

_set_threads = function("set_threads", Int)
_Estimator = TypeVar("_Estimator", bound=BaseModel)
_SECONDS_BETWEEN_LOOKS = 0.01
_SECONDS_BETWEEN_ROLL_CALLS = 0.5
_SECONDS_TO_HEAR_THE_CAUSE = 5


class _Meeting:
    """An actor that adds one array from each rank, in the order of the ranks."""

    def __init__(self, size: int) -> None:
        self.size, self.closed = size, False
        self.offers: dict[int, tuple[Array, asyncio.Future[Array | None]]] = {}

    def _answer(self, total: Array | None) -> None:
        offers, self.offers = self.offers, {}
        for _, answer in offers.values():
            answer.set_result(total)

    async def add(self, rank: int, values: Array) -> Array | None:
        """The sum once every rank has come, or None if the fit is abandoned."""
        answer = asyncio.get_running_loop().create_future()
        self.offers[rank] = values, answer
        if self.closed:
            self._answer(None)
        elif len(self.offers) == self.size:
            self._answer(np.sum([self.offers[each][0] for each in range(self.size)], axis=0))
        return await answer  # type: ignore[no-any-return]

    async def close(self) -> None:
        self.closed = True
        self._answer(None)


def _fit_shard(
    estimator: BaseModel, rank: int, size: int, meeting: Any, rows: list[Array], weights: list[Any]
) -> tuple[dict[str, Any], list[Warning]] | None:
    worker = distributed.get_worker()
    # A call through the proxy would go by the network even to this worker's own actor.
    at_home: Any = worker.state.actors.get(meeting.key)

    def allreduce(values: Array) -> Any:
        if at_home is None:
            total = meeting.add(rank, values).result()
        else:
            total = sync(worker.loop, at_home.add, rank, values)
        if total is None:
            raise PeerError("the fit was abandoned")
        return total

    # Ranks wait for each other, so one that kept its slot could block another fit's for ever.
    distributed.secede()
    fitted = copy.deepcopy(estimator)
    _set_threads(worker.state.nthreads)
    try:
        shard = Shard(lambda: zip(rows, weights, strict=True), rank, size, allreduce)
        report = fitted._fit_rows(shard, None)
    finally:
        _set_threads(0)
    return (dict(vars(fitted)), report.warnings()) if rank == 0 else None


def _chunks(client: Any, array: Any) -> list[Any]:
    """A future for each block of rows, computed."""
    futures = client.compute(list(array.to_delayed(optimize_graph=False).ravel()))
    distributed.wait(futures)
    for future in futures:
        if future.status != "finished":
            future.result()
    return list(futures)


def _by_worker(client: Any, chunks: list[Any]) -> dict[str, list[int]]:
    """The numbers of each worker's chunks, with the workers in the order of their first."""
    holders, shares = client.who_has(chunks), defaultdict(list)
    for index, chunk in enumerate(chunks):
        if not holders.get(chunk.key):
            raise PeerError("a worker was lost before the fit began; fit again")
        shares[min(holders[chunk.key])].append(index)
    return shares


def _cause(ranks: Sequence[Any], workers: Sequence[str]) -> BaseException:
    """The error of the rank that failed first, rather than those that it set off."""
    deadline = time.monotonic() + _SECONDS_TO_HEAR_THE_CAUSE
    while not all(rank.done() for rank in ranks) and time.monotonic() < deadline:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    for rank, worker in zip(ranks, workers, strict=True):
        error = rank.exception() if rank.status == "error" else None
        if type(error) is ValueError:
            return ValueError(f"among the rows on {worker}: {error}")
        if error is not None and not isinstance(error, PeerError):
            return error  # type: ignore[no-any-return]
    return PeerError("the workers' tasks were cancelled or fell out of step")


def _watch(client: Any, ranks: Sequence[Any], workers: Sequence[str]) -> None:
    """Wait for the ranks. Dask would wait for ever to rerun one whose worker has died."""
    next_roll_call = 0.0
    while any(rank.status != "finished" for rank in ranks):
        failed = any(rank.status in ("error", "cancelled") for rank in ranks)
        cause = _cause(ranks, workers) if failed else None
        if failed or time.monotonic() > next_roll_call:
            if lost := set(workers) - set(client.nthreads()):
                raise PeerError(f"the worker {min(lost)} was lost during the fit; fit again")
            next_roll_call = time.monotonic() + _SECONDS_BETWEEN_ROLL_CALLS
        if cause:
            raise cause
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def fit(estimator: _Estimator, X: Any, sample_weight: Any = None, client: Any = None) -> _Estimator:
    """Fit an estimator to a Dask array, on the workers that hold its chunks.

    The chunks are computed and kept for the length of the fit. If a worker fails or is lost, or
    the call is interrupted, the fit ends on all of them and the estimator stays as it was.

    Parameters
    ----------
    estimator : any estimator of this package
        It is fitted in place.
    X : dask.array.Array of shape (n_samples, n_features)
    sample_weight : array of shape (n_samples,), optional
    client : distributed.Client, optional
        The default is the current one.

    Returns
    -------
    estimator
    """
    if not isinstance(estimator, BaseModel):
        raise TypeError(f"the estimator must be one of unnorm's, not a {type(estimator).__name__}")
    if not isinstance(X, da.Array):
        raise TypeError(f"X must be a Dask array, not a {type(X).__name__}; use estimator.fit")
    client = client or distributed.get_client()
    X = X.rechunk(dict.fromkeys(range(1, X.ndim), -1)) if any(n > 1 for n in X.numblocks[1:]) else X
    rows = _chunks(client, X)
    weights = [None] * len(rows)
    if sample_weight is not None:
        if np.shape(sample_weight) != X.shape[:1]:
            raise ValueError(
                f"sample_weight has shape {np.shape(sample_weight)}, but X has {X.shape[0]} rows"
            )
        weights = _chunks(client, da.asanyarray(sample_weight).rechunk(X.chunks[:1]))

    shares = _by_worker(client, rows)
    workers, size = list(shares), len(shares)
    meeting = client.submit(_Meeting, size, actor=True, workers=workers[:1], pure=False).result()
    ranks = [
        client.submit(
            _fit_shard,
            *(estimator, rank, size, meeting),
            *([rows[i] for i in share], [weights[i] for i in share]),
            workers=[worker],
            pure=False,
        )
        for rank, (worker, share) in enumerate(shares.items())
    ]
    try:
        _watch(client, ranks, workers)
        state, found = ranks[0].result()
    except BaseException:
        if workers[0] in client.nthreads():
            with suppress(Exception):
                meeting.close().result(timeout=_SECONDS_TO_HEAR_THE_CAUSE)
        client.cancel(ranks)
        raise
    parameters = estimator.get_params(deep=False)
    estimator.__setstate__(state | parameters)
    for warning in found:
        warnings.warn(warning, stacklevel=2)
    return estimator
