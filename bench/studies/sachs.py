"""Graphs for the proteins of Sachs et al. (2005), beside their reference and the graphical lasso.

Usage: sachs.py PROTEINS GRAPH
PROTEINS is a tab-separated table with a header, and GRAPH has a line "1. a --> b" for each edge.
"""

import re
import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.covariance import GraphicalLassoCV, graphical_lasso
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from unnorm import ExponentialFamily

PENALTIES = np.geomspace(10, 1e-4, 400)


def read(proteins: str, graph: str) -> tuple[np.ndarray, np.ndarray]:
    names = Path(proteins).read_text().splitlines()[0].split()
    reference = np.zeros((len(names), len(names)), bool)
    for a, b in re.findall(r"(\w+) --> (\w+)", Path(graph).read_text()):
        reference[names.index(a), names.index(b)] = True
    return np.loadtxt(proteins, skiprows=1), reference | reference.T


def by_score_matching(family: str, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The penalty at which each pair enters, and the precision that eBIC chooses."""
    model = ExponentialFamily(family, alpha=PENALTIES).fit(X)
    return model.path_.entry_alphas, model.set_params(alpha="ebic").fit(X).precision_


def by_graphical_lasso(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same, with the choice by cross-validation."""
    correlations = np.corrcoef(X.T)
    entries = [a * (graphical_lasso(correlations, a)[1] != 0) for a in PENALTIES if a < 1]
    return np.max(entries, axis=0), GraphicalLassoCV().fit(scale(X)).precision_


def main(proteins: str, graph: str) -> None:
    X, reference = read(proteins, graph)
    pairs = np.triu_indices(len(reference), 1)
    truth = reference[pairs]
    results = {
        "gaussian, log x": by_score_matching("gaussian", np.log(X)),
        "truncated_gaussian, x": by_score_matching("truncated_gaussian", X),
        "gamma, x": by_score_matching("gamma", X),
        "graphical lasso, log x": by_graphical_lasso(np.log(X)),
        "graphical lasso, x": by_graphical_lasso(X),
    }
    print(f"The reference has {truth.sum()} edges among {len(truth)} pairs.")
    print(f"{'':24}right of first {truth.sum()}   ROC area   chosen graph")
    for name, (entries, precision) in results.items():
        first = np.argsort(-entries[pairs], kind="stable")[: truth.sum()]
        chosen, area = precision[pairs] != 0, roc_auc_score(truth, entries[pairs])
        print(
            f"{name:24}{truth[first].sum():17}{area:11.3f}"
            f"   {truth[chosen].sum()} right of {chosen.sum()}"
        )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    main(*sys.argv[1:])
