"""Fit two factors to the covariance of six ability tests, and compare with R's factanal.

The file is R's ``ability.cov$cov`` (Smith and Stanley 1983) as CSV, with a row of names:

    Rscript -e 'write.csv(ability.cov$cov, "ability.csv", row.names = FALSE)'
    python bench/studies/ability.py ability.csv
"""

import argparse
import sys

import numpy as np

from unnorm import FactorAnalysis

N_PEOPLE = 112

# R 4.2.2 at a tight tolerance, each with the decimals that it is given to.
REFERENCE = {
    "uniquenesses": ([0.45522, 0.58933, 0.21818, 0.76942, 0.05245, 0.33359], 5),
    "chi-square": ([6.1066], 4),
    "first factor": ([0.501, 0.158, 0.208, 0.110, 0.957, 0.785], 3),
    "second factor": ([0.542, 0.621, 0.859, 0.467, 0.179, 0.222], 3),
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("path")
    covariance = np.loadtxt(parser.parse_args().path, delimiter=",", skiprows=1)
    model = FactorAnalysis(2, rotation="varimax", normalize_rotation=True)
    model.fit_covariance(covariance, N_PEOPLE)
    loadings = model.components_ / np.sqrt(np.diag(covariance))
    found = [model.uniquenesses_, [model.chi_square_], *loadings]

    print(f"{model.n_iter_} iterations, p = {model.p_value_:.3f}")
    n_wrong = 0
    for (name, (expected, decimals)), values in zip(REFERENCE.items(), found, strict=True):
        agrees = np.array_equal(np.round(values, decimals), expected)
        n_wrong += not agrees
        shown = " ".join(f"{value:.{decimals}f}" for value in values)
        print(f"{name:14} {shown:48} {'as in R' if agrees else f'R has {expected}'}")
    return n_wrong


if __name__ == "__main__":
    sys.exit(main())
