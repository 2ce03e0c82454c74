"""The accuracy of NCE for square ICA, in the simulations of Gutmann and Hyvärinen (2012).

Usage: nce_accuracy.py ratio | time

`ratio` compares the error with the asymptotic formula as the noise ratio grows. `time` draws the
error against computing time for every method, there and on a small Ising model.
"""

import sys
import warnings
from functools import partial
from itertools import product
from pathlib import Path
from timeit import timeit

import matplotlib.pyplot as plt
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, softmax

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


def fit_ica(kind, X, unmixing, bound, **options):
    """Gives the seconds, the error over the bound, and whether the fit converged."""
    # Only NCE and chains can fit a kink, and a smooth stand-in would bias the density's scales.
    stands_in = kind is Laplace and options["method"] in ("score_matching", "likelihood")
    model = unnorm.ICA(potential="logcosh" if stands_in else kind.name, **options)
    seconds = timeit(lambda: model.fit(X), number=1)
    found = model.components_ * (1 if stands_in else model.scales_[:, None])
    error = squared_error(found, unmixing) / expected_error(bound, unmixing)
    return seconds, error, model.converged_


def ica_problems(kind, n_sets, d=10):
    bound = cramer_rao_bound(kind, d)
    return [partial(fit_ica, kind, *simulate(kind, d, seed), bound) for seed in range(n_sets)]


def pairs(X):
    j, k = np.triu_indices(X.shape[1], 1)
    return np.column_stack([X, X[:, j] * X[:, k]])


SPINS = np.array(list(product([-1.0, 1.0], repeat=8)))
STATISTICS = pairs(SPINS)


def ising_moments(theta):
    """The probabilities of all the states, and the mean and covariance of their statistics."""
    p = softmax(STATISTICS @ theta)
    return p, p @ STATISTICS, np.cov(STATISTICS.T, aweights=p, bias=True)


def ising_likelihood(X, theta, max_iter):
    """Takes Newton's steps in place, by listing the states. The library has no such method."""
    observed = pairs(X).mean(axis=0)
    for _ in range(max_iter):
        _, mean, covariance = ising_moments(theta)
        step = np.linalg.solve(covariance, observed - mean)
        theta += step / max(1, np.sqrt(step @ covariance @ step))


def fit_ising(X, theta, **options):
    if options["method"] == "likelihood":
        found = np.zeros_like(theta)
        seconds = timeit(lambda: ising_likelihood(X, found, options["max_iter"]), number=1)
        converged = np.allclose(ising_moments(found)[1], pairs(X).mean(axis=0))
    else:
        model = unnorm.ExponentialFamily("ising", **options)
        seconds = timeit(lambda: model.fit(X), number=1)
        found = np.r_[model.fields_, model.couplings_[np.triu_indices(X.shape[1], 1)]]
        converged = model.converged_
    bound = np.trace(np.linalg.inv(ising_moments(theta)[2])) / N_ROWS
    return seconds, np.sum((found - theta) ** 2) / bound, converged


def ising_problems(n_sets):
    for seed in range(n_sets):
        rng = np.random.default_rng(seed)
        theta = rng.normal(scale=0.25, size=STATISTICS.shape[1])
        yield partial(fit_ising, rng.choice(SPINS, N_ROWS, p=ising_moments(theta)[0]), theta)


def progress(problems, options):
    """The median seconds and error over the bound, for more and more iterations."""
    points = []
    has_chains = options["method"] == "contrastive_divergence"
    for max_iter in (1, 4, 16) if has_chains else (3, 6, 10, 16, 25, 40, 1000):
        runs = [fit(max_iter=max_iter, random_state=s, **options) for s, fit in enumerate(problems)]
        points.append(np.median(runs, axis=0)[:2])
        if all(run[2] for run in runs):
            break
    return np.transpose(points)


def by_time(n_sets=6):
    methods = {
        "Score matching": {"method": "score_matching"},
        **{f"NCE, ν = {r}": {"method": "nce", "noise_ratio": r} for r in (1, 5, 25)},
        "Pseudo-likelihood": {"method": "pseudo_likelihood"},
        "CD-1": {"method": "contrastive_divergence", "persistent": False},
        "Persistent CD": {"method": "contrastive_divergence"},
        "Maximum likelihood": {"method": "likelihood"},
    }
    panels = [
        ("Logistic sources", ica_problems(Logistic, n_sets), ["Pseudo-likelihood"]),
        ("Laplace sources", ica_problems(Laplace, n_sets), ["Pseudo-likelihood"]),
        (
            "Ising model",
            list(ising_problems(n_sets)),
            ["Score matching", "NCE, ν = 5", "NCE, ν = 25"],
        ),
    ]
    figure, axes = plt.subplots(1, 3, figsize=(11, 4.2), sharey=True, layout="constrained")
    lines = {}
    for ax, (title, problems, left_out) in zip(axes, panels, strict=True):
        for colour, (name, options) in enumerate(methods.items()):
            if name in left_out:
                continue
            if options["method"] == "likelihood":
                options = options | {"ortho": False}
            seconds, errors = progress(problems, options)
            (lines[name],) = ax.loglog(seconds, errors, ".-", color=f"C{colour}")
            settled = seconds[np.argmax(errors < 1.1 * errors[-1])]
            print(f"{title}, {name}: {errors[-1]:.2f} × the bound, by {settled:.3f} s", flush=True)
        bound = ax.axhline(1, color="black", linestyle="--", linewidth=1)
        ax.set(title=title, xlabel="Seconds", ylim=(0.7, 30))
    axes[0].set_ylabel("Squared error, over the bound")
    handles, labels = [*map(lines.get, methods), bound], [*methods, "Cramér-Rao bound"]
    figure.legend(handles, labels, loc="outside lower center", ncols=5, frameon=False)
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
