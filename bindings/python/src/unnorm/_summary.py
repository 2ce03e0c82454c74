"""Tables of results, which the library lays out."""

import ctypes
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._library import Handle, Pointer, function, result_of

_add_fact = function("summary_add_fact", Pointer, ctypes.c_char_p, ctypes.c_char_p)
_add_note = function("summary_add_note", Pointer, ctypes.c_char_p)
_text = function("summary_text", Pointer, Pointer)
_html = function("summary_html", Pointer, Pointer)


def _utf8(text: object) -> bytes:
    return str(text).replace("\0", " ").encode(errors="backslashreplace")


def c_labels(names: Iterable[object]) -> tuple[Any, int]:
    """Names as a C array of strings, and its length."""
    encoded = [_utf8(name) for name in names]
    return (ctypes.c_char_p * len(encoded))(*encoded), len(encoded)


class _Handle(Handle):
    _free = function("summary_free", Pointer, returns=None)


@dataclass(frozen=True, repr=False)
class Summary:
    """A report of a fit. It prints as text, and a notebook shows it as tables.

    Attributes
    ----------
    text, html : str
    """

    text: str
    html: str

    def __repr__(self) -> str:
        return self.text.rstrip("\n")

    def _repr_html_(self) -> str:
        return self.html


def summary_from(
    create: Callable[..., None],
    *arguments: Any,
    facts: Mapping[str, str] | None = None,
    warnings: Iterable[str] = (),
) -> Summary:
    """What ``create(*arguments, &summary)`` makes, with what only Python knows of the fit."""
    handle = _Handle(create, *arguments)
    for name, text in (facts or {}).items():
        _add_fact(handle, _utf8(name), _utf8(text))
    for text in warnings:
        _add_note(handle, _utf8(f"Warning: {text}."))
    return Summary(*(result_of(form, ctypes.c_char_p, handle).decode() for form in (_text, _html)))
