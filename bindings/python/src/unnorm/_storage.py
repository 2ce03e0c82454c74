"""Saving and loading estimators.

The C model file holds the model. What only Python knows (the class, its arguments, the column
names, how the fit went) goes in the file's text slot as JSON, so loading runs no code.
"""

import copy
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from ._model import Model

if TYPE_CHECKING:
    from ._base import BaseModel

_PREFIX = '{"unnorm.python": '
_VERSION = 1
_MAGIC = b"\x89unnorm\n"
_HEADER_BYTES = 24
#: The private attributes that a file keeps, under names that outlast them.
_PRIVATE = {
    "fit seed": "_seed",
    "output config": "_sklearn_output_config",
    "labels": "_labels",
    "warnings": "_warnings",
}
#: The entries that stay true when another language changes the model.
_OF_COLUMNS = "feature_names_in_", "labels"


def _encode(value: Any) -> Any:
    """JSON for plain values, arrays and containers of them; TypeError for anything else."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        return {"array": _encode(value.tolist()), "dtype": value.dtype.str}
    if isinstance(value, list):
        return [_encode(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value))}
    if isinstance(value, dict):
        return {"dict": _encode([list(pair) for pair in value.items()])}
    raise TypeError(type(value))


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return [_decode(item) for item in value]
    match value:
        case {"array": items, "dtype": dtype}:
            return np.array(_decode(items), dtype)
        case {"tuple": items}:
            return tuple(_decode(items))
        case {"dict": pairs}:
            return dict(_decode(pairs))
    return value


def _encodable(values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        try:
            yield name, _encode(value)
        except TypeError:
            continue


def _digest(contents: bytes) -> str:
    """Of a file from its kind to its text. A loaded model would also hold any newer options."""
    return hashlib.sha256(contents[_HEADER_BYTES : contents.rfind(_PREFIX.encode())]).hexdigest()


def save(estimator: "BaseModel", path: str | os.PathLike[str]) -> None:
    model = estimator._current_model()
    if not model.text or model.text.startswith(_PREFIX):
        parameters, held = estimator.get_params(deep=False), vars(estimator)
        state = {name: held[name] for name in held if name[0] != "_" and name not in parameters}
        state |= {key: held[name] for key, name in _PRIVATE.items() if name in held}
        model.text = _PREFIX
        description = {
            "version": _VERSION,
            "digest": _digest(model.to_bytes()),
            "classes": [cls.__name__ for cls in type(estimator).__mro__],
            "parameters": estimator._placeholders | dict(_encodable(parameters)),
            "state": dict(_encodable(state)),
            "own settings": bool(estimator._origin or estimator._unnamed_options),
        }
        model.text = _PREFIX + json.dumps(description) + "}"
    model.save(path)


def _read(path: str | os.PathLike[str]) -> tuple[Model, bytes]:
    """A file's model and contents. It is read once, since it may be a pipe or be replaced."""
    with open(os.fspath(path), "rb") as file:
        contents = file.read(_HEADER_BYTES)
        if contents.startswith(_MAGIC):
            contents += file.read()
    try:
        return Model.from_bytes(contents), contents
    except ValueError as error:
        raise ValueError(f"cannot load '{os.fsdecode(path)}': {error}") from None


def _description(model: Model, contents: bytes, path: str | os.PathLike[str]) -> dict[str, Any]:
    """What Python wrote beside the model, as far as it is still true."""
    if not model.text.startswith(_PREFIX):
        return {}
    saved: dict[str, Any] = json.loads(model.text)["unnorm.python"]
    if saved.get("version") != _VERSION:
        raise ValueError(f"{os.fspath(path)!r} needs a newer version of the unnorm package")
    if _digest(contents) == saved.get("digest"):
        return saved
    return {"state": {k: v for k, v in saved["state"].items() if k in _OF_COLUMNS}}


def _classes(base: Any) -> Iterator[Any]:
    for cls in base.__subclasses__():
        if cls.__module__.startswith("unnorm."):
            yield cls
            yield from _classes(cls)


def load(path: str | os.PathLike[str], **parameters: Any) -> Any:
    """Read a model that was saved from Python, C or Julia.

    Parameters
    ----------
    path : path-like
    **parameters
        Constructor arguments that a file cannot hold, such as a model's own functions, or
        the ``noise`` of NCE.

    Returns
    -------
    A fitted estimator of the class that suits the model.
    """
    from ._base import BaseModel

    model, contents = _read(path)
    classes = {c.__name__: c for c in _classes(BaseModel) if getattr(c, "_kind", "") == model.kind}
    if not classes:
        raise ValueError(f"{os.fspath(path)!r} holds a {model.kind} model, which has no class here")
    saved = _description(model, contents, path)
    named = [classes[name] for name in saved.get("classes", []) if name in classes]
    cls = named[0] if named else next(c for c in classes.values() if c._describes(model))

    known = cls._get_param_names()
    stored = {k: _decode(v) for k, v in saved.get("parameters", {}).items() if k in known}
    created_with = cls._parameters_of(model) | cls._migrated(stored)
    estimator = cls(**(created_with | parameters))
    for key, value in saved.get("state", {}).items():
        vars(estimator)[_PRIVATE.get(key, key)] = _decode(value)
    estimator.n_features_in_ = model.size("n_features")
    estimator._created_with = created_with | {k: v for k, v in parameters.items() if callable(v)}
    estimator._model = model
    estimator._attach(model)
    if saved.get("own settings", "parameters" not in saved):
        estimator._unnamed_options = cls._unnamed_options_of(model)
        creator = copy.copy(estimator).set_params(**estimator._created_with)
        with suppress(ValueError):  # It lacks a function, and so cannot be fitted.
            estimator._origin = model, creator._blank_model(model.size("n_features")).to_bytes()
    return estimator
