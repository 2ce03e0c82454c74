"""What all models share.

A model is a dataclass, whose fields are its scikit-learn parameters. It names its C kind, and takes
the rest from the library's description of that kind: a field that is named as a size or an option
sets it, and each array ``name`` is the attribute ``name_``. A class states only the exceptions.
"""

import copy
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _storage
from ._arguments import Array, check_scalars, doubles, whole
from ._attributes import FittedArray, fitted_number
from ._compressed import SPARSE_FORMATS
from ._data import Data, is_plain, masked_as_nan
from ._describe import AFTER_FIT, OF_FIT, STRUCTURAL, describe
from ._estimator import Estimator, Report
from ._interrupt import interruptible
from ._model import Model
from ._names import renaming
from ._settings import Setting, Switch, settings_of
from ._shard import Shard, SharedData
from ._stream import Encode, Rows, open_data

if TYPE_CHECKING:
    from typing_extensions import Self

_FLOATS = np.dtype(np.float64), np.dtype(np.float32)
#: The attributes whose last axis runs over the features, in every model.
_BY_FEATURE = "mean_", "means_", "components_"


def _is_plain_sparse(X: Any) -> bool:
    """As `is_plain`, for a sparse matrix."""
    is_compressed = issparse(X) and X.format in SPARSE_FORMATS and X.ndim == 2
    return bool(is_compressed and X.dtype in _FLOATS and min(X.shape) > 0)


