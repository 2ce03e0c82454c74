"""Count what the ranks exchange in an iteration, and find where more machines stop paying.

A rank's share is worth a machine while working on it takes longer than the exchanges. The work is
timed here on one thread; the network and the machines are assumed.
"""

import math
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import unnorm
from harness import photograph_patches

N_ROWS, FEW, MANY = 10_000, 2, 12
CORES_PER_MACHINE, BYTES_PER_SECOND, SECONDS_PER_EXCHANGE = 16, 1.25e9, 2e-4

#: By title, a model and its number of columns.
MODELS = {
    "Overcomplete ICA, 512 filters, score matching": (unnorm.OvercompleteICA(512), 128),
    "The same by NCE": (unnorm.OvercompleteICA(512, method="nce"), 128),
    "ICA by likelihood": (unnorm.ICA(), 128),
    "ISA by likelihood": (unnorm.ISA(subspace_size=4), 128),
    "Network, two layers of 64, NCE": (unnorm.EnergyNetwork((64, 64), method="nce"), 8),
    "Mixture, 32 full covariances": (unnorm.GaussianMixture(32), 63),
    "Mixture, 16 full covariances": (unnorm.GaussianMixture(16), 8),
    "Mixture, 256 diagonal covariances": (unnorm.GaussianMixture(256, covariance_type="diag"), 63),
    "Sparse coding, 288 atoms": (unnorm.SparseCoding(288, alpha=1.5), 143),
}


def traffic(model: Any, X: np.ndarray) -> np.ndarray:
    """The number of exchanges in a fit by two ranks, and the bytes that one of them offers."""
    barrier, offers, totals = threading.Barrier(2), {}, np.zeros(2)

    def fit(rank: int) -> None:
        def allreduce(values: np.ndarray) -> np.ndarray:
            offers[rank] = values
            if barrier.wait() == 0:
                totals[:] += 1, values.nbytes
            total = offers[0] + offers[1]
            barrier.wait()
            return total

        clone(model).fit(unnorm.Shard(X[rank::2], rank, 2, allreduce))

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(fit, range(2)))
    return totals


def costs(model: Any, X: np.ndarray, n_iterations: int) -> np.ndarray:
    model.set_params(max_iter=n_iterations, tol=0, random_state=0)
    counts = traffic(model, X)
    with threadpool_limits(1):
        start = time.process_time()
        model.fit(X)
        seconds = time.process_time() - start
    return np.append(counts, seconds / len(X))


def main() -> None:
    warnings.simplefilter("ignore")
    patches = photograph_patches(12, N_ROWS)
    print("| Model | Columns | Exchanges | kB | µs a row | Least rows a machine |")
    print("|---" * 6 + "|")
    for title, (model, n_columns) in MODELS.items():
        X = unnorm.Whitening(n_columns).fit_transform(patches)
        n_exchanges, n_bytes, seconds = (costs(model, X, MANY) - costs(model, X, FEW)) / (
            MANY - FEW
        )
        waiting = n_exchanges * SECONDS_PER_EXCHANGE + 2 * n_bytes / BYTES_PER_SECOND
        least = waiting * CORES_PER_MACHINE / seconds
        print(
            f"| {title} | {n_columns} | {n_exchanges:.0f} | {n_bytes / 1e3:,.0f} "
            f"| {seconds * 1e6:.2g} | {round(least, -math.floor(math.log10(least))):,.0f} |"
        )


if __name__ == "__main__":
    main()
