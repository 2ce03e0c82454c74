"""ICA's share of variance, and the removal and the plot of its sources."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA

import unnorm
from support import load_without_text, mixed_sources

X = mixed_sources(2000, 8)[0] + 10
FOUR = unnorm.ICA(4, random_state=0).fit(X)


@pytest.mark.parametrize("share", [0.3, 0.8, np.float32(0.99), 0.9999999])
def test_a_share_keeps_what_scikit_learns_pca_does(share, tmp_path):
    ica, pca = unnorm.ICA(share, random_state=0).fit(X), PCA(float(share)).fit(X)
    assert len(ica.components_) == ica.n_components_ == pca.n_components_
    assert_allclose(ica.explained_variance_ratio_.sum(), pca.explained_variance_ratio_.sum())
    assert (np.diff(ica.explained_variance_) < 0).all()
    ica.save(tmp_path / "ica")
    loaded = load_without_text(tmp_path / "ica")
    assert loaded.n_components == share
    assert_array_equal(loaded.transform(X), ica.transform(X))


@pytest.mark.parametrize("size", [0.0, 1.0, 2.5, -0.5, np.nan, "all"])
def test_other_fractions_are_refused(size):
    with pytest.raises(ValueError, match="n_components"):
        unnorm.ICA(size).fit(X)


@pytest.mark.parametrize("ortho", [True, False])
def test_a_sources_variance_is_that_of_what_its_removal_takes(ortho):
    ica = unnorm.ICA(4, ortho=ortho, random_state=0).fit(X)
    taken = np.array([(X - ica.remove_sources(X, s)).var(axis=0).sum() for s in range(4)])
    assert_allclose(ica.explained_variance_, taken)
    assert_allclose(ica.explained_variance_ratio_, taken / X.var(axis=0).sum())


def test_removal_keeps_what_whitening_dropped():
    assert_array_equal(FOUR.remove_sources(X, []), X)
    sources = FOUR.transform(X)
    dropped = X - FOUR.inverse_transform(sources)
    assert dropped.std() > 0.5
    sources[:, [0, 3]] = 0
    for chosen in [0, 3], (-1, 0), {0, 3}, [0, 3, 0], np.array([True, False, False, True]):
        assert_allclose(FOUR.remove_sources(X, chosen), FOUR.inverse_transform(sources) + dropped)
    single = FOUR.remove_sources(X.astype(np.float32), 1)
    assert single.dtype == np.float32
    assert_allclose(single, FOUR.remove_sources(X, 1), atol=1e-5)


def test_removal_without_whitening_and_from_a_frame():
    white = pd.DataFrame(FOUR.transform(X), columns=list("abcd"))
    ica = unnorm.ICA(whiten=False, random_state=0).fit(white)
    assert_allclose(ica.remove_sources(white, range(4)), 0, atol=1e-12)
    assert not hasattr(ica, "explained_variance_")


@pytest.mark.parametrize("sources", [4, -5, [0.5], "0", [[0]], [True], None])
def test_wrong_sources_are_named(sources):
    with pytest.raises(ValueError, match="source"):
        FOUR.remove_sources(X, sources)


def test_the_plot_has_a_labelled_band_for_each_source():
    ax = unnorm.plot.sources(FOUR, X[:200], [2, 0], sampling_rate=100)
    for level, (source, line) in enumerate(zip([2, 0], ax.lines, strict=True)):
        assert np.corrcoef(line.get_ydata(), FOUR.transform(X[:200])[:, source])[0, 1] > 0.9999
        assert np.abs(line.get_ydata() + level).max() < 0.5
        share = FOUR.explained_variance_ratio_[source]
        assert ax.get_yticklabels()[level].get_text() == f"{source} ({100 * share:.2g}%)"
    assert ax.get_xlim() == (0, 1.99)
    assert len(unnorm.plot.sources(FOUR, X[:1]).lines) == 4
    with pytest.raises(TypeError, match="must be an ICA"):
        unnorm.plot.sources(unnorm.PCA().fit(X), X)
    with pytest.raises(ValueError, match="sampling_rate"):
        unnorm.plot.sources(FOUR, X, sampling_rate=0)
    pyplot.close("all")
