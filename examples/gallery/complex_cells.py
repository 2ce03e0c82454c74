"""Three ways to learn complex cells, and a topographic map of simple ones."""

import numpy as np
from common import main, normalized_patches, panels, scrambled, show_patterns, strongest_members

import unnorm
from unnorm import vision


def pooled_tuning(model, side):
    """Of the root of each pool's energy."""
    return vision.grating_tuning(
        lambda x: np.sqrt((x @ model.components_.T) ** 2 @ model.pooling_.T), side
    )


def share_complex(tuning):
    """Squaring alone makes F1/F0 zero, so this asks for a response at every phase instead."""
    is_invariant = tuning.phase_curves.min(axis=1) > tuning.phase_curves.max(axis=1) / 2
    return np.mean(is_invariant & (tuning.orientation_selectivity > 0.5))


def localization(model):
    """The median share of a pool's squared patterns that lies in a quarter of the pixels."""
    squares = model.mixing_.T**2
    maps = np.sort(model.pooling_ @ (squares / squares.sum(axis=1, keepdims=True)))
    return np.nanmedian(maps[:, -len(maps.T) // 4 :].sum(axis=1) / maps.sum(axis=1))


def pool_by_pca(ica, rows, side):
    """Rectified simple cells, projected on an eighth of their principal components."""
    n_filters = len(ica.components_)
    axes = unnorm.PCA(n_filters // 8).fit(np.maximum(ica.transform(rows), 0)).components_
    pooling = axes.T @ axes
    tuning = vision.grating_tuning(lambda x: np.maximum(x @ ica.components_.T, 0) @ pooling, side)
    return pooling, tuning


def turn_between_neighbours(model, side):
    """The mean difference of preferred orientation between neighbours on the map, in degrees."""
    tuning = vision.grating_tuning(lambda x: x @ model.components_.T, side)
    grid = tuning.preferred_orientation.reshape(model.grid_shape)
    turns = np.abs([grid - np.roll(grid, 1, axis) for axis in (0, 1)])
    return np.minimum(turns, 180 - turns).mean()


def learn(images, side, grid, n_patches, n_iterations):
    rows, _ = normalized_patches(images, side, n_patches)
    n, options = grid**2, {"max_iter": n_iterations, "random_state": 0}
    ica = unnorm.ICA(n, **options).fit(rows)
    isa = unnorm.ISA(n, 4, **options).fit(rows)
    two_layer = unnorm.TwoLayerModel(n, n // 4, n, **options).fit(rows)
    topographic = unnorm.TopographicICA((grid, grid), n_components=n, **options).fit(rows)
    pca_pooling, pca_tuning = pool_by_pca(ica, rows, side)
    pictures = {
        "ISA: a subspace to a row": (strongest_members(isa.mixing_.T, isa.pooling_, count=4), 4),
        "Second layer": (strongest_members(two_layer.mixing_.T, two_layer.pooling_), 6),
        "PCA of simple cells": (strongest_members(ica.mixing_.T, pca_pooling), 6),
        "Topographic map": (topographic.mixing_.T, grid),
    }
    tunings = {
        "ISA": pooled_tuning(isa, side),
        "second layer": pooled_tuning(two_layer, side),
        "PCA": pca_tuning,
    }
    numbers = {
        "ISA: share of pools that are oriented and phase-invariant": share_complex(tunings["ISA"]),
        "Second layer: the same": share_complex(tunings["second layer"]),
        "ISA: share of a pool's weight in a quarter of the patch": localization(isa),
        "Second layer: the same share": localization(two_layer),
        "PCA: share of units that are oriented, with F1/F0 below 1": np.mean(
            (pca_tuning.f1_f0 < 1) & (pca_tuning.orientation_selectivity > 0.5)
        ),
        "Map: degrees between neighbours' orientations": turn_between_neighbours(topographic, side),
    }
    return pictures, tunings, numbers


def study(images, quick):
    sizes = (10, 8, 6000, 10) if quick else (14, 10, 30_000, 40)
    pictures, tunings, numbers = learn(images, *sizes)
    *_, controls = learn(scrambled(images), *sizes)

    figure, axes = panels("abcd;efgd", 9, 3.9, width_ratios=[4.5, 6, 6, 12], height_ratios=[2, 1])
    for key, (title, picture) in zip("abcd", pictures.items(), strict=True):
        show_patterns(axes[key], title, *picture)
    for key, tuning in zip("efg", tunings.values(), strict=True):
        unnorm.plot.tuning(tuning, "phase", ax=axes[key])
        for line in axes[key].lines:
            line.set(color="C0", linewidth=0.5, alpha=0.5)
    return figure, {name: (numbers[name], controls[name]) for name in numbers}


if __name__ == "__main__":
    main(study)
