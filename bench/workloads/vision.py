"""The bank of complex cells, beside the same filters as one matrix product."""

import numpy as np

import unnorm
from harness import OURS, Contender, photograph_patches, workload

N_PATCHES, SIDE = 50_000, 32


def gabor_pairs(layout: unnorm.vision.Layout) -> np.ndarray:
    """One column for each even filter, and beside it one for the odd."""
    y, x = np.indices((SIDE, SIDE)).reshape(2, -1, 1) + 0.5
    offsets = (x - layout.x + 1j * (y - layout.y)) * layout.frequency
    across = (offsets * np.exp(1j * np.radians(layout.orientation))).imag
    pairs = np.exp(2j * np.pi * across - np.abs(offsets / 0.4) ** 2 / 2)
    pairs *= layout.frequency**1.15 / np.linalg.norm(pairs, axis=0)
    return pairs.astype(np.complex64).view(np.float32)


@workload(
    "complex-cells", "1,296 complex cells in float32: 50,000 patches of 32 × 32", dtype=np.float32
)
def complex_cells() -> dict[str, Contender]:
    patches = photograph_patches(SIDE, N_PATCHES).astype(np.float32)
    cells = unnorm.vision.ComplexCells().fit(patches)
    pairs = gabor_pairs(cells.layout_)
    return {
        OURS: lambda: cells.transform(patches)[::100].mean(),
        "NumPy": lambda: np.abs((patches @ pairs).view(np.complex64))[::100].mean(),
    }
