"""What exponential families and custom energies share: the domain, `score`, and standard errors."""

import warnings
from dataclasses import fields

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import Bounds
from sklearn.model_selection import GridSearchCV

import panel
from unnorm import CustomEnergy, ExponentialFamily, FitWarning

pytestmark = pytest.mark.filterwarnings("error")


def draw(name, *arguments, size):
    return getattr(np.random.default_rng(0), name)(*arguments, size=size)


def quadratic(X):
    return np.c_[X, X**2]


def normal(params, X):
    return (params[0] * X - params[-1] * X**2 / 2).sum(1)


def gamma(params, X):
    return (params[0] * np.log(X) - params[1] * X).sum(1)


def complaints(model, X, **options):
    """The warnings of a fit, and its error."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model.fit(X, **options)
        except (ValueError, ArithmeticError) as error:
            return [str(error)]
    return [str(warning.message) for warning in caught]


NORMAL = draw("normal", size=(2000, 3))
HALF_NORMAL = np.abs(NORMAL)
SIMPLEX = draw("dirichlet", [2, 3, 4], size=2000)
SPHERE = (NORMAL + 1) / np.linalg.norm(NORMAL + 1, axis=1, keepdims=True)
BINARY = (NORMAL > 0.3) * 1.0
ON_THE_LINE = {
    "gaussian": ExponentialFamily(),
    "polynomial": ExponentialFamily("polynomial", 2),
    "statistics": ExponentialFamily(quadratic),
    "energy": CustomEnergy(normal, [0, 1], max_iter=20),
    "NCE": CustomEnergy(normal, [0, 1], method="nce", max_iter=20, random_state=0),
}


@pytest.mark.parametrize(
    ("X", "best"),
    [(HALF_NORMAL, "truncated_gaussian"), (draw("gamma", 1.5, size=(2000, 3)), "gamma")],
)
def test_cross_validation_finds_the_family(X, best):
    grid = {"family": ["gamma", "truncated_gaussian"]}
    assert GridSearchCV(ExponentialFamily(), grid).fit(X).best_params_ == {"family": best}


def test_one_density_has_one_score_however_it_is_written():
    X, held_out = np.split(3 * draw("gamma", 2.5, size=(1000, 1)), 2)
    root = np.minimum(held_out, held_out.std())
    psi, slope = 1.5 / held_out - 0.4, 2 * root * (held_out < held_out.std())
    expected = -np.mean(slope * psi + root**2 * (psi**2 / 2 - 1.5 / held_out**2))
    for model, name, values in [
        (ExponentialFamily("gamma"), "coef_", [0.4, 1.5]),
        (ExponentialFamily("gamma", boundary="capped"), "coef_", [0.4, 1.5]),
        (ExponentialFamily(lambda X: np.c_[-X, np.log(X)], domain="positive"), "coef_", [0.4, 1.5]),
        (CustomEnergy(gamma, [1, 1], domain="positive"), "params_", [1.5, 0.4]),
    ]:
        setattr(model.fit(X), name, values)
        assert_allclose(model.score(held_out), expected, rtol=1e-5)


@pytest.mark.parametrize("domain", ["real", (-9, 9)])
def test_the_score_does_not_follow_a_models_own_scaling(domain):
    X = NORMAL[:, :1] + 2
    family = "gaussian" if domain == "real" else "truncated_gaussian"
    free = ExponentialFamily(family, domain=domain).fit(X)
    centred = ExponentialFamily(family, domain=domain, assume_centered=True).fit(X)
    energy = CustomEnergy(normal, [0, 1], domain=domain).fit(X)
    free.coef_, energy.params_ = [centred.coef_[0], 0], [0, centred.coef_[0]]
    assert_allclose([free.score(X), energy.score(X)], centred.score(X), rtol=1e-5)
    assert np.isfinite(free.score(X[:1]))


def test_angles_are_scored_in_radians():
    X = draw("vonmises", 1, 2, size=(500, 1))
    family = ExponentialFamily("von_mises").fit(X)
    energy = CustomEnergy(lambda t, X: np.c_[np.cos(X), np.sin(X)] @ t, [1, 1], domain="angle")
    assert_allclose([family.score(X), energy.fit(X).score(X)], -family.objective(X), rtol=1e-5)


@pytest.mark.parametrize("model", ON_THE_LINE)
@pytest.mark.parametrize(
    ("X", "words"),
    [
        (HALF_NORMAL, "'non_negative'"),
        (HALF_NORMAL[:300, :1], "'non_negative'"),
        (np.maximum(NORMAL, 0), "'non_negative'"),
        (1e6 - HALF_NORMAL, "an interval"),
        (draw("uniform", 2, 5, size=(1000, 2)), "an interval, of about (2."),
        (SIMPLEX, "simplex"),
        ((100 * SIMPLEX).round(1), "simplex"),
        (SPHERE, "sphere"),
        (1e-8 * SPHERE.astype(np.float32), "sphere"),
        (BINARY, "binary"),
        (2 * BINARY - 1, "binary"),
    ],
)
def test_rows_that_do_not_fill_the_domain_are_told_their_own(model, X, words):
    assert any(words in text for text in complaints(ON_THE_LINE[model], X))


@pytest.mark.parametrize(
    ("model", "X", "words"),
    [
        (ExponentialFamily(quadratic), np.c_[NORMAL[:, 0], HALF_NORMAL[:, 1]], "column 1 ends"),
        (ExponentialFamily(quadratic), np.c_[NORMAL[:, 0], BINARY[:, 1]], "column 1 takes"),
        (ExponentialFamily(quadratic), draw("poisson", 2, size=(500, 1)), "count"),
        (CustomEnergy(normal, [0, 1]), np.c_[SIMPLEX, NORMAL[:, 0]], "column 2 follows"),
        (ExponentialFamily("truncated_gaussian"), HALF_NORMAL + 2, "of about (2."),
    ],
)
def test_one_faulty_column_is_enough(model, X, words):
    assert any(words in text for text in complaints(model, X))


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (ExponentialFamily(np.log, domain="positive"), SIMPLEX),
        (ExponentialFamily(lambda X: X), SPHERE),
        (ExponentialFamily(lambda X: X * np.roll(X, 1, axis=1)), BINARY),
        (ExponentialFamily(), np.tile([[0.0], [1.0]], (50, 1))),
        (CustomEnergy(lambda t, X: np.log(X) @ t, [1, 1, 1], domain="positive"), SIMPLEX),
        (CustomEnergy(lambda t, X: X @ t, [1, 1, 1]), SPHERE),
    ],
)
def test_no_standard_error_is_zero(model, X):
    assert complaints(model, X)
    assert np.min(getattr(model, "standard_errors_", np.inf)) > 1e-3


@pytest.mark.parametrize("n_rows", [20, 100, 500, 5000])
@pytest.mark.parametrize("name", ["normal", "laplace", "logistic", "gumbel", "standard_cauchy"])
def test_sound_rows_draw_no_warning(name, n_rows):
    X = draw(name, size=(n_rows, 4))
    weights = draw("integers", 6, size=n_rows)
    for rows in X, X.round(1), X * [1e-8, 1, 1, 1e8] + [0, 1e6, 0, 0]:
        ExponentialFamily("polynomial", 2).fit(rows).fit(rows, sample_weight=weights)


def test_a_declared_domain_draws_no_warning():
    ExponentialFamily("truncated_gaussian").fit(HALF_NORMAL)
    ExponentialFamily("truncated_gaussian", domain=(2, 5)).fit(draw("uniform", 2, 5, size=(999, 2)))
    ExponentialFamily("von_mises").fit(draw("integers", 8, size=(500, 2)) * np.pi / 4)
    ExponentialFamily(quadratic).fit(np.log(SIMPLEX[:, :2] / SIMPLEX[:, 2:]))


@pytest.mark.parametrize("name", panel.TABLES)
def test_a_gaussian_graph_of_a_real_table_draws_no_warning_about_the_domain(name):
    texts = complaints(ExponentialFamily(alpha=0.1), panel.table(name))
    assert not [text for text in texts if "domain" in text]


@pytest.mark.parametrize(
    "model", [*ON_THE_LINE.values(), ExponentialFamily(method="nce", random_state=0)]
)
def test_standard_errors_say_that_shares_count_as_one_row(model):
    with pytest.warns(FitWarning, match="standard errors these 500 rows count as 1 row"):
        model.fit(NORMAL[:500], sample_weight=np.full(500, 1 / 500))


@pytest.mark.parametrize(
    "model",
    [
        ExponentialFamily(ebic_gamma=1),
        ExponentialFamily(diagonal_multiplier=1.5),
        ExponentialFamily(noise_ratio=5),
        ExponentialFamily(boundary="square"),
        ExponentialFamily(quadratic, degree=2),
        CustomEnergy(normal, [0, 1], method="nce", n_directions=2),
    ],
)
def test_a_parameter_that_cannot_apply_is_pointed_out(model):
    with pytest.warns(FitWarning, match="has no effect"):
        model.fit(NORMAL[:200])


WRONG = [None, -1, 0.5, "x", [0], ["x"], [[1, 2], [3]], {1: 2}, {"params": "x"}, object(), len]
WRONG += [np.array(1.0), np.ones(3), np.ones((2, 2, 2)), Bounds([0] * 3, [1] * 3), 1j, b"x"]
OF_THE_FIT = {"max_iter", "tol", "random_state", "warm_start", "verbose"}


@pytest.mark.parametrize("method", ["score_matching", "nce"])
@pytest.mark.parametrize(
    "make",
    [
        ExponentialFamily,
        lambda: ExponentialFamily(alpha=0.1),
        lambda: ExponentialFamily(quadratic),
        lambda: CustomEnergy(normal, [0, 1]),
    ],
)
def test_a_wrong_argument_gets_a_message_of_ours(make, method):
    """Such an error is raised by a `raise` statement in the package."""
    for name in {field.name for field in fields(make())} - OF_THE_FIT:
        for value in WRONG:
            model = make().set_params(method=method, max_iter=2).set_params(**{name: value})
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    model.fit(NORMAL[:20, :2])
            except (ValueError, TypeError) as error:
                last = pytest.ExceptionInfo.from_exception(error).traceback[-1]
                is_ours = "unnorm" in last.path.parts and "raise" in str(last.statement)
                assert is_ours or value is len, (name, value, error)
