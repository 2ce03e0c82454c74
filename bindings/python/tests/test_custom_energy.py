import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats
from sklearn.exceptions import ConvergenceWarning

import unnorm
from support import NEEDS_LOG_Z, assert_conforms
from unnorm import CustomEnergy


def gamma(params, X):
    return (params[0] - 1) * np.log(X[:, 0]) - params[1] * X[:, 0]


def gamma_gradient(params, X):
    return np.column_stack([np.log(X[:, 0]), -X[:, 0]])


def isotropic(params, X):
    return -params[0] * ((X - params[1]) ** 2).sum(axis=1) / 2


def student(params, X):
    return -(params[2] + 1) / 2 * np.log1p(((X - params[0]) / params[1]) ** 2 / params[2])


def gamma_model(gradient=gamma_gradient, **options):
    return CustomEnergy(gamma, [1, 2], gradient, domain="positive", **options)


@pytest.fixture
def waits():
    return np.random.default_rng(0).gamma(1.5, size=(5000, 1))


def test_scikit_learn_checks():
    assert_conforms(CustomEnergy(isotropic, [1.0, 0.0], max_iter=5), NEEDS_LOG_Z)


@pytest.mark.parametrize("gradient", [gamma_gradient, None])
def test_gamma_data_give_their_shape(waits, gradient):
    model = gamma_model(gradient).fit(waits)
    assert model.converged_
    assert np.all(np.abs(model.params_ - [1.5, 1]) < 3 * model.standard_errors_)
    assert_allclose(model.params_, waits.mean() / waits.var() * np.r_[waits.mean(), 1], rtol=0.01)
    assert_allclose(np.diag(model.params_covariance_), model.standard_errors_**2)
    assert_allclose(model.log_unnormalized(waits), gamma(model.params_, waits), atol=1e-12)
    shape, rate = model.params_
    assert_allclose(model.grad_log_density(waits), (shape - 1) / waits - rate, rtol=1e-5, atol=1e-6)
    waits[12] = -1
    with pytest.raises(ValueError, match="row 12, column 0 is -1"):
        model.fit(waits)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-6, 1e-3, 1, 1e3, 1e6])
def test_students_t_matches_the_analytic_objective_from_a_far_start(unit):
    X = stats.t(4, loc=2).rvs((3000, 1), random_state=1)

    def objective(params):
        centre, scale, dof = params
        r = X - centre
        spread = dof * scale**2 + r**2
        return np.mean((dof + 1) * (((dof + 5) / 2 * r**2 - spread) / spread**2))

    expected = optimize.minimize(objective, [2, 1, 4], method="Nelder-Mead", tol=1e-10).x
    bounds = [(None, None), (0, None), (0, None)]
    model = CustomEnergy(student, [np.median(X) * unit, 1, 5], bounds=bounds).fit(X * unit)
    assert model.converged_
    assert_allclose(model.params_ / [unit, unit, 1], expected, rtol=2e-3)


@pytest.mark.parametrize(("centre", "scale"), [(1000, 30), (-5e4, 2), (300, 30), (1, 1e-3)])
def test_a_location_is_found_from_a_standard_start(centre, scale):
    X = stats.t(4, centre, scale).rvs((3000, 1), random_state=1)
    model = CustomEnergy(student, [0, 1, 5], bounds=[(None, None), (0, None), (0, None)]).fit(X)
    assert np.all(np.abs(model.params_ - [centre, scale, 4]) < 4 * model.standard_errors_)


def test_a_start_in_the_datas_units_is_kept():
    X = stats.t(4).rvs((500, 1), random_state=1)
    with pytest.warns(ConvergenceWarning):
        model = CustomEnergy(student, [0.5, 3, 7], bounds=(-1, None), max_iter=0).fit(X)
    assert_allclose(model.params_, [0.5, 3, 7])


@pytest.mark.filterwarnings("ignore:there are no standard errors|the fit stalled")
@pytest.mark.parametrize(
    "log_density",
    [
        lambda params, X: -params[0] * np.abs(X[:, 0]),
        lambda params, X: (-params[0] * X[:, 0] ** 2).astype(np.float32),
        lambda params, X: 1e10 - params[0] * X[:, 0] ** 2,
    ],
    ids=["kink", "float32", "large constant"],
)
def test_a_rough_density_is_flagged(log_density):
    with pytest.warns(unnorm.FitWarning, match="not smooth"):
        CustomEnergy(log_density, [2]).fit(np.random.default_rng(0).laplace(size=(5000, 1)))


def test_scipys_bounds_are_taken(waits):
    with pytest.warns(unnorm.FitWarning, match="at a bound: 0"):
        model = gamma_model(bounds=optimize.Bounds(0, [1.2, 9])).fit(waits)
    assert model.params_[0] == pytest.approx(1.2, abs=1e-4)
    with pytest.raises(AttributeError, match="inside the bounds"):
        _ = model.standard_errors_


