"""What lies under a mask is never used."""

from itertools import product

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import unnorm
from support import mixed_sources
from unnorm import vision

X = mixed_sources(300, 9)[0]
MISSING = np.random.default_rng(0).random(X.shape) < 0.05
MASKED = np.ma.array(np.where(MISSING, -999, X), mask=MISSING)
WEIGHTS = np.ma.array(np.ones(len(X)), mask=MISSING[:, 0])


def lazy(array):
    return da.from_array(array, chunks=100, asarray=False)


class Variable:
    """Gives a masked array when asked for its values, as netCDF4's variables do."""

    def __array__(self, dtype=None, copy=None):
        return MASKED


FORMS = {
    "Dask": lazy(MASKED),
    "rows in a list": list(MASKED),
    "variable": Variable(),
    "batches": lambda: [MASKED[:100], lazy(MASKED[100:200]), list(MASKED[200:])],
}


@pytest.mark.parametrize("form", FORMS)
def test_a_masked_cell_is_a_missing_cell(form):
    expected = unnorm.GaussianMixture(random_state=0).fit(np.where(MISSING, np.nan, X))
    assert_array_equal(
        unnorm.GaussianMixture(random_state=0).fit(FORMS[form]).means_, expected.means_
    )
    assert_array_equal(expected.impute(FORMS[form]), expected.impute(MASKED))
    for model in unnorm.ICA(), unnorm.MarkovRandomField(2, 2):
        with pytest.raises(ValueError, match="is NaN"):
            model.fit(FORMS[form])


@pytest.mark.parametrize("rows", [X, lazy(X)], ids=["in memory", "Dask"])
@pytest.mark.parametrize("weights", [WEIGHTS, lazy(WEIGHTS)], ids=["in memory", "Dask"])
def test_masked_weights_are_refused(rows, weights):
    with pytest.raises(ValueError, match="sample_weight has masked cells"):
        unnorm.PCA().fit(rows, sample_weight=weights)
    with pytest.raises(ValueError, match="sample_weight has masked cells"):
        unnorm.PCA().fit(lambda: [(X, weights)])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("form", ["Dask", "rows in a list", "variable"])
def test_masked_outputs_noise_atoms_and_checked_rows_are_refused(form):
    energy = unnorm.CustomEnergy(lambda p, X: -p[0] * (X**2).sum(1), [1.0])
    uses = [
        ("is NaN", unnorm.Whitening().fit(X).inverse_transform),
        ("is NaN", unnorm.SparseCoding(max_iter=1).fit(X).inverse_transform),
        ("is NaN", energy.check_derivatives),
        ("dictionary has masked", lambda atoms: unnorm.sparse_encode(X, atoms)),
        ("noise has masked", lambda rows: unnorm.ICA(method="nce", noise=(rows, np.sum)).fit(X)),
    ]
    for (words, use), rows in product(uses, [MASKED, FORMS[form]]):
        with pytest.raises(ValueError, match=words):
            use(rows)


@pytest.mark.filterwarnings("ignore")
def test_masked_images_and_starts_are_refused():
    field = unnorm.MarkovRandomField(2, 2, max_iter=1).fit(X)
    for use in (
        lambda image: vision.sample_patches(image, 3, 5),
        lambda image: field.denoise(image, 1),
        lambda start: unnorm.GaussianMixture(len(X), means_init=start).fit(X),
        vision.whiten_image,
        vision.remove_mean,
        vision.mosaic,
        field.log_unnormalized,
    ):
        with pytest.raises(ValueError, match="masked cells"):
            use(MASKED)
    assert_array_equal(vision.remove_mean(np.ma.array(X)), vision.remove_mean(X))
