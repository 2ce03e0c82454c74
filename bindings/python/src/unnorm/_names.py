"""Errors that name arrays as the caller does, not as C does."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

_ARRAY_NAME = re.compile(r"(?<=')\w+(?=')|(?<=the length of )\w+")


@contextmanager
def renaming(find_names: Callable[[], Mapping[str, str]]) -> Iterator[None]:
    """Replace the C names in the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        names, message = find_names(), str(error)
        renamed = _ARRAY_NAME.sub(lambda name: names.get(name[0], name[0]), message)
        if renamed != message:
            error.args = (renamed,)
        raise
