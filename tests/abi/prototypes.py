"""The public functions, as the headers declare them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def _parameter(text):
    """A C type without `const` or spaces, and a name."""
    kind, name = re.fullmatch(r"(.*?)(\w+)", text.strip(), re.DOTALL).groups()
    return re.sub(r"\bconst\b|\s", "", kind), name


def _read():
    for header in sorted((ROOT / "include/unnorm").glob("*.h")):
        pattern = r"^UNNORM_API\s+([^(;]*?)(unnorm_\w+)\(([^)]*)\);"
        for returns, name, parameters in re.findall(pattern, header.read_text(), re.MULTILINE):
            listed = [] if parameters == "void" else map(_parameter, parameters.split(","))
            yield name, (returns.strip(), list(listed))


#: By name, the type returned and the parameters.
FUNCTIONS = dict(_read())


def declarations():
    """Each declaration, member, enumerator and macro's name in the headers, without comments."""
    for header in sorted((ROOT / "include/unnorm").glob("*.h")):
        text = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.DOTALL)
        text = re.sub(r"\) {\n.*?\n}", ");", text, flags=re.DOTALL)  # An inline function's body.
        yield from (f"#define {name}" for name in re.findall(r"^#define (UNNORM_\w+) ", text, re.M))
        for piece in re.split(r"[;{}]|(?<=\d),", re.sub(r"^#.*", "", text, flags=re.M)):
            if re.search(r"\w", piece) and "extern" not in piece:
                yield " ".join(piece.split())


if __name__ == "__main__":
    print("\n".join(dict.fromkeys(declarations())))
