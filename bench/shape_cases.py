"""The cases of `shapes.py`. A shape is the rows, the columns, and what else its function takes.

Models whose only peer is an energy written by hand, in JAX or NumPy, are left to the workloads.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse, stats
from sklearn import covariance, decomposition, mixture
from sklearn.base import clone

import unnorm
from workloads.factors import run_r


@dataclass
class Case:
    """Each method that a peer has is timed. `objective` judges a fitted model on the rows."""

    X: Any
    ours: Any
    peers: list[Any]
    objective: Any = None
    left_out: tuple[str, ...] = ()

    def narrow(self) -> None:
        """To float32. scikit-learn needs its starting arrays in the precision of the rows."""
        self.X = self.X.astype(np.float32)
        for peer in self.peers:
            for name, value in vars(peer).items():
                if isinstance(value, np.ndarray):
                    setattr(peer, name, value.astype(np.float32))


@dataclass
class InR:
    """A peer whose `fit` is R code, of the rows `x`."""

    package: str
    fit: str

    def seconds(self, X: np.ndarray, cpu: bool) -> float:
        """R counts milliseconds, so a quick call is repeated."""
        code = f"""
        suppressMessages(library({self.package}))
        now <- function() {"sum(proc.time()[1:2])" if cpu else "proc.time()[[3]]"}
        mean_time <- function() {{
            start <- now(); count <- 0
            while (now() - start < 0.1) {{ suppressWarnings({self.fit}); count <- count + 1 }}
            (now() - start) / count
        }}
        first <- mean_time()
        cat(if (first > 2) first else min(first, mean_time()))
        """
        return float(run_r(code, X.astype(float))[0])


CASES: dict[str, tuple[list[tuple[Any, ...]], Callable[..., Case]]] = {}


def cases(name: str, *shapes: tuple[Any, ...]) -> Callable[..., Any]:
    def register(make_case: Callable[..., Case]) -> Callable[..., Case]:
        CASES[name] = list(shapes), make_case
        return make_case

    return register


def clusters(rng: Generator, noise: np.ndarray, k: int) -> np.ndarray:
    return noise + 2 * rng.normal(size=(k, noise.shape[1]))[rng.integers(k, size=len(noise))]


def factor_rows(rng: Generator, n: int, d: int, k: int) -> np.ndarray:
    return rng.normal(size=(n, d)) + rng.normal(size=(n, k)) @ rng.normal(size=(k, d))


def chain(rng: Generator, n: int, d: int) -> np.ndarray:
    """Standardised columns, each of which depends on the one before."""
    X = rng.normal(size=(n, d))
    for j in range(1, d):
        X[:, j] += 0.5 * X[:, j - 1]
    return stats.zscore(X)


def unit_atoms(rng: Generator, k: int, d: int) -> np.ndarray:
    atoms = rng.normal(size=(k, d))
    return atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


def sums_of_atoms(rng: Generator, n: int, atoms: np.ndarray) -> np.ndarray:
    """Each row has about one atom for every eight columns, and some noise."""
    k, d = atoms.shape
    codes = 4 * rng.laplace(size=(n, k)) * (rng.random((n, k)) < max(d / 8, 1) / k)
    return codes @ atoms + 0.2 * rng.normal(size=(n, d))


def in_batches(kind: type) -> type:
    """The class, with a `fit` that is ten calls of `partial_fit`."""

    def fit(self: Any, X: np.ndarray) -> Any:
        model = clone(self)
        for batch in np.array_split(X, 10):
            model.partial_fit(batch)
        vars(self).update(vars(model))
        return self

    return type(kind.__name__, (kind,), {"fit": fit})


@cases(
    "GaussianMixture",
    (100, 2, 2, "full"),
    (300, 2, 3, "full"),
    (10_000_000, 2, 2, "spherical"),
    (20_000, 3, 1000, "diag"),
    (10_000, 3, 200, "full"),
    (50_000, 17, 10, "full"),
    (50_000, 17, 10, "tied"),
    (200, 17, 2, "diag"),
    (10_000, 100, 5, "full"),
    (20_000, 100, 50, "spherical"),
    (2000, 500, 2, "full"),
    (5000, 500, 5, "tied"),
    (100, 500, 2, "diag"),
    (10_000, 500, 20, "diag"),
)
def gaussian_mixture(rng: Generator, n: int, d: int, k: int, shape: str) -> Case:
    """Each side's own start, and five iterations."""
    options = {"covariance_type": shape, "tol": 0, "max_iter": 5, "random_state": 0}
    ours, peer = (module.GaussianMixture(k, **options) for module in (unnorm, mixture))
    return Case(clusters(rng, rng.normal(size=(n, d)), k), ours, [peer])


