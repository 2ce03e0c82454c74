"""Sparse coding."""

import warnings
from contextlib import nullcontext
from ctypes import c_char_p
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.utils import Tags, check_array

from ._arguments import Array, RandomState, check_among, real, seed_from, size, unmasked, whole
from ._attributes import FittedArray
from ._compressed import SPARSE_FORMATS
from ._data import Data, is_plain, masked_as_nan
from ._describe import describe
from ._em import EM
from ._estimator import Estimator, FitWarning
from ._interrupt import interruptible
from ._library import (
    Address,
    Double,
    Enum,
    Handle,
    Int,
    Pointer,
    Seed,
    address_of,
    function,
    result_of,
)
from ._model import Model, row_function
from ._names import renaming
from ._partial_fit import PartialFitMixin
from ._settings import Switch
from ._stream import Rows
from ._transformer import InvertibleTransformer, transform_with

_reconstruct = row_function("sparse_coding_reconstruct")
_impute = row_function("impute")
_largest_alpha = function("sparse_coding_largest_alpha", Pointer, Pointer, Pointer)
_encode = function("sparse_coding_encode", Pointer, Pointer, Enum, Pointer)
_encode_with_atoms = function(
    "sparse_encode",
    *(Address, Address, Int, c_char_p, Double, Double, Enum, Int, Double, Enum),
    *(Address, Int, Address),
)
_count_codes = function("codes_count", Pointer, returns=Int)
_get_codes = function("codes_get", Pointer, Pointer, Int, Pointer, Pointer, Int)
_sample = function("sample", Pointer, Int, Seed, Pointer, Int)

_LASSO = ("map", "laplace")
#: scikit-learn's solvers of the lasso all have the same answer.
_LASSO_SOLVERS = ("lasso_lars", "lasso_cd")

#: Rows times atoms times columns. A smaller job is over before Ctrl-C could be watched for.
_SMALL_JOB = 100_000


class _Codes(Handle):
    """``_Codes(_encode, model, data, precision)``: compressed sparse rows."""

    _free = function("codes_free", Pointer, returns=None)

    def to_scipy(self, shape: tuple[int, int], dtype: Any) -> csr_array:
        count = _count_codes(self)
        starts = np.empty(shape[0] + 1, np.int64)
        atoms, values = np.empty(count, np.int32), np.empty(count)
        _get_codes(self, starts, starts.size, atoms, values, count)
        narrowest = starts.astype(np.int32 if count < 2**31 else np.int64, copy=False)
        return csr_array((values.astype(dtype, copy=False), atoms, narrowest), shape=shape)


def _own_alpha(model: Model) -> float | None:
    alpha = model.number("encoder_alpha")
    return alpha if alpha >= 0 else None


def _is_empty(codes: Any) -> bool:
    if isinstance(codes, np.ndarray):
        return not (np.count_nonzero(codes[:10]) or codes.any())
    return not codes.nnz


def _warn_of_no_codes(model: Model, data: Data, alpha: float) -> None:
    with interruptible():
        largest = result_of(_largest_alpha, Double, model, data)
    if largest:
        text = (
            f"every code is zero at alpha = {alpha:g}; "
            f"the largest useful alpha for these rows is {largest:g}"
        )
        warnings.warn(FitWarning(text, "collapsed"), stacklevel=3)


