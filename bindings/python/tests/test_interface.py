"""What every model gets from the base class, tried on ICA."""

import inspect
import pickle
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import unnorm
from support import BUILD, PHOTOGRAPHS, ROOT, mixed_sources
from unnorm._estimator import _warning_of

X, MIXING = mixed_sources(3000)


def test_other_types_are_converted():
    whole = np.round(100 * X)
    packed = np.zeros(len(X), [("flag", "u1"), ("row", "f8", 4)])
    packed["row"] = whole
    expected = unnorm.Whitening().fit(whole).components_
    for same in whole.astype(int), whole.tolist(), whole.astype(">f8"), packed["row"]:
        assert_array_equal(unnorm.Whitening().fit(same).components_, expected)


def test_grid_search_in_a_pipeline_picks_the_planted_potential():
    rows = np.random.default_rng(0).logistic(size=(20_000, 4)) @ MIXING.T
    pipeline = make_pipeline(StandardScaler(), unnorm.ICA(random_state=0))
    search = GridSearchCV(pipeline, {"ica__potential": ["student", "logistic"]}, cv=3).fit(rows)
    assert search.best_params_ == {"ica__potential": "logistic"}
    assert search.transform(rows).shape == rows.shape


def test_saving_and_pickling_keep_everything(tmp_path):
    frame = pd.DataFrame(X, columns=["größe", "007", "a,b", '"q"\n'])
    model = unnorm.OvercompleteICA(
        6,
        potential="sqrt",
        random_state=3,
        init={"filter_weights": np.ones(6)},
        fixed=("filter_weights",),
    ).fit(frame)
    model.save(tmp_path / "é.unnorm")
    for copy in unnorm.load(tmp_path / "é.unnorm"), pickle.loads(pickle.dumps(model)):
        assert repr(copy) == repr(model)
        assert list(copy.feature_names_in_) == list(frame.columns)
        assert_array_equal(copy.objective_trace_, model.objective_trace_)
        assert_array_equal(copy.transform(frame), model.transform(frame))
        with pytest.raises(ValueError, match="feature names"):
            copy.transform(frame[frame.columns[::-1]])
    assert list(model.set_output(transform="pandas").transform(frame))[0] == "overcompleteica0"


def test_a_model_saved_from_c_gives_the_same_numbers(tmp_path):
    options = "--patch-size 6 --patches 4000 --components 12 --filters 20 --iterations 15 --seed 5"
    grey = [path for path in PHOTOGRAPHS if path.stem in ("camera", "grass")]
    command = [BUILD / "examples/learn_filters", *options.split(), *grey]
    printed = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
    model = unnorm.load(tmp_path / "filters.unnorm")
    assert repr(model) == "OvercompleteICA(n_components=12, n_filters=20)"

    from skimage.io import imread

    patches = unnorm.vision.sample_patches(map(imread, grey), 6, 4000, random_state=5)
    patches = unnorm.vision.ContrastNormalization().fit_transform(patches)
    assert f"with objective {model.objective(patches):.4f}" in printed.stdout
    drawn = imread(tmp_path / "filters.png")[::4, ::4]
    assert_array_equal(unnorm.vision.mosaic(model.mixing_.T), drawn)


def test_errors_have_the_usual_types(tmp_path):
    (tmp_path / "text").write_text("These words are not a model, however many there are.")
    with pytest.raises(FileNotFoundError, match="absent"):
        unnorm.load(tmp_path / "absent")
    with pytest.raises(ValueError, match="not a libunnorm model"):
        unnorm.load(tmp_path / "text")
    with pytest.raises(MemoryError, match="GB"):
        unnorm.GaussianMixture().fit(np.broadcast_to(0.0, (2, 400_000)))
    with pytest.raises(NotFittedError):
        unnorm.ICA().save(tmp_path / "model")


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"n_components": 0}, "n_components"),
        ({"n_components": 2.5}, "n_components"),
        ({"n_components": 2**64 + 2}, "n_components"),
        ({"potential": "cube"}, "'logcosh'"),
        ({"method": "guess"}, "method"),
        ({"max_iter": -1}, "max_iter"),
        ({"tol": "small"}, "tol"),
        ({"fixed": ["scales"]}, "no values"),
        ({"init": {"weights": [1]}}, "no array 'weights'"),
    ],
)
def test_bad_parameters_are_named(parameters, words):
    with pytest.raises(ValueError, match=words):
        unnorm.ICA(**parameters).fit(X)


