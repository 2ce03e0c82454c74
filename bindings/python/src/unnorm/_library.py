"""Finding libunnorm, and calling it."""

import ctypes
import ctypes.util
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Any

import numpy as np

_REQUIRED_VERSION = (1, 1, 0)
_DEBIAN_PACKAGES = {
    "libopenblas": "libopenblas0",
    "liblapacke": "liblapacke",
    "liblapack.": "libopenblas0",
    "libblas": "libopenblas0",
    "libgomp": "libgomp1",
    "libomp": "libomp5",
}


def _default_path(platform: str, package: Path) -> str:
    """The library inside the package, or else the system's."""
    major = _REQUIRED_VERSION[0]
    if platform == "win32":
        bundled = installed = "libunnorm.dll"
    elif platform == "darwin":
        bundled, installed = "libunnorm.dylib", f"libunnorm.{major}.dylib"
    else:
        bundled, installed = "libunnorm.so", f"libunnorm.so.{major}"
    if (package / bundled).exists():
        return str(package / bundled)
    if platform in ("win32", "darwin"):
        # There ctypes searches neither PATH nor /usr/local/lib by itself.
        return ctypes.util.find_library(installed) or installed
    return installed


def _load() -> ctypes.CDLL:
    path = os.environ.get("UNNORM_LIBRARY") or _default_path(sys.platform, Path(__file__).parent)
    try:
        return ctypes.CDLL(path, use_errno=True)
    except OSError as error:
        cure = "Install libunnorm, or set UNNORM_LIBRARY to its path."
        for name, package in _DEBIAN_PACKAGES.items():
            if str(error).startswith(name):
                cure = f"On Debian or Ubuntu: apt install {package}"
        raise ImportError(f"unnorm cannot load {path}: {error}. {cure}") from None


library = _load()

OK, CANCELLED = 0, 1
ERROR_STATE, ERROR_UNSUPPORTED, ERROR_MEMORY, ERROR_IO = 4, 5, 6, 7
ERROR_CALLBACK, ERROR_PEER = 10, 11

Int = ctypes.c_int64
Enum = ctypes.c_int
Seed = ctypes.c_uint64
Double = ctypes.c_double


class UnsupportedError(ValueError):
    """The model does not offer the operation or method."""


class PeerError(RuntimeError):
    """Another process that shares the fit has failed, stopped or been lost."""


class Text:
    """A ``const char *``, given and returned as ``str``."""

    @classmethod
    def from_param(cls, value: str | bytes) -> ctypes.c_char_p:
        return ctypes.c_char_p(os.fsencode(value))


def address_of(array: np.ndarray) -> int:
    """Where the first element is."""
    flags = array.flags
    if flags.writeable and flags.c_contiguous and array.size:  # Then this way is quicker.
        return ctypes.addressof(ctypes.c_char.from_buffer(array.data))
    return array.ctypes.data


#: A pointer that is never given as an array. It is quicker than `Pointer`, for small jobs.
Address = ctypes.c_void_p


class Pointer:
    """Any other pointer: a handle, an array, a callback, ``byref(...)`` or ``None``."""

    @classmethod
    def from_param(cls, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            value = address_of(value)
        return ctypes.c_void_p.from_param(value)


class _Pending(threading.local):
    """An exception from a callback, which cannot cross C, on its way to the caller."""

    error: BaseException | None = None


pending = _Pending()


def raise_pending() -> None:
    error, pending.error = pending.error, None
    if error is not None:
        raise error


def _check(status: int, *_: Any) -> None:
    if status == OK:
        return
    errno = ctypes.get_errno()
    raise_pending()
    message = _last_error()
    if status == ERROR_MEMORY:
        raise MemoryError(message)
    if status == ERROR_IO:
        raise OSError(errno, message)
    if status == ERROR_UNSUPPORTED:
        raise UnsupportedError(message)
    if status in (ERROR_PEER, CANCELLED):
        raise PeerError(message)
    raise ValueError(message)


def _decode(text: bytes | None, *_: Any) -> str | None:
    return None if text is None else os.fsdecode(text)


def function(name: str, *parameters: Any, returns: Any = "status") -> Callable[..., Any]:
    """Declare the C function ``unnorm_<name>``. A status other than OK becomes an exception."""
    declared: Any = library[f"unnorm_{name}"]
    declared.argtypes = parameters
    if returns == "status":
        declared.restype, declared.errcheck = Enum, _check
    elif returns is Text:
        declared.restype, declared.errcheck = ctypes.c_char_p, _decode
    else:
        declared.restype = returns
    return declared  # type: ignore[no-any-return]


def result_of(declared: Callable[..., Any], kind: Any, *arguments: Any) -> Any:
    """Call a function whose last parameter receives one value of the ctypes type ``kind``."""
    result = kind()
    declared(*arguments, ctypes.byref(result))
    return result.value


def callback(body: Callable[..., int | None], *parameters: Any) -> Any:
    """Make a C callback that returns a status; the caller must keep it alive.

    ``body`` does not get the leading user pointer. What it raises is raised again by the call that
    ran it, which must be on the same thread.
    """

    def guarded(_user: int | None, *arguments: Any) -> int:
        try:
            return body(*arguments) or OK
        except BaseException as error:
            pending.error = error
            return ERROR_CALLBACK

    kinds = (ctypes.c_void_p if kind is Pointer else kind for kind in parameters)
    return ctypes.CFUNCTYPE(Enum, ctypes.c_void_p, *kinds)(guarded)


def escaped_a_callback(trace: TracebackType | None) -> bool:
    """Whether an exception's outermost frame is the one that `callback` puts around its body."""
    return trace is not None and trace.tb_frame.f_code in callback.__code__.co_consts


class Handle:
    """Owns what ``create(*arguments, &handle)`` makes."""

    _free: Callable[..., None]
    _as_parameter_: ctypes.c_void_p | None = None

    def __init__(self, create: Callable[..., None], *arguments: Any) -> None:
        handle = ctypes.c_void_p()
        create(*arguments, ctypes.byref(handle))
        self._as_parameter_ = handle

    def __del__(self) -> None:
        self._free(self._as_parameter_)


version: str = function("version", returns=Text)()
if not _REQUIRED_VERSION <= tuple(map(int, version.split("."))) < (_REQUIRED_VERSION[0] + 1,):
    raise ImportError(
        f"unnorm needs libunnorm {'.'.join(map(str, _REQUIRED_VERSION))} or a later "
        f"{_REQUIRED_VERSION[0]}.x, but {library._name} is {version}. "
        "Install one, or set UNNORM_LIBRARY to its path."
    )
_last_error = function("last_error", returns=Text)