def test_each_column_has_its_own_domain():
    rng = np.random.default_rng(2)
    X = np.column_stack(
        [rng.vonmises(0, 2, 4000), np.abs(rng.normal(size=4000)), rng.beta(3, 1, 4000)]
    )

    def log_density(params, X):
        assert X[:, 1:].min() >= 0 and X[:, 2].max() <= 1
        return params @ [np.cos(X[:, 0]), -(X[:, 1] ** 2) / 2, np.log(X[:, 2])]

    model = CustomEnergy(log_density, [1, 2, 1], domain=["angle", "non_negative", (0, 1)]).fit(X)
    assert np.all(np.abs(model.params_ - [2, 1, 2]) < 3 * model.standard_errors_)
    assert model.standard_errors_.max() < 0.1


def test_wrong_derivatives_are_named(waits):
    model = gamma_model(lambda params, X: gamma_gradient(params, X) * [1, -1])
    for call in model.check_derivatives, model.fit:
        with pytest.raises(ValueError, match="parameter 1 has the wrong sign"):
            call(waits)
    model = gamma_model(x_gradient=lambda params, X: 2 * (params[0] - 1) / X - params[1])
    model.check_derivatives(waits)
    with pytest.raises(ValueError, match="column 0 is off"):
        model.check_derivatives(waits, [3, 1])


@pytest.mark.parametrize("error", [ZeroDivisionError("mine"), KeyboardInterrupt("mine")])
@pytest.mark.parametrize("n_calls", [0, 30, 200])
def test_exceptions_come_back(waits, error, n_calls):
    calls = iter(range(n_calls))

    def failing(params, X):
        if next(calls, None) is None:
            raise error
        return gamma(params, X)

    model = CustomEnergy(failing, [1, 2], domain="positive")
    with pytest.raises(type(error), match="mine"):
        model.fit(waits)
    assert not hasattr(model, "params_")


def test_functions_may_change_their_arguments(waits):
    def careless(params, X):
        params[0] -= 1
        X *= params[1]
        return params[0] * np.log(X) - X

    model = CustomEnergy(careless, [1, 2], domain="positive", bounds=(0, None)).fit(waits)
    assert_allclose(model.params_, gamma_model().fit(waits).params_, rtol=1e-3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"log_density": lambda params, X: X.sum()}, r"must return shape \(\d+,\), not \(\)"),
        ({"gradient": lambda params, X: gamma_gradient(params, X).T}, "gradient must return shape"),
        ({"log_density": lambda params, X: gamma(params, X / X.mean())}, "that row alone"),
        ({"domain": "angle"}, "does not repeat after 6.28"),
        ({"domain": "negative"}, "one of 'real'"),
        ({"domain": ["real", "real"]}, "each of the 1 columns"),
        ({"domain": (1, 0)}, "must rise"),
        ({"bounds": [(0, 1), (0, 5)]}, "parameter 0 starts at 1"),
        ({"bounds": [(0, 5), None]}, "a bound is"),
        ({"initial_params": [[1, 2]]}, "one dimension"),
        ({"initial_params": []}, "at least 1"),
    ],
)
def test_bad_arguments_are_named(waits, options, words):
    with pytest.raises(ValueError, match=words):
        gamma_model().set_params(**options).fit(waits)


def test_a_stopped_fit_has_no_errors_and_carries_on(waits):
    model = gamma_model(max_iter=2, warm_start=True)
    with pytest.warns(ConvergenceWarning):
        model.fit(waits)
    assert not hasattr(model, "standard_errors_")
    reached = model.objective_trace_[-1]
    model.set_params(max_iter=100).fit(waits)
    assert model.objective_trace_[0] == pytest.approx(reached)
    assert_allclose(model.standard_errors_, gamma_model().fit(waits).standard_errors_, rtol=1e-3)


def test_saving_and_pickling(waits, tmp_path):
    model = gamma_model(bounds=(0, None)).fit(waits)
    model.save(tmp_path / "gamma.unnorm")
    bare = unnorm.load(tmp_path / "gamma.unnorm")
    assert_array_equal(bare.standard_errors_, model.standard_errors_)
    with pytest.raises(TypeError, match=r"unnorm.load\(path, log_density="):
        bare.log_unnormalized(waits)
    loaded = unnorm.load(tmp_path / "gamma.unnorm", log_density=gamma, gradient=gamma_gradient)
    for copy in loaded, pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.log_unnormalized(waits), model.log_unnormalized(waits))
        assert_array_equal(copy.fit(waits).params_, model.params_)


