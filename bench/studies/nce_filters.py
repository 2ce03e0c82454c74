"""Overcomplete ICA by NCE on photographs: a picture of its basis, and how Gabor-like that is.

Run from the repository root: PYTHONPATH=bench python bench/studies/nce_filters.py
"""

import numpy as np
from PIL import Image

import unnorm
from harness import ROOT, photograph_patches
from unnorm.vision import fit_gabors

SIDE = 8

if __name__ == "__main__":
    X = unnorm.vision.ContrastNormalization().fit_transform(photograph_patches(SIDE, 30_000))
    model = unnorm.OvercompleteICA(80, 40, method="nce", random_state=0).fit(X.astype(np.float32))
    random = np.random.default_rng(0).normal(size=(80, 40)) @ np.linalg.pinv(model.whitening_).T
    print(f"{model.n_iter_} iterations")
    for name, patterns in ("learned", model.mixing_.T), ("random", random):
        print(f"median Gabor fit, {name}: {np.median(fit_gabors(patterns).explained):.2f}")
    pixels = unnorm.vision.mosaic(model.mixing_.T, 16)
    Image.fromarray(pixels.repeat(4, axis=0).repeat(4, axis=1)).save(
        ROOT / "docs/images/nce-filters.png", optimize=True
    )
