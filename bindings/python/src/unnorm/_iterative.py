"""What the models that are fitted by iterating share."""

import os
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, cast

from ._arguments import RandomState, real, seed_from
from ._attributes import FitRecord
from ._base import BaseModel
from ._data import Data
from ._estimator import Estimator, Report
from ._model import Model
from ._progress import Checkpoint, observers_of

if TYPE_CHECKING:
    from typing_extensions import Self


@dataclass(repr=False, eq=False)
class IterativeModel(BaseModel):
    """A model that is fitted by iterating."""

    _: KW_ONLY
    max_iter: int = 1000
    tol: float | None = None
    random_state: RandomState = None
    warm_start: bool = False
    verbose: bool | int = False

    n_iter_ = FitRecord()
    n_passes_ = FitRecord()
    converged_ = FitRecord()
    objective_trace_ = FitRecord()
    #: Of the last fit, for its summary.
    _warnings = cast(tuple[str, ...], ())

    def set_checkpoint(self, path: str | os.PathLike[str] | None, seconds: float = 60) -> "Self":
        """Have later fits save the model at intervals. ``unnorm.load(path).fit(X)`` carries on.

        Parameters
        ----------
        path : path-like or None
            Each save replaces the file whole. None stops the saving; so does cloning or loading.
        seconds : float, default=60
            The least time between saves. The first is after the first iteration. The end of the
            fit is not saved; call `save` for that.

        Returns
        -------
        self
        """
        path = None if path is None else os.fspath(path)
        self._checkpoint = None if path is None else Checkpoint(path, real("seconds", seconds))
        return self

    def _configured_estimator(self, data: Data, stack: ExitStack) -> Estimator:
        """Its observers last until ``stack`` closes."""
        estimator = self._estimator()
        self._seed = data.common_seed(seed_from(self.random_state))
        estimator.configure(self._seed, self.max_iter, self.tol, self._is_warm())
        estimator.watch(observers_of(self, stack) if data.rank == 0 else [])
        return estimator

    def _keep(self, model: Model, report: Report) -> None:
        self._model = model
        self.n_iter_ = report.n_iterations
        self.n_passes_ = report.n_passes
        self.converged_ = report.converged
        self.objective_trace_ = report.trace
        self._warnings = tuple(map(str, report.warnings()))

    def _learn(self, estimator: Estimator, model: Model, data: Data) -> Report:
        return estimator.fit(model, data)

    def _fit(self, model: Model, data: Data) -> Report:
        with ExitStack() as stack:
            report = self._learn(self._configured_estimator(data, stack), model, data)
        self._keep(model, report)
        return report
