"""Input that holds labels: it fits as its codes do, and the labels stay with the model."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import unnorm
from support import alignment, fit_in_threads, load_without_text, spins
from unnorm import CustomEnergy, ExponentialFamily

BITS = spins(1000)
ANSWERS = np.array(["no", "yes"])[BITS]
NAMES = ["smokes", "coughs", "x0"]


def ising(X, **arguments):
    return ExponentialFamily("ising", random_state=0).fit(X, **arguments)


def potts(X, **parameters):
    return ExponentialFamily("potts", ridge=0.01, random_state=0, **parameters).fit(X)


FORMS = {
    "integers": ([0, 1], np.asarray),
    "booleans": ([False, True], np.asarray),
    "nullable booleans": ([False, True], lambda X: pd.DataFrame(X).astype("boolean")),
    "text": (["no", "yes"], np.asarray),
    "bytes": (["no", "yes"], lambda X: X.astype(bytes)),
    "objects": (["no", "yes"], lambda X: X.astype(object)),
    "lists": (["no", "yes"], np.ndarray.tolist),
    "frame": (["no", "yes"], pd.DataFrame),
    "text like missing values": (["NA", "nan"], pd.DataFrame),
    "text like numbers": (["01", "1"], np.asarray),
    "declared order": (
        ["low", "high"],
        lambda X: pd.DataFrame(X).astype(pd.CategoricalDtype(["low", "high"])),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_fits_as_its_codes_and_is_kept(form, tmp_path):
    pair, convert = FORMS[form]
    X, expected = convert(np.array(pair)[BITS]), ising(BITS.astype(float))
    model = ising(X)
    model.save(tmp_path / "model")
    copies = unnorm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)), clone(model).fit(X)
    for kept in model, *copies:
        assert [each.tolist() for each in kept.categories_] == [pair] * 3
        assert_array_equal(kept.score_samples(X), expected.score_samples(BITS))
        assert_array_equal(kept.sample(30), np.array(pair)[expected.sample(30).astype(int)])
    assert_array_equal(load_without_text(tmp_path / "model").couplings_, expected.couplings_)


def test_spins_keep_their_own_coding():
    model = ising(2 * BITS - 1)
    assert_allclose(4 * model.couplings_, ising(BITS).couplings_, atol=1e-4)
    assert set(model.sample(50).ravel()) == set(model.categories_[0]) == {-1, 1}


def test_coefficients_are_named_by_labels():
    assert "[smokes=yes]*[x0=yes]" in ising(pd.DataFrame(ANSWERS, columns=NAMES)).coef_names_
    assert "smokes*x0" in ising(pd.DataFrame(BITS, columns=NAMES)).coef_names_
    assert "[x0=-]*[x4=D]" in potts(alignment(200)).coef_names_


def test_a_constant_column_borrows_its_other_label():
    X = ANSWERS.astype(object)
    X[:, 1], X[:, 2] = "yes", "ill"
    with pytest.warns(unnorm.FitWarning) as caught:
        model = ising(X)
    assert any("constant" in str(warning.message) for warning in caught)
    assert [each.tolist() for each in model.categories_[1:]] == [["no", "yes"], ["not ill", "ill"]]
    assert np.isfinite(model.coef_).all()
    assert (model.sample(100)[:, 1:] == ["yes", "ill"]).mean() > 0.95


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_missing_value_is_named_unless_its_row_has_no_weight(missing, dtype):
    X = ANSWERS.astype(object)
    X[7] = "maybe", missing, "no"
    frame = pd.DataFrame(X, columns=NAMES).astype(dtype)
    with pytest.raises(ValueError, match="row 7, column 'coughs' is missing"):
        ising(frame[NAMES[1:]])
    with pytest.raises(ValueError, match="row 7, column 0 is missing"):
        ising(X[:, 1:].tolist())
    weights = np.arange(len(X)) != 7
    assert_allclose(ising(frame, sample_weight=weights).coef_, ising(BITS[weights]).coef_, 1e-5)


def test_wrong_labels_are_named_and_leave_the_model_alone():
    frame = pd.DataFrame(ANSWERS, columns=NAMES)
    model, odd = ising(frame), frame.copy()
    odd.loc[5, "coughs"] = "often"
    with pytest.raises(ValueError, match="row 5, column 'coughs' is 'often'.*'no', 'yes'"):
        model.score(odd)
    with pytest.raises(ValueError, match="row 105, column 'coughs'"):
        model.score(lambda: [frame[:100], odd])
    with pytest.raises(ValueError, match="'coughs' is binary, but has 3 values"):
        model.fit(odd)
    with pytest.raises(ValueError, match="same order"):
        model.score(frame[NAMES[::-1]])
    with pytest.raises(ValueError, match="row 0, column 0 is '[a-z]+', but that column holds num"):
        ising(BITS).score(ANSWERS)
    with pytest.raises(ValueError, match="row 2, column 0 is missing"):
        ising(np.ma.array(ANSWERS, mask=np.arange(BITS.size).reshape(-1, 3) == 6))
    assert model.categories_[1].tolist() == ["no", "yes"]
    assert model.fit(BITS).categories_[1].tolist() == [0, 1]


def test_streams_and_shards_agree_on_labels_that_each_part_lacks():
    X = np.array(list(map(list, alignment(400))))
    parts = [X[:0], X[(X != "A").all(axis=1)], X[(X == "A").any(axis=1)]]
    expected = potts(np.vstack(parts))
    shards = fit_in_threads(lambda: clone(expected), parts)
    for model in potts(lambda: iter(parts)), *shards:
        assert model.categories_.tolist() == list("-ACD")
        assert_allclose(model.couplings_, expected.couplings_, atol=1e-4)
    errors = fit_in_threads(lambda: clone(expected), [alignment(50), ["ACD", "AC"]])
    assert [type(error) for error in errors] == [unnorm.PeerError, ValueError]


def test_a_warm_start_keeps_the_labels():
    model = potts(alignment(400), warm_start=True)
    with pytest.raises(ValueError, match="row 1, column 2 is 'W'"):
        model.fit(["AAAAA", "AAWAA"])
    with pytest.warns(unnorm.FitWarning):
        model.fit([sequence.replace("A", "C") for sequence in alignment(400)])
    assert model.categories_.tolist() == list("-ACD")


def test_potts_takes_alignments_and_any_integers(tmp_path):
    sequences = alignment(500)
    numbers = np.array([list(map(ord, sequence)) for sequence in sequences])
    codes = np.searchsorted(np.unique(numbers), numbers)
    model = potts(sequences, gap="-")
    assert model.couplings_.shape == (5, 5, 4, 4)
    for X, gap in (pd.Series(sequences), "-"), (numbers, ord("-")), (codes + 3.0, 3):
        assert_allclose(potts(X, gap=gap).contact_scores_, model.contact_scores_, atol=1e-12)
    assert potts(codes + 3).categories_.tolist() == [3, 4, 5, 6]
    assert_array_equal(potts(numbers).sample(9), model.sample(9).view(np.uint32))
    model.save(tmp_path / "model")
    assert_array_equal(unnorm.load(tmp_path / "model").contact_scores_, model.contact_scores_)
    assert load_without_text(tmp_path / "model").gap == 0
    assert_array_equal(model.set_params(gap=None).contact_scores_, potts(codes).contact_scores_)
    with pytest.raises(ValueError, match="row 1 has 2 letters"):
        potts(["ACD", "AC"])
    with pytest.raises(ValueError, match="gap is '.', but the categories"):
        potts(sequences, gap=".")
    search = GridSearchCV(model, {"ridge": [0.01, 100]}, cv=2).fit(sequences)
    assert search.best_params_ == {"ridge": 0.01}


@pytest.mark.parametrize("family", ["ising", "potts"])
def test_floats_are_not_copied(family):
    X = np.random.default_rng(0).integers(2, size=(20_000, 20)).astype(np.float32)
    model = ExponentialFamily(family, ridge=0.1).fit(X[:99])
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


def test_own_functions_get_codes_from_a_mixed_frame(tmp_path):
    rng = np.random.default_rng(0)
    dose, sex = rng.integers(3, size=3000), rng.choice(["f", "m"], 3000)
    levels = ["none", "low", "high"]
    frame = pd.DataFrame(
        {
            "dose": pd.Categorical.from_codes(dose, levels),
            "sex": sex,
            "y": rng.normal(dose + 0.5 * (sex == "m")),
        }
    )

    def statistics(X):
        return np.column_stack([X[:, :2] * X[:, 2:], -(X[:, 2] ** 2) / 2])

    domain = ["given", "given", "real"]
    family = ExponentialFamily(statistics, domain=domain, random_state=0).fit(frame)
    energy = CustomEnergy(lambda p, X: statistics(X) @ p, [0, 0, 1], domain=domain)
    energy.check_derivatives(frame)
    assert_allclose(family.coef_, [1, 0.5, 1], atol=0.1)
    assert_allclose(energy.fit(frame).params_, family.coef_, atol=1e-3)
    family.save(tmp_path / "model")
    family = unnorm.load(tmp_path / "model", family=statistics)
    assert family.categories_[0].tolist() == levels
    assert family.categories_[2] is None
    draws = family.sample(2000, given=["high", "m"])
    assert draws[0, :2].tolist() == ["high", "m"]
    assert draws[:, 2].mean() == pytest.approx(2.5, abs=0.15)
    assert_array_equal(family.sample(given=frame[["y", "sex", "dose"]][:9])[:, 1], sex[:9])
    with pytest.raises(ValueError, match="numbers as text"):
        energy.fit(np.column_stack([rng.random(3000), sex, frame.y]))


def test_a_declared_category_keeps_its_code_though_unused():
    column = pd.Categorical(["b", "c", "c"] * 50, ["a", "b", "c"])
    with pytest.warns(unnorm.FitWarning, match="never takes"):
        model = ExponentialFamily(lambda X: X == 2, domain="categorical").fit(
            pd.DataFrame({"grade": column})
        )
    assert model.coef_ == pytest.approx([np.log(4)], abs=1e-4)
    assert set(model.sample(200, 0).ravel()) == {"a", "b", "c"}


def test_intervals_are_saved_as_their_text(tmp_path):
    frame = pd.DataFrame({j: pd.cut(BITS[:, j], [-1, 0, 1]) for j in range(3)})
    ising(frame).save(tmp_path / "model")
    assert unnorm.load(tmp_path / "model").score(frame) == ising(BITS).score(BITS)


def test_similarity_weights_count_near_copies():
    sequences = alignment(200)
    X = np.array(list(map(list, sequences)))
    matches = (X[:, None] == X).sum(axis=2)
    expected = 1 / (matches >= 4).sum(axis=1)
    for form in sequences, X, pd.DataFrame(X), X.view(np.uint32):
        assert_allclose(unnorm.similarity_weights(form), expected)
    assert_allclose(unnorm.similarity_weights(X, identity=0.4), 1 / (matches >= 2).sum(axis=1))