@dataclass(repr=False, eq=False)
class SparseCoding(InvertibleTransformer, PartialFitMixin):
    """Learn a dictionary in which each row is the sum of a few atoms.

    The codes v of a row x minimise ``|x - v @ components_|² / 2 + alpha * Σ|v|``, and the fit
    minimises the mean of that cost over atoms of unit length. NaN marks a missing cell.

    Parameters
    ----------
    n_components : int, optional
        The number of atoms. The default is that of ``dict_init``, or one for each feature.
    alpha : float, default=1
        As in scikit-learn's ``DictionaryLearning``, and ``lambda1`` in SPAMS.
    prior : {"laplace", "cauchy"}, default="laplace"
        The Cauchy prior's penalty is ``alpha * Σ log(1 + (v / cauchy_scale)²)``. Its codes are
        small rather than zero.
    positive_code, positive_dict : bool, default=False
        Keep the codes, or the atoms, from being negative.
    cauchy_scale : float, default=1
    batch_size : int, optional
        Learn from minibatches of this many rows, which is much quicker on large data; 1,000 is a
        good size. An iteration is then a pass over the rows, or over 32 MiB of them.
    dict_init : array-like of shape (n_components, n_features), optional
        The starting atoms. The default is rows of the data, or their principal axes if those do
        better.
    n_init : int, default=1
        Keep the best of this many starts.
    transform_algorithm : {"map", "omp"}, default="map"
        Encode with the cost of the fit, or by orthogonal matching pursuit. ``"lasso_lars"`` and
        ``"lasso_cd"`` mean ``"map"``.
    transform_alpha : float, optional
        Encode with this in place of ``alpha``.
    transform_n_nonzero_coefs : int, optional
        Pursuit stops at this many atoms; by default, a tenth of the features.
    transform_residual : float, optional
        Pursuit stops once a row's squared error is at most this.
    sparse_output : bool, default=False
        ``transform`` gives a ``scipy.sparse.csr_array``, without ever forming the dense codes.
    fit_algorithm, transform_max_iter, n_jobs : ignored
        scikit-learn's hints to its solvers. The codes here are always run to their minimum.
    max_iter : int, default=1000
    tol : float, optional
        Stop when an iteration gains less than this share of the cost. The default is 1e-6, or 1e-4
        with minibatches. Without them, it shrinks where ``alpha`` is small beside the codes.
    random_state : int, RandomState or Generator, optional
    warm_start : bool, default=False
        Carry on from the last fit.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The atoms, or projective fields. From the default start, the strongest come first.
    usage_ : ndarray of shape (n_components,)
        The share of rows that use each atom.
    code_scales_ : ndarray of shape (n_components,)
        The root mean square of each code.
    noise_variance_ : float
        The mean square of the residual.
    n_replaced_ : int
        How often an unused or duplicate atom was replaced from the data.
    n_iter_ : int
    converged_ : bool
    objective_trace_ : ndarray
        The mean cost. With minibatches it is measured on a fixed sample of 2,048 rows, as are
        ``usage_``, ``code_scales_`` and ``noise_variance_``.
    """

    n_components: int | None = None
    alpha: float = 1.0
    prior: str = "laplace"
    positive_code: bool = False
    positive_dict: bool = False
    _: KW_ONLY
    cauchy_scale: float = 1.0
    batch_size: int | None = None
    dict_init: ArrayLike | None = None
    n_init: int = 1
    transform_algorithm: str = "map"
    transform_alpha: float | None = None
    transform_n_nonzero_coefs: int | None = None
    transform_residual: float | None = None
    sparse_output: bool = False
    fit_algorithm: str = "lars"
    transform_max_iter: int = 1000
    n_jobs: int | None = None

    _kind = "sparse_coding"
    _c_names = {
        "positive_code": Switch("code_signs", off="any", on="non_negative"),
        "positive_dict": Switch("atom_signs", off="any", on="non_negative"),
        "transform_algorithm": "encoder",
        "transform_alpha": "encoder_alpha",
        "transform_n_nonzero_coefs": "n_nonzero",
        "transform_residual": "residual",
    }
    components_ = FittedArray("atoms")
    _n_replaced = FittedArray("n_replaced")

    @property
    def n_replaced_(self) -> int:
        return int(self._n_replaced)

    def _options(self) -> dict[str, Any]:
        algorithm, alpha = self.transform_algorithm, self.transform_alpha
        encoders = describe(self._kind).options["encoder"].choices
        check_among("the algorithm", algorithm, *encoders, *_LASSO_SOLVERS)
        if alpha is not None and not 0 <= real("transform_alpha", alpha) < np.inf:
            raise ValueError(f"transform_alpha must be finite and 0 or more, not {alpha!r}")
        return super()._options() | {"encoder": "map" if algorithm in _LASSO_SOLVERS else algorithm}

    def _configure(self, model: Model) -> None:
        check_among("fit_algorithm", self.fit_algorithm, "lars", "cd")
        super()._configure(model)

    def _start(self, model: Model) -> None:
        if self.dict_init is not None:
            with renaming(lambda: {"atoms": "dict_init"}):
                model.set("atoms", self.dict_init)

    def _estimator(self) -> Estimator:
        estimator = EM(self.n_init)
        estimator.set_batch_size(self.batch_size)
        return estimator

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        return super()._parameters_of(model) | {"transform_alpha": _own_alpha(model)}

    def transform(self, X: Rows) -> Any:
        """The codes, of shape (n_samples, n_components), in the precision of ``X``."""
        model, data = self._current_model(), self._fitted_data(X)
        shape = data.n_rows, model.size("n_components")
        if self.sparse_output:
            with interruptible():
                codes = _Codes(_encode, model, data, data.is_float32).to_scipy(shape, data.dtype)
        else:
            codes = transform_with(model, data, shape[1])
        if _is_empty(codes) and (model.choice("encoder"), model.choice("prior")) == _LASSO:
            _warn_of_no_codes(model, data, _own_alpha(model) or model.number("alpha"))
        return codes

    def inverse_transform(self, X: Any) -> Array:
        """The rows that have these codes, which may be dense or sparse."""
        if hasattr(X, "tocsr"):
            codes = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32])
            return np.asarray(codes @ self.components_, codes.dtype)
        return super().inverse_transform(X)

    def _rows_by(self, declared: Any, X: Rows) -> Array:
        data = self._fitted_data(X)
        rows = self._current_model().apply(declared, data, self.n_features_in_)
        return rows.astype(data.dtype, copy=False)

    def reconstruct(self, X: Rows) -> Array:
        """Each row as its codes give it back, which removes noise and fills missing cells."""
        return self._rows_by(_reconstruct, X)

    def impute(self, X: Rows) -> Array:
        """A copy of ``X`` with each NaN taken from the row's reconstruction."""
        return self._rows_by(_impute, X)

    def score(self, X: Rows, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """The negated mean cost, which compares dictionaries at one ``alpha`` and ``prior``."""
        return -EM().objective(self._fitted_model(), self._fitted_data(X, sample_weight))

    def sample(self, n_samples: int = 1, random_state: RandomState = None) -> Array:
        """Draw independent causes from the prior, mix the atoms by them, and add the noise.

        Laplace causes have the sizes in ``code_scales_``, and Cauchy ones have ``cauchy_scale``.
        """
        model = self._fitted_model()
        rows = np.empty((whole("n_samples", n_samples), self.n_features_in_))
        seed = seed_from(self.random_state if random_state is None else random_state)
        _sample(model, len(rows), seed, rows, rows.size)
        return rows

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def sparse_encode(
    X: ArrayLike,
    dictionary: ArrayLike,
    *,
    alpha: float | None = None,
    algorithm: str = "map",
    prior: str = "laplace",
    cauchy_scale: float = 1.0,
    positive: bool = False,
    n_nonzero_coefs: int | None = None,
    residual: float | None = None,
    sparse_output: bool = False,
    gram: object = None,
    cov: object = None,
    copy_cov: object = True,
    init: object = None,
    max_iter: object = None,
    n_jobs: object = None,
    check_input: object = True,
    verbose: object = 0,
) -> Any:
    """Find the codes v that minimise ``|x - v @ dictionary|² / 2 + alpha * Σ|v|`` for each row x.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        NaN marks a missing cell. float32 sets the precision of the arithmetic.
    dictionary : array-like of shape (n_components, n_features)
        Atoms of any length. Pursuit compares them at unit length.
    alpha : float, default=1
        As in scikit-learn's function of this name, and ``lambda1`` in SPAMS.
    algorithm : {"map", "omp"}, default="map"
        The minimum of the cost, or orthogonal matching pursuit. ``"lasso_lars"`` and ``"lasso_cd"``
        mean ``"map"``.
    prior : {"laplace", "cauchy"}, default="laplace"
    cauchy_scale : float, default=1
        As in `SparseCoding`.
    positive : bool, default=False
        Keep the codes from being negative.
    n_nonzero_coefs : int, optional
        Pursuit stops at this many atoms; by default, a tenth of the features.
    residual : float, optional
        Pursuit stops once a row's squared error is at most this.
    sparse_output : bool, default=False
        Give a ``scipy.sparse.csr_array``, without ever forming the dense codes.
    gram, cov, copy_cov, init, max_iter, n_jobs, check_input, verbose : ignored
        scikit-learn's hints to its solvers, which do not change the answer.

    Returns
    -------
    ndarray or csr_array of shape (n_samples, n_components)
    """
    for name, switch in ("positive", positive), ("sparse_output", sparse_output):
        if not isinstance(switch, (int, np.bool_, Real)) and switch is not None:
            raise ValueError(f"{name} must be True or False, not {switch!r}")
    rows: Any = X
    atoms: Any = dictionary
    if not is_plain(rows):
        rows = check_array(
            masked_as_nan(X),
            accept_sparse=SPARSE_FORMATS,
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
        )
    if not is_plain(atoms):
        atoms = check_array(unmasked("dictionary", dictionary), input_name="dictionary")
    if rows.shape[1] != atoms.shape[1]:
        raise ValueError(f"X has {rows.shape[1]} columns, but the dictionary has {atoms.shape[1]}")
    check_among("the algorithm", algorithm, "map", "omp", *_LASSO_SOLVERS)
    check_among("prior", prior, "laplace", "cauchy")
    alpha = 1 if alpha is None else real("alpha", alpha)
    pursues = algorithm == "omp"
    unused = {
        "alpha": pursues and alpha != 1,
        "prior": pursues and prior != "laplace",
        "cauchy_scale": (pursues or prior != "cauchy") and cauchy_scale != 1,
        "n_nonzero_coefs": not pursues and n_nonzero_coefs is not None,
        "residual": not pursues and residual is not None,
    }
    for name in filter(unused.get, unused):
        text = f"{name} has no effect with algorithm={algorithm!r}, prior={prior!r}; leave it out"
        warnings.warn(FitWarning(text, "mismatch"), stacklevel=2)

    data, shape = Data(rows), (rows.shape[0], len(atoms))
    method = "omp" if pursues else prior
    atoms = np.ascontiguousarray(atoms if atoms.flags.aligned else atoms.copy(), np.float64)
    arguments = (
        data,
        address_of(atoms),
        len(atoms),
        method.encode(),
        alpha,
        real("cauchy_scale", cauchy_scale),
        bool(positive),
        size("n_nonzero_coefs", n_nonzero_coefs),
        0 if residual is None else real("residual", residual),
        data.is_float32,
    )
    with nullcontext() if shape[0] * atoms.size < _SMALL_JOB else interruptible():
        if sparse_output:
            codes = _Codes(_encode_with_atoms, *arguments, None, 0).to_scipy(shape, data.dtype)
        else:
            codes = np.empty(shape, data.dtype)
            _encode_with_atoms(*arguments, address_of(codes), codes.size, None)
    if method == "laplace" and _is_empty(codes):
        model = Model.create("sparse_coding", n_features=data.n_cols)
        model.set_choice("code_signs", "non_negative" if positive else "any")
        model.set("atoms", atoms)
        _warn_of_no_codes(model, data, alpha)
    return codes
