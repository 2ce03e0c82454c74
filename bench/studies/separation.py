"""Compare ICA's optimum with Picard's, and find the foetal heartbeat in a mother's ECG.

The file is DaISy's foetal ECG (De Lathauwer, De Moor and Vandewalle 2000): rows of a time and eight
leads.

    python bench/studies/separation.py foetal_ecg.dat
"""

import argparse
import sys
from itertools import product

import numpy as np
from picard import picard

import unnorm

N_SEEDS = 10

# The published filter for the foetus, on leads of unit deviation.
FOETAL_FILTER = [0.58797, 0.74456, -1.91649, -0.01494, 3.35667, -0.26278, 0.78501, 0.18756]


def loss(filters: np.ndarray, X: np.ndarray) -> float:
    """−E log p(x), for sources of density 1/(π cosh y)."""
    y = (X - X.mean(axis=0)) @ filters.T
    losses = np.logaddexp(y, -y) + np.log(np.pi / 2)
    return float(losses.mean(axis=0).sum() - np.linalg.slogdet(filters)[1])


def best_losses(X: np.ndarray, ortho: bool) -> tuple[float, float]:
    """Ours and Picard's, each the least over the seeds."""
    ours, theirs = [], []
    for seed in range(N_SEEDS):
        options = {"ortho": ortho, "extended": False, "random_state": seed}
        ica = unnorm.ICA(**options).fit(X)
        ours.append(loss(ica.components_ * (1 if ortho else ica.scales_[:, None]), X))
        whitening, unmixing, _ = picard(X.T, **options)
        theirs.append(loss(unmixing @ whitening, X))
    print(
        f"  ours {min(ours):.9f} to {max(ours):.9f}, Picard {min(theirs):.9f} to {max(theirs):.9f}"
    )
    return min(ours), min(theirs)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("path")
    leads = np.loadtxt(parser.parse_args().path)[:, 1:]
    rng = np.random.default_rng(0)
    mixed = rng.laplace(size=(5000, 15)) @ rng.normal(size=(15, 15))
    passed = True
    for (name, X), ortho in product({"ECG": leads, "15 sources": mixed}.items(), (True, False)):
        print(f"{name}, ortho={ortho}")
        ours, theirs = best_losses(X, ortho)
        passed &= ours <= theirs + 1e-8

    foetus = leads / leads.std(axis=0) @ FOETAL_FILTER
    for ortho in True, False:
        fits = (unnorm.ICA(ortho=ortho, random_state=seed) for seed in range(N_SEEDS))
        found = [np.abs(np.corrcoef(foetus, f.fit_transform(leads).T)[0, 1:]).max() for f in fits]
        print(f"ortho={ortho}: the foetus correlates at {min(found):.4f} to {max(found):.4f}")
        passed &= min(found) >= 0.97
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
