"""What the library runs on."""

import multiprocessing
import warnings

from ._library import Int, Text, function, library, version


def show_config() -> None:
    """Print the version, the BLAS and its kernel, the instruction set and the thread count."""
    facts = {
        "version": version,
        "library": library._name,
        "BLAS": function("blas_name", returns=Text)(),
        "BLAS kernel": function("blas_kernel", returns=Text)(),
        "BLAS threading": function("blas_threading", returns=Text)(),
        "instruction set": function("instruction_set", returns=Text)(),
        "vector math": function("vector_math", returns=Text)(),
        "threads": function("threads", returns=Int)(),
    }
    for name, fact in facts.items():
        print(f"{name:<16} {fact}")


def _has_threads() -> bool:
    set_threads = function("set_threads", Int)
    set_threads(2)
    granted: int = function("threads", returns=Int)()
    set_threads(0)
    return granted == 2


def warn_of_a_slow_build() -> None:
    if function("vector_math", returns=Text)() == "portable":
        warnings.warn(
            "libunnorm was built without its AVX2, AVX-512 or NEON kernels, so fits are several "
            "times slower. On x86-64 or aarch64, build it again with UNNORM_SIMD on.",
            RuntimeWarning,
            stacklevel=2,
        )
    # A forked worker has one thread in any build.
    if multiprocessing.parent_process() is None and not _has_threads():
        warnings.warn(
            "libunnorm runs on one thread. Unless this process is a fork, it was built without "
            "OpenMP: build it again with GCC, or with Clang and libomp, and with UNNORM_OPENMP on.",
            RuntimeWarning,
            stacklevel=2,
        )
