"""The pooled models on photographs: their pictures, how alike pooled filters are, and their cost.

Usage: pooled.py isa | topographic | two-layer | cost

The first two are likelihood fits at the sizes of Hyvärinen, Hurri and Hoyer's Natural Image
Statistics.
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


def patches(side, n_patches):
    images = [Image.open(path) for path in sorted((ROOT / "examples/data").glob("*.png"))]
    rows = unnorm.vision.sample_patches(images, side, n_patches, random_state=0)
    return unnorm.vision.ContrastNormalization().fit_transform(rows).astype(np.float32)


def spectra(patterns):
    side = round(patterns.shape[1] ** 0.5)
    return np.fft.fft2(patterns.reshape(-1, side, side), (64, 64))


def phase_differences(patterns):
    """Between each pair, in degrees up to 90, at the frequency that they share most."""
    waves = spectra(patterns).reshape(len(patterns), -1)
    shared = (wave.conj() * waves for wave in waves)
    peaks = np.array([s[np.arange(len(s)), np.abs(s).argmax(axis=1)] for s in shared])
    return np.abs(np.angle(peaks**2, deg=True)) / 2


def orientations(patterns):
    """The mean direction of each pattern's spectrum, as exp(2i · angle)."""
    power = np.abs(spectra(patterns)) ** 2
    frequencies = np.fft.fftfreq(64) + 1j * np.fft.fftfreq(64)[:, None]
    mean = (power * np.exp(2j * np.angle(frequencies)) * (frequencies != 0)).sum(axis=(1, 2))
    return mean / np.abs(mean)


def strongest_members(patterns, pooling, count):
    """For each pool, its heaviest patterns; blank under a tenth of the first's weight."""
    order = np.argsort(-pooling)[:, :count]
    weights = np.take_along_axis(pooling, order, axis=1)
    return np.vstack(patterns[order] * (weights > weights[:, :1] / 10)[..., None])


def study(name, model, side, n_columns):
    X = patches(side, 50_000)
    start = time.perf_counter()
    model.fit(X)
    print(
        f"{name}: {time.perf_counter() - start:.1f} s, {model.n_iter_} iterations,"
        f" converged {model.converged_}, objective {model.objective_trace_[-1]:.3f}"
    )

    patterns, pooling = model.mixing_.T, model.pooling_
    turns = orientations(patterns)
    degrees = np.abs(np.angle(turns[:, None] / turns, deg=True)) / 2
    others = 1 - np.eye(len(patterns))
    pooled = pooling.T @ pooling * others
    print(
        f"orientations differ by {np.average(degrees, weights=pooled):.1f}°"
        f" within pools and {np.average(degrees, weights=others):.1f}° over all pairs;"
        f" phases by {np.average(phase_differences(patterns), weights=pooled):.1f}° within pools;"
        f" {np.mean(pooling > 0):.1%} of the pooling is not zero"
    )
    if isinstance(model, TwoLayerModel):
        patterns = strongest_members(patterns, pooling[:8], n_columns)
    pixels = unnorm.vision.mosaic(patterns, n_columns)
    zoom = 36 // side
    Image.fromarray(pixels.repeat(zoom, axis=0).repeat(zoom, axis=1)).save(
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
    match sys.argv[1:]:
        case ["isa"]:
            study("isa", ISA(256, 4, random_state=0), 32, 16)
        case ["topographic"]:
            study("topographic", TopographicICA((16, 16), 2, random_state=0), 32, 16)
        case ["two-layer"]:
            study("two-layer", TwoLayerModel(64, max_iter=100, random_state=0), 12, 8)
        case ["cost"]:
            cost()
        case _:
            sys.exit(__doc__)
