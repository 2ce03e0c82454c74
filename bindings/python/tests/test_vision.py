import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import unnorm
from support import PHOTOGRAPHS, mixed_sources
from unnorm import vision


def test_colour_alpha_and_palette_images_are_read_as_grey():
    colour = Image.open(next(path for path in PHOTOGRAPHS if path.stem == "coffee"))
    expected = vision.sample_patches(np.asarray(colour.convert("F")), 8, 50, random_state=0)
    for mode, tolerance in ("RGB", 1e-5), ("RGBA", 1e-5), ("LA", 0.02), ("P", 0.7):
        found = vision.sample_patches(colour.convert(mode), 8, 50, random_state=0)
        assert_allclose(found, expected, atol=tolerance)


def test_a_flat_border_gives_no_patches():
    framed = np.pad(np.random.default_rng(0).normal(size=(30, 30)), 20)
    assert np.ptp(vision.sample_patches(framed, 4, 500, random_state=0), axis=1).all()


def test_bad_images_are_named():
    good = np.arange(100.0).reshape(10, 10)
    for bad, words in (
        (np.ones((9, 9)), "image 1.*blank"),
        (good[:3], "image 1 is 3 x 10"),
        ("a.png", "image 1 is a file name"),
        (good[0], "image 1 has shape"),
    ):
        with pytest.raises(ValueError, match=words):
            vision.sample_patches([good, bad], 4, 10)


def test_contrast_normalization_is_the_formula_and_survives_saving(tmp_path):
    patches = np.random.default_rng(0).normal(size=(500, 16))
    centred = vision.remove_mean(patches)
    assert_allclose(centred, patches - patches.mean(axis=1, keepdims=True), atol=1e-14)
    energy = (centred**2).sum(axis=1, keepdims=True)
    epsilon = np.quantile(energy, 0.25, method="inverted_cdf")
    vision.ContrastNormalization(0.25).fit(patches).save(tmp_path / "contrast")
    found = unnorm.load(tmp_path / "contrast").transform(patches)
    assert_allclose(found, centred / np.sqrt(energy + epsilon), atol=1e-7)


def test_plots_show_the_models_numbers():
    model = unnorm.ICA(random_state=0).fit(mixed_sources(2000, 9)[0])
    picture = unnorm.plot.filters(model, n_columns=9).images[0].get_array()
    assert picture.shape == (5, 37)
    assert_array_equal(picture, vision.mosaic(model.mixing_.T, 9))
    assert_array_equal(unnorm.plot.trace(model).lines[0].get_ydata(), model.objective_trace_)
    with pytest.raises(ValueError, match="square patch"):
        unnorm.plot.filters(np.ones((3, 5)))


def test_whitening_an_image_filters_its_mirrored_spectrum():
    image = np.random.default_rng(0).normal(size=(131, 20))
    mirrored = np.pad(image, [(0, 131), (0, 20)], mode="symmetric")
    rho = np.hypot(np.fft.fftfreq(262)[:, None], np.fft.fftfreq(40))
    expected = np.fft.ifft2(np.fft.fft2(mirrored) * rho * np.exp(-((rho / 0.3) ** 4))).real
    assert_allclose(vision.whiten_image(image, cutoff=0.3), expected[:131, :20], atol=1e-13)
    with pytest.raises(ValueError, match="cutoff must be positive"):
        vision.whiten_image(image, cutoff=0)
    with pytest.raises(ValueError, match="NaN"):
        vision.whiten_image(image * np.nan)


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr", "HSV"])
def test_luminance_reads_the_colours_of_a_pillow_image(mode):
    colours = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], "u1")
    light = vision.luminance(Image.fromarray(colours).convert(mode))
    assert_allclose(light, [[0.2126, 0.7152], [0.0722, 1]], atol=0.02)


def test_luminance_of_a_file_name_says_to_read_it():
    with pytest.raises(ValueError, match="read it first"):
        vision.luminance("photograph.jpg")


def test_a_lab_tiff_and_a_turned_photograph_give_the_picture(tmp_path):
    upright = Image.open(next(path for path in PHOTOGRAPHS if path.stem == "coffee"))
    upright = upright.convert("RGB").resize((60, 40))
    orientation = Image.Exif()
    orientation[0x0112] = 6
    turned = upright.transpose(Image.Transpose.ROTATE_90)
    turned.save(tmp_path / "turned.jpg", exif=orientation, quality=100, subsampling=0)
    turned.save(tmp_path / "turned.tiff", exif=orientation)
    upright.convert("LAB").save(tmp_path / "lab.tiff")
    for path in tmp_path.iterdir():
        with Image.open(path) as image:
            assert_allclose(vision.luminance(image), vision.luminance(upright), atol=0.05)


def test_channels_first_are_not_taken_for_grey_images():
    planes = np.random.default_rng(0).random((3, 20, 30))
    for images in planes, [planes], planes[None], np.r_[planes, np.ones((1, 20, 30))]:
        with pytest.raises(ValueError, match="channels must come last"):
            vision.sample_patches(images, 4, 10)
    for images in list(planes), np.r_[planes, planes], np.moveaxis(planes, 0, -1):
        assert vision.sample_patches(images, 4, 10).shape == (10, 16)
