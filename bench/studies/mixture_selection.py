"""Choose among 14 shapes and 1 to 9 components on real tables, beside R's mclust.

It needs R with the packages mclust and MASS, from which the tables come.
"""

import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np

from unnorm import FitWarning, select_mixture

sys.path.insert(0, str(Path(__file__).parents[1]))
from workloads.selection import by_mclust

N_SEEDS = 3

TABLES = {
    "iris": "iris[, 1:4]",
    "faithful": "faithful",
    "crabs": "MASS::crabs[, 4:8]",
    "banknote": "mclust::banknote[, -1]",
    "thyroid": "mclust::thyroid[, -1]",
    "quakes": "quakes[, 1:4]",
    "geyser": "MASS::geyser",
    "swiss": "swiss",
    "GvHD": "mclust::GvHD.control[1:1500, ]",
    "Pima": "MASS::Pima.te[, 2:7]",
}


def table(expression: str) -> np.ndarray:
    command = f"write.table({expression}, row.names = FALSE, col.names = FALSE)"
    return np.loadtxt(subprocess.check_output(["Rscript", "-e", command], text=True).splitlines())


def main() -> None:
    warnings.simplefilter("ignore", FitWarning)
    print(f"| Table | mclust | Seconds | unnorm, worst of {N_SEEDS} seeds | Seconds |")
    print("|---|---|---|---|---|")
    for name in sys.argv[1:] or TABLES:
        X = table(TABLES[name])
        seconds, bic, shape, size = by_mclust(X)
        start = time.perf_counter()
        fits = [select_mixture(X, covariance_types="all", random_state=s) for s in range(N_SEEDS)]
        each = (time.perf_counter() - start) / N_SEEDS
        worst = fits[np.argmax([fit.bic(X) for fit in fits])]
        ours = f"{worst.covariance_type} {worst.n_components}: {worst.bic(X):.2f}"
        print(f"| {name} | {shape} {size}: {bic:.2f} | {seconds:.2f} | {ours} | {each:.2f} |")


if __name__ == "__main__":
    main()