def test_with_as_many_directions_as_columns_the_objective_is_exact():
    X = np.random.default_rng(0).normal(size=(500, 20))
    exact, other_seed, random = (
        CustomEnergy(isotropic, [2, 0], n_directions=n, random_state=seed).fit(X).params_
        for n, seed in [(20, 0), (20, 1), (2, 0)]
    )
    assert_allclose(exact, other_seed, atol=1e-9)
    assert_allclose(exact, [1 / X.var(), X.mean()], atol=0.01)
    assert 1e-4 < abs(random - exact).max() < 0.1


def shape_and_rate(params, X):
    return (params[0] - 1) * np.log(X[:, 0]) - params[1] * X[:, 0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"bounds": (0, None)}, {"method": "nce"}])
@pytest.mark.parametrize("fixed", [[0], 0, np.array([-2])])
def test_a_fixed_parameter_is_as_a_constant_in_the_function(fixed, options, tmp_path):
    X = np.random.default_rng(0).gamma(3, 500, (1000, 1))
    shared = {"domain": "positive", "random_state": 0} | options
    model = unnorm.CustomEnergy(shape_and_rate, [3, 0.01], fixed=fixed, **shared).fit(X)
    reduced = unnorm.CustomEnergy(lambda t, X: shape_and_rate([3, *t], X), [0.01], **shared).fit(X)
    assert model.params_[0] == 3
    assert model.params_[1] == pytest.approx(reduced.params_[0], rel=1e-4)
    assert model.standard_errors_[1] == pytest.approx(reduced.standard_errors_[0], rel=1e-2)
    assert np.isnan(model.standard_errors_[0])

    model.save(tmp_path / "held.unnorm")
    loaded = unnorm.load(tmp_path / "held.unnorm", log_density=shape_and_rate)
    assert loaded.set_params(warm_start=True).fit(2 * X).params_[0] == 3


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{}, {"batch_size": 50, "max_iter": 3}, {"fixed": [0, 1]}])
def test_neither_a_poor_start_nor_minibatches_move_a_fixed_parameter(options):
    X = np.random.default_rng(0).gamma(3, size=(500, 1))
    model = unnorm.CustomEnergy(shape_and_rate, [2, 1e-6], domain="positive", fixed=[1])
    assert model.set_params(**options).fit(X).params_[1] == pytest.approx(1e-6, 1e-14, 0)
    with pytest.raises(ValueError, match="only 2 parameters"):
        model.set_params(fixed=[2]).fit(X)


def test_a_parameter_is_fixed_by_its_name_even_if_an_array_has_that_name(waits):
    by_index = gamma_model(fixed=[1]).fit(waits)
    assert by_index._parameter_names() == ["theta[0]", "theta[1]"]
    for model in (
        gamma_model(param_names=["shape", "scale"], fixed="scale"),
        gamma_model(fixed=["theta[1]"]),
    ):
        assert_array_equal(model.fit(waits).params_, by_index.params_)
    assert by_index.params_[1] == 2 != by_index.params_[0]


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Index])
def test_names_are_saved_as_they_are(waits, tmp_path, container):
    names = ["<b>α</b> ", "1"]
    model = gamma_model(param_names=container(names), fixed=["1"]).fit(waits)
    model.save(tmp_path / "named.unnorm")
    loaded = unnorm.load(tmp_path / "named.unnorm", log_density=gamma)
    assert loaded._parameter_names() == names
    assert_allclose(loaded.fit(waits).params_, model.params_, rtol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"param_names": ["a"]}, "1 names, but there are 2"),
        ({"param_names": "ab"}, "1 names, but there are 2"),
        ({"param_names": ["a", "a"]}, r"repeats \['a'\]"),
        ({"param_names": [0, 1]}, "list of strings"),
        ({"param_names": {"a", "b"}}, "list of strings"),
        ({"param_names": ["a", "b"], "fixed": ["mean"]}, r"\['mean'\].*named \['a', 'b'\]"),
    ],
)
def test_wrong_names_are_refused(waits, options, message):
    with pytest.raises(ValueError, match=message):
        gamma_model(**options).fit(waits)


@pytest.mark.parametrize("seed", [0, 4, 5])
def test_a_squared_parameter_that_ends_near_zero_gets_no_tiny_error(seed):
    mixing = [[1, 0.9, 0.8], [0, 0.3, 0.2], [0, 0, 0.1]]
    X = np.random.default_rng(seed).standard_t(5, (500, 3)) @ mixing

    def energy(params, X):
        root = np.zeros((3, 3))
        root[np.tril_indices(3)] = params[:6]
        return -((X @ root) ** 2).sum(axis=1) / 2 - params[6] ** 2 * X[:, 0] ** 4

    with pytest.warns(unnorm.FitWarning, match="has ended at 0"):
        model = CustomEnergy(energy, [1, 0, 1, 0, 0, 1, 0.3]).fit(X)
    assert not hasattr(model, "standard_errors_")
