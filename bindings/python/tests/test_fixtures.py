"""Models that were fitted and saved in C give the same numbers here."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import unnorm
from support import ROOT

FILES = sorted((ROOT / "tests/fixtures").glob("*/*.unnorm"))
PROBES = 1.5 + np.sin(np.arange(1, 28)).reshape(3, 9)


@pytest.mark.parametrize("path", [f for f in FILES if "custom" not in f.stem], ids=lambda f: f.stem)
def test_same_numbers(path):
    model = unnorm.load(path)
    lines = map(str.split, path.with_suffix(".txt").read_text().splitlines())
    expected = {name: np.array(values, float) for name, *values in lines if ":" not in name}
    methods = {
        "transform": "predict_proba" if "mixture" in path.stem else "transform",
        "log_unnormalized": "log_unnormalized",
        "log_density": "score_samples",
    }
    X = PROBES.reshape(3, 3, 3) if path.stem == "random_field" else PROBES
    compared = [name for name in expected if hasattr(model, methods[name])]
    assert compared
    for name in compared:
        assert_allclose(getattr(model, methods[name])(X).ravel(), expected[name], 1e-8, 1e-8)


def test_functions_are_given_again():
    folder, lengths = FILES[0].parent, (PROBES**2).sum(axis=1)
    energy = unnorm.load(
        folder / "custom_energy.unnorm", log_density=lambda p, X: -p * (X**2).sum(axis=1)
    )
    assert_allclose(energy.log_unnormalized(PROBES), -energy.params_ * lengths)
