"""What the library runs on."""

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
