"""Which library the package loads, and what it says of it."""

import re
import subprocess

import pytest

from support import ROOT
from test_process import run_python
from unnorm import _library


def test_the_package_requires_the_version_of_the_headers():
    header = (ROOT / "include/unnorm/version.h").read_text()
    version = re.search(r'UNNORM_VERSION "(.+)"', header)[1]
    assert ".".join(map(str, _library._REQUIRED_VERSION)) == version


@pytest.mark.parametrize("version", ["1.0.0", "1.0.12", "2.1.0"])
def test_an_older_library_or_another_major_version_is_refused(tmp_path, version):
    library = tmp_path / "library.so"
    source = f'const char *unnorm_version(void) {{ return "{version}"; }}'
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    message = run_python("import unnorm", UNNORM_LIBRARY=str(library)).stderr
    assert "ImportError: unnorm needs libunnorm 1." in message
    assert f"{library} is {version}" in message


@pytest.mark.parametrize(
    ("platform", "bundled", "installed"),
    [
        ("linux", "libunnorm.so", "libunnorm.so.1"),
        ("darwin", "libunnorm.dylib", "libunnorm.1.dylib"),
        ("win32", "libunnorm.dll", "libunnorm.dll"),
    ],
)
def test_the_packages_library_comes_before_the_systems(tmp_path, platform, bundled, installed):
    assert _library._default_path(platform, tmp_path) == installed
    (tmp_path / bundled).touch()
    assert _library._default_path(platform, tmp_path) == str(tmp_path / bundled)


def test_a_full_build_imports_quietly_even_on_one_thread_and_portable_kernels():
    code = "import unnorm; unnorm.show_config()"
    finished = run_python(code, OMP_NUM_THREADS="1", UNNORM_ISA="portable")
    assert finished.stderr == ""
    assert finished.stdout.split()[-2:] == ["threads", "1"]
