"""The adapter, against MNE itself."""

import sys

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal

import unnorm
from unnorm.mne import fit_ica

mne = pytest.importorskip("mne")
pytestmark = pytest.mark.filterwarnings("error::unnorm.FitWarning")

RATE, N = 100, 6000
EEG = ["Fp1", "Fp2", "F3", "F4", "C3", "C4", "P3", "P4"]
rng = np.random.default_rng(0)
BLINKS = np.convolve(rng.random(N) < 0.004, np.hanning(30), "same")
SOURCES = np.vstack([BLINKS / BLINKS.std(), rng.laplace(size=(4, N))])
MIXING = np.c_[[6, 6, 3, 3, 1, 1, 0, 0, 2, -2, 1], rng.normal(size=(11, 4))]
NOISE = 0.02 * rng.normal(size=(11, N))
UNITS = np.repeat([1e-5, 1e-13], [8, 3])[:, None]


@pytest.fixture(autouse=True)
def quiet():
    with mne.use_log_level("warning"):
        yield
    pyplot.close("all")


@pytest.fixture
def raw():
    """Eight EEG channels and three magnetometers; then an EOG and a trigger."""
    names, kinds = [*EEG, "M1", "M2", "M3", "EOG", "STI"], [*["eeg"] * 8, *["mag"] * 3]
    info = mne.create_info(names, RATE, [*kinds, "eog", "stim"])
    signals = np.vstack([UNITS * (MIXING @ SOURCES + NOISE), 1e-4 * BLINKS, np.zeros(N)])
    return mne.io.RawArray(signals, info).filter(0.5, None, method="iir", picks=names[:-1])


def epochs_of(raw, **options):
    return mne.make_fixed_length_epochs(raw, 2, preload=True, **options)


def assert_same_signals(found, expected):
    scales = np.abs(expected.get_data()).max(axis=-1, keepdims=True) + 1e-300
    assert_allclose(found.get_data() / scales, expected.get_data() / scales, atol=1e-10)


def test_it_finds_the_sources_and_the_size_that_mne_does(raw):
    before = raw.get_data()
    ours = fit_ica(raw, 0.999, random_state=0)
    theirs = mne.preprocessing.ICA(0.999, random_state=0, fit_params={"tol": 1e-9}).fit(raw)
    assert type(ours) is mne.preprocessing.ICA
    assert (ours.n_components_, ours.n_samples_) == (theirs.n_components_, N) == (5, N)
    assert ours.ch_names == theirs.ch_names
    assert_allclose(ours.pre_whitener_, theirs.pre_whitener_, 1e-3)
    sources = [ica.get_sources(raw).get_data() for ica in (ours, theirs)]
    assert (np.abs(np.corrcoef(*sources)[:5, 5:]).max(axis=1) > 0.999).all()
    assert_allclose(sources[0].std(axis=1), 1)
    assert_array_equal(raw.get_data(), before)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("size", [None, 1, 3, 0.9])
@pytest.mark.parametrize("reference", ["none", "average", "projector", "projector, then bad"])
def test_with_nothing_excluded_no_signal_is_lost(raw, size, reference):
    if reference != "none":
        raw.set_eeg_reference(projection=reference != "average")
    if "projector" in reference:
        raw.apply_proj()
    raw.info["bads"] = ["C3"] if "bad" in reference else []
    ica = fit_ica(raw, size, random_state=0, max_iter=3)
    assert_same_signals(ica.apply(raw.copy()), raw)
    assert len(raw.info["projs"]) == ("projector" in reference)


def test_mne_finds_and_removes_the_blinks(raw):
    ica = fit_ica(raw, 5, random_state=0)
    ica.exclude, _ = ica.find_bads_eog(raw, measure="correlation", threshold=0.9)
    assert ica.exclude == [0]
    clean = mne.filter.filter_data(MIXING[:, 1:] @ SOURCES[1:], RATE, 0.5, None, method="iir")
    error = ica.apply(raw.copy()).get_data(ica.ch_names) / UNITS - clean
    assert error.std() < 0.1 * clean.std()


@pytest.mark.parametrize("cut", [lambda raw: raw, epochs_of], ids=["raw", "epochs"])
def test_bad_channels_and_spans_affect_nothing(raw, cut):
    raw.info["bads"] = ["F3"]
    raw.set_annotations(mne.Annotations([10.5, 30], [1, 1], ["BAD_jump", "stimulus"]))
    spoiled = raw.copy()
    spoiled["F3"], spoiled[:, 1060:1140] = np.nan, 1.0
    options = {} if cut is not epochs_of else {"reject_by_annotation": False}
    expected, found = (fit_ica(cut(r, **options), 5, random_state=0) for r in (raw, spoiled))
    assert "F3" not in found.ch_names
    assert found.n_samples_ == N - (200 if options else 100)
    assert_array_equal(found.unmixing_matrix_, expected.unmixing_matrix_)
    assert fit_ica(cut(raw, **options), 5, reject_by_annotation=False).n_samples_ == N


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "selection",
    [
        {"start": 500, "stop": 41.5},
        {"reject": {"eeg": 1e-3}},
        {"flat": {"mag": 1e-15}, "tstep": 0.7},
        {"reject": {"eeg": 1e-3}, "flat": {"mag": 1e-15}, "decim": 3, "start": 1.25},
    ],
)
def test_it_fits_the_samples_that_mne_does(raw, selection):
    raw.set_annotations(mne.Annotations(20.3, 1.1, "bad"))
    raw["C3", 1050], raw["M2", 3000:3500] = 0.01, 0.0
    ours = fit_ica(raw, 3, max_iter=1, **selection)
    theirs = mne.preprocessing.ICA(3, max_iter=1).fit(raw, **selection)
    assert ours.n_samples_ == theirs.n_samples_ < N - 110
    assert ours.reject_ == theirs.reject_
    means = [ica.pca_mean_ * ica.pre_whitener_.ravel() for ica in (ours, theirs)]
    assert_allclose(*means, 1e-9)


