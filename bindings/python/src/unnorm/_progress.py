"""What watches a fit: the progress bar and checkpoints."""

import copy
import math
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._estimator import Observer
from ._model import Model

if TYPE_CHECKING:
    from ._iterative import IterativeModel


@dataclass(frozen=True)
class Checkpoint:
    path: str | os.PathLike[str]
    seconds: float

    def saver(self, owner: "IterativeModel") -> Observer:
        last_save, n_iterations = -math.inf, 0

        def save(_objective: float, model: int) -> None:
            nonlocal last_save, n_iterations
            n_iterations += 1
            if time.monotonic() - last_save < self.seconds:
                return
            snapshot = copy.copy(owner)
            snapshot._model, snapshot.warm_start = Model.copy_of(model), True
            snapshot.n_iter_, snapshot.converged_ = n_iterations, False
            snapshot.save(self.path)
            last_save = time.monotonic()

        return save


@contextmanager
def _progress_bar(title: str, total: int | None) -> Iterator[Observer]:
    from tqdm.auto import tqdm

    with tqdm(desc=title, total=total) as bar:

        def advance(objective: float, _model: int) -> None:
            bar.set_postfix_str(f"objective {objective:.6g}", refresh=False)
            bar.update()

        yield advance


def observers_of(owner: "IterativeModel", stack: ExitStack) -> list[Observer]:
    """The observers that an estimator asks for, which last until ``stack`` closes."""
    observers = []
    if owner.verbose:
        observers.append(stack.enter_context(_progress_bar(type(owner).__name__, owner.max_iter)))
    if checkpoint := getattr(owner, "_checkpoint", None):
        observers.append(checkpoint.saver(owner))
    return observers
