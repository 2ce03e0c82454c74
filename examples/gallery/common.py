"""What the gallery's scripts share: their command line, their images, and their output."""

import argparse
import io
import warnings
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image, ImageOps
from sklearn.exceptions import ConvergenceWarning

import unnorm
from unnorm import vision

LEAST_SIDE = 64


def read_images(folder):
    """Every image in the folder, as unsigned integers in grey or RGB."""
    suffixes = Image.registered_extensions()
    paths = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in suffixes]
    if not paths:
        raise ValueError(f"there are no images in {folder}")
    images = []
    for path in paths:
        image = ImageOps.exif_transpose(Image.open(path))
        pixels = (
            np.asarray(image, "u2") if image.mode[0] == "I" else np.asarray(image.convert("RGB"))
        )
        if min(image.size) < LEAST_SIDE or (pixels == pixels[0, 0]).all():
            raise ValueError(f"{path} is blank, or has a side under {LEAST_SIDE} pixels")
        images.append(pixels)
    return images


def scrambled(images):
    """The control: images with the same spectra, and no edges."""
    return [vision.scramble_phases(image, seed) for seed, image in enumerate(images)]


def normalized_patches(images, side, n_patches):
    """Contrast-normalised patches in single precision, and the fitted step that made them."""
    patches = vision.sample_patches(images, side, n_patches, random_state=0).astype(np.float32)
    contrast = vision.ContrastNormalization().fit(patches)
    return contrast.transform(patches), contrast


def skewed_positive(model, rows):
    """The sign for each of a model's outputs that puts its long tail on the positive side."""
    return np.sign((model.transform(rows) ** 3).sum(axis=0))


def spread(values, count):
    """Indices of `count` of the values, evenly spaced by rank from the largest down."""
    return np.argsort(-values)[np.linspace(0, len(values) - 1, count).round().astype(int)]


def strongest_members(patterns, pooling, n_pools=8, count=6):
    """A row for each of some pools; blank where a weight is under a tenth of the pool's first."""
    pools = pooling[np.linspace(0, len(pooling) - 1, n_pools).astype(int)]
    order = np.argsort(-pools)[:, :count]
    weights = np.take_along_axis(pools, order, axis=1)
    return (patterns[order] * (weights > weights[:, :1] / 10)[..., None]).reshape(order.size, -1)


def panels(layout, width, height, **options):
    plt.rcParams.update({"font.size": 8, "axes.titlesize": 9, "legend.frameon": False})
    return plt.subplot_mosaic(layout, figsize=(width, height), layout="constrained", **options)


def show_patterns(ax, title, patterns, n_columns):
    unnorm.plot.filters(patterns, n_columns=n_columns, ax=ax).set_title(title)


def save(figure, path):
    """With a palette, which makes the file a third of the size."""
    buffer = io.BytesIO()
    figure.savefig(buffer, dpi=100, format="png")
    colours = [*product(range(0, 256, 51), repeat=3), *[(grey,) * 3 for grey in range(8, 255, 8)]]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.ravel(colours).tolist())
    picture = Image.open(buffer).convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE)
    picture.save(path, "png", optimize=True)


def main(study):
    """Run `study(images, quick)`, which returns a figure and {measure: (value, control's)}."""
    script = study.__globals__
    parser = argparse.ArgumentParser(description=script["__doc__"])
    parser.add_argument("folder", type=Path, help="a folder of photographs")
    parser.add_argument("--picture", type=Path, default=Path(script["__file__"]).stem + ".png")
    parser.add_argument("--quick", action="store_true", help="run at a much reduced size")
    arguments = parser.parse_args()
    if not arguments.picture.parent.is_dir():
        parser.error(f"there is no folder {arguments.picture.parent} for the picture")
    try:
        images = read_images(arguments.folder)
    except (OSError, ValueError) as error:
        parser.error(str(error))

    warnings.simplefilter("ignore", ConvergenceWarning)  # The features form long before that.
    warnings.filterwarnings("ignore", ".* sources have light tails")  # As a control's may.
    figure, measures = study(images, arguments.quick)
    print(f"{'':64} {'result':>8} {'control':>8}")
    for name, (value, control) in measures.items():
        print(f"{name:64} {value:8.3f} {control:8.3f}")
    save(figure, arguments.picture)
    print(f"The picture is in {arguments.picture}")
