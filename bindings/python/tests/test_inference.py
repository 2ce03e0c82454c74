"""Covariances, groups, held coefficients and criteria, against statsmodels and plain NumPy."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_sample_image

import unnorm
from support import alignment, load_without_text, mixed_sources, spins
from unnorm import CustomEnergy, ExponentialFamily, FitWarning, select_model

TABLE = sm.datasets.anes96.load_pandas().data[["vote", "age", "educ", "income"]]
PLACES = np.random.default_rng(0).integers(60, size=len(TABLE))
DOMAIN = ["binary", "given", "given", "given"]


def statistics(X):
    return X[:, :1] * np.c_[np.ones(len(X)), X[:, 1:]]


def regressions():
    return [
        ExponentialFamily(statistics, domain=DOMAIN),
        CustomEnergy(lambda params, X: statistics(X) @ params, np.zeros(4), domain=DOMAIN),
    ]


def covariance_of(model):
    return model.params_covariance_ if isinstance(model, CustomEnergy) else model.coef_covariance_


def chain(n_rows=1000):
    X = np.random.default_rng(1).normal(size=(n_rows, 3))
    return pd.DataFrame(X.cumsum(axis=1) + 3, columns=["a", "b", "c"])


@pytest.mark.parametrize("model", regressions(), ids=["family", "energy"])
@pytest.mark.parametrize("groups", [None, PLACES], ids=["independent", "grouped"])
def test_logistic_regression_matches_statsmodels(model, groups):
    logit = sm.Logit(TABLE.vote, sm.add_constant(TABLE.iloc[:, 1:]))
    clusters = {"cov_type": "cluster", "cov_kwds": {"groups": groups, "use_correction": False}}
    peer = logit.fit(disp=0, **({"cov_type": "HC0"} if groups is None else clusters))
    expected = peer.cov_params().to_numpy() * (1 if groups is None else 60 / 59)
    model.fit(TABLE, groups=groups)
    units = np.outer(peer.bse, peer.bse)
    assert_allclose(covariance_of(model) / units, expected / units, atol=1e-3)
    takeuchi = -peer.llf - np.trace(logit.hessian(peer.params) @ expected)
    assert_allclose(model.information_criterion(TABLE, groups=groups), takeuchi, atol=5e-3)


def test_a_torus_graph_matches_the_formulas():
    X = chain(500).to_numpy()[:, :2]
    model = ExponentialFamily("von_mises").fit(X, block_length=5)

    def t(rows):
        names = {"x0": rows[:, 0], "x1": rows[:, 1], "cos": np.cos, "sin": np.sin}
        return np.transpose([eval(name, names) for name in model.coef_names_])

    slopes = np.array([t(X + 1e-20j * axis).imag / 1e-20 for axis in np.eye(2)])
    bends = sum(t(X + 1e-4 * axis) + t(X - 1e-4 * axis) - 2 * t(X) for axis in np.eye(2)) / 1e-8
    inverse = np.linalg.inv(np.einsum("jik,jil->kl", slopes, slopes))
    scores = slopes @ model.coef_
    sums = (np.einsum("jik,ji->ik", slopes, scores) + bends).reshape(100, 5, -1).sum(axis=1)
    filling = sums.T @ sums * 100 / 99
    assert_allclose(model.coef_covariance_, inverse @ filling @ inverse, atol=1e-6)
    smic = np.sum(scores**2) + 2 * np.sum(bends @ model.coef_) + 2 * np.trace(filling @ inverse)
    assert_allclose(model.information_criterion(X, block_length=5), smic, atol=1e-3)
    assert model.n_groups_ == 100
    with pytest.warns(FitWarning, match="give the same groups"):
        model.information_criterion(X)


def test_labels_of_any_type_name_the_same_groups():
    X, codes = chain(), np.arange(1000) % 50
    expected = ExponentialFamily().fit(X, groups=codes).coef_covariance_
    mixed = [str(code // 2) if code % 2 else int(code // 2) for code in codes]
    dates = pd.Series(pd.to_datetime(codes, unit="D"))
    for groups in mixed, dates, pd.Categorical(codes), [(code, "x") for code in codes]:
        assert_allclose(ExponentialFamily().fit(X, groups=groups).coef_covariance_, expected)
    frame = pd.DataFrame({"site": codes})
    assert_allclose(ExponentialFamily().fit(X, groups=frame).coef_covariance_, expected)


@pytest.mark.parametrize("centred", [False, True])
def test_shards_share_their_groups(centred):
    X, labels = chain().to_numpy(), np.array([f"site {i // 7 % 40}" for i in range(1000)])
    barrier, offers = Barrier(2, timeout=60), [0, 0]

    def fit(rank):
        def allreduce(values):
            offers[rank] = values
            barrier.wait()
            total = sum(offers)
            barrier.wait()
            return total

        own = slice(100, None) if rank else slice(100)
        shard = unnorm.Shard(X[own], rank, 2, allreduce)
        return ExponentialFamily(assume_centered=centred).fit(shard, groups=labels[own])

    whole = ExponentialFamily(assume_centered=centred).fit(X, groups=labels)
    with ThreadPoolExecutor(2) as threads:
        for model in threads.map(fit, range(2)):
            assert_allclose(model.coef_covariance_, whole.coef_covariance_)
            assert model.summary() == whole.summary()


@pytest.mark.parametrize(
    "arguments, words",
    [
        ({"groups": np.arange(999)}, "one per row"),
        ({"groups": np.r_[np.arange(999), np.nan]}, "row 999 is missing"),
        ({"groups": pd.array([None, *range(999)])}, "row 0 is missing"),
        ({"groups": 10}, "give block_length"),
        ({"groups": np.zeros(1000)}, "one group"),
        ({"groups": np.arange(1000), "block_length": 5}, "not both"),
        ({"block_length": 0}, "block_length"),
    ],
)
def test_bad_groups(arguments, words):
    with pytest.raises(ValueError, match=words):
        ExponentialFamily().fit(chain(), **arguments)


def test_a_held_edge_gives_the_regressions_of_a_chain(tmp_path):
    X = chain()
    model = ExponentialFamily(fixed=[("a", "c")]).fit(X)
    k = model.coef_names_.index("-a*c")
    assert model.precision_[0, 2] == 0 and np.isnan(model.standard_errors_[k])
    assert not model.coef_covariance_[k].any()
    assert_allclose(model.precision_[0, 1], np.linalg.inv(X.cov(ddof=0))[0, 1], rtol=0.05)
    for fixed in ["-a*c"], [k], {"-a*c": 0}, [(0, 2)]:
        assert_array_equal(ExponentialFamily(fixed=fixed).fit(X).coef_, model.coef_)
    model.save(tmp_path / "model")
    for loaded in unnorm.load(tmp_path / "model"), load_without_text(tmp_path / "model"):
        assert_array_equal(loaded.coef_covariance_, model.coef_covariance_)
        assert_allclose(loaded.fit(X).coef_, model.coef_)
    assert model.set_params(fixed=(), warm_start=True).fit(X).precision_[0, 2] != 0


def test_values_come_from_a_dict_or_from_init():
    X = spins(2000)
    model = ExponentialFamily("ising", fixed={"x0*x1": 1.5, 0: -1}).fit(X)
    assert model.couplings_[0, 1] == 1.5 and model.fields_[0] == -1
    assert abs(model.fields_[1] - 0.5) < 3 * model.standard_errors_[1]
    again = ExponentialFamily("ising", init={"coef": [-1, 0, 0, 1.5, 0, 0]}, fixed=[0, 3]).fit(X)
    assert_allclose(again.coef_, model.coef_, atol=1e-5)


def test_a_held_term_of_low_degree_needs_columns_near_their_origin():
    X = chain()[["a"]]
    ExponentialFamily("polynomial", 4, fixed=["a^3", "a^4"]).fit(X + 1e6)
    with pytest.raises(ValueError, match="cannot centre the columns"):
        ExponentialFamily("polynomial", 4, fixed=["a"]).fit(X + 1e6)


def test_a_criterion_warns_of_few_rows():
    with pytest.warns(FitWarning, match="many more rows than its 9 parameters"):
        ExponentialFamily().fit(chain(40)).information_criterion(chain(40))


def test_a_potts_model_drops_a_whole_pair():
    X = alignment(1000)
    pairs = [(j, k) for j in range(5) for k in range(j) if (j, k) != (4, 0)]
    best = select_model([ExponentialFamily("potts", fixed=each) for each in ([], pairs)], X)
    assert best.criteria_[1] < best.criteria_[0]
    assert np.argwhere(best.coupling_strengths_ > 0).tolist() == [[0, 4], [4, 0]]


@pytest.mark.parametrize(
    "fixed, words",
    [
        (["-a*d"], r"nearest are \['-a\*"),
        ([9], "only 9"),
        ([("a", "a")], "no statistic joins"),
        ([1.5], "names or indices"),
        ({"a": "big"}, "value in fixed"),
    ],
)
def test_bad_entries_of_fixed(fixed, words):
    with pytest.raises((ValueError, TypeError), match=words):
        ExponentialFamily(fixed=fixed).fit(chain())


@pytest.mark.parametrize("method", ["score_matching", "nce"])
def test_selection_finds_the_missing_edge(method):
    models = {pair: ExponentialFamily(fixed=[tuple(pair)], method=method) for pair in ("ab", "ac")}
    best = select_model(models, chain())
    assert best.fixed == [("a", "c")] and set(best.criteria_) == {"ab", "ac"}
    assert best.criteria_["ac"] == best.information_criterion(chain())
    assert not hasattr(models["ac"], "coef_")


def test_selection_takes_a_family_and_an_energy():
    X = np.random.default_rng(0).standard_t(4, (1000, 1))
    student = CustomEnergy(lambda params, X: -params[0] * np.log1p(X[:, 0] ** 2 / 4), [1.0])
    best = select_model([ExponentialFamily(), student], X)
    assert abs(best.params_[0] - 2.5) < 3 * best.standard_errors_[0]


@pytest.mark.parametrize("options", [{}, {"groups": np.arange(1000) % 50}])
def test_a_gaussian_written_out_has_the_criterion_of_the_family(options):
    """Their fits weigh these columns very differently, but reach the same estimates."""
    rng = np.random.default_rng(0)
    X = np.c_[rng.standard_t(3, 1000), rng.uniform(size=1000)] @ [[1, 0.05], [0, 1]]

    def log_density(params, X):
        return np.c_[X, -(X**2) / 2, X[:, 0] * X[:, 1]] @ params

    expected = ExponentialFamily().fit(X, **options).information_criterion(X, **options)
    energy = CustomEnergy(log_density, [0, 0, 1, 1, 0]).fit(X, **options)
    assert_allclose(energy.information_criterion(X, **options), expected, atol=0.05)
    assert f"criterion  {expected:.1f}"[:-2] in energy.summary().text
    held = CustomEnergy(log_density, energy.params_, fixed=range(5)).fit(X)
    loss = 2000 * ExponentialFamily().fit(X).objective(X)
    assert_allclose(held.information_criterion(X), loss, atol=0.05)


def test_a_wrong_energy_has_the_generalised_criterion():
    """It is fitted with the columns weighted by their mean absolute deviations."""
    rng = np.random.default_rng(0)
    X = np.c_[rng.standard_t(3, 500), rng.normal(size=500)]
    model = CustomEnergy(lambda params, X: -params[0] * (X**2).sum(axis=1) / 2, [1.0]).fit(X)
    k, fitted = model.params_[0], np.abs(X - X.mean(axis=0)).mean(axis=0) ** 2
    gradients, common = k * X**2 - 1, X.var(axis=0)
    cross = np.cov(gradients @ fitted, gradients @ common, ddof=0)[0, 1]
    expected = ((k**2 * X**2 - 2 * k) @ common).sum() + 2 * cross / (X**2 @ fitted).mean()
    assert_allclose(model.information_criterion(X), expected, atol=1e-3)


def test_a_gamma_written_out_has_the_criterion_of_the_family():
    X = np.random.default_rng(0).gamma(4, 3, (500, 1))
    energy = CustomEnergy(lambda p, X: np.c_[np.log(X), -X] @ p, [1, 0.1], domain="positive")
    criteria = select_model([ExponentialFamily("gamma"), energy], X).criteria_
    assert_allclose(criteria[1], criteria[0], rtol=1e-5)
    with pytest.raises(ValueError, match="'boundary' to 'square'"):
        select_model([ExponentialFamily("truncated_gaussian"), energy], X)
    select_model([ExponentialFamily("truncated_gaussian", boundary="square"), energy], X)


def test_assuming_a_centre_is_the_same_as_holding_the_linear_terms():
    X = chain()
    models = ExponentialFamily(assume_centered=True), ExponentialFamily(fixed=list(X))
    assert_allclose(*select_model(models, X).criteria_.values())


def test_ncic_warns_of_noise_that_no_other_model_can_share():
    with pytest.warns(FitWarning, match="same integer random_state"):
        ExponentialFamily(method="nce").fit(chain()).information_criterion(chain())


@pytest.mark.parametrize("family", ["gaussian", "von_mises"])
def test_a_descent_has_the_covariance_of_the_closed_form(family):
    exact = ExponentialFamily(family, fixed=[("a", "c")]).fit(chain(), block_length=10)
    model = ExponentialFamily(family, fixed=[("a", "c")], solver="lbfgs", tol=1e-7)
    model.fit(chain(), block_length=10)
    assert_allclose(model.coef_covariance_, exact.coef_covariance_, atol=1e-5)


def test_a_descent_gives_no_errors_for_dependent_statistics():
    with pytest.warns(FitWarning, match="no standard errors, because .* linearly dependent"):
        model = ExponentialFamily(lambda X: np.c_[X, X, X**2], solver="lbfgs").fit(chain()[["a"]])
    assert not hasattr(model, "standard_errors_")


def test_a_gaussian_of_ordinary_size_has_its_covariance():
    model = ExponentialFamily().fit(np.random.default_rng(0).normal(size=(20000, 12)))
    assert_allclose(np.diag(model.coef_covariance_), model.standard_errors_**2)
    assert model.wald_test(model.coef_names_[24:]).p_value > 0.01


def test_selection_reports_fits_that_fail_or_stop_short():
    X = chain()[["a"]]
    models = {
        "dependent": ExponentialFamily(lambda X: np.c_[X, X, X**2]),
        "stopped": ExponentialFamily("polynomial", 6, solver="lbfgs", max_iter=0),
        "sound": ExponentialFamily(),
    }
    with pytest.warns(FitWarning, match="may be better: 0"):
        best = select_model(models, X)
    assert "linearly dependent" in best.passed_over_["dependent"]
    assert best.converged_ and not hasattr(best.fit(X), "criteria_")


@pytest.mark.parametrize(
    "other, words",
    [
        (ExponentialFamily(method="nce"), "their method"),
        (ExponentialFamily("von_mises"), "sample space"),
        (unnorm.ICA(method="score_matching"), "whitening"),
        (ExponentialFamily(alpha=0.1), "l1 fit"),
        (ExponentialFamily(method="contrastive_divergence"), "no criterion"),
    ],
)
def test_selection_refuses_other_losses(other, words):
    with pytest.raises(ValueError, match=words):
        select_model([ExponentialFamily(), other], mixed_sources(300, 2)[0] / 2)


@pytest.mark.parametrize("method", ["score_matching", "nce"])
def test_ica_has_the_criterion_of_the_same_energy_written_out(method):
    rng = np.random.default_rng(0)
    Z = unnorm.Whitening().fit_transform(rng.logistic(size=(2000, 2)) @ [[1, 0.5], [0, 1]])
    noise = rng.normal(size=(2000, 2)), lambda X: -(X**2).sum(axis=1) / 2 - np.log(2 * np.pi)
    options = {"method": method, "noise": noise if method == "nce" else None, "random_state": 0}
    ica = unnorm.ICA(potential="logistic", **options).fit(Z)

    def log_density(params, X):
        return -2 * np.log(np.cosh((X - Z.mean(axis=0)) @ params.reshape(2, 2).T)).sum(axis=1)

    units = {"init": {"deviation": Z.std(axis=0)}, "fixed": ["deviation"]}
    energy = CustomEnergy(log_density, ica.components_.ravel(), **options, **units).fit(Z)
    assert_allclose(ica.information_criterion(Z), energy.information_criterion(Z), atol=0.05)


def test_filters_of_unit_length_count_as_their_angles():
    rng = np.random.default_rng(0)
    angles = np.array([0, 1, 2.1])
    X = rng.laplace(size=(1000, 3)) ** 3 @ np.c_[np.cos(angles), np.sin(angles)]
    Z = unnorm.Whitening().fit_transform(X + rng.normal(size=(1000, 2)))
    ica = unnorm.OvercompleteICA(3, tol=1e-9, random_state=0).fit(Z)

    def log_density(params, X):
        return -np.log(np.cosh(X @ [np.cos(params[:3]), np.sin(params[:3])])) @ params[3:]

    start = np.r_[np.arctan2(*ica.components_.T[::-1]), ica.filter_weights_]
    energy = CustomEnergy(log_density, start, init={"deviation": [1, 1]}, fixed=["deviation"]).fit(
        Z
    )
    penalties = [each.information_criterion(Z) - 2000 * each.objective(Z) for each in (ica, energy)]
    assert_allclose(*penalties, rtol=0.01)


@pytest.mark.filterwarnings("ignore:.*light tails")
@pytest.mark.parametrize("model", [unnorm.ICA(6), unnorm.ISA(n_components=6, subspace_size=2)])
def test_filters_of_a_photograph_have_a_criterion_at_their_fit(model):
    """Their loss is far from quadratic, and ISA's fit rests on its barrier."""
    rng, image = np.random.default_rng(0), load_sample_image("china.jpg").mean(axis=2)
    patches = [image[i : i + 3, j : j + 3].ravel() for i, j in rng.integers(400, size=(4000, 2))]
    X = rng.normal(patches, 3)
    model.set_params(method="score_matching", random_state=0).fit(X)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert model.information_criterion(X) > 2 * len(X) * model.objective(X)
