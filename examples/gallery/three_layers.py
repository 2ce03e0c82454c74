"""Three layers, all learned by noise-contrastive estimation, against one layer and two."""

import numpy as np
from common import main, panels, show_patterns, spread, strongest_members

import unnorm
from unnorm import vision


def learn(rows, n_components, sizes, n_iterations):
    """Models of one, two and three layers. The last is built on the second."""
    one, two, three = (
        unnorm.LayeredImageModel(sizes[:depth], n_components, random_state=0) for depth in (1, 2, 3)
    )
    one.set_params(max_iter=n_iterations).fit(rows)
    two.set_params(max_iter=2 * n_iterations).fit(rows)
    below = {"components": two.components_, "pooling": two.pooling_, "biases_2": two.biases_}
    return (
        one,
        two,
        three.set_params(init=below, fixed=list(below), max_iter=n_iterations).fit(rows),
    )


def receptive_fields(model, rows):
    """Each top unit's correlation with the contrast at each place and orientation."""
    cells = vision.ComplexCells(5, 4, [0.22], center=True)
    contrasts = cells.fit_transform(vision.ContrastNormalization().fit_transform(rows))
    responses = model.transform(rows)
    fields = (responses - responses.mean(axis=0)).T @ contrasts / contrasts.std(axis=0)
    return fields, cells.layout_


def study(images, quick):
    side, n_patches, n_components, sizes, n_iterations = (
        (8, 6000, 24, (24, 16, 16), 25) if quick else (16, 60_000, 96, (96, 48, 48), 60)
    )
    patches = vision.sample_patches(images, side, n_patches * 4 // 3, random_state=0)
    train, held_out = np.split(vision.remove_mean(patches).astype("f"), [n_patches])
    models, untrained = (learn(train, n_components, sizes, n) for n in (n_iterations, 0))
    objectives = [[model.objective(held_out) for model in each] for each in (models, untrained)]
    model, control = models[2], untrained[2]
    fields, layout = receptive_fields(model, held_out)
    straightness = [
        vision.collinearity(each, layout)
        for each in (fields, receptive_fields(control, held_out)[0])
    ]

    figure, axes = panels("abd;acd", 9.5, 3.2, width_ratios=[3, 8, 2.5], height_ratios=[1, 2])
    shares = model.pooling_ * (model.components_ @ model.mixing_).diagonal()
    show_patterns(axes["a"], "Second layer", strongest_members(model.mixing_.T, shares), 6)
    shown = spread(straightness[0], 8)
    unnorm.plot.units(fields[shown], layout, n_columns=8, threshold=0.4, ax=axes["b"])
    axes["b"].set_title("Third layer, from the most collinear unit to the least")
    best = vision.best_patches(model.transform(held_out), held_out, 2)[shown]
    show_patterns(axes["c"], "Their best patches", np.concatenate(best.swapaxes(0, 1)), 8)
    axes["d"].plot([1, 2, 3], np.transpose(objectives), "o-", label=["trained", "untrained"])
    axes["d"].set(xlabel="layers", xticks=[1, 2, 3], ylabel="held-out NCE objective")
    axes["d"].legend()
    return figure, {
        **{f"Held-out objective at depth {k + 1}": np.transpose(objectives)[k] for k in range(3)},
        "Third layer: median collinearity": np.nanmedian(straightness, axis=1),
    }


if __name__ == "__main__":
    main(study)