def test_limits_leave_out_epochs_too(raw):
    raw["C3", 1050] = 0.01
    epochs = epochs_of(raw)
    ica = fit_ica(epochs, 5, reject={"eeg": 1e-3}, random_state=0)
    assert (ica.n_samples_, len(epochs)) == (N - 200, 30)
    expected = fit_ica(epochs.drop(5), 5, random_state=0)
    assert_array_equal(ica.unmixing_matrix_, expected.unmixing_matrix_)
    with pytest.raises(ValueError, match="are for Raw"):
        fit_ica(epochs, stop=10)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"picks": "all"}, "includes stim channels"),
        ({"reject": {"eog": 1e-4}}, "limit for 'eog'.*eeg, mag"),
        ({"reject": {"eeg": np.nan}}, "must not be negative"),
        ({"flat": {"eeg": 1}}, "leave no samples"),
        ({"flat": {"eeg": 0}, "tstep": 61}, "do not fill one tstep"),
        ({"flat": {"eeg": 0}, "tstep": 0}, "tstep must be positive"),
        ({"start": -1}, "not negative"),
        ({"start": 70.0}, "none lies between"),
    ],
)
def test_a_selection_that_cannot_be_meant_is_refused(raw, arguments, words):
    with pytest.raises(ValueError, match=words):
        fit_ica(raw, **arguments)


def test_epochs_are_their_samples(raw):
    epochs = epochs_of(raw)
    ica = fit_ica(epochs, 5, decim=2, random_state=0)
    assert (ica.current_fit, ica.n_samples_) == ("epochs", N // 2)
    expected = fit_ica(raw, 5, decim=2, random_state=0)
    assert_allclose(ica.get_components(), expected.get_components(), atol=1e-9)
    assert_same_signals(ica.apply(epochs.copy()), epochs)


def test_picks_keep_the_recordings_order(raw):
    raw.info["bads"] = ["C3"]
    assert fit_ica(raw, 3, picks="eeg").ch_names == [name for name in EEG if name != "C3"]
    assert fit_ica(raw, 2, picks=["P4", "C3", "Fp1"]).ch_names == ["Fp1", "C3", "P4"]


def test_mne_saves_reads_and_plots_it(raw, tmp_path):
    raw.pick(["eeg", "eog"]).set_montage(mne.channels.make_standard_montage("easycap-M1"))
    ica = fit_ica(raw, 5, random_state=0)
    ica.exclude = [0]
    ica.save(tmp_path / "eeg-ica.fif")
    loaded = mne.preprocessing.read_ica(tmp_path / "eeg-ica.fif")
    assert_same_signals(loaded.apply(raw.copy()), ica.apply(raw.copy()))
    assert "method: unnorm" in repr(loaded)
    assert ica.plot_components(0, res=16, show=False).axes[0].get_title() == "ICA000"
    assert ica.plot_overlay(raw, stop=2.0, show=False).axes


def test_what_would_spoil_the_fit_is_named(raw):
    with pytest.raises(TypeError, match="Raw or Epochs"):
        fit_ica(raw.get_data())
    with pytest.raises(ValueError, match="always whitens"):
        fit_ica(raw, whiten=False)
    with pytest.raises(ValueError, match="only 0 samples"):
        fit_ica(raw.copy().set_annotations(mne.Annotations(0, 60, "bad")))
    with pytest.warns(unnorm.FitWarning, match="baseline"):
        fit_ica(epochs_of(raw).apply_baseline((0, 0.5)), 5)
    with pytest.warns(unnorm.FitWarning, match="high-pass"):
        fit_ica(mne.io.RawArray(SOURCES, mne.create_info(5, RATE, "eeg")))
    with pytest.raises(ValueError, match="is complex"):
        fit_ica(raw.copy().apply_hilbert())
    raw[8:11] = 1e-13
    with pytest.raises(ValueError, match="every mag channel is flat"):
        fit_ica(raw)
    raw["C4", 7] = np.nan
    with pytest.raises(ValueError, match="'C4' holds NaN"):
        fit_ica(raw)
    raw.info["bads"] = raw.ch_names[:11]
    with pytest.raises(ValueError, match="every data channel is marked as bad"):
        fit_ica(raw)


def test_without_mne_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "mne", None)
    with pytest.raises(ImportError, match=r"unnorm\[mne\]"):
        fit_ica(None)