def test_a_failed_fit_loses_nothing():
    model = unnorm.ICA(random_state=0).fit(X)
    before = model.transform(X)
    bad = X[:, :3].copy()
    bad[7, 2] = np.nan
    with pytest.raises(ValueError, match="row 7, column 2 is NaN"):
        model.fit(bad)
    assert_array_equal(model.transform(X), before)


def test_a_warm_start_carries_on(tmp_path):
    with pytest.warns(ConvergenceWarning, match="2 iterations"):
        model = unnorm.ICA(max_iter=2, warm_start=True, w_init=np.eye(4)).fit(X)
    assert (model.n_iter_, model.converged_) == (2, False)
    reached = model.objective_trace_[-1]
    assert model.set_params(max_iter=200).fit(X).converged_
    assert_allclose(model.objective_trace_[0], reached)
    model.save(tmp_path / "model")
    assert unnorm.load(tmp_path / "model").fit(X).n_iter_ <= 1
    for same in model, unnorm.load(tmp_path / "model"):
        with pytest.raises(ValueError, match="warm start"):
            same.set_params(n_components=2).fit(X)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("other", [X * 100, X / 100, X + 1000])
def test_a_warm_start_on_other_units_says_that_it_keeps_the_whitening(other):
    model = unnorm.ICA(warm_start=True, random_state=0).fit(X)
    with pytest.warns(unnorm.FitWarning, match="keeps the whitening"):
        model.fit(other)


def test_assigning_an_array_changes_the_model_and_editing_one_is_refused():
    model = unnorm.ICA(random_state=0).fit(X)
    before = model.transform(X)
    model.components_ = -model.components_
    assert_allclose(model.transform(X), -before, atol=1e-12)
    with pytest.raises(ValueError, match="read-only"):
        model.components_[0] = 0


def test_errors_name_attributes_and_not_the_arrays_of_c():
    model = unnorm.ICA(random_state=0).fit(X)
    bad = {"components_": np.ones(3), "mixing_": np.eye(4), "mean_": np.full(4, np.nan)}
    for name, values in bad.items():
        with pytest.raises(ValueError, match=name):
            setattr(model, name, values)
    with pytest.raises(ValueError, match="row 0 of 'components_' is zero"):
        unnorm.ICA(init={"components": np.zeros((4, 4))}).fit(X)
    with pytest.raises(ValueError, match="explained_variance_"):
        unnorm.PCA(2).fit(X).explained_variance_ = -np.ones(2)


def test_verbose_shows_a_bar(capsys):
    model = unnorm.ICA(verbose=True, random_state=0).fit(X)
    assert f" {model.n_iter_}/1000" in capsys.readouterr().err


def test_every_parameter_is_documented():
    for cls in filter(inspect.isclass, vars(unnorm).values()):
        for name in getattr(cls, "_get_param_names", list)():
            assert name in cls.__doc__, f"{cls.__name__}.{name}"
        assert "{shared" not in cls.__doc__


def test_a_warning_has_the_kind_that_c_gives_it():
    with pytest.warns(unnorm.FitWarning) as caught:
        unnorm.Whitening().fit(X[:, [0, 1, 1]])
    copy = pickle.loads(pickle.dumps(caught[0].message))
    assert (copy.kind, str(copy)) == ("rank_reduced", str(caught[0].message))
    header = (ROOT / "include/unnorm/report.h").read_text()
    codes = re.findall(r"UNNORM_WARNING_(\w+) = (\d+)", header)[2:]
    assert codes
    for name, code in [*codes, ("UNKNOWN", 1000)]:
        assert _warning_of(int(code), "").kind == name.lower()


@pytest.mark.parametrize("cls", [unnorm.ICA, unnorm.ExponentialFamily])
def test_the_warning_of_an_unused_parameter_points_at_the_caller(cls):
    with pytest.warns(unnorm.FitWarning, match="has no effect") as caught:
        cls(noise_ratio=2).fit(np.random.default_rng(0).laplace(size=(300, 2)))
    assert caught[0].filename == __file__