@cases(
    "StudentMixture",
    *[(100, 2, 2), (1000, 5, 3), (200_000, 2, 2), (10_000, 3, 20), (20_000, 17, 5), (5000, 100, 2)],
)
def student_mixture(rng: Generator, n: int, d: int, k: int) -> Case:
    from studenttmixture import EMStudentMixture

    class InDouble(EMStudentMixture):
        """The peer refuses float32, so its users must convert."""

        def check_fitting_data(self, X: np.ndarray) -> Any:
            return super().check_fitting_data(np.asarray(X, float))

        def check_inputs(self, X: np.ndarray) -> Any:
            return super().check_inputs(np.asarray(X, float))

    noise = rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(5, (n, 1)) / 5)
    ours, peer = unnorm.StudentMixture(k, random_state=0), InDouble(k, fixed_df=False)
    return Case(clusters(rng, noise, k), ours, [peer], lambda model, X: -model.score(X))


@cases("select_mixture", (100, 2, 2), (300, 5, 3), (2000, 3, 5), (500, 15, 3))
def mixture_selection(rng: Generator, n: int, d: int, k: int) -> Case:
    ours = partial(unnorm.select_mixture, covariance_types="all", random_state=0)
    peer = InR("mclust", "Mclust(x, verbose = FALSE)")
    return Case(clusters(rng, rng.normal(size=(n, d)), k), SimpleNamespace(fit=ours), [peer])


LINEAR = [
    (100, 3, 1),
    (10_000_000, 2, 1),
    (1_000_000, 3, 2),
    (500_000, 17, 5),
    (100, 100, 10),
    (100_000, 100, 10),
    (20_000, 500, 2),
    (20_000, 500, 100),
    (1000, 500, 10),
    (100, 500, 5),
    (200, 20_000, 10),
]


def too_wide_to_score(d: int) -> tuple[str, ...]:
    """scikit-learn would form a matrix of the columns squared."""
    return ("score_samples",) * (d > 1000)


