"""How a workload is declared and timed.

A workload is a function that prepares the data and returns the contenders by name, ours under
"unnorm". A contender takes no arguments, does the work, and returns the objective that it reached;
or a `Result`, to keep part of what it did out of the time.
"""

import argparse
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

#: The names that release 1.0 gave the workloads. Commands accept them, and do not list them.
ALIASES = {
    "B1": "score-matching",
    "B1f": "score-matching-float32",
    "B2": "score-matching-fit",
    "B3": "nce",
    "B3f": "nce-float32",
    "B4": "mixture-full",
    "B4f": "mixture-full-float32",
    "B5": "mixture-many-rows",
    "B5f": "mixture-many-rows-float32",
    "B6": "mixture-diagonal",
    "B6f": "mixture-diagonal-float32",
    "B7": "factor-analysis",
    "B8": "ica",
    "B8p": "ica-picard",
    "B9": "lasso",
    "B9f": "lasso-float32",
    "B10": "dictionary",
    "B10f": "dictionary-float32",
}


@dataclass
class Result:
    """`objective` may be a function, to be called once the clock has stopped."""

    objective: float | Callable[[], float]
    seconds: float | None = None


Contender = Callable[[], float | Result]
Prepare = Callable[[], dict[str, Contender]]


@dataclass
class Workload:
    """`flops` counts the operations that the work's matrix products need, where that is fixed."""

    name: str
    title: str
    prepare: Prepare
    flops: float | None
    dtype: type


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
    name: str, title: str, flops: float | None = None, dtype: type = np.float64
) -> Callable[[Prepare], Prepare]:
    def register(prepare: Prepare) -> Prepare:
        WORKLOADS[name] = Workload(name, title, prepare, flops, dtype)
        return prepare

    return register


def parse_names(parser: argparse.ArgumentParser, known: list[str]) -> argparse.Namespace:
    """Parse the command line, adding the argument `names`: some of `known`, or by default all."""
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; default all")
    options = parser.parse_args()
    options.names = [ALIASES.get(name, name) for name in options.names] or known
    if unknown := set(options.names) - set(known):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}; --help lists them")
    return options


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
