"""Rows that several processes share."""

import ctypes
import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, check_type, whole
from ._data import Data
from ._library import Double, Int, PeerError, Pointer, callback, function
from ._stream import Check, Encode, Stream, checked_layout, open_data

_set_communicator = function("data_set_communicator", Pointer, Int, Int, Pointer, Pointer)

_PEER_FAILED = "another rank could not open its rows; its own message says why"


@dataclass
class Shard:
    """One process's part of the rows, to be passed to ``fit`` in place of ``X``.

    Every process calls ``fit`` on an equal estimator, and all end with the same model. An error
    in one ends the fit in the others with a `PeerError`. Other methods, such as ``transform`` and
    ``score``, see only this process's rows.

    Parameters
    ----------
    X : array-like, stored array or function
        Anything that ``fit`` takes. It may have no rows, but needs the others' columns and dtype.
    rank, size : int
        This process's number, from 0, and how many there are.
    allreduce : callable
        Given a 1-D array of doubles, returns its sum over all the processes, as ``allreduce``
        does in mpi4py.
    """

    X: Any
    rank: int
    size: int
    allreduce: Callable[[Array], ArrayLike]

    def __post_init__(self) -> None:
        check_type("allreduce", self.allreduce, Callable, "a function that sums over the processes")

    def _sum(self, *values: float) -> Array:
        return self._sum_array(np.array(values, np.float64))

    def _all_agree(self, words: list[str]) -> bool:
        """Whether the processes that have any words have the same, judged by a checksum."""
        code = zlib.crc32(repr(words).encode()) % 2**16 if words else 0
        count, total, squares = map(int, self._sum(bool(words), code, code**2))
        return count * squares == total**2

    def _gather(self, find: Callable[[], Any]) -> list[Any]:
        """What ``find`` gives in each process, as JSON carries it."""
        lengths = np.zeros(whole("size", self.size))
        if whole("rank", self.rank, least=0) >= self.size:
            raise ValueError(f"rank must be less than size, {self.size}, not {self.rank}")
        try:
            text = json.dumps(find()).encode()
        except Exception:
            self._sum_array(lengths)
            raise
        lengths[self.rank] = len(text)
        if not (lengths := self._sum_array(lengths).astype(int)).all():
            raise PeerError(_PEER_FAILED)
        ends, letters = np.cumsum(lengths), np.zeros(lengths.sum())
        letters[ends[self.rank] - len(text) : ends[self.rank]] = list(text)
        parts = np.split(self._sum_array(letters).astype(np.uint8), ends[:-1].tolist())
        return [json.loads(part.tobytes()) for part in parts]

    def _sum_array(self, values: Array) -> Array:
        total = self.allreduce(values)
        if np.shape(total) != values.shape:
            raise ValueError(
                f"allreduce must return the sum, of shape {values.shape}, but it returned a "
                f"{type(total).__name__} of shape {np.shape(total)}"
            )
        return np.asarray(total)


class SharedData(Data):
    """A shard's rows, joined to the others. Every process must use it in the same way."""

    def __init__(
        self,
        shard: Shard,
        sample_weight: ArrayLike | None,
        check: Check,
        encode: Encode | None = None,
    ) -> None:
        self.shard, self.rank = shard, whole("rank", shard.rank, least=0)

        def exchange(address: Any, length: int) -> None:
            values = np.ctypeslib.as_array(address, (length,))
            values[:] = shard._sum_array(values.copy())

        self.exchange = callback(exchange, ctypes.POINTER(Double), Int)
        try:
            self.local = open_data(
                shard.X, sample_weight, lambda X: checked_layout(X, check), encode
            )
            _set_communicator(self.local, self.rank, whole("size", shard.size), self.exchange, None)
        except Exception:
            shard._sum(1)
            raise
        if shard._sum(0)[0] > 0:
            raise PeerError(_PEER_FAILED)
        source = self.local.reader if isinstance(self.local, Stream) else shard.X
        if not shard._all_agree(list(map(str, getattr(source, "columns", [])))):
            raise ValueError("the shards' columns have different names, or another order")
        if not shard._all_agree([str(self.local.dtype)]):
            raise ValueError("some shards are float32 and some float64; give all the same dtype")
        self._as_parameter_ = self.local._as_parameter_
        self.n_cols, self.dtype = self.local.n_cols, self.local.dtype

    def __del__(self) -> None:
        """The handle belongs to `local`."""

    @property
    def n_rows(self) -> int:
        return self.local.n_rows

    @property
    def total_weight(self) -> float:
        return float(self.shard._sum(self.local.total_weight)[0])

    def common_seed(self, seed: int) -> int:
        high, low = self.shard._sum(*divmod(seed if self.rank == 0 else 0, 2**32))
        return int(high) * 2**32 + int(low)
