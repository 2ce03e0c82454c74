"""Runs the code in the README and the manual. A page's Python blocks share their variables."""

import re
import subprocess

import pytest

from support import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    found = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.stem)


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pages_with("python")
@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_python_samples_run_and_converge(page):
    variables = {}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), variables)


@pages_with("c")
def test_c_programs_build_and_succeed(page):
    flags = ["-std=c11", "-Wall", "-Werror", f"-I{ROOT}/include", f"-Wl,-rpath,{BUILD}/lib"]
    for program in (block for block in blocks(page, "c") if "int main" in block):
        command = ["cc", *flags, "-x", "c", "-", f"-L{BUILD}/lib", "-lunnorm", "-lm"]
        subprocess.run(command, input=program, text=True, check=True)
        subprocess.run("./a.out", check=True)


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([\w./-]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
