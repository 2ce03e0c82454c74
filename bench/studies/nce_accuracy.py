"""The accuracy of NCE for square ICA, in the simulations of Gutmann and Hyvärinen (2012).

Usage: nce_accuracy.py ratio | time

`ratio` compares the error with the asymptotic formula as the noise ratio grows. `time` draws the
error against computing time, beside score matching and the Cramér-Rao bound.
"""

import sys
import time
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

import unnorm

N_ROWS = 8000
RATE = np.pi / (2 * np.sqrt(3))


class Laplace:
    """Sources of unit variance, whose log-density is `potential` + `constant`."""

    name, constant = "laplace", -np.log(2) / 2
    draw = staticmethod(lambda rng, shape: rng.laplace(scale=0.5**0.5, size=shape))
    potential = staticmethod(lambda u: -np.sqrt(2) * np.abs(u))
    slope = staticmethod(lambda u: -np.sqrt(2) * np.sign(u))


class Logistic:
    name, constant = "logistic", np.log(RATE / 2)
    draw = staticmethod(lambda rng, shape: rng.logistic(scale=0.5 / RATE, size=shape))
    potential = staticmethod(lambda u: -2 * np.log(np.cosh(RATE * u)))
    slope = staticmethod(lambda u: -2 * RATE * np.tanh(RATE * u))


def simulate(kind, d, seed):
    """Rows, and their unmixing matrix B, whose condition number is under 10."""
    rng = np.random.default_rng(seed)
    while np.linalg.cond(mixing := rng.normal(size=(d, d))) >= 10:
        pass
    return kind.draw(rng, (N_ROWS, d)) @ mixing.T, np.linalg.inv(mixing)


def squared_error(found, unmixing):
    """Of the rows of B, once their order and signs are matched."""
    gains = found @ np.linalg.inv(unmixing)
    rows, columns = linear_sum_assignment(-np.abs(gains))
    return np.sum((np.sign(gains[rows, columns])[:, None] * found - unmixing[columns]) ** 2)


def scores(kind, d):
    """Many sources y, and the derivatives of f + c at them in E and c, where B moves by E B."""
    y = kind.draw(np.random.default_rng(0), (400_000, d))
    by_e = (kind.slope(y)[:, :, None] * y[:, None, :]).reshape(len(y), -1)
    return y, np.column_stack([by_e, np.ones(len(y))])


def nce_covariance(kind, d, ratio):
    """Of (E, c): (I⁻¹ − (1 + 1/ν) I⁻¹ m mᵀ I⁻¹)/n, with I = E[P s sᵀ] and m = E[P s]."""
    y, s = scores(kind, d)
    log_odds = (kind.potential(y) + kind.constant + y**2 / 2 + np.log(2 * np.pi) / 2).sum(axis=1)
    weighted = s * expit(np.log(ratio) - log_odds)[:, None]
    inverse = np.linalg.inv(weighted.T @ s / len(y))
    shift = inverse @ weighted.mean(axis=0)
    return (inverse - (1 + 1 / ratio) * np.outer(shift, shift)) / N_ROWS


def cramer_rao_bound(kind, d):
    return np.linalg.inv(np.cov(scores(kind, d)[1][:, :-1].T)) / N_ROWS


def expected_error(covariance, unmixing):
    d = len(unmixing)
    return np.sum(covariance[: d * d, : d * d] * np.kron(np.eye(d), unmixing @ unmixing.T))


def by_ratio(d=4):
    print("| ν | Data sets | Error of B | Formula | Error of c | Formula |")
    for ratio, n_sets in (1, 300), (10, 300), (100, 20):
        covariance, found, expected = nce_covariance(Laplace, d, ratio), [], []
        for seed in range(n_sets):
            X, unmixing = simulate(Laplace, d, seed)
            model = unnorm.ICA(
                potential="laplace", method="nce", noise_ratio=ratio, random_state=seed
            ).fit(X)
            # Each data set's error is in units of its B's mean square, so that none dominates.
            unit = np.mean(unmixing**2)
            c = np.linalg.slogdet(unmixing)[1] + d * Laplace.constant
            error = squared_error(model.scales_[:, None] * model.components_, unmixing)
            found.append([error / unit, (model.nce_log_partition_ + c) ** 2])
            expected.append([expected_error(covariance, unmixing) / unit, covariance[-1, -1]])
        found, expected = N_ROWS * np.array(found), N_ROWS * np.mean(expected, axis=0)
        cells = zip(found.mean(axis=0), found.std(axis=0) / n_sets**0.5, expected, strict=True)
        print(f"| {ratio} | {n_sets} |", *(f"{a:.3g} ± {b:.2g} | {c:.3g} |" for a, b, c in cells))


def progress(kind, data, bound, options):
    """The median seconds and error over the bound, for more and more iterations."""
    # Score matching cannot fit a kink, and a smooth stand-in would bias the density's scales.
    stands_in = kind is Laplace and options["method"] == "score_matching"
    potential, points = "logcosh" if stands_in else kind.name, []
    for max_iter in 3, 6, 10, 16, 25, 40, 60, 1000:
        runs = []
        for seed, (X, unmixing) in enumerate(data):
            model = unnorm.ICA(potential=potential, max_iter=max_iter, random_state=seed, **options)
            start = time.perf_counter()
            model.fit(X)
            seconds = time.perf_counter() - start
            found = model.components_ * (1 if stands_in else model.scales_[:, None])
            error = squared_error(found, unmixing) / expected_error(bound, unmixing)
            runs.append([seconds, error, model.converged_])
        points.append(np.median(runs, axis=0)[:2])
        if all(run[2] for run in runs):
            break
    return np.transpose(points)


def by_time(d=10, n_sets=12):
    methods = {"Score matching": {"method": "score_matching"}}
    methods |= {f"NCE, ν = {r}": {"method": "nce", "noise_ratio": r} for r in (1, 5, 25)}
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    for ax, kind in zip(axes, (Logistic, Laplace), strict=True):
        data, bound = [simulate(kind, d, s) for s in range(n_sets)], cramer_rao_bound(kind, d)
        for name, options in methods.items():
            seconds, errors = progress(kind, data, bound, options)
            ax.loglog(seconds, errors, ".-", label=name)
            settled = seconds[np.argmax(errors < 1.1 * errors[-1])]
            print(f"{kind.name}, {name}: {errors[-1]:.2f} × the bound, by {settled:.3f} s")
        ax.axhline(1, color="black", linestyle="--", linewidth=1, label="Cramér-Rao bound")
        ax.set(title=f"{kind.__name__} sources", xlabel="Seconds")
    axes[0].set_ylabel("Squared error of B, over the bound")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(Path(__file__).parents[2] / "docs/images/error-against-time.png", dpi=100)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "the fit had not converged")
    match sys.argv[1:]:
        case ["ratio"]:
            by_ratio()
        case ["time"]:
            by_time()
        case _:
            sys.exit(__doc__)
