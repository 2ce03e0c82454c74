"""The library's description of its models; see ``unnorm/describe.h``."""

from collections.abc import Callable
from ctypes import byref
from functools import cache
from itertools import count, takewhile
from typing import NamedTuple

from ._library import Double, Enum, Int, Pointer, Text, function, result_of

_size = function("kind_size", Text, Int, returns=Text)
_option = function("kind_option", Text, Int, returns=Text)
_array = function("kind_array", Text, Int, returns=Text)
_choice = function("option_choice", Text, Text, Int, returns=Text)
_default_choice = function("option_default_choice", Text, Text, returns=Text)
_method = function("kind_method", Text, Int, returns=Text)
_range = function("option_range", Text, Text, Pointer, Pointer, Pointer)
_role = function("option_role_of", Text, Text, Pointer)
_dimension = function("array_dimension", Text, Text, Int, returns=Text)

STRUCTURAL, OF_FIT, AFTER_FIT = range(3)


class Option(NamedTuple):
    #: Empty for an option that takes a number.
    choices: tuple[str, ...]
    default: str | float
    role: int


class Kind(NamedTuple):
    sizes: tuple[str, ...]
    options: dict[str, Option]
    #: Each array's dimensions, as names of sizes.
    arrays: dict[str, tuple[str, ...]]
    methods: tuple[str, ...]


def listed(name_at: Callable[..., str | None], *owner: object) -> tuple[str, ...]:
    """The names that ``name_at(*owner, index)`` gives before its first NULL."""
    return tuple(map(str, takewhile(bool, (name_at(*owner, i) for i in count()))))


def _described_option(kind: str, name: str) -> Option:
    role = result_of(_role, Enum, kind, name)
    if choices := listed(_choice, kind, name):
        return Option(choices, _default_choice(kind, name), role)
    default = Double()
    _range(kind, name, byref(default), byref(Double()), byref(Double()))
    return Option((), default.value, role)


@cache
def describe(kind: str) -> Kind:
    return Kind(
        listed(_size, kind),
        {name: _described_option(kind, name) for name in listed(_option, kind)},
        {name: listed(_dimension, kind, name) for name in listed(_array, kind)},
        listed(_method, kind),
    )
