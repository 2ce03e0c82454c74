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
