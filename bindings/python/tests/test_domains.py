"""What exponential families and custom energies share: the domain, `score`, and standard errors."""

import warnings
from dataclasses import fields
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import Bounds
from sklearn.model_selection import GridSearchCV

import panel
from support import fit_in_threads
from unnorm import CustomEnergy, ExponentialFamily, FitWarning
from unnorm._domain_model import _hyvarinen_score
from unnorm._library import Double, result_of
from unnorm._shard import SharedData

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


def score_from_slopes(X, psi, bend):
    below, above = X - X.min(0), X.max(0) - X
    root = np.minimum(np.minimum(below, above), X.std(0))
    slope = 2 * root * (root < X.std(0)) * np.sign(above - below)
    return -np.mean((slope * psi + root**2 * (psi**2 / 2 + bend)).sum(1))


@pytest.mark.parametrize("unit", [0.1, 1, 1e3])
@pytest.mark.parametrize(
    ("X", "best"),
    [
        (HALF_NORMAL, "truncated_gaussian"),
        (draw("gamma", 1.5, size=(2000, 3)), "gamma"),
        (draw("gamma", 3, size=(2000, 2)), "gamma"),
    ],
)
def test_cross_validation_finds_the_family(X, best, unit):
    warnings.simplefilter("ignore", FitWarning)
    grid = {"family": ["gaussian", "von_mises", "gamma", "truncated_gaussian"]}
    assert GridSearchCV(ExponentialFamily(), grid).fit(unit * X).best_params_ == {"family": best}


def test_one_shape_has_one_score_on_every_domain():
    warnings.simplefilter("ignore", FitWarning)
    X = draw("uniform", 1, 3, size=(300, 1))
    expected = score_from_slopes(X, 3 - 2 * X, -2)
    for domain in "real", "positive", (1, 3), (-5, 9):
        family = ExponentialFamily("polynomial", 2, domain=domain).fit(X)
        energy = CustomEnergy(normal, [0, 1], domain=domain).fit(X)
        family.coef_, energy.params_ = [3, -1], [3, 2]
        assert_allclose([family.score(X), energy.score(X)], expected, rtol=1e-5)


@pytest.mark.parametrize("n_rows", [1, 20])
def test_the_true_shape_scores_best_on_small_folds_that_end_inside_the_domain(n_rows):
    model = ExponentialFamily("polynomial", 2).fit(NORMAL[:, :1])
    folds = np.abs(draw("normal", size=(1500, n_rows, 1)))[: 4000 // n_rows]

    def mean_score(coef):
        model.coef_ = coef
        return np.mean([model.score(fold) for fold in folds])

    rivals = [0, -0.25], [0, -0.8], [0.5, -0.5], [-0.5, -0.5], [2.2, -1.4]
    assert mean_score([0, -0.5]) > max(map(mean_score, rivals))


def test_the_score_takes_weights_as_repeated_rows():
    X, weights = NORMAL[:200].copy(), draw("integers", 4, size=200)
    model = ExponentialFamily().fit(X)
    X[weights == 0] *= 100
    assert_allclose(model.score(X, sample_weight=weights), model.score(X.repeat(weights, 0)))


def test_shards_and_streams_have_the_score_of_all_their_rows():
    model = ExponentialFamily("gamma").fit(HALF_NORMAL)
    parts = HALF_NORMAL[:0], HALF_NORMAL[:10], lambda: np.array_split(HALF_NORMAL[10:], 3)

    def score_together(shard):  # `score` itself takes a shard on its own.
        data = SharedData(shard, None, np.asarray)
        return -result_of(_hyvarinen_score, Double, model._model, data)

    scores = fit_in_threads(lambda: SimpleNamespace(fit=score_together), parts)
    assert_allclose(scores, model.score(HALF_NORMAL))


def test_one_density_has_one_score_however_it_is_written():
    X, held_out = np.split(3 * draw("gamma", 2.5, size=(1000, 1)), 2)
    expected = score_from_slopes(held_out, 1.5 / held_out - 0.4, -1.5 / held_out**2)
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


def test_angles_are_scored_as_other_columns_are():
    X = draw("vonmises", 1, 2, size=(500, 1))
    family = ExponentialFamily("von_mises").fit(X)
    energy = CustomEnergy(lambda t, X: np.c_[np.cos(X), np.sin(X)] @ t, [1, 1], domain="angle")
    a, b = family.coef_
    expected = score_from_slopes(X, b * np.cos(X) - a * np.sin(X), -a * np.cos(X) - b * np.sin(X))
    assert_allclose([family.score(X), energy.fit(X).score(X)], expected, rtol=1e-5)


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
        ((100 * SIMPLEX).round(), "simplex"),
        (draw("dirichlet", [2] * 12, size=500).round(2), "simplex"),
        ((60 * SIMPLEX).round(), "simplex"),
        (SIMPLEX * draw("uniform", 99, 101, size=(2000, 1)), "simplex"),
        (HALF_NORMAL.round(1), "'non_negative'"),
        (SPHERE, "sphere"),
        (SPHERE.round(2), "sphere"),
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
        (ExponentialFamily(quadratic), np.c_[NORMAL[:, 0], BINARY[:, 1]], "1 takes only 2 values"),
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


@pytest.mark.parametrize("n_rows", [300, 1000, 10000])
@pytest.mark.parametrize(
    ("share", "distance"), [(0.05, 6), (0.1, 4), (0.1, 6), (0.1, 30), (0.2, 6)]
)
def test_a_small_mode_is_no_edge(share, distance, n_rows):
    rng = np.random.default_rng(0)
    for _ in range(10):
        X = rng.normal(size=(n_rows, 1)) + distance * (rng.random((n_rows, 1)) < share)
        texts = complaints(ExponentialFamily("polynomial", 4), X)
        assert not [text for text in texts if "domain" in text]


@pytest.mark.parametrize("shape", [0.2, 0.5, 1])
def test_a_peak_at_zero_is_an_edge(shape):
    texts = complaints(ExponentialFamily("polynomial", 2), draw("gamma", shape, size=(1000, 1)))
    assert any("'non_negative'" in text for text in texts)


@pytest.mark.parametrize("width", [0.02, 0.1, 0.25, 0.4])
def test_a_histogram_shows_an_edge_only_if_it_has_one(width):
    centres = np.arange(width / 2 - 4, 4, width)[:, None]
    counts = np.round(1e4 * np.exp(-(centres[:, 0] ** 2) / 2))
    half = counts * (centres[:, 0] > 0)
    model = ExponentialFamily("polynomial", 2).fit(centres, sample_weight=counts)
    assert any("'non_negative'" in text for text in complaints(model, centres, sample_weight=half))
    ExponentialFamily("truncated_gaussian").fit(np.abs(centres), sample_weight=half)


def test_rounded_shares_are_a_simplex_on_the_half_line_too():
    with pytest.warns(FitWarning, match="sums to about 1, .* simplex"):
        ExponentialFamily("truncated_gaussian").fit(SIMPLEX.round(2))


def test_columns_that_merely_trade_off_are_no_simplex():
    X = np.c_[50 + 5 * NORMAL[:, 0], 50 - 5 * NORMAL[:, 0] + 1.5 * NORMAL[:, 1]]
    ExponentialFamily().fit(X).fit(X.round())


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
