"""The arguments and attributes for discrete, curved and conditional models, and their pictures."""

import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import gammaln, logsumexp

import unnorm
from support import alignment, assert_conforms, load_without_text, mixed_sources, spins
from unnorm import CustomEnergy, ExponentialFamily

BITS = spins(4000)
STATES = np.array(list(itertools.product([0, 1], repeat=3)))


def pair_statistics(X):
    return np.column_stack([X, X[:, [0, 0, 1]] * X[:, [1, 2, 2]]])


def test_three_ways_to_write_an_ising_model_agree():
    family = ExponentialFamily("ising").fit(BITS)
    own = ExponentialFamily(pair_statistics, domain="binary").fit(BITS)
    energy = CustomEnergy(lambda p, X: pair_statistics(X) @ p, np.zeros(6), domain="binary")
    theta = np.r_[family.fields_, family.couplings_[np.triu_indices(3, 1)]]
    assert_allclose(theta, [-1, 0.5, 0, 1.5, 0, 0], atol=0.3)
    assert_allclose([own.coef_, energy.fit(BITS).params_], [theta, theta], atol=1e-3)
    for model in family, own, energy:
        assert (model.method, model.method_) == ("auto", "pseudo_likelihood")
        assert model.log_partition_ == pytest.approx(logsumexp(model.log_unnormalized(STATES)))
        assert model.score(BITS) == pytest.approx(-family.objective(BITS))
    assert np.abs(energy.set_params(ridge=10).fit(BITS).params_).max() < 0.1


def test_the_automatic_method_follows_the_domain_and_a_file(tmp_path):
    model = ExponentialFamily(
        pair_statistics, domain=["binary", "binary", "given"], ridge=0.1, standard_errors=False
    )
    model.fit(BITS).save(tmp_path / "model")
    loaded = load_without_text(tmp_path / "model")
    assert (loaded.domain, loaded.method_) == (model.domain, "pseudo_likelihood")
    model.set_params(family="gaussian", domain=None).fit(mixed_sources(500)[0])
    assert model.method_ == "score_matching"
    with pytest.raises(ValueError, match="no column is binary"):
        model.set_params(method="pseudo_likelihood").fit(mixed_sources(500)[0])
    with pytest.raises(ValueError, match="one of .*'nce'.*'contrastive_divergence'"):
        unnorm.ICA(method="pseudo_likelihood").fit(BITS)


def test_penalties_under_pseudo_likelihood():
    model = ExponentialFamily("ising", alpha="ebic").fit(BITS)
    assert np.argwhere(np.triu(model.couplings_)).tolist() == [[0, 1]]
    assert model.path_.ebic[model.path_.alphas == model.alpha_] == model.path_.ebic.min()
    assert not ExponentialFamily("ising", alpha=1).fit(BITS).couplings_.any()
    model = ExponentialFamily("ising", ridge=1e4, field_ridge=0, standard_errors=False).fit(BITS)
    means = BITS.mean(axis=0)
    assert_allclose(model.fields_, np.log(means / (1 - means)), atol=1e-3)
    assert not hasattr(model, "standard_errors_")


def test_potts_arrays_give_the_log_density():
    model = ExponentialFamily("potts", ridge=0.01).fit(alignment(500))
    sequences, columns = alignment(10), np.arange(5)
    values = []
    for codes in np.searchsorted(model.categories_, list(map(list, sequences))):
        pairs = model.couplings_[columns[:, None], columns, codes[:, None], codes]
        values.append(model.fields_[columns, codes].sum() + pairs.sum() / 2)
    assert np.ptp(model.log_unnormalized(sequences) - values) < 1e-9


def test_persistent_contrastive_divergence_matches_the_moments():
    model = ExponentialFamily("ising", method="contrastive_divergence", random_state=0).fit(BITS)
    expected = np.exp(model.score_samples(STATES)) @ pair_statistics(STATES)
    assert_allclose(expected, pair_statistics(BITS).mean(axis=0), atol=1e-4)
    first = model.set_params(persistent=False, cd_steps=2, n_chains=512).fit(BITS).coef_
    for change in {"cd_steps": 1}, {"n_chains": 256}:
        assert 0 < np.abs(model.set_params(**change).fit(BITS).coef_ - first).max() < 0.3
    with pytest.warns(unnorm.FitWarning, match="cd_steps has no effect"):
        ExponentialFamily("ising", cd_steps=5).fit(BITS)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_contrastive_divergence_scores_without_log_z():
    X = mixed_sources(300, 2)[0]
    model = unnorm.OvercompleteICA(3, method="contrastive_divergence", max_iter=2, random_state=0)
    assert model.fit(X).score(X) == model.set_params(method="score_matching").score(X)


