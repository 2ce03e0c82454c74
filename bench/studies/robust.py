"""Robust and labelled mixtures on real tables, beside mclust and studenttmixture.

It needs R with mclust and MASS, which also supply the tables.

    python bench/studies/robust.py [student] [outliers] [labels]
"""

import subprocess
import sys
import tempfile
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from unnorm import GaussianMixture, StudentMixture

#: Each table in R, with its classes first.
TABLES = {
    "iris": "iris[c(5, 1:4)]",
    "banknote": "banknote",
    "thyroid": "thyroid",
    "diabetes": "diabetes",
    "wdbc": "wdbc[c(2:7, 24, 26, 27)]",
    "crabs": "cbind(interaction(MASS::crabs[1:2]), MASS::crabs[4:8])",
    "pima": "rbind(MASS::Pima.tr, MASS::Pima.te)[c(8, 2:7)]",
}
SEEDS = range(5)


def in_r(code: str, table: np.ndarray | None = None) -> np.ndarray:
    """An expression's value, where ``y`` is the table's first column and ``X`` the rest."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "table"), np.zeros((1, 2)) if table is None else table)
        script = (
            "suppressMessages(library(mclust)); set.seed(0);"
            f"given = as.matrix(read.table('{path}')); y = given[, 1]; X = given[, -1];"
            f"write.table({{{code}}}, row.names = FALSE, col.names = FALSE, na = 'nan')"
        )
        printed = subprocess.check_output(["Rscript", "-e", script], text=True)
    return np.loadtxt(printed.splitlines())


@cache
def table(name: str) -> tuple[np.ndarray, np.ndarray, int]:
    cells = in_r(f"data.matrix({TABLES[name]})")
    classes = cells[:, 0].astype(int) - 1
    return cells[:, 1:], classes, classes.max() + 1


def student(name: str) -> str:
    """Medians over seeds, with a learnt number of degrees of freedom for each component."""
    from studenttmixture import EMStudentMixture

    X, classes, k = table(name)
    makers = {
        "ours": lambda seed: StudentMixture(k, random_state=seed),
        "studenttmixture": lambda seed: EMStudentMixture(k, fixed_df=False, random_state=seed),
    }
    parts = []
    for who, make in makers.items():
        runs = []
        for model in map(make, SEEDS):
            began = time.process_time()
            model.fit(X)
            seconds = time.process_time() - began
            agreement = adjusted_rand_score(classes, model.predict(X))
            runs.append([model.score(X) * len(X), agreement, 1000 * seconds])
        parts.append("{} log L {:.1f}, ARI {:.2f}, {:.0f} ms".format(who, *np.median(runs, axis=0)))
    return "; ".join(parts)


def outliers(name: str) -> str:
    """A tenth more rows are added, uniform in a box twice as wide as the table's.

    mclust needs a guess at the outliers, and gets the rows that are farthest from their fifth
    neighbour. Both sides take the box of the rows.
    """
    X, classes, k = table(name)
    half = np.ptp(X, axis=0) / 2
    shape = len(X) // 10, X.shape[1]
    noise = np.random.default_rng(0).uniform(X.min(0) - half, X.max(0) + half, shape)
    X, classes = np.vstack([X, noise]), np.append(classes, np.full(len(noise), -1))
    theirs = in_r(
        "far = apply(as.matrix(dist(scale(X))), 1, function(row) sort(row)[6]);"
        "box = prod(apply(X, 2, function(column) diff(range(column))));"
        f"m = Mclust(X, {k}, 'VVV', Vinv = 1 / box, verbose = FALSE,"
        " initialization = list(noise = far > quantile(far, 0.9)));"
        "if (is.null(m)) NA * c(0, y) else c(m$loglik, m$classification)",
        np.column_stack([classes, X]),
    )
    fits = [GaussianMixture(k, outlier_component=True, random_state=s).fit(X) for s in SEEDS]
    runs = [[m.score(X) * len(X), adjusted_rand_score(classes, m.predict(X))] for m in fits]
    agreement = adjusted_rand_score(classes, np.nan_to_num(theirs[1:]))
    ours = "ours log L {:.1f}, ARI {:.2f}".format(*np.median(runs, axis=0))
    return f"{ours}; mclust log L {theirs[0]:.1f}, ARI {agreement:.2f}"


def labels(name: str) -> str:
    """Errors on the other rows, when a share of each class is labelled."""
    X, classes, k = table(name)
    rng, parts = np.random.default_rng(0), []
    for share in 0.05, 0.3:
        known = np.full(len(X), -1)
        for label in range(k):
            rows = np.flatnonzero(classes == label)
            known[rng.choice(rows, max(2, round(share * len(rows))), replace=False)] = label
        theirs = in_r(
            f"m = try(MclustSSC(X, ifelse(y < 0, NA, y), {k}, modelNames = 'VVV', verbose = FALSE),"
            " silent = TRUE); if (is.list(m)) c(m$loglik, as.integer(m$classification) - 1)"
            " else NA * c(0, y)",
            np.column_stack([known, X]),
        )
        model = GaussianMixture(k, random_state=0).fit(X, labels=known)
        errors = [
            np.mean((found != classes)[known < 0]) for found in (model.predict(X), theirs[1:])
        ]
        parts.append(
            f"{share:.0%} known: ours log L {-model.objective_trace_[-1] * len(X):.1f}, "
            f"{errors[0]:.1%} wrong; MclustSSC {theirs[0]:.1f}, {errors[1]:.1%}"
        )
    theirs = in_r(
        "m = MclustDA(X, y, modelType = 'EDDA', modelNames = 'VVV', verbose = FALSE); predict(m)$z",
        np.column_stack([classes, X]),
    )
    gap = abs(GaussianMixture(k).fit(X, labels=classes).predict_proba(X) - theirs).max()
    return " | ".join([*parts, f"all known: within {gap:.0e} of MclustDA's posteriors"])


def main() -> None:
    warnings.simplefilter("ignore")
    for study in student, outliers, labels:
        if study.__name__ in (sys.argv[1:] or [study.__name__]):
            print(study.__name__)
            for name in TABLES:
                print(f"  {name:9} {study(name)}", flush=True)


if __name__ == "__main__":
    main()
