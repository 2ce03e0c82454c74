"""Choosing a mixture's size and covariance shape. The objective is the chosen fit's BIC."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from harness import OURS, Contender, Result, workload
from unnorm import select_mixture
from workloads.mixtures import simulated

MCLUST = """
suppressMessages(library(mclust))
X <- as.matrix(read.table(commandArgs(TRUE)))
set.seed(0)
seconds <- system.time(best <- Mclust(X, verbose = FALSE))[["elapsed"]]
cat(seconds, format(-best$bic, digits = 12), best$modelName, best$G)
"""


def by_mclust(X: np.ndarray) -> tuple[float, float, str, int]:
    """Its seconds, and the BIC, shape and size of its choice."""
    with tempfile.TemporaryDirectory() as folder:
        script, path = Path(folder, "select.R"), Path(folder, "rows")
        script.write_text(MCLUST)
        np.savetxt(path, X)
        printed = subprocess.check_output(["Rscript", script, path], text=True).split()
    return float(printed[0]), float(printed[1]), printed[2], int(printed[3])


@workload("mixture-selection", "choosing among 14 shapes and 1 to 9 components, 5,000 × 10")
def selection() -> dict[str, Contender]:
    X = simulated(5000, 10, 5)

    def ours() -> Result:
        best = select_mixture(X, covariance_types="all", random_state=0)
        return Result(lambda: best.bic(X))

    def mclust() -> Result:
        seconds, bic, *_ = by_mclust(X)
        return Result(bic, seconds)

    return {OURS: ours, "R mclust": mclust}
