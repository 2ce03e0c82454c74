"""The level and power of the kernel Stein test at 5%, on each sample space.

python bench/studies/stein.py [--repeats N] [SPACE...]
"""

import argparse
import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from scipy.stats import vonmises_fisher

from unnorm import ExponentialFamily, GaussianMixture

Array = NDArray[np.float64]

N_ROWS, N_LINEAR_ROWS = 200, 1000
#: A rank among 19 draws gives a test at 5%, with a little less power than more draws would.
N_REFITS = 19
rng = np.random.default_rng(0)

STATES = np.array(list(np.ndindex(*[2] * 5)), float)
SPINS = 2 * STATES - 1


def spins(n: int, triple: float) -> Array:
    chain = (SPINS[:, 1:] * SPINS[:, :-1]).sum(axis=1)
    f = 0.2 * SPINS[:, 0] + 0.3 * chain + triple * SPINS[:, :3].prod(axis=1)
    return rng.choice(STATES, n, p=softmax(f))


def oval(n: int) -> Array:
    X = rng.normal(size=(n, 3)) * [0.8, 0.4, 0.4] + [0, 0, 1]
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def logistic_normal(n: int) -> Array:
    return softmax(rng.normal(size=(n, 3)) * [1, 0.4, 0.4], axis=1)


def clusters(noise: Array) -> Array:
    return noise + 4 * (rng.random((len(noise), 1)) < 0.4)


class Case(NamedTuple):
    """`model` holds the density of `true` rows and not that of `other` rows."""

    title: str
    model: Callable[[], Any]
    true: Callable[[int], Array]
    other: Callable[[int], Array]


CASES = {
    "line": Case(
        "Gaussian; Student, 4 degrees of freedom",
        lambda: ExponentialFamily("gaussian"),
        lambda n: rng.normal(size=(n, 1)),
        lambda n: rng.standard_t(4, (n, 1)),
    ),
    "half-line": Case(
        "gamma of shape 2; log-normal, σ = 0.7",
        lambda: ExponentialFamily("gamma"),
        lambda n: rng.gamma(2, size=(n, 1)),
        lambda n: rng.lognormal(0, 0.7, (n, 1)),
    ),
    "circle": Case(
        "von Mises, κ = 2; wrapped Cauchy, scale 0.4",
        lambda: ExponentialFamily("von_mises"),
        lambda n: rng.vonmises(1, 2, (n, 1)),
        lambda n: (1 + 0.4 * rng.standard_cauchy((n, 1))) % (2 * np.pi),
    ),
    "sphere": Case(
        "von Mises–Fisher, κ = 4; projected Gaussian, axes 2:1",
        lambda: ExponentialFamily("von_mises_fisher"),
        lambda n: vonmises_fisher([0, 0, 1], 4).rvs(n, rng),
        oval,
    ),
    "simplex": Case(
        "Dirichlet(0.8, 2, 3); logistic normal, σ = (1, 0.4, 0.4)",
        lambda: ExponentialFamily("dirichlet"),
        lambda n: rng.dirichlet([0.8, 2, 3], n),
        logistic_normal,
    ),
    "binary": Case(
        "Ising chain of 5 spins; plus 0.4 s₁s₂s₃",
        lambda: ExponentialFamily("ising"),
        lambda n: spins(n, 0),
        lambda n: spins(n, 0.4),
    ),
    "mixture": Case(
        "two Gaussians in the plane; two Laplace clusters",
        lambda: GaussianMixture(2, random_state=0),
        lambda n: clusters(rng.normal(size=(n, 2))),
        lambda n: clusters(rng.laplace(scale=0.7, size=(n, 2))),
    ),
}


def rejections(case: Case, draw: Callable[[int], Array], n_repeats: int) -> Array:
    """Held-out rows meet a model that was fitted to so many that its own error does not count."""
    known = case.model().fit(draw(400_000))
    p_values = np.empty((n_repeats, 4))
    for row in p_values:
        X = draw(N_ROWS)
        fitted = case.model().fit(X)
        results = [
            known.goodness_of_fit(X, random_state=rng),
            known.goodness_of_fit(draw(N_LINEAR_ROWS), form="linear", n_draws=99, random_state=rng),
            fitted.goodness_of_fit(X, refit=True, n_draws=N_REFITS, random_state=rng),
            fitted.goodness_of_fit(X, refit=False, random_state=rng),
        ]
        row[:] = [result.p_value for result in results]
    return np.asarray((p_values <= 0.05).mean(axis=0))


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spaces", nargs="*", help=f"any of {', '.join(CASES)}; default all")
    parser.add_argument("--repeats", type=int, default=1000, help="a fifth as many for the power")
    options = parser.parse_args()
    if unknown := set(options.spaces) - set(CASES):
        parser.error(f"no such space: {', '.join(sorted(unknown))}")
    warnings.filterwarnings("ignore", "the test is conservative")
    print(f"Per cent rejected, of true rows / others. {N_ROWS} rows, or {N_LINEAR_ROWS} if linear.")
    print("| Space | Model; others | Held out | Linear | Fitted, refits | Fitted, signs |")
    is_sound = True
    for name in options.spaces or CASES:
        case = CASES[name]
        level = rejections(case, case.true, options.repeats)
        power = rejections(case, case.other, options.repeats // 5)
        cells = [f"{100 * a:.1f} / {100 * b:.0f}" for a, b in zip(level, power, strict=True)]
        print("|", " | ".join([name, case.title, *cells]), "|", flush=True)
        is_sound &= all(0.03 <= share <= 0.07 for share in level[:3]) and min(power[:3]) > 0.2
    return is_sound


if __name__ == "__main__":
    sys.exit(not main())
