"""The pooled models on photographs: their pictures, how alike pooled filters are, and their cost.

Usage: pooled.py isa | topographic | two-layer | cost
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

import unnorm
from unnorm import ISA, TopographicICA, TwoLayerModel

ROOT = Path(__file__).parents[2]
SIDE = 12


def patches(n_patches):
    images = [Image.open(path) for path in sorted((ROOT / "examples/data").glob("*.png"))]
    rows = unnorm.vision.sample_patches(images, SIDE, n_patches, random_state=0)
    return unnorm.vision.ContrastNormalization().fit_transform(rows).astype(np.float32)


def orientations(patterns):
    """The mean direction of each pattern's spectrum, as exp(2i · angle)."""
    power = np.abs(np.fft.fft2(patterns.reshape(-1, SIDE, SIDE), (64, 64))) ** 2
    frequencies = np.fft.fftfreq(64) + 1j * np.fft.fftfreq(64)[:, None]
    mean = (power * np.exp(2j * np.angle(frequencies)) * (frequencies != 0)).sum(axis=(1, 2))
    return mean / np.abs(mean)


def strongest_members(patterns, pooling, count):
    """For each pool, its heaviest patterns; blank under a tenth of the first's weight."""
    order = np.argsort(-pooling)[:, :count]
    weights = np.take_along_axis(pooling, order, axis=1)
    return (patterns[order] * (weights > weights[:, :1] / 10)[..., None]).reshape(-1, SIDE**2)


def study(name, model, n_columns):
    X = patches(50_000)
    start = time.perf_counter()
    model.fit(X)
    print(f"{name}: {time.perf_counter() - start:.1f} s, objective {model.objective(X):.2f}")

    patterns, pooling = model.mixing_.T, model.pooling_
    turns = orientations(patterns)
    degrees = np.abs(np.angle(turns[:, None] / turns, deg=True)) / 2
    others = 1 - np.eye(len(patterns))
    print(
        f"orientations differ by {np.average(degrees, weights=pooling.T @ pooling * others):.1f}°"
        f" within pools and {np.average(degrees, weights=others):.1f}° over all pairs;"
        f" {np.mean(pooling > 0):.1%} of the pooling is not zero"
    )
    if isinstance(model, TwoLayerModel):
        patterns = strongest_members(patterns, pooling[:8], n_columns)
    pixels = unnorm.vision.mosaic(patterns, n_columns)
    Image.fromarray(pixels.repeat(3, axis=0).repeat(3, axis=1)).save(
        ROOT / f"docs/images/{name}.png", optimize=True
    )


def cost():
    """Time per pass as the pools widen, with 256 filters."""
    X = np.random.default_rng(0).laplace(size=(10_000, 256)).astype(np.float32)
    options = {"whiten": False, "init": {"components": np.eye(256) / 2}, "max_iter": 10}
    options["method"] = "score_matching"
    for model in [
        ISA(subspace_size=1, **options),
        ISA(subspace_size=4, **options),
        TopographicICA((16, 16), 1, **options),
        TopographicICA((16, 16), 2, **options),
    ]:
        times = []
        for _ in range(3):
            start = time.perf_counter()
            model.fit(X)
            times.append((time.perf_counter() - start) / model.n_passes_)
        n_pools, size = len(model.pooling_), int(model.pooling_[0].sum())
        print(f"{n_pools} pools of {size}: {1000 * np.median(times):.0f} ms a pass")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    settings = {"method": "score_matching", "max_iter": 100, "random_state": 0}
    match sys.argv[1:]:
        case ["isa"]:
            study("isa", ISA(64, 4, **settings), 8)
        case ["topographic"]:
            study("topographic", TopographicICA((10, 10), **settings), 10)
        case ["two-layer"]:
            study("two-layer", TwoLayerModel(64, **settings), 8)
        case ["cost"]:
            cost()
        case _:
            sys.exit(__doc__)
