"""The real tables that scikit-learn and statsmodels bundle, in the forms that users bring them.

A comparison fits one of our models and scikit-learn's with their defaults, and scores both by the
same independent code. The tests run each comparison on a share of the panel; `scripts/panel` runs
all of it and counts the wins, ties and losses.
"""

import os
import warnings
from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import sklearn.datasets
import statsmodels.datasets
from threadpoolctl import threadpool_limits

IS_WHOLE = "UNNORM_WHOLE_PANEL" in os.environ
SEEDS = range(5)
MARGIN = 0.02  # Of the objective, per row.

SKLEARN = ["breast_cancer", "diabetes", "digits", "iris", "linnerud", "wine"]
STATSMODELS = [
    "anes96",
    "cancer",
    "ccard",
    "china_smoking",
    "committee",
    "copper",
    "cpunish",
    "danish_data",
    "elnino",
    "engel",
    "fair",
    "fertility",
    "grunfeld",
    "heart",
    "interest_inflation",
    "longley",
    "macrodata",
    "modechoice",
    "nile",
    "randhie",
    "scotland",
    "spector",
    "stackloss",
    "star98",
    "statecrime",
    "strikes",
    "sunspots",
]  # All but co2, which has one column.
TABLES = SKLEARN + STATSMODELS
FORMS = ["as is", "standardised", "after PCA", "noise columns", "constant column", "wild cell"]


@cache
def table(name):
    """The numeric columns, and the rows that have all of them."""
    if name in SKLEARN:
        bunch = getattr(sklearn.datasets, f"load_{name}")()
        return np.c_[bunch.data, bunch.target] if name == "linnerud" else bunch.data
    frame = getattr(statsmodels.datasets, name).load_pandas().data.select_dtypes("number")
    return np.ascontiguousarray(frame.dropna(axis=1, how="all").dropna().to_numpy(float))


def rows(name, form):
    X = table(name).copy()
    centred, deviations = X - X.mean(0), X.std(0)
    if form == "standardised":
        return centred / np.where(deviations > 0, deviations, 1)
    if form == "after PCA":
        left, values, _ = np.linalg.svd(centred, full_matrices=False)
        return (left * values)[:, values > 1e-9 * values[0]]
    if form == "noise columns":
        return np.c_[X, np.random.default_rng(0).normal(size=(len(X), 5))]
    if form == "constant column":
        return np.c_[X, np.full(len(X), 7.0)]
    if form == "wild cell":
        X[len(X) // 2, X.shape[1] // 2] = 9999999
    return X


def compare_with_peer(title, comparison, tables=TABLES):
    """Assert that no case is lost, on `tables`, or on all of them if the whole panel is asked for.

    `comparison(X, seed)` gives our score and the peer's, per row and higher for better. The peer's
    is NaN if its fit failed or collapsed, and such a seed does not count. Ours must be finite.
    """
    tally, losses = Counter(), {}
    for name, form in product(TABLES if IS_WHOLE else tables, FORMS):
        with warnings.catch_warnings(), threadpool_limits(1):
            warnings.simplefilter("ignore")
            ours, peer = np.transpose([comparison(rows(name, form), seed) for seed in SEEDS])
        assert np.isfinite(ours).all(), (name, form)
        if np.isnan(peer).all():
            tally["with no sound peer"] += 1
            continue
        lead = np.nanmean(ours - peer)
        tally["won" if lead > MARGIN else "lost" if lead < -MARGIN else "tied"] += 1
        if lead < -MARGIN:
            losses[name, form] = round(float(lead), 3)
    print(f"\n{title}: " + ", ".join(f"{n} {verdict}" for verdict, n in tally.most_common()))
    assert losses == {}
