"""How a workload is declared and timed.

A workload is a function that prepares the data and returns the contenders by name, ours under
"unnorm". A contender takes no arguments, does the work, and returns the objective that it reached;
or a `Result`, to keep part of what it did out of the time.
"""

import ctypes
import statistics
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil
from skimage.io import imread

import unnorm

ROOT = Path(__file__).parents[1]
OURS = "unnorm"
SECONDS_TOO_SLOW_TO_REPEAT = 15


@dataclass
class Result:
    """`objective` may be a function, to be called once the clock has stopped."""

    objective: float | Callable[[], float]
    seconds: float | None = None


Contender = Callable[[], float | Result]
Prepare = Callable[[], dict[str, Contender]]


@dataclass
class Workload:
    """`target` is a ratio to the fastest peer, or a ratio for each peer by name.

    `flops` counts the operations that the work's matrix products need, where that is fixed. The
    name of a workload in float32 ends in "f".
    """

    name: str
    title: str
    target: float | dict[str, float]
    prepare: Prepare
    flops: float | None


@dataclass
class Timing:
    runs: list[float] = field(default_factory=list)
    objective: float = np.nan
    megabytes: float = 0
    waited: float = 0

    @property
    def seconds(self) -> float:
        return statistics.median(self.runs)


WORKLOADS: dict[str, Workload] = {}


def workload(
    name: str, title: str, target: float | dict[str, float], flops: float | None = None
) -> Callable[[Prepare], Prepare]:
    def register(prepare: Prepare) -> Prepare:
        WORKLOADS[name] = Workload(name, title, target, prepare, flops)
        return prepare

    return register


def photograph_patches(patch_size: int, n_patches: int, seed: int = 0) -> np.ndarray:
    """Patches of the five photographs, in grey, each standardised, each patch less its mean."""
    images = [imread(path) for path in sorted((ROOT / "examples/data").glob("*.png"))]
    patches = unnorm.vision.sample_patches(images, patch_size, n_patches, random_state=seed)
    return unnorm.vision.remove_mean(patches)


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _run_once(contender: Contender, timing: Timing) -> None:
    """The memory is the growth of this process's resident set, sampled a hundred times a second."""
    ctypes.CDLL(None).malloc_trim(0)
    process, finished = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not finished.wait(0.01):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    try:
        outcome = contender()
        elapsed = time.perf_counter() - start
    finally:
        finished.set()
        watcher.join()
    result = outcome if isinstance(outcome, Result) else Result(outcome)
    timing.waited = elapsed
    timing.runs.append(elapsed if result.seconds is None else result.seconds)
    timing.objective = float(result.objective() if callable(result.objective) else result.objective)
    timing.megabytes = max(timing.megabytes, (max(sizes) - sizes[0]) / 1e6)


def measure(contenders: dict[str, Contender], n_rounds: int) -> dict[str, Timing]:
    """Run the contenders in turn, with a pause for the last one's threads to go idle."""
    timings = {name: Timing() for name in contenders}
    for _ in range(n_rounds):
        for name, contender in contenders.items():
            if name != OURS and timings[name].waited > SECONDS_TOO_SLOW_TO_REPEAT:
                continue
            time.sleep(0.3)
            _run_once(contender, timings[name])
    return timings


def product_rate(dtype: type, side: int = 2000) -> float:
    """The operations a second of a large matrix product, on all threads, at its best of three."""
    a = np.random.default_rng(0).normal(size=(side, side)).astype(dtype)
    time.sleep(0.3)
    return 2 * side**3 / min(seconds_for(lambda: a @ a) for _ in range(3))