# More cells would take scikit-learn minutes.
@cases("FactorAnalysis", *((min(n, 5_000_000 // d), d, k) for n, d, k in LINEAR), (500, 25, 5))
def factor_analysis(rng: Generator, n: int, d: int, k: int) -> Case:
    ours, *peers = (module.FactorAnalysis(k, random_state=0) for module in (unnorm, decomposition))
    if 2 * k < d < min(n, 500):
        peers.append(InR("stats", f'factanal(x, {k}, rotation = "none")'))
    return Case(factor_rows(rng, n, d, k), ours, peers, left_out=too_wide_to_score(d))


@cases(
    "PCA",
    *LINEAR,
    (6000, 3000, 40),
    *[(n, d, k, s) for s in ("falling", "flat") for n, d, k in [(1000, 500, 10), (6000, 3000, 40)]],
)
def pca(rng: Generator, n: int, d: int, k: int, spectrum: str = "planted") -> Case:
    """Falling variances are 1, 1/2, 1/3 and so on. On a flat spectrum scikit-learn's default, a
    randomised solver, does not find the axes, so it is given an exact one."""
    X = factor_rows(rng, n, d, k) if spectrum == "planted" else rng.normal(size=(n, d))
    if spectrum == "falling":
        X /= np.sqrt(np.arange(1, d + 1))
    solver = "covariance_eigh" if spectrum == "flat" else "auto"
    peer = decomposition.PCA(k, svd_solver=solver, random_state=0)
    return Case(X, unnorm.PCA(k, random_state=0), [peer], left_out=too_wide_to_score(d))


@cases("PCA.partial_fit", (200, 5, 2), (100_000, 17, 5), (20_000, 200, 20), (3000, 2000, 10))
def incremental_pca(rng: Generator, n: int, d: int, k: int) -> Case:
    ours, peer = (in_batches(kind)(k) for kind in (unnorm.PCA, decomposition.IncrementalPCA))
    others = "score_samples", "transform", "inverse_transform"
    return Case(factor_rows(rng, n, d, k), ours, [peer], left_out=others)


@cases(
    "PCA.sparse",
    (200, 100, 2),
    (10_000, 400, 10),
    (50_000, 1000, 10),
    (2000, 50_000, 10),
    (20_000, 10_000, 30),
)
def sparse_pca(rng: Generator, n: int, d: int, k: int) -> Case:
    """Counts of 30 words a row, by Zipf's law."""
    places = np.repeat(np.arange(n), 30), (d ** rng.random(30 * n)).astype(int) - 1
    X = sparse.csr_array((np.ones(30 * n), places), (n, d))
    peer = decomposition.PCA(k, random_state=0)
    return Case(X, unnorm.PCA(k), [peer], left_out=("score_samples", "inverse_transform"))


@cases(
    "Whitening", (100, 3), (1_000_000, 3), (500_000, 17), (50_000, 100), (10_000, 500), (600, 500)
)
def whitening(rng: Generator, n: int, d: int) -> Case:
    """Of all the components. `Whitening` finds every variance, so a few are work for `PCA`."""
    peer = decomposition.PCA(whiten=True)
    return Case(factor_rows(rng, n, d, 2), unnorm.Whitening(), [peer], left_out=("score_samples",))


@cases(
    "ICA",
    *[(100, 2, 2), (1000, 3, 3), (500, 10, 10), (500_000, 3, 3), (5000, 20, 20)],
    *[(50_000, 32, 32), (20_000, 64, 64), (10_000, 300, 10), (300, 2000, 5)],
)
def ica(rng: Generator, n: int, d: int, k: int) -> Case:
    def contrast(model: Any, X: np.ndarray) -> float:
        sources = stats.zscore(model.transform(X).astype(float))
        return float(np.logaddexp(sources, -sources).mean())

    X = rng.laplace(size=(n, k)) @ rng.normal(size=(k, d)) + 0.01 * rng.normal(size=(n, d))
    peer = decomposition.FastICA(k, whiten_solver="eigh" if n > d else "svd", random_state=0)
    return Case(X, unnorm.ICA(k, random_state=0), [peer], contrast)


def lasso_cost(model: Any, X: np.ndarray) -> float:
    X, atoms = X.astype(float), model.components_.astype(float)
    codes = decomposition.sparse_encode(X, atoms, algorithm="lasso_cd", alpha=1)
    return float(np.sum((X - codes @ atoms) ** 2) / 2 + abs(codes).sum())


@cases("SparseCoding", (50, 4, 3), (200, 10, 10), (5000, 8, 16), (1000, 64, 100), (100, 500, 10))
def sparse_coding(rng: Generator, n: int, d: int, k: int) -> Case:
    """From the same atoms, to the cost at which the peer stops, after 20 iterations at most."""
    X = sums_of_atoms(rng, n, unit_atoms(rng, k, d))
    start = X[:k] / np.linalg.norm(X[:k], axis=1, keepdims=True)
    options = {"dict_init": start, "transform_algorithm": "lasso_cd", "random_state": 0}
    peer = decomposition.DictionaryLearning(
        k, fit_algorithm="cd", max_iter=20, code_init=np.zeros((n, k)), **options
    )
    return Case(X, unnorm.SparseCoding(k, **options), [peer], lasso_cost)


@cases("SparseCoding.partial_fit", (200, 8, 4), (5000, 16, 32), (2000, 64, 128), (500, 500, 10))
def online_sparse_coding(rng: Generator, n: int, d: int, k: int) -> Case:
    """From each side's own start, to the cost at which the peer's pass ends. By default ours goes
    further, as it refits all the rows while they are few."""
    ours = in_batches(unnorm.SparseCoding)(k, random_state=0)
    learner = in_batches(decomposition.MiniBatchDictionaryLearning)
    peer = learner(k, fit_algorithm="cd", random_state=0)
    X = sums_of_atoms(rng, n, unit_atoms(rng, k, d))
    return Case(X, ours, [peer], lasso_cost, left_out=("transform", "inverse_transform"))


CODES = [
    (1, 64, 128),
    (100, 4, 8),
    (20_000, 8, 16),
    (5000, 64, 256),
    (200, 256, 1024),
    (500, 2000, 50),
]


@cases("sparse_encode", *((*shape, way) for way in ("lasso", "omp") for shape in CODES))
def sparse_encoding(rng: Generator, n: int, d: int, k: int, way: str) -> Case:
    import spams

    atoms, most = unit_atoms(rng, k, d), min(max(d // 8, 1), k // 2)

    def by_spams(X: np.ndarray) -> Any:
        D = np.asfortranarray(atoms.T, X.dtype)
        if way == "omp":
            # Without both zeros, its float32 codes are at times cut short, or empty.
            return spams.omp(X.T, D, L=most, eps=0.0, lambda1=0.0)
        return spams.lasso(X.T, D=D, lambda1=1)

    def by(module: Any) -> Callable[[np.ndarray], Any]:
        omp = {"algorithm": "omp", "n_nonzero_coefs": most}
        options = omp if way == "omp" else {"algorithm": "lasso_cd", "alpha": 1}
        return lambda X: module.sparse_encode(X, atoms.astype(X.dtype, copy=False), **options)

    ours, *peers = (SimpleNamespace(transform=f) for f in (by(unnorm), by(decomposition), by_spams))
    return Case(sums_of_atoms(rng, n, atoms), ours, peers)


@cases("gaussian_graph", (100, 3), (100, 20), (200_000, 20), (1000, 100), (100, 200), (2000, 400))
def gaussian_graph(rng: Generator, n: int, d: int) -> Case:
    """The two minimise different losses, under a penalty at which each finds about the chain."""
    peer = SimpleNamespace(fit=covariance.GraphicalLasso(0.3).fit)
    return Case(chain(rng, n, d), unnorm.ExponentialFamily(alpha=0.3), [peer])


@cases("ising_graph", (100, 3), (500, 10), (50_000, 10), (2000, 50), (200, 150))
def ising_graph(rng: Generator, n: int, d: int) -> Case:
    """A path of ten penalties. The peer regresses each column on the others."""
    ours = unnorm.ExponentialFamily("ising", alpha=np.geomspace(0.1, 0.02, 10))
    path = "lambda = 0.1 * 0.2^(0:9 / 9), standardize = FALSE"
    peer = InR("glmnet", f'for (j in 1:{d}) glmnet(x[, -j], x[, j], "binomial", {path})')
    return Case((chain(rng, n, d) > 0).astype(float), ours, [peer])


@cases("parallel_analysis", (100, 5), (500, 25), (20_000, 10), (1000, 100))
def parallel_analysis(rng: Generator, n: int, d: int) -> Case:
    """With the peer's 20 draws."""
    ours = SimpleNamespace(fit=partial(unnorm.parallel_analysis, n_draws=20))
    peer = InR("psych", 'capture.output(fa.parallel(x, fa = "fa", plot = FALSE))')
    return Case(factor_rows(rng, n, d, 2), ours, [peer])


@cases("denoise", (32, 32), (16, 400), (128, 128))
def denoising(rng: Generator, n: int, d: int) -> Case:
    """The rows are those of a noisy piece of a photograph."""
    import bm3d
    from skimage import data

    deviation = 25 / 255
    noisy = data.camera()[100 : 100 + n, 100 : 100 + d] / 255 + rng.normal(0, deviation, (n, d))
    ours, peer = (
        SimpleNamespace(transform=lambda X, f=f: f(X, deviation))
        for f in (unnorm.vision.denoise, bm3d.bm3d)
    )
    return Case(noisy, ours, [peer])


@cases("polychoric", (100, 3), (500, 20), (100_000, 5), (1000, 60))
def polychoric(rng: Generator, n: int, d: int) -> Case:
    X = np.digitize(chain(rng, n, d), [-1, -0.3, 0.3, 1]).astype(float)
    peer = InR("lavaan", f'lavCor(as.data.frame(x), ordered = paste0("V", 1:{d}))')
    return Case(X, SimpleNamespace(fit=unnorm.polychoric), [peer])