def test_draws_for_given_values_have_the_regressions_mean():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    frame = pd.DataFrame({"visits": rng.poisson(np.exp(0.5 + 0.3 * x)), "x": x})
    model = ExponentialFamily(
        lambda X: np.column_stack([X[:, 0], X[:, 0] * X[:, 1]]),
        domain=["count", "given"],
        base_measure=lambda X: -gammaln(X[:, 0] + 1),
        random_state=0,
    ).fit(frame)
    assert_allclose(model.coef_, [0.5, 0.3], atol=0.06)
    assert model.sample(2000, given=2)[:, 0].mean() == pytest.approx(np.exp(1.1), rel=0.1)
    assert_array_equal(model.sample(given=frame[:9]), model.sample(9, given=x[:9]))
    assert_array_equal(model.sample_chains(9, given=x[:9]).samples[:, 1], x[:9])
    for arguments, words in [
        ({}, "given"),
        ({"n_samples": 3, "given": x[:9]}, "given has 9 rows"),
        ({"given": np.ones((4, 2))}, "each of the 1 given columns"),
        ({"given": frame[["visits"]]}, "lacks the column 'x'"),
        ({"given": [np.nan]}, "row 0"),
    ]:
        with pytest.raises(ValueError, match=words):
            model.sample(**arguments)


def test_own_statistics_are_tried_only_inside_the_space():
    rng = np.random.default_rng(0)
    directions = rng.normal(size=(200, 2))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    X = np.column_stack([directions, rng.dirichlet([3, 3], 200), rng.integers(5, 8, 200)])

    def statistics(X):
        assert_allclose([np.hypot(X[:, 0], X[:, 1]), X[:, 2] + X[:, 3]], 1)
        assert np.isin(X[:, 4], [5, 6, 7]).all()
        return np.column_stack([X[:, :2], np.log(X[:, 2:4]), X[:, 4]])

    domain = ["sphere"] * 2 + ["simplex"] * 2 + ["categorical"]
    model = ExponentialFamily(statistics, domain=domain).fit(X)
    assert (np.abs(model.coef_ - [0, 0, 2, 2, 0]) < 4 * model.standard_errors_).all()


def test_a_concentration_can_be_held():
    X = np.random.default_rng(0).dirichlet([2, 3, 5], 2000)
    assert_allclose(ExponentialFamily("dirichlet").fit(X).concentration_, [2, 3, 5], rtol=0.15)
    held = {"init": {"concentration": [2, 3, 5]}, "fixed": ["concentration"]}
    assert_allclose(ExponentialFamily("pairwise_simplex", **held).fit(X).concentration_, [2, 3, 5])


def test_potts_passes_scikit_learns_checks():
    exceptions = {"check_sample_weight_equivalence_on_dense_data": "its rows are not categories"}
    assert_conforms(ExponentialFamily("potts", ridge=0.1), exceptions)


def test_a_graph_shows_each_edge_by_sign_and_strength():
    frame = pd.DataFrame(BITS, columns=["$a$", "b_$", "c"])
    frame["c"] = np.where(np.arange(len(BITS)) % 4, BITS[:, 2], 1 - BITS[:, 1])
    model = ExponentialFamily("ising", alpha="ebic").fit(frame)
    ax = unnorm.plot.graph(model, Figure().add_subplot())
    ax.figure.draw_without_rendering()
    places = {text.get_position(): text.get_text() for text in ax.texts}
    (edges,) = ax.collections
    ends = [[places[tuple(end)] for end in edge] for edge in edges.get_segments()]
    assert ends[-2:] == [["b_$", "c"], ["$a$", "b_$"]]
    assert edges.get_colors()[-2:, :3].argmax(axis=1).tolist() == [0, 2]
    assert edges.get_linewidths()[-2] < edges.get_linewidths()[-1]
    with pytest.raises(TypeError, match="pairwise"):
        unnorm.plot.graph(unnorm.PCA().fit(BITS))


