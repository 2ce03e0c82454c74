import os
import re
import subprocess

from prototypes import FUNCTIONS, ROOT, declarations


def test_headers_version_script_and_library_agree():
    listed = re.findall(r"^\s+(unnorm_\S+);", (ROOT / "cmake/unnorm.map").read_text(), re.MULTILINE)
    table = subprocess.check_output(["nm", "-D", "--defined-only", os.environ["UNNORM_LIBRARY"]])
    exported = re.findall(r" [^A] (\S+?)(?:@@UNNORM_[\d.]+)?$", table.decode(), re.MULTILINE)
    assert sorted(FUNCTIONS) == sorted(listed) == sorted(exported)


def test_the_soname_is_that_of_version_1():
    headers = subprocess.check_output(["objdump", "-p", os.environ["UNNORM_LIBRARY"]], text=True)
    assert re.findall(r"SONAME\s+(\S+)", headers) == ["libunnorm.so.1"]


def test_what_1_0_declared_stays_and_its_node_is_closed():
    """Binary compatibility overlooks the names and `const`s that a program's source depends on."""
    released = (ROOT / "tests/abi/declarations-1.0.txt").read_text()
    assert set(released.splitlines()) - set(declarations()) == set()
    node = re.search(r"^UNNORM_1\.0 {(.*?)}", (ROOT / "cmake/unnorm.map").read_text(), re.M | re.S)
    functions = re.findall(r"^UNNORM_API [^(]*?(\w+)\(", released, re.M)
    assert sorted(re.findall(r"unnorm_\w+", node[1])) == sorted(functions)
