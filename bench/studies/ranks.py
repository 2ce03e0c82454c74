"""Time two single-threaded MPI ranks beside two threads, on fits of overcomplete ICA and a mixture.

PYTHONPATH=bench:$PYTHONPATH mpiexec -n 2 --bind-to none python bench/studies/ranks.py
"""

import statistics
import time
import warnings
from functools import partial
from typing import Any

import numpy as np
from mpi4py import MPI
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

import unnorm
from harness import seconds_for
from workloads import filters, mixtures

WORLD = MPI.COMM_WORLD
N_ROUNDS = 5


def meet() -> None:
    """A barrier that leaves the processor to the other rank."""
    request = WORLD.Ibarrier()
    while not request.Test():
        time.sleep(0.02)
    WORLD.Barrier()


def seconds_to_fit(model: Any, X: Any, n_threads: int) -> float:
    with threadpool_limits(n_threads, user_api="openmp"):
        return seconds_for(partial(model.fit, X))


def compare(name: str, model: Any, X: np.ndarray) -> None:
    part = np.array_split(X, WORLD.size)[WORLD.rank]
    shard = unnorm.Shard(part, WORLD.rank, WORLD.size, WORLD.allreduce)
    by_ranks, by_threads = [], []
    for _ in range(N_ROUNDS):
        meet()
        by_ranks.append(seconds_to_fit(model, shard, 1))
        if WORLD.rank == 0:
            by_threads.append(seconds_to_fit(model, X, WORLD.size))
    if WORLD.rank == 0:
        ranks, threads = statistics.median(by_ranks), statistics.median(by_threads)
        print(
            f"{name}: ranks {ranks:.2f} s, threads {threads:.2f} s: {threads / ranks:.0%} as fast"
        )
    meet()


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    _, white, w, alpha = filters.problem()
    init = {"components": w, "filter_weights": alpha}
    compare(
        "score-matching", unnorm.OvercompleteICA(len(w), whiten=False, init=init, max_iter=8), white
    )

    X = mixtures.patches()
    settings = {"n_components": 32, "reg_covar": mixtures.RIDGE, "tol": 0, "max_iter": 10}
    start = unnorm.GaussianMixture(**settings, random_state=0).fit(X[::5])
    settings |= {
        "weights_init": start.weights_,
        "means_init": start.means_,
        "precisions_init": start.precisions_,
    }
    compare("mixture-full", unnorm.GaussianMixture(**settings), X)


if __name__ == "__main__":
    main()
