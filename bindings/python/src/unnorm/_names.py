"""Errors that name arrays as the caller does, not as C does."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager


@contextmanager
def renaming(names: Mapping[str, str]) -> Iterator[None]:
    """Replace the quoted names in the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        message = str(error)
        renamed = re.sub(r"'(\w+)'", lambda name: repr(names.get(name[1], name[1])), message)
        if renamed != message:
            error.args = (renamed,)
        raise
