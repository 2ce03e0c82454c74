import os
import re
import subprocess

from prototypes import FUNCTIONS, ROOT


def test_headers_version_script_and_library_agree():
    listed = re.findall(r"^\s+(unnorm_\S+);", (ROOT / "cmake/unnorm.map").read_text(), re.MULTILINE)
    table = subprocess.check_output(["nm", "-D", "--defined-only", os.environ["UNNORM_LIBRARY"]])
    exported = re.findall(r" [^A] (\S+?)(?:@@UNNORM_[\d.]+)?$", table.decode(), re.MULTILINE)
    assert sorted(FUNCTIONS) == sorted(listed) == sorted(exported)


def test_the_soname_is_that_of_version_1():
    headers = subprocess.check_output(["objdump", "-p", os.environ["UNNORM_LIBRARY"]], text=True)
    assert re.findall(r"SONAME\s+(\S+)", headers) == ["libunnorm.so.1"]
