"""One pass of `partial_fit`, and principal components of a sparse matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import decomposition

from harness import OURS, Contender, Result, photograph_patches, workload
from unnorm import PCA, SparseCoding


def one_pass(make: Callable[[], Any], rows: np.ndarray, judge: Callable[..., float]) -> Contender:
    """The judge gets the components."""

    def run() -> Result:
        model = make()
        for first in range(0, len(rows), 1000):
            model.partial_fit(rows[first : first + 1000])
        return Result(lambda: judge(model.components_))

    return run


@workload("online-pca", "100 batches of 1,000 × 256, 32 components; the variance left")
def online_pca() -> dict[str, Contender]:
    rows = photograph_patches(16, 100_000)
    covariance = np.cov(rows.T)

    def left(axes: np.ndarray) -> float:
        return float(np.trace(covariance) - np.trace(axes @ covariance @ axes.T))

    return {
        OURS: one_pass(lambda: PCA(32), rows, left),
        "scikit-learn": one_pass(lambda: decomposition.IncrementalPCA(32), rows, left),
    }


@workload("online-dictionary", "50 batches of 1,000 × 64, 128 atoms; the cost")
def online_dictionary() -> dict[str, Contender]:
    rows = photograph_patches(8, 50_000)

    def cost(atoms: np.ndarray) -> float:
        sample = rows[::10]
        codes = decomposition.sparse_encode(sample, atoms, algorithm="lasso_cd", alpha=1)
        return float(np.sum((sample - codes @ atoms) ** 2) / 2 + abs(codes).sum()) / len(sample)

    def peer(algorithm: str) -> Contender:
        learner = decomposition.MiniBatchDictionaryLearning
        return one_pass(lambda: learner(128, fit_algorithm=algorithm, random_state=0), rows, cost)

    return {
        OURS: one_pass(lambda: SparseCoding(128, 1, random_state=0), rows, cost),
        "scikit-learn": peer("lars"),
        "scikit-learn, coordinate descent": peer("cd"),
    }


def word_counts(n_documents: int, n_words: int, length: int) -> sparse.csr_array:
    """Logarithms of counts. Words follow Zipf's law, in another order for each of 30 topics."""
    rng = np.random.default_rng(0)
    orders = np.array([rng.permutation(n_words) for _ in range(30)], np.int32)
    ranks = (n_words ** rng.random((n_documents, length))).astype(int) - 1
    topics = (30 * rng.random((n_documents, 1)) ** 2).astype(int)
    words = orders[np.where(rng.random(ranks.shape) < 0.5, topics, 0), ranks].ravel()
    starts = np.arange(n_documents + 1, dtype=np.int32) * length
    counts = sparse.csr_array((np.ones(words.size), words, starts), (n_documents, n_words))
    counts.sum_duplicates()
    return counts.log1p()


@workload("sparse-pca", "100,000 × 20,000 with 8 million entries, 20 components; their variance")
def sparse_pca() -> dict[str, Contender]:
    rows = word_counts(100_000, 20_000, 100)
    return {
        OURS: lambda: float(PCA(20).fit(rows).explained_variance_.sum()),
        "scikit-learn": lambda: float(decomposition.PCA(20).fit(rows).explained_variance_.sum()),
    }
