"""Letting Ctrl-C, or another signal, stop a call into C."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from ._library import (
    CANCELLED,
    OK,
    Pointer,
    callback,
    escaped_a_callback,
    function,
    pending,
    raise_pending,
)

_set_interrupt = function("set_interrupt", Pointer, Pointer, returns=None)

# Python runs its signal handlers on entering any Python function, such as this one.
_poll = callback(lambda: OK if pending.error is None else CANCELLED)
_active = False


@contextmanager
def interruptible() -> Iterator[None]:
    """Stop the library's work when a signal's handler raises, and raise that on leaving.

    ctypes drops an exception that is raised as a callback begins, and gives C an arbitrary status.
    The SIGINT handler is wrapped to store its exception instead, so that a fit is cancelled and
    keeps its progress. Other handlers are left alone, since wrapping them would keep them from
    interrupting the user's own callbacks; what they raise is recovered as it is dropped.
    """
    global _active
    if _active or threading.current_thread() is not threading.main_thread():
        yield
        return
    handler, report = signal.getsignal(signal.SIGINT), sys.unraisablehook

    def store(number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)  # type: ignore[misc, operator]
        except BaseException as error:
            if not _active:  # Another handler's exception may have cut the restoring short.
                raise
            pending.error = error

    def recover(dropped: "sys.UnraisableHookArgs") -> None:
        if escaped_a_callback(dropped.exc_traceback):
            pending.error = dropped.exc_value
        else:
            report(dropped)

    try:
        _active, sys.unraisablehook = True, recover
        if callable(handler):
            signal.signal(signal.SIGINT, store)
        _set_interrupt(_poll, None)
        yield
    finally:
        _active, sys.unraisablehook = False, report
        try:
            _set_interrupt(None, None)
        finally:
            if callable(handler):
                signal.signal(signal.SIGINT, handler)
        raise_pending()
