"""Letting Ctrl-C stop a call into C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from ._library import CANCELLED, OK, Pointer, callback, function, pending, raise_pending

_set_interrupt = function("set_interrupt", Pointer, Pointer, returns=None)

# Python runs its signal handlers on entering any Python function, such as this one.
_poll = callback(lambda: OK if pending.error is None else CANCELLED)
_active = False


@contextmanager
def interruptible() -> Iterator[None]:
    """Cancel the library's work when the SIGINT handler raises, and raise that on leaving.

    An exception raised as a ctypes callback begins would be lost, so the handler is wrapped to
    store it instead.
    """
    global _active
    handler = signal.getsignal(signal.SIGINT)
    if (
        _active
        or not callable(handler)
        or threading.current_thread() is not threading.main_thread()
    ):
        yield
        return

    def store(number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except BaseException as error:
            pending.error = error

    signal.signal(signal.SIGINT, store)
    _set_interrupt(_poll, None)
    _active = True
    try:
        yield
    finally:
        _active = False
        _set_interrupt(None, None)
        signal.signal(signal.SIGINT, handler)
        raise_pending()
