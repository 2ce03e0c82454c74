"""Ising and Potts models by pseudo-likelihood.

Usage: discrete.py coverage
       discrete.py contacts ALIGNMENT POSITIONS PICTURE
ALIGNMENT has one sequence on each line. POSITIONS is a table with a header, whose last three
columns are the coordinates of each residue in ångströms.
"""

import itertools
import sys
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.special import softmax

import unnorm

N_ROWS, N_DATA_SETS = 2000, 400


def planted(family: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every state, its probability, and the coefficients; those of Potts sum to zero."""
    d, q = (6, 1) if family == "ising" else (4, 3)
    states = np.array(list(itertools.product(range(max(q, 2)), repeat=d)))
    features = states[:, :, None] if q == 1 else np.eye(q)[states]
    centre = np.eye(q) - (q > 1) / q
    first, second = np.triu_indices(d, 1)
    fields = rng.normal(scale=0.4, size=(d, q)) @ centre
    blocks = centre @ rng.normal(scale=0.5, size=(len(first), q, q)) @ centre
    energies = np.einsum("sja,ja->s", features, fields)
    energies += np.einsum("spa,pab,spb->s", features[:, first], blocks, features[:, second])
    return states, softmax(energies), np.append(fields, blocks)


def coverage() -> None:
    rng = np.random.default_rng(0)
    for family in "ising", "potts":
        states, shares, truth = planted(family, rng)
        fits = [
            unnorm.ExponentialFamily(family).fit(states, sample_weight=counts)
            for counts in rng.multinomial(N_ROWS, shares, N_DATA_SETS)
        ]
        covered = [abs(fit.coef_ - truth) < 1.96 * fit.standard_errors_ for fit in fits]
        each = np.mean(covered, axis=0)
        print(f"{family}: {each.mean():.1%}, and {each.min():.1%} to {each.max():.1%} for each")


def contacts(alignment: str, positions: str, picture: str) -> None:
    unknown_as_gap = str.maketrans("BJOUXZ", "------")
    sequences = Path(alignment).read_text().translate(unknown_as_gap).split()
    near = squareform(pdist(np.loadtxt(positions, delimiter=",", skiprows=1)[:, -3:])) < 8
    weights, d = unnorm.similarity_weights(sequences), len(near)
    total = weights.sum()
    model = unnorm.ExponentialFamily(
        "potts", ridge=0.2 * (d - 1) / total, field_ridge=0.02 / total, gap="-"
    ).fit(sequences, sample_weight=weights)
    pairs = np.triu_indices(d, 6)
    top = np.argsort(-model.contact_scores_[pairs])[:d]
    print(f"weight {total:.3f}, summed objective {total * model.objective_trace_[-1]:.1f}")
    print(f"{near[pairs][top].sum()} of the top {d} pairs are within 8 Å")
    unnorm.plot.contact_map(model, near).figure.savefig(picture, dpi=80, bbox_inches="tight")


if __name__ == "__main__":
    {"coverage": coverage, "contacts": contacts}[sys.argv[1]](*sys.argv[2:])
