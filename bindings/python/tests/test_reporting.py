"""Wald tests and summaries, against statsmodels' logistic regression."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import unnorm
from support import mixed_sources, spins
from unnorm import CustomEnergy, ExponentialFamily

TABLE = sm.datasets.anes96.load_pandas().data[["vote", "age", "educ", "income"]]
PEER = sm.Logit(TABLE.vote, sm.add_constant(TABLE.iloc[:, 1:])).fit(disp=0, cov_type="HC0")
NAMES = ["<script>alert(1)</script>", "âge & 年齢", "$a$ %s\\1", "=1+1"]


def logit(params, X):
    return X[:, 0] * (params[0] + X[:, 1:] @ params[1:])


def regression(**parameters):
    domain = ["binary", "given", "given", "given"]
    return CustomEnergy(logit, np.zeros(4), domain=domain, param_names=NAMES, **parameters).fit(
        TABLE
    )


def cells_of(summary):
    rows = ElementTree.fromstring(summary.html).findall("table")[1]
    return [["".join(cell.itertext()) for cell in row] for row in rows]


def test_wald_tests_match_statsmodels():
    model, matrix = regression(), np.array([[0, 1, -1, 0], [0, 0, 1, 1.0]])
    for ours, theirs in [
        (model.wald_test(NAMES[1]), "age = 0"),
        (model.wald_test(NAMES[1:3]), "age = 0, educ = 0"),
        (model.wald_test({NAMES[3]: 0.05}), "income = 0.05"),
        (model.wald_test(matrix, [0, 0.1]), "age = educ, educ + income = 0.1"),
    ]:
        expected = PEER.wald_test(theirs, scalar=True)
        assert_allclose(ours, [expected.statistic, expected.df_denom, expected.pvalue], rtol=2e-3)


def test_the_summary_has_statsmodels_numbers_and_the_users_names(tmp_path):
    model = regression()
    summary = model.summary(level=0.9)
    headings, *rows = cells_of(summary)
    assert headings[-2:] == ["5%", "95%"]
    assert [row[0] for row in rows] == NAMES
    assert all(f"\n{name} " in str(summary) for name in NAMES)
    numbers = np.array([[row[k] for k in (1, 2, 5, 6)] for row in rows], float)
    expected = np.c_[PEER.params, PEER.bse, PEER.conf_int(0.1)]
    assert (abs(numbers - expected) < 0.01 * expected[:, 1:2]).all()
    assert f"{model.information_criterion(TABLE):.6g}"[:6] in summary.text
    model.save(tmp_path / "model")
    assert unnorm.load(tmp_path / "model", log_density=logit).summary(0.9) == summary


def test_held_parameters_penalties_and_warnings_are_shown(tmp_path):
    model = regression(fixed=[NAMES[2]])
    assert cells_of(model.summary())[3] == [NAMES[2], "0", "fixed"]
    with pytest.raises(ValueError, match="held fixed"):
        model.wald_test(NAMES[1:3])

    X = pd.DataFrame(spins(2000), columns=["a", "b", "c"])
    model = ExponentialFamily("ising", alpha="ebic").fit(X)
    assert [row[0] for row in cells_of(model.summary())[1:]] == ["a", "b", "c", "a*b"]
    with pytest.raises(ValueError, match="an l1 fit has none"):
        model.wald_test("a*b")
    with pytest.warns(unnorm.FitWarning):
        ExponentialFamily("ising").fit(X.assign(d=X.a)).save(tmp_path / "model")
    assert "Warning: there is perfect separation" in unnorm.load(tmp_path / "model").summary().text


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["-x0*x9"], r"nearest are \['-x0\*x"),
        ([[0, 1]], "a column for each"),
        ([[]], "number of restrictions"),
        ([["x0", "x1"], [1, 2, 3]], "2 restrictions, but 3 values"),
    ],
)
def test_bad_hypotheses(arguments, words):
    with pytest.raises(ValueError, match=words):
        ExponentialFamily().fit(mixed_sources(200)[0]).wald_test(*arguments)


def test_a_pair_of_columns_stands_for_its_edge():
    X = pd.DataFrame(mixed_sources(200, 3)[0], columns=["a", "b", "c"])
    model = ExponentialFamily("von_mises").fit(X)
    edge = [name for name in model.coef_names_ if "(a)" in name and "(c)" in name]
    assert model.wald_test([("a", "c"), "cos(b)"]) == model.wald_test([*edge, "cos(b)"])
    with pytest.raises(ValueError, match="the hypothesis lists 'd', but no column"):
        model.wald_test([("a", "d")])
    with pytest.raises(ValueError, match="only a family takes pairs"):
        regression().wald_test([NAMES[:2]])


def test_tests_and_summaries_say_when_their_p_values_are_too_small():
    X = np.random.default_rng(0).normal(size=(300, 6))
    model = ExponentialFamily().fit(X, block_length=10)
    model.wald_test(model.coef_names_[-3:])
    with pytest.warns(unnorm.FitWarning, match="needs about 291 groups, not 30"):
        model.wald_test(model.coef_names_[-15:])
    assert "Warning" not in model.summary().text
    assert "40 rows are few for 27 parameters" in ExponentialFamily().fit(X[:40]).summary().text
    assert "bias from the ridge" in ExponentialFamily(ridge=1).fit(X).summary().text


def test_a_model_of_filters_has_a_summary_but_no_test():
    model = unnorm.ICA(random_state=0).fit(mixed_sources(500)[0])
    assert "no standard errors" in model.summary().text
    with pytest.raises(ValueError, match="exponential families and custom energies do"):
        model.wald_test("x")
