"""The random field's score-matching loss and gradient: 24 filters of 5 × 5, patches of 15 × 15."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import unnorm
from autodiff import jax_gradient, time_per_pass
from harness import OURS, Contender, photograph_patches, workload

N_ROWS, SIDE, SIZE = 10_000, 15, 5

#: The pixels of each clique; which pixel of the interior each of them is; and whether it is one.
PIXELS = np.arange(SIDE**2).reshape(SIDE, SIDE)
CLIQUES = sliding_window_view(PIXELS, (SIZE, SIZE)).reshape(-1, SIZE**2)
PLACES = np.float64(
    CLIQUES.reshape(-1, 1) == PIXELS[SIZE - 1 : 1 - SIZE, SIZE - 1 : 1 - SIZE].ravel()
)
INSIDE = PLACES.sum(1).reshape(CLIQUES.shape)


def summed_loss(xp: Any, w: Any, alpha: Any, x: Any) -> Any:
    """By matrix products, which in JAX are faster than convolutions or shifted slices."""
    y = x[:, CLIQUES] @ w.T
    r = 2 / (2 + y * y)
    g = -y * r
    psi = ((alpha * g) @ w).reshape(len(x), -1) @ PLACES
    bends = ((g * g - r) * (alpha * (INSIDE @ (w * w).T))).sum()
    return (bends + (psi * psi).sum() / 2) / psi[0].size


@workload("field", "score-matching gradient of the random field: 10,000 patches")
def field_pass() -> dict[str, Contender]:
    patches = photograph_patches(SIDE, N_ROWS)
    model = unnorm.MarkovRandomField(training_noise=0, max_iter=1, random_state=0).fit(patches)
    model.set_params(init={"filters": model.filters_, "filter_weights": model.filter_weights_})
    start = model.filters_.reshape(-1, SIZE**2) * model.contrast_, model.filter_weights_
    by_jax = jax_gradient(summed_loss, patches / model.contrast_, *start)
    return {OURS: lambda: time_per_pass(model, patches), "JAX": lambda: by_jax(*start)[0]}
