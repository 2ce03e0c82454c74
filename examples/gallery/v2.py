"""Hosoya and Hyvärinen's model of V2: overcomplete ICA of complex cells, after strong PCA."""

from dataclasses import replace

import numpy as np
from common import main, panels, scrambled, show_patterns, skewed_positive

import unnorm
from unnorm import vision

SIDE = 32


class V2:
    def __init__(self, images, cells, n_patches, n_components, n_iterations):
        self.patches = vision.sample_patches(images, SIDE, n_patches // 4, random_state=1).astype(
            "f"
        )
        self.contrast = vision.ContrastNormalization().fit(self.patches)
        self.cells = cells.fit(self.patches)
        steps, n_units = [self.contrast, self.cells], 4 * n_components
        self.ica = unnorm.OvercompleteICA(
            n_units,
            n_components,
            potential="sqrt",
            init={"filter_weights": np.ones(n_units)},
            fixed="filter_weights",
            max_iter=n_iterations,
            random_state=0,
        ).fit(vision.stream_patches(images, SIDE, n_patches, steps, random_state=0))
        self.signs = skewed_positive(self.ica, self.inputs(self.patches))
        self.units = (self.ica.mixing_ * self.signs).T
        self.classes = vision.classify_units(self.units, self.cells.layout_)
        self.anzai = vision.anzai_test(self.respond, n_orientations=2 * cells.n_orientations)

    def inputs(self, patches):
        return self.cells.transform(self.contrast.transform(patches.astype("f")))

    def respond(self, patches):
        return self.ica.transform(self.inputs(patches)) * self.signs

    def numbers(self):
        return {
            **{f"Share of class '{c}'": np.mean(self.classes == c) for c in vision.UNIT_CLASSES},
            "Median collinearity": np.nanmedian(
                vision.collinearity(self.units, self.cells.layout_)
            ),
            "Anzai's test: overlap with the macaque's histogram": np.minimum(
                self.anzai.histogram, vision.MACAQUE_V2
            ).sum(),
        }


def up_to_five(members):
    if len(members) <= 5:
        return members
    return members[np.linspace(0, len(members) - 1, 7).astype(int)[1:-1]]


def draw_class(model, name, best, units_axes, patches_axes):
    """Some units, with their bands overlaid, and the best patches of the first."""
    members = up_to_five(np.flatnonzero(model.classes == name))
    for ax in units_axes, patches_axes:
        ax.set_axis_off()
    if len(members):
        layout = model.cells.layout_
        one_band = replace(layout, frequency=0 * layout.frequency)
        unnorm.plot.units(model.units[members], one_band, n_columns=5, threshold=0.3, ax=units_axes)
        show_patterns(patches_axes, "", best[members[0]], 5)
    units_axes.text(-0.02, 0.5, name, transform=units_axes.transAxes, ha="right", va="center")


def study(images, quick):
    bank, sizes = ((5, 6, [1 / 6]), (8000, 30, 20)) if quick else ((), (60_000, 108, 50))
    model, control = (
        V2(each, vision.ComplexCells(*bank, center=True), *sizes)
        for each in (images, scrambled(images))
    )
    figure, axes = panels(
        [[name, f"best {name}", "anzai"] for name in vision.UNIT_CLASSES], 9.5, 3.6
    )
    patches = vision.remove_mean(model.patches)
    best = vision.best_patches(model.respond(patches), patches, 5)
    for name in vision.UNIT_CLASSES:
        draw_class(model, name, best, axes[name], axes[f"best {name}"])
    axes["broad"].set_title("Units of each class")
    axes["best broad"].set_title("The first one's best patches")
    unnorm.plot.anzai_histogram(model.anzai, ax=axes["anzai"]).set_title("Anzai's test")
    controls = control.numbers()
    return figure, {name: (value, controls[name]) for name, value in model.numbers().items()}


if __name__ == "__main__":
    main(study)