class BaseModel(BaseEstimator):
    """A scikit-learn estimator over a C model."""

    #: The C kind. `unnorm.load` gives this class for it, when the file names no class.
    _kind: ClassVar[str]
    #: The size or option of each parameter that C names otherwise.
    _c_names: ClassVar[dict[str, str | Switch]] = {}
    #: Arrays that get no attribute of their own name, being internal or given in another form.
    _unexposed_arrays: ClassVar[tuple[str, ...]] = ()
    #: What a file holds in place of an argument that it cannot, where the default would mislead.
    _placeholders: ClassVar[dict[str, Any]] = {}
    _model: Model
    #: The parameters as they were when the model was created.
    _created_with: dict[str, Any]
    #: Arrays that were assigned with no fit, by attribute, for as long as they make no model.
    _assigned: Mapping[str, Array] = MappingProxyType({})
    #: A model from another language, which may hold settings that no parameter stands for; and the
    #: blank model of the parameters that were read from it.
    _origin: tuple[Model, bytes] | None = None
    #: Those of its options that outlast a change of parameters, and a clone.
    _unnamed_options: Mapping[str, float] = MappingProxyType({})

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "_kind" not in vars(cls):
            return
        declared = {array.name for array in cls._array_attributes().values()}
        for name, dimensions in describe(cls._kind).arrays.items():
            if name not in (*declared, *cls._unexposed_arrays) and not hasattr(cls, f"{name}_"):
                array = FittedArray(name)
                array.__set_name__(cls, f"{name}_")
                setattr(cls, f"{name}_", array if dimensions else fitted_number(name))

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn reads the signature anew each time, which is a quarter of a small fit."""
        return cast(list[str], super()._get_param_names())

    @classmethod
    def _settings(cls) -> list[Setting]:
        return settings_of(cast(type, cls))

    def _sizes(self) -> dict[str, int]:
        """The sizes that the parameters ask for, by their names in C; 0 is automatic."""
        return {s.name: s.value_for_c(self) for s in self._settings() if not s.option}

    def _options(self) -> dict[str, Any]:
        """The options that the parameters ask for, by their names in C."""
        return {s.name: s.value_for_c(self) for s in self._settings() if s.option}

    def _sized_model(self, n_features: int) -> Model:
        """A blank C model of the right sizes."""
        return Model.create(self._kind, n_features=n_features, **self._sizes())

    def _set_options_by_role(self, model: Model, *roles: int) -> None:
        options = {n: o for n, o in describe(self._kind).options.items() if o.role in roles}
        values = self._options() if options else {}
        for name, option in options.items():
            if name in values:
                (model.set_choice if option.choices else model.set_number)(name, values[name])

    def _create(self, n_features: int) -> Model:
        """A blank C model, with all that a warm start cannot change."""
        model = self._sized_model(n_features)
        self._set_options_by_role(model, STRUCTURAL)
        return model

    def _configure(self, model: Model) -> None:
        """Set the other options of a blank model, or of one that a warm start carries on."""
        self._set_options_by_role(model, OF_FIT, AFTER_FIT)

    def _attach(self, model: Model) -> None:
        """Give the model its callbacks: before a fit, and after loading or unpickling."""

    def _start(self, model: Model) -> None:
        """Set the caller's starting arrays in a blank model."""

    def _estimator(self) -> Estimator:
        """The C estimator, with the options of its method."""
        raise NotImplementedError

    @classmethod
    def _describes(cls, model: Model) -> bool:
        """Among classes that share a kind, whether this is the one for a model saved from C."""
        return True

    @classmethod
    def _migrated(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """A file's constructor arguments, in the terms of this release."""
        return stored

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        """The constructor's arguments for a model that was saved from another language."""
        return {s.parameter: s.value_from_c(model) for s in cls._settings()}

    @classmethod
    def _unnamed_options_of(cls, model: Model) -> dict[str, float]:
        """The options of such a model that its arguments would not give it again."""
        return {}

    @classmethod
    def _array_attributes(cls) -> dict[str, FittedArray]:
        members = (member for base in reversed(cls.__mro__) for member in vars(base).items())
        return {name: array for name, array in members if isinstance(array, FittedArray)}

    @classmethod
    def _attribute_names(cls) -> dict[str, str]:
        """The public attribute for each of the C model's arrays that has one."""
        arrays = cls._array_attributes()
        return {array.name: name for name, array in arrays.items() if name[0] != "_"}

    def _rows(self, X: ArrayLike, reset: bool) -> Array:
        """``X`` as a dense or sparse matrix of floats or doubles. The library checks the cells."""
        plain: Any = X
        if (is_plain(X) or _is_plain_sparse(X)) and not hasattr(self, "feature_names_in_"):
            if reset:
                self.n_features_in_ = plain.shape[1]
            if plain.shape[1] == getattr(self, "n_features_in_", None):
                return cast(Array, plain)
        rows: Array = validate_data(
            self,
            masked_as_nan(X),
            reset=reset,
            accept_sparse=SPARSE_FORMATS,
            dtype=list(_FLOATS),
            ensure_all_finite=False,
        )
        return rows

    def _encoder(self, reset: bool) -> Encode | None:
        """What turns labels into numbers before `_rows` sees them, for a model that takes any."""
        return None

    def fit(
        self, X: Rows | Shard, y: object = None, sample_weight: ArrayLike | None = None
    ) -> "Self":
        """Fit the model.

        A fit that fails leaves the estimator as it was. Ctrl-C keeps the model reached so far,
        which ``warm_start=True`` carries on.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Arrays of float32 or float64 are not copied, and set the precision of the arithmetic.
            An HDF5 or Zarr array is read in slices, and a function is called for each pass over
            the batches that it yields. A `Shard` shares the fit between processes.
        y : ignored
        sample_weight : array-like of shape (n_samples,), optional
            Frequencies: a row of weight 3 counts as three rows.

        Returns
        -------
        self
        """
        self._fit_rows(X, sample_weight).warn(stacklevel=2)
        return self

    def _fit_rows(
        self,
        X: Rows | Shard,
        sample_weight: ArrayLike | None,
        annotate: Callable[[Data], Data] = lambda data: data,
    ) -> Report:
        """``annotate`` gives the rows their labels or groups."""
        with interruptible(), self._unchanged_on_error(), renaming(self._attribute_names):
            data = annotate(self._data_to_fit(X, sample_weight))
            return self._fit(self._model_to_fit(data.n_cols), data)

    def _data_to_fit(self, X: Rows | Shard, sample_weight: ArrayLike | None) -> Data:
        return self._open_to_fit(X, sample_weight, reset=not self._is_warm())

    def _open_to_fit(self, X: Rows | Shard, sample_weight: ArrayLike | None, reset: bool) -> Data:
        check, encode = partial(self._rows, reset=reset), self._encoder(reset)
        if isinstance(X, Shard):
            return SharedData(X, sample_weight, check, encode)
        return open_data(X, sample_weight, check, encode)

    @contextmanager
    def _unchanged_on_error(self) -> Iterator[None]:
        before = vars(self).copy()
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _is_warm(self) -> bool:
        warm_start = getattr(self, "warm_start", False)
        if not isinstance(warm_start, bool):
            check_scalars(type(self), vars(self))
        return bool(warm_start) and self.__sklearn_is_fitted__()

    def _set_options(self, model: Model) -> None:
        self._configure(model)
        for name, value in self._unnamed_options.items():
            model.set_number(name, value)

    def _blank_model(self, n_features: int) -> Model:
        check_scalars(type(self), vars(self))
        model = self._create(n_features)
        self._set_options(model)
        return model

    def _keeps_its_form(self, n_features: int) -> bool:
        """Whether the parameters still ask for the sizes and form that the model has."""
        creator = copy.copy(self).set_params(**self._created_with)
        created: Model = creator._create(n_features)
        return self._create(n_features).to_bytes() == created.to_bytes()

    def _model_to_carry_on(self, n_features: int) -> Model:
        if not self._keeps_its_form(n_features):
            raise ValueError("a warm start cannot change the model's sizes or form; fit afresh")
        return self._model.clone()

    def _model_to_fit(self, n_features: int) -> Model:
        """A loaded model is fitted as C would fit it, until a parameter asks for another."""
        check_scalars(type(self), vars(self))
        self.__dict__.pop("_assigned", None)
        if self._origin and self._origin[1] != self._blank_model(n_features).to_bytes():
            del self._origin
        if self._is_warm():
            model = self._model_to_carry_on(n_features)
        else:
            model = self._origin[0].clone() if self._origin else self._create(n_features)
        self._created_with = self.get_params(deep=False)
        model.text = ""
        if not self._origin:
            self._set_options(model)
        self._attach(model)
        if not self._is_warm():
            self._start(model)
        return model

    def _fit(self, model: Model, data: Data) -> Report:
        report = self._estimator().fit(model, data)
        self._model = model
        return report

    def _assign(self, attribute: str, values: ArrayLike) -> None:
        array = doubles(values, attribute).copy()
        array.flags.writeable = False
        with self._unchanged_on_error():
            earlier = {name: kept for name, kept in self._assigned.items() if name != attribute}
            self._assigned = earlier | {attribute: array}
            self._assemble()

    def _assemble(self) -> str | None:
        """Make the assigned arrays the model if they suffice; if not, name something they lack."""
        arrays = self._assigned
        widths = [arrays[name].shape[-1:] for name in _BY_FEATURE if name in arrays]
        n_features = next((w[0] for w in widths if w), getattr(self, "n_features_in_", None))
        if n_features is None:
            return next((n for n in _BY_FEATURE if hasattr(type(self), n)), "n_features_in_")
        with renaming(self._attribute_names):
            model = self._blank_model(whole("n_features_in_", n_features))
            for attribute, values in arrays.items():
                getattr(type(self), attribute).write(model, values)
        if missing := model.missing_array():
            return self._attribute_names().get(missing, missing)
        self._attach(model)
        self._model, self._created_with = model, self.get_params(deep=False)
        self.n_features_in_ = n_features
        del self._assigned
        return None

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self) or bool(self._assigned and not self._assemble())

    def _fitted_model(self) -> Model:
        if self.__sklearn_is_fitted__():
            return self._model
        if self._assigned:
            raise NotFittedError(
                f"this {type(self).__name__} has been given {', '.join(self._assigned)}, but lacks "
                f"{self._assemble()}; fit it, or assign that too if it is an attribute"
            )
        check_is_fitted(self)  # For its error; it is slow.
        return self._model

    def _current_model(self) -> Model:
        """A copy of the fitted model, under any parameters that take effect without a new fit."""
        model = self._fitted_model().clone()
        self._set_options_by_role(model, AFTER_FIT)
        return model

    def _fitted_data(self, X: Rows | Shard, sample_weight: ArrayLike | None = None) -> Data:
        self._fitted_model()
        own = X.X if isinstance(X, Shard) else X
        return open_data(own, sample_weight, partial(self._rows, reset=False), self._encoder(False))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self.__sklearn_is_fitted__():
            self._model = self._model.clone()
            self._attach(self._model)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_clone__(self) -> "Self":
        twin: Self = super().__sklearn_clone__()
        if self._unnamed_options:
            twin._unnamed_options = self._unnamed_options
        return twin

    def __dask_tokenize__(self) -> object:
        """Dask would name a dataclass by its fields, and take two fits for one."""
        from dask.base import normalize_token

        return normalize_token((type(self), vars(self)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file that `unnorm.load`, and the C library, can read."""
        _storage.save(self, path)
