import numpy as np
import pytest
from numpy.testing import assert_allclose

import unnorm

X = 5 + np.random.default_rng(0).laplace(size=(600, 20))


@pytest.mark.filterwarnings("ignore::unnorm.FitWarning")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "model",
    [
        unnorm.PCA(3),
        unnorm.FactorAnalysis(2),
        unnorm.Whitening(),
        unnorm.ICA(max_iter=5, random_state=0),
        unnorm.ISA(4, max_iter=5, random_state=0),
        unnorm.SparseCoding(30, max_iter=2, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_float32_outputs_give_the_same_rows_in_float32(model):
    outputs = model.fit(X).transform(X).astype(np.float32)
    expected = model.inverse_transform(outputs.astype(np.float64))
    for layout in outputs, np.asfortranarray(outputs), outputs[:1]:
        found = model.inverse_transform(layout)
        assert found.dtype == np.float32
        assert_allclose(found, expected[: len(layout)], atol=2e-5)


def test_a_few_sources_of_wide_float32_rows_go_there_and_back():
    rng = np.random.default_rng(0)
    rows = (rng.laplace(size=(501, 3)) @ rng.normal(size=(3, 203))).astype(np.float32)
    model = unnorm.ICA(3, random_state=0).fit(rows)
    sources = model.transform(rows)
    assert sources.dtype == np.float32
    assert_allclose(sources, (rows - model.mean_) @ model.components_.T, atol=1e-6)
    assert_allclose(model.inverse_transform(sources), rows, atol=2e-5)