@pytest.mark.parametrize(("family", "alpha"), [("gaussian", 0), ("gaussian", 9), ("von_mises", 0)])
def test_a_graph_of_any_pairwise_family(family, alpha):
    X = np.random.default_rng(0).normal(size=(400, 10))
    model = ExponentialFamily(family, alpha=alpha).fit(X)
    ax = unnorm.plot.graph(model, Figure().add_subplot())
    assert len({text.get_position() for text in ax.texts}) == 10
    assert len(ax.collections[0].get_segments()) == (0 if alpha else 45)


def test_a_contact_map_marks_the_best_pairs():
    model = ExponentialFamily("potts", ridge=0.01).fit(alignment(500))
    ax = unnorm.plot.contact_map(model, np.eye(5, k=4), 2, 2, Figure().add_subplot())
    assert ax.collections[0].get_offsets().tolist() == [[0, 4], [4, 0]]
    assert ax.get_title() == "1 of the top 2 pairs are contacts"
    with pytest.raises(ValueError, match="lower min_separation"):
        unnorm.plot.contact_map(model)
    with pytest.raises(ValueError, match="booleans"):
        unnorm.plot.contact_map(model, np.full((5, 5), 7.5), min_separation=1)


def test_separation_is_found_at_any_tolerance_and_leaves_no_errors():
    X = np.c_[BITS, BITS[:, 0] * BITS[:, 2]]
    with pytest.warns(unnorm.FitWarning, match="perfect separation"):
        model = ExponentialFamily("ising", tol=1e-3).fit(X)
    assert not hasattr(model, "standard_errors_")
    loose, tight = (ExponentialFamily("ising", tol=tol).fit(BITS) for tol in (1e-2, 1e-9))
    assert loose.n_iter_ < tight.n_iter_
    assert not np.allclose(loose.coef_, tight.coef_, atol=1e-5)
    with pytest.warns(unnorm.FitWarning, match="constant"):
        model.set_params(tol=None).fit(np.c_[BITS, np.zeros(len(BITS))])
    assert not hasattr(model, "standard_errors_")


def test_a_strong_effect_is_not_called_separation():
    rng = np.random.default_rng(0)
    x = rng.uniform(-30, 30, 500)
    model = ExponentialFamily(lambda X: X[:, :1] * np.c_[X], domain=["binary", "given"])
    with pytest.warns(unnorm.FitWarning, match="a strong effect"):
        model.fit(np.c_[x + rng.logistic(size=500) > 0, x])
    assert abs(model.coef_[1] - 1) < 3 * model.standard_errors_[1]
    with pytest.warns(unnorm.FitWarning, match="perfect separation"):
        model.fit(np.c_[x > 0, x])
    assert not hasattr(model, "standard_errors_")


def test_counts_whose_joint_tail_rises_have_no_log_partition():
    rng = np.random.default_rng(0)
    X = rng.poisson(0.5, (2000, 2)) + rng.poisson(0.02, (2000, 1))
    model = ExponentialFamily(
        lambda X: np.c_[X, X.prod(axis=1)],
        base_measure=lambda X: -gammaln(X + 1).sum(axis=1),
        domain="count",
    )
    with pytest.warns(unnorm.FitWarning, match="rise again"):
        model.fit(X)
    assert model.coef_[2] > 0
    for use in lambda: model.score_samples(X), lambda: model.sample(5):
        with pytest.raises(ValueError, match="rise again"):
            use()


def test_a_ridge_that_feeds_absent_categories_is_named():
    X = np.random.default_rng(0).integers(0, [2, 6, 6], (500, 3))
    with pytest.warns(unnorm.FitWarning) as caught:
        model = ExponentialFamily("potts", ridge=0.1).fit(X)
    (text,) = [str(w.message) for w in caught if "ridge on the fields gives" in str(w.message)]
    states = np.array(list(itertools.product(range(6), repeat=3)))
    mass = np.exp(model.score_samples(states))[states[:, 0] > 1].sum()
    assert float(text.split("gives ")[1].split("%")[0]) == pytest.approx(100 * mass, abs=1.5)
