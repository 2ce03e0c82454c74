"""The attributes of a fitted model, and setting its arrays as a start."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ._arguments import Array, doubles, names
from ._model import Model
from ._names import renaming

if TYPE_CHECKING:
    from ._base import BaseModel


class FittedArray:
    """An attribute that is one of the C model's arrays.

    Reading gives a read-only copy; assigning a whole array changes the model, or helps to build
    an unfitted one. ``needs`` says which fits have an array that others lack.
    """

    attribute = ""

    def __init__(self, name: str, transposed: bool = False, needs: str = "") -> None:
        self.name, self.transposed, self.needs = name, transposed, needs

    def __set_name__(self, _type: type, attribute: str) -> None:
        self.attribute = attribute

    def __get__(self, owner: "BaseModel | None", _type: type | None = None) -> Array:
        if owner is None:
            return self  # type: ignore[return-value]
        if self.attribute in owner._assigned:
            return owner._assigned[self.attribute]
        model = owner._fitted_model()
        if self.name not in model.array_names():
            reason = self.needs and f"; that needs {self.needs}"
            name = owner._attribute_names().get(self.name, self.name)
            raise AttributeError(f"this {type(owner).__name__} has no '{name}'{reason}")
        values = model.get(self.name)
        values.flags.writeable = False
        return values.T if self.transposed else values

    def __set__(self, owner: "BaseModel", values: ArrayLike) -> None:
        if not owner.__sklearn_is_fitted__():
            owner._assign(self.attribute, values)
            return
        model = owner._model.clone()
        with renaming(owner._attribute_names):
            self.write(model, values)
        owner._model = model

    def write(self, model: Model, values: ArrayLike) -> None:
        array = doubles(values, f"'{self.name}'")
        model.set(self.name, array.T if self.transposed else array)


def fitted_number(name: str, needs: str = "") -> Any:
    """A read-only attribute for an array with no axes."""
    return property(lambda owner: float(FittedArray(name, needs=needs).__get__(owner)))


class FitRecord:
    """An attribute that a fit sets, and that the C model does not hold."""

    def __set_name__(self, _type: type, name: str) -> None:
        self.name = name

    def __get__(self, owner: "BaseModel | None", _type: type | None = None) -> Any:
        if owner is None:
            return self
        owner._fitted_model()
        raise AttributeError(
            f"this {type(owner).__name__} has no record of its fit, so it lacks '{self.name}' and "
            "what follows from it; a file holds the record only if Python saved the finished fit "
            "and nothing has changed the model since"
        )


def starts_in(init: object) -> Mapping[str, ArrayLike]:
    if init is None:
        return {}
    if not isinstance(init, Mapping) or not all(isinstance(name, str) for name in init):
        raise ValueError(
            f"init must be a dict of arrays by name, as in {{'components': rows}}, not {init!r}"
        )
    return init


def start_arrays(
    owner: "BaseModel",
    model: Model,
    init: Mapping[str, ArrayLike] | None,
    fixed: str | Sequence[str],
) -> None:
    """Set and hold arrays, each named as an attribute (with or without its ``_``) or as in C."""

    def find(name: str) -> FittedArray:
        attribute = getattr(type(owner), name.rstrip("_") + "_", None)
        return attribute if isinstance(attribute, FittedArray) else FittedArray(name)

    for name, values in starts_in(init).items():
        find(name).write(model, values)
    for name in names("fixed", fixed):
        model.fix(find(name).name)
