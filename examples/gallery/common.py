"""What the gallery's scripts share: their command line, their images, and their output."""

import argparse
import io
import math
import sys
import warnings
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image, ImageOps, PngImagePlugin
from sklearn.exceptions import ConvergenceWarning

import unnorm
from unnorm import vision

LEAST_SIDE = 64
SUFFIXES = (
    ".avif",
    ".bmp",
    ".gif",
    ".jpeg",
    ".jpg",
    ".pgm",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
)
#: Marks the gallery's own pictures, which may be written among the photographs.
SIGNATURE = "unnorm gallery"


def is_photograph(path):
    if path.suffix.lower() not in SUFFIXES:
        return False
    with Image.open(path) as image:
        return image.info.get("Software") != SIGNATURE


def read_image(path, longest_side):
    """Upright and reduced by a whole factor: 8-bit RGB, or deeper grey as floats from 0 to 1."""
    with Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
    factor = math.ceil(max(image.size) / longest_side)
    if image.mode[0] in "IF":
        grey = np.asarray(image, "f")
        if not (np.isfinite(grey) & (grey >= 0)).all():
            raise ValueError("its pixels must be finite and not negative")
        white = max(grey.max(), 1 if image.mode == "F" else 65535)
        pixels = np.asarray(Image.fromarray(grey / white).reduce(factor)).clip(0, 1)
    else:
        pixels = np.asarray(image.convert("RGB").reduce(factor))
    if min(pixels.shape[:2]) < LEAST_SIDE or (pixels == pixels[0, 0]).all():
        size = "" if factor == 1 else f" when reduced {factor} times"
        raise ValueError(f"it is blank, or has a side under {LEAST_SIDE} pixels{size}")
    return pixels


def read_images(folder, longest_side):
    """The folder's photographs. Other files are named on standard error, unless they are hidden."""
    images = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        try:
            if not path.is_dir() and is_photograph(path):
                images.append(read_image(path, longest_side))
            else:
                print(f"Leaving out {path}", file=sys.stderr)
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise ValueError(f"cannot use {path}: {error}") from None
    if not images:
        raise ValueError(f"there are no images in {folder} that end in {' '.join(SUFFIXES)}")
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
    """In the format of its suffix. A PNG has a palette, which makes it a third of the size."""
    if path.suffix.lower() != ".png":
        figure.savefig(path)
        return
    buffer = io.BytesIO()
    figure.savefig(buffer, dpi=100, format="png")
    colours = [*product(range(0, 256, 51), repeat=3), *[(grey,) * 3 for grey in range(8, 255, 8)]]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.ravel(colours).tolist())
    picture = Image.open(buffer).convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE)
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Software", SIGNATURE)
    picture.save(path, "png", optimize=True, pnginfo=notes)


def main(study):
    """Run `study(images, quick)`, which returns a figure and {measure: (value, control's)}."""
    script = study.__globals__
    parser = argparse.ArgumentParser(description=script["__doc__"])
    parser.add_argument("folder", type=Path, help="a folder of photographs")
    parser.add_argument("--picture", type=Path, default=Path(script["__file__"]).stem + ".png")
    parser.add_argument("--quick", action="store_true", help="run at a much reduced size")
    parser.add_argument(
        "--longest-side", type=int, default=1024, help="reduce larger photographs (%(default)s)"
    )
    arguments = parser.parse_args()
    if arguments.longest_side < LEAST_SIDE:
        parser.error(f"--longest-side must be at least {LEAST_SIDE}")
    if arguments.picture.suffix.lower() not in (".png", ".pdf", ".svg"):
        parser.error(f"the picture must end in .png, .pdf or .svg, unlike {arguments.picture}")
    if not arguments.picture.parent.is_dir():
        parser.error(f"there is no folder {arguments.picture.parent} for the picture")
    try:
        images = read_images(arguments.folder, arguments.longest_side)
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
