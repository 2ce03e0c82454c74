"""Complex cells, and the measurements, each on a case whose answer is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from skimage.color import rgb2xyz
from skimage.filters import gabor_kernel

import unnorm
from unnorm import vision

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(50, 32 * 32))
CELLS = vision.ComplexCells().fit(NOISE)
LAYOUT = CELLS.layout_


def gabor(x, y, orientation, frequency, length, width, phase, side=16):
    down, across = np.indices((side, side)) + 0.5
    turned = ((across - x) + 1j * (down - y)) * np.exp(1j * np.radians(orientation))
    envelope = np.exp(-((turned.real / length) ** 2 + (turned.imag / width) ** 2) / 2)
    return (envelope * np.cos(2 * np.pi * frequency * turned.imag + np.radians(phase))).ravel()


def unit(*cells):
    """Weights from (x, y, orientation, weight), the same in every band."""
    return sum(
        weight * ((LAYOUT.x == x) & (LAYOUT.y == y) & (LAYOUT.orientation == orientation))
        for x, y, orientation, weight in cells
    )


def test_a_cell_is_scikit_images_gabor_pair():
    patches = NOISE[:, : 21 * 21]
    cells = vision.ComplexCells([10.5], 6, [0.25], exponent=0).fit(patches)
    for k, orientation in enumerate(cells.layout_.orientation):
        theta = np.radians(90 - orientation)
        kernel = gabor_kernel(0.25, theta, sigma_x=1.6, sigma_y=1.6, n_stds=12)
        middle = len(kernel) // 2
        kernel = kernel[middle - 10 : middle + 11, middle - 10 : middle + 11].ravel()
        expected = np.abs(patches @ kernel) / np.linalg.norm(kernel)
        assert_allclose(cells.transform(patches)[:, k], expected)


def test_the_bank_survives_single_precision_and_a_file_without_python_text(tmp_path):
    assert CELLS.grid_shape_ == (3, 12, 6, 6)
    assert_array_equal(np.unique(LAYOUT.x), range(6, 27, 4))
    assert_allclose(CELLS.transform(NOISE.astype("f")), CELLS.transform(NOISE), atol=1e-6)
    cells = vision.ComplexCells(3, 5, [0.1, 0.3], gain="equal", output="energy", center=True)
    cells.fit(NOISE)._model.save(tmp_path / "cells")
    assert_array_equal(unnorm.load(tmp_path / "cells").fit_transform(NOISE), cells.transform(NOISE))


def test_a_stream_repeats_itself_and_passes_through_its_steps():
    image = RNG.normal(size=(50, 60))
    patches = vision.stream_patches(image, 32, 4500, random_state=1)
    rows = np.concatenate(list(patches()))
    assert rows.shape == (4500, 1024) and not np.array_equal(rows[:400], rows[4097:4497])
    contrast = vision.ContrastNormalization().fit(patches)
    responses = vision.stream_patches(image, 32, 4500, [contrast, CELLS], random_state=1)
    expected = CELLS.transform(contrast.transform(rows))
    assert_array_equal(np.concatenate(list(responses())), expected)


def test_luminance_and_scrambling():
    colour = RNG.integers(0, 256, (20, 31, 3), np.uint8)
    light = vision.luminance(colour)
    assert_allclose(light, rgb2xyz(colour)[..., 1], atol=2e-4)
    scrambled = vision.scramble_phases(light, 0)
    assert_allclose(np.abs(np.fft.fft2(scrambled)), np.abs(np.fft.fft2(light)))
    assert_allclose(scrambled.mean(), light.mean())
    assert abs(np.corrcoef(light.ravel(), scrambled.ravel())[0, 1]) < 0.2


def test_planted_gabors_are_recovered_and_noise_is_not_explained():
    planted = RNG.uniform([5, 5, 2, 0.15, 2, 1.5, -170], [11, 11, 178, 0.35, 4, 2.5, 170], (12, 7))
    fits = vision.fit_gabors([3 * gabor(*p) for p in planted])
    found = fits.x, fits.y, fits.orientation, fits.frequency, fits.length, fits.width, fits.phase
    assert_allclose(np.transpose(found), planted, atol=1e-3)
    assert_allclose([fits.amplitude / 3, fits.explained], 1, atol=1e-4)
    assert vision.fit_gabors([*NOISE[:4, :256], np.zeros(256)]).explained.max() < 0.2


def test_gratings_tell_a_simple_cell_from_a_complex_one():
    pair = np.transpose([gabor(8, 8, 30, 0.2, 3, 2, phase) for phase in (0, 90)])
    tuning = vision.grating_tuning(
        lambda x: np.c_[x @ pair[:, 0], np.hypot(*(x @ pair).T), 0 * x[:, 0]],
        16,
        frequencies=[0.1, 0.2, 0.3],
        n_phases=32,
    )
    assert_allclose(tuning.f1_f0, [np.pi / 2, 0, np.nan], atol=0.01)
    assert_array_equal(tuning.preferred_orientation[:2], 30)
    assert_array_equal(tuning.preferred_frequency[:2], 0.2)
    assert tuning.orientation_selectivity[0] > 0.8
    assert len(unnorm.plot.tuning(tuning, "phase").lines) == 3


def test_anzais_test_finds_the_planted_angles():
    weights = [unit((6, 6, 165, 1), (26, 26, angle, 1)) for angle in (165, 30, 75)]
    weights += [unit((6, 6, 0, 1), (26, 26, 90, 0.3)), unit((6, 6, 0, -1))]
    test = vision.anzai_test(lambda x: CELLS.transform(x) @ np.transpose(weights), n_places=3)
    assert_allclose(test.largest_differences, [0, 45, 90, 0, np.nan])
    assert_array_equal(test.histogram, [0.5, 0, 0, 0.25, 0, 0.25])
    heights = [bar.get_height() for bar in unnorm.plot.anzai_histogram(test).patches]
    assert_allclose(heights, 100 * np.r_[test.histogram, vision.MACAQUE_V2])


def test_collinearity_and_agreement_have_their_stated_extremes():
    rising = [(6 + step, 26 - step) for step in (0, 4, 8)]
    weights = [unit(*[(*place, angle, 1) for place in rising]) for angle in (45, 90, 135)]
    assert_allclose(vision.collinearity(weights, LAYOUT), [1, 0, -1], atol=1e-12)
    one_band = weights[0] * (LAYOUT.frequency == 0.25)
    assert_allclose(vision.band_agreement([weights[0], one_band], LAYOUT), [1, 0])


@pytest.mark.parametrize("turns", range(4))
def test_each_class_is_recognised_whichever_way_it_points(turns):
    line = [(x, 14, 0, 1) for x in (6, 10, 14)]
    end = [(22, 14, 0, -1)]
    examples = {
        "broad": [*line, (22, 22, 90, -0.2)],
        "side": [*line, (10, 22, 0, -1)],
        "cross": [*line, (14, 14, 90, -1)],
        "end": [(10, 10, 30, 1), (10, 18, 150, 1), *line, *end],
        "corner": [(10, 10, 150, 1), (10, 18, 30, 1), *line, *end],
        "unoriented": [(6, 6, 0, 1), (26, 26, 90, 1)],
    }
    for name, cells in examples.items():
        for _ in range(turns):
            cells = [(y, 32 - x, (angle + 90) % 180, weight) for x, y, angle, weight in cells]
        assert vision.classify_units(unit(*cells), LAYOUT) == [name]


def test_units_are_drawn_where_their_cells_are():
    ellipses = unnorm.plot.units(unit((6, 10, 45, 1), (22, 14, 0, -0.5)), LAYOUT).collections[1]
    assert_array_equal(ellipses.get_offsets()[3:], [[6, 10], [38, 10], [70, 10]])
    assert_allclose(ellipses.get_angles(), [0, 0, 0, 45, 45, 45])
    assert_allclose(ellipses.get_facecolor()[[0, 3], 3], [0.5, 1])


def test_best_patches_and_conditional_histograms():
    best = vision.best_patches([[0, 3], [2, 1], [1, 2]], [[10], [11], [12]], 2)
    assert_array_equal(best[..., 0], [[11, 12], [10, 12]])
    x = np.arange(100.0)
    assert_array_equal(vision.conditional_histogram(x, -x, 4, 1)[0], np.eye(4)[::-1])
    assert unnorm.plot.conditional_histogram(x, x, 4).collections[0].get_array().trace() == 4


def test_sparseness_has_its_stated_values():
    assert_allclose(vision.sparseness([[2, 0, 0], [2, 5, 0], [2, 0, 0]]), [0, 1, np.nan])
    assert_allclose(vision.sparseness(RNG.exponential(size=100_000)), 0.5, atol=0.01)


@pytest.mark.parametrize("spread", [0, 1])
def test_correction_removes_most_of_the_bias_of_information(spread):
    rng = np.random.default_rng(1)
    rates = 1.5 * rng.exponential(size=1000) ** spread
    chances = stats.poisson.pmf(np.arange(60)[:, None], rates)
    exact = stats.entropy(chances.mean(axis=1), base=2) - stats.entropy(chances, base=2).mean()
    found = vision.spike_information(rng.poisson(rates, (20, len(rates))))
    assert found.uncorrected - exact > 0.15
    assert abs(found.bits - exact) < 0.06


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: vision.ComplexCells().fit(NOISE[:, :10]), "square patch"),
        (lambda: vision.ComplexCells(frequencies=[4]).fit(NOISE), "cycles per pixel"),
        (lambda: vision.ComplexCells([4, 40]).fit(NOISE), "outside"),
        (lambda: vision.stream_patches(NOISE[:5], 8, 10), "too small"),
        (lambda: vision.luminance(NOISE), "from 0 to 1"),
        (lambda: vision.fit_gabors([[np.nan] * 4]), "finite"),
        (lambda: vision.f1_f0([1, 0, -1]), "negative"),
        (lambda: vision.grating_tuning(lambda x: x[:, 0], 8), "a row for each"),
        (lambda: vision.anzai_test(lambda x: x, 8), "patch_size .* at least 12"),
        (lambda: vision.collinearity(np.ones((1296, 4)), LAYOUT), "transposed"),
        (lambda: vision.sparseness([1, -1]), "rectify"),
        (lambda: vision.spike_information(np.ones((4, 9))), "8 or more"),
        (lambda: vision.spike_information(np.full((9, 9), 0.5)), "whole numbers"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
