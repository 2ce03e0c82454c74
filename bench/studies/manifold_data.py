"""Fit the sphere and simplex families to four real tables, and compare with known values.

The folder holds CSV files, each with a row of names and in a subfolder of its own:

    polar/polar.csv              lat, long in degrees: ``polar`` of the R package boot
    magrem/magrem.csv            maglong, maglat: ``magrem`` of sm
    arctic_lake/arctic_lake.csv  sand, silt, clay, depth: ``ArcticLake`` of DirichletReg
    microbiome/counts.csv        id, outlier and five counts: the 2008 rows of scorematchingad's
                                 ``microbiome``, as Scealy and Wood (2023) pool them

    python bench/studies/manifold_data.py FOLDER
"""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize

from unnorm import ExponentialFamily

Array = NDArray[np.float64]


def directions(latitude: Array, longitude: Array) -> Array:
    up, around = np.radians(latitude), np.radians(longitude)
    return np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])


def shares(rows: Array) -> Array:
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


def agrees(name: str, found: ArrayLike, expected: str) -> bool:
    """To the digits shown."""
    texts = expected.split()
    pairs = zip(np.ravel(found), texts, strict=True)
    shown = [f"{value:.{len(text.partition('.')[2])}f}" for value, text in pairs]
    print(f"{name:34}", *shown, "" if shown == texts else f"NOT {expected}")
    return shown == texts


def maximum_likelihood(family: str, X: Array, start: Array) -> Array:
    """The peak of the library's exact log-likelihood."""

    def loss(theta: Array) -> float:
        model = ExponentialFamily(family, init={"coefficients": theta}, fixed=["coefficients"])
        return -float(model.fit(X).score_samples(X).mean())

    return np.asarray(minimize(loss, start, jac="3-point", options={"gtol": 1e-11}).x)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    polar, magrem, lake, counts = (
        np.loadtxt(next((folder / name).glob("*.csv")), delimiter=",", skiprows=1)
        for name in ("polar", "magrem", "arctic_lake", "microbiome")
    )
    poles, sediments = directions(*polar.T), shares(lake[:, :3])
    pole = ExponentialFamily("von_mises_fisher").fit(poles)
    rock = ExponentialFamily("fisher_bingham").fit(directions(magrem[:, 1], magrem[:, 0]))
    sediment = ExponentialFamily("dirichlet").fit(sediments)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*share of exactly 0")
        gut = ExponentialFamily(
            "pairwise_simplex",
            assume_centered=True,
            boundary_cap=0.01,
            init={"concentration": [0.2, 0.15, 1, 0.8, 1]},
            fixed=["concentration"],
        ).fit(shares(counts[counts[:, 1] == 0, 2:]))
    squares = [name.endswith("^2/2") for name in gut.coef_names_]

    # The papers write xᵀAx, so A = −K/2. The microbiome's values and the Dirichlet's maximum
    # likelihood are published; the rest were computed with NumPy alone.
    checks = [
        ("polar: η", pole.linear_, "0.0913956 1.0455836 -4.6127937"),
        (
            "polar: κ by likelihood",
            np.linalg.norm(maximum_likelihood("von_mises_fisher", poles, pole.coef_)),
            "4.318318",
        ),
        ("magrem: η", rock.linear_, "0.8036934 -1.6209268 0.0642545"),
        (
            "magrem: A11, A22, A12, A13, A23",
            -rock.precision_[[0, 1, 0, 0, 1], [0, 1, 1, 2, 2]] / 2,
            "1.0929977 -0.1473403 -0.5338910 -2.0856813 -0.4735800",
        ),
        ("arctic lake: a", sediment.concentration_, "0.7670130 3.5992575 1.3252717"),
        (
            "arctic lake: a by likelihood",
            1 + maximum_likelihood("dirichlet", sediments, np.array([0.0, 1, 0])),
            "1.0212002 2.3183802 1.2986656",
        ),
        (
            "microbiome: diagonal of A",
            -np.diag(gut.precision_)[:4] / 2,
            "-127480.09 -8191.1725 -46.638659 -39.208915",
        ),
        (
            "microbiome: z",
            -(gut.coef_ / gut.standard_errors_)[squares],
            "-5.38797 -2.16549 -2.22572 -2.06068",
        ),
    ]
    return int(sum(not agrees(*check) for check in checks) > 0)


if __name__ == "__main__":
    sys.exit(main())
