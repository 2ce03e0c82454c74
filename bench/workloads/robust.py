"""A whole fit of a Student mixture, with each side's own start and stopping rule."""

from typing import Any

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_t

from harness import OURS, Contender, Result, workload
from unnorm import StudentMixture

N_COMPONENTS = 6


def heavy_clusters(n_rows: int, n_features: int) -> np.ndarray:
    """With 3 to 8 degrees of freedom."""
    rng = np.random.default_rng(0)
    clusters = []
    for degrees in range(3, 3 + N_COMPONENTS):
        root = np.eye(n_features) + 0.2 * rng.normal(size=(n_features, n_features))
        law = multivariate_t(2 * rng.normal(size=n_features), root @ root.T, degrees)
        clusters.append(law.rvs(n_rows // N_COMPONENTS, rng))
    return rng.permutation(np.vstack(clusters))


def judged(X: np.ndarray, weights: np.ndarray, *arrays: Any) -> Result:
    """By SciPy's density, from the means, scale matrices and degrees of freedom."""

    def objective() -> float:
        terms = [multivariate_t(*parts).logpdf(X) for parts in zip(*arrays, strict=True)]
        return float(-logsumexp(terms, axis=0, b=weights[:, None]).mean())

    return Result(objective)


@workload("student-mixture", "Student mixture, whole fit, 60,000 × 10, 6 full scale matrices")
def student() -> dict[str, Contender]:
    from studenttmixture import EMStudentMixture

    X = heavy_clusters(60_000, 10)

    def ours() -> Result:
        m = StudentMixture(N_COMPONENTS, random_state=0).fit(X)
        return judged(X, m.weights_, m.means_, m.covariances_, m.degrees_of_freedom_)

    def theirs() -> Result:
        m = EMStudentMixture(N_COMPONENTS, fixed_df=False)
        m.fit(X)
        return judged(X, m.mix_weights, m.location, m.scale.T, m.degrees_of_freedom)

    return {OURS: ours, "studenttmixture": theirs}
