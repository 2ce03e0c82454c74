"""Fit mixtures to the eruptions of Old Faithful, and compare with R's mclust.

The file is R's ``faithful`` (Azzalini and Bowman 1990) as CSV, with a row of names:

    Rscript -e 'write.csv(faithful, "faithful.csv", row.names = FALSE)'
    python bench/studies/faithful.py faithful.csv
"""

import argparse
import sys

import numpy as np

from unnorm import GaussianMixture, select_mixture

N_SEEDS = 20

# The log-likelihoods that mclust 6.0.0 reaches at a tight tolerance.
REFERENCE = {
    (2, "full"): -1130.26396,
    (2, "tied"): -1140.18676,
    (2, "diag"): -1147.80635,
    (2, "spherical"): -1709.52928,
    (3, "tied"): -1126.31593,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("path")
    X = np.loadtxt(parser.parse_args().path, delimiter=",", skiprows=1)
    n_wrong = 0
    for (size, shape), expected in REFERENCE.items():
        fits = (
            GaussianMixture(size, covariance_type=shape, random_state=s) for s in range(N_SEEDS)
        )
        found = np.round([mixture.fit(X).score(X) * len(X) for mixture in fits], 5)
        n_wrong += np.sum(found != expected)
        print(f"{size} {shape:9} {found[0]:.5f}, as in R for {np.sum(found == expected)} seeds")
    best = select_mixture(X, random_state=0)
    print(f"best BIC: {best.n_components} {best.covariance_type}, {best.bic(X):.3f}")
    return int(n_wrong > 0 or (best.n_components, best.covariance_type) != (3, "tied"))


if __name__ == "__main__":
    sys.exit(main())
