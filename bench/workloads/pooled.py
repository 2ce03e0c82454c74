"""The score-matching loss and gradient of the pooled models, on 50,000 whitened patches."""

from typing import Any

import numpy as np

import unnorm
from autodiff import jax_gradient, time_per_pass
from harness import OURS, Contender, photograph_patches, workload

N_ROWS = 50_000


def one_pass(model: Any, n_components: int, learns_pooling: bool = False) -> dict[str, Contender]:
    """JAX too visits only the members of each pool."""
    patches = unnorm.vision.ContrastNormalization().fit_transform(photograph_patches(16, N_ROWS))
    z = unnorm.Whitening(n_components).fit_transform(patches)
    model.set_params(method="score_matching", whiten=False, random_state=0, max_iter=1).fit(z)
    filters, pooling = model.components_, model.pooling_
    model.set_params(
        init={"components": filters} | ({"pooling": pooling} if learns_pooling else {})
    )
    members = np.argsort(-pooling, axis=1)[:, : np.count_nonzero(pooling, axis=1).max()]
    start = np.take_along_axis(pooling, members, axis=1)
    pools = np.arange(len(pooling))[:, None]

    def summed_loss(xp: Any, w: Any, weights: Any, z: Any) -> Any:
        weights = weights if learns_pooling else start
        m, y, gram = xp.zeros(pooling.shape).at[pools, members].set(weights), w @ z.T, w @ w.T
        r = 1 / xp.sqrt(1 + m @ (y * y))
        b, x = m.T @ r, weights[:, :, None] * y[members]
        blocks = gram[members[:, :, None], members[:, None, :]]
        bends = (r**3 * (x * (blocks @ x)).sum(1)).sum()
        return ((w.T @ (b * y)) ** 2).sum() / 2 - (xp.diag(gram) @ b).sum() + bends

    by_jax = jax_gradient(summed_loss, z, filters, start)
    return {OURS: lambda: time_per_pass(model, z), "JAX": lambda: by_jax(filters, start)[0]}


@workload(
    "isa",
    "score-matching gradient of ISA: 50,000 × 128, subspaces of 4",
    flops=10 * N_ROWS * 128**2,
)
def subspaces() -> dict[str, Contender]:
    return one_pass(unnorm.ISA(subspace_size=4), 128)


@workload("topographic", "score-matching gradient of a 12 × 12 map, pooled 3 × 3")
def topographic() -> dict[str, Contender]:
    return one_pass(unnorm.TopographicICA((12, 12)), 144)


@workload("two-layer", "score-matching gradient, 64 filters and 64 learned pools")
def two_layers() -> dict[str, Contender]:
    return one_pass(unnorm.TwoLayerModel(64, 64), 64, learns_pooling=True)
