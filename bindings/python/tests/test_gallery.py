"""The gallery's scripts in their reduced forms: each effect must stand clear of its control."""

import importlib
import sys

import matplotlib.pyplot as plt
import pytest

from support import ROOT

PHOTOGRAPHS = ROOT / "examples/data"

#: For each script, the start of a measure's name and the least margin over its control. A negative
#: margin is for a measure that should be lower.
MARGINS = {
    "marginals": {"Skewness": 0.5, "Excess kurtosis": 5, "Rank correlation": 0.3},
    "simple_cells": {"ICA": 0.15, "Sparse coding": 0.15},
    "complex_cells": {"ISA": 0.2, "Second layer: the same share": 0.05, "PCA": 0.1, "Map": -5},
    "contours": {"Median collinearity": 0.1, "Share of units end-stopped": 0.1},
    "frequency_bands": {"Median agreement": 0.15},
    "v2": {"Median collinearity": 0.1, "Share of class 'end'": 0.05, "Anzai": 0.1},
    "three_layers": {"Held-out objective at depth 3": -0.1},
}


@pytest.fixture
def run(monkeypatch, tmp_path):
    def run_script(name, *arguments):
        script = importlib.import_module(name)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        script.main(script.study)
        plt.close("all")

    monkeypatch.syspath_prepend(ROOT / "examples/gallery")
    monkeypatch.chdir(tmp_path)
    with plt.rc_context():
        yield run_script


@pytest.mark.parametrize("name", MARGINS)
def test_the_effect_appears(name, run, capsys):
    run(name, PHOTOGRAPHS, "--quick")
    lines = capsys.readouterr().out.splitlines()
    print(*lines, sep="\n")
    for measure, margin in MARGINS[name].items():
        value, control = next(line for line in lines if line.startswith(measure)).split()[-2:]
        assert (float(value) - float(control)) / margin > 1, measure
    assert plt.imread(f"{name}.png").std() > 0.05


def test_bad_folders_are_named(run, capsys, tmp_path):
    def complaint(*arguments):
        with pytest.raises(SystemExit):
            run("marginals", *arguments)
        return capsys.readouterr().err

    assert "no images" in complaint(tmp_path)
    assert "absent" in complaint("absent")
    assert "no folder absent" in complaint(PHOTOGRAPHS, "--picture", "absent/out.png")
    plt.imsave("tiny.png", [[0, 1]])
    assert "tiny.png is blank, or has a side under" in complaint(tmp_path)
    (tmp_path / "text.png").write_text("words")
    assert "text.png" in complaint(tmp_path)
