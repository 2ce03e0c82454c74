"""Compare factor analysis with R's psych and lavaan, on the real data that those packages hold.

It needs Rscript, with psych, GPArotation and lavaan. Times are CPU seconds on one thread.

    OMP_NUM_THREADS=1 python bench/studies/questionnaires.py [FOLDER]

The peers' results are kept in FOLDER, if one is given, and read from there by later runs.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from unnorm import FactorAnalysis, parallel_analysis, polychoric


def read(case: Path, what: str) -> np.ndarray:
    return np.loadtxt(case.with_suffix(f".{what}"))


def timed(case: Path, what: str, call: Callable[[], Any]) -> tuple[Any, str]:
    """The call's result, and its time beside the peer's."""
    start = time.process_time()
    result = call()
    seconds = time.process_time() - start
    return result, f"{seconds:.4f} s | {read(case, f'{what}_seconds'):.3f} s"


def distance(model: FactorAnalysis, peer: np.ndarray) -> float:
    """The largest difference in a loading, once the factors are matched in order and sign."""
    overlaps = model.standardized_loadings_ @ peer
    ours, theirs = linear_sum_assignment(np.abs(overlaps), maximize=True)
    matched = peer[:, theirs] * np.sign(overlaps[ours, theirs])
    return float(np.abs(model.standardized_loadings_.T - matched).max())


def compare_fits(case: Path) -> None:
    X, (k, n) = read(case, "x"), read(case, "sizes")
    n_samples = None if np.isnan(n) else n
    for name, method in ("ml", "likelihood"), ("minres", "minres"):
        model = FactorAnalysis(int(k), method=method, rotation="oblimin")
        fit = partial(model.fit_covariance, X, n) if n_samples else partial(model.fit, X)
        times = timed(case, name, fit)[1]
        communalities = np.abs(model.communalities_ - read(case, f"{name}_communalities")).max()
        chi_square, rmsea, tli = read(case, f"{name}_indices")
        print(
            f"{case.stem:13}{name:7}loadings {distance(model, read(case, f'{name}_loadings')):.4f}"
            f"  communalities {communalities:.4f}  χ² {model.chi_square_:.2f} | {chi_square:.2f}"
            f"  RMSEA {model.rmsea_:.4f} | {rmsea:.4f}  TLI {model.tli_:.4f} | {tli:.4f}"
            f"  {times}{'  Heywood' * bool(model.heywood_.any())}"
        )
    choose = partial(parallel_analysis, X, n_samples=n_samples)
    chosen, times = timed(case, "parallel", choose)
    factors, components = read(case, "parallel")
    print(
        f"{case.stem:13}factors {chosen.n_factors} | {factors:.0f}  "
        f"components {choose(method='components').n_factors} | {components:.0f}  {times}"
    )


def compare_with_lavaan(case: Path) -> None:
    """lavaan's χ² has no Bartlett correction, so ours is shown without it."""
    X, (k, chi_square, bic, n) = read(case, "rows"), read(case, "lavaan")
    model, times = timed(case, "lavaan", partial(FactorAnalysis(int(k), rotation="geomin").fit, X))
    plain = model.chi_square_ * n / (n - 1 - (2 * X.shape[1] + 5 + 4 * k) / 6)
    print(
        f"{case.stem:13}{np.isnan(X).sum():4} missing  geomin "
        f"{distance(model, read(case, 'geomin')):.4f}  χ² {plain:.3f} | {chi_square:.3f}  "
        f"BIC {model.bic(X):.2f} | {bic:.2f}  {times}{'  Heywood' * bool(model.heywood_.any())}"
    )


def compare_correlations(case: Path) -> None:
    found, times = timed(case, "polychoric", partial(polychoric, read(case, "items")))
    print(f"{case.stem:13}polychoric {np.abs(found - read(case, 'polychoric')).max():.5f}  {times}")


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(sys.argv[1] if sys.argv[1:] else temporary)
        if not any(folder.glob("*.polychoric")):
            subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), folder], check=True)
        print("A lone number is the largest difference; a pair is ours | the peer's.")
        steps = {"x": compare_fits, "rows": compare_with_lavaan, "items": compare_correlations}
        for suffix, compare in steps.items():
            for case in sorted(folder.glob(f"*.{suffix}")):
                compare(case)


if __name__ == "__main__":
    main()
