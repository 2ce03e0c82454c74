"""Overcomplete ICA by NCE on photographs: a picture of its basis, and how Gabor-like that is.

Run from the repository root: PYTHONPATH=bench python bench/studies/nce_filters.py
"""

import numpy as np
from PIL import Image
from scipy.optimize import least_squares

import unnorm
from harness import ROOT, photograph_patches

SIDE = 8
PIXELS = (np.arange(SIDE) + 1j * np.arange(SIDE)[:, None]).ravel()


def gabor_fit(pattern):
    """The share of a pattern's variance that a Gabor function explains, from its spectral peak."""

    def residuals(p):
        u = (PIXELS - p[0] - 1j * p[1]) * np.exp(-1j * p[2])
        wave = np.exp(1j * p[3] * u.real - (p[4] * u.real) ** 2 - (p[5] * u.imag) ** 2)
        terms = np.column_stack([wave.real, wave.imag, np.ones(SIDE**2)])
        return pattern - terms @ np.linalg.lstsq(terms, pattern)[0]

    pattern = (pattern - pattern.mean()) / pattern.std()
    frequencies = 2 * np.pi * (np.fft.fftfreq(32) + 1j * np.fft.fftfreq(32)[:, None])
    peak = frequencies.flat[np.abs(np.fft.fft2(pattern.reshape(SIDE, SIDE), (32, 32))).argmax()]
    centre = np.average(PIXELS, weights=pattern**2)
    start = [centre.real, centre.imag, np.angle(peak), abs(peak), 0.4, 0.3]
    return 1 - np.mean(least_squares(residuals, start, max_nfev=30).fun ** 2)


if __name__ == "__main__":
    X = unnorm.vision.ContrastNormalization().fit_transform(photograph_patches(SIDE, 30_000))
    model = unnorm.OvercompleteICA(80, 40, method="nce", random_state=0).fit(X.astype(np.float32))
    random = np.random.default_rng(0).normal(size=(80, 40)) @ np.linalg.pinv(model.whitening_).T
    print(f"{model.n_iter_} iterations")
    for name, patterns in ("learned", model.mixing_.T), ("random", random):
        print(f"median Gabor fit, {name}: {np.median([gabor_fit(p) for p in patterns]):.2f}")
    pixels = unnorm.vision.mosaic(model.mixing_.T, 16)
    Image.fromarray(pixels.repeat(4, axis=0).repeat(4, axis=1)).save(
        ROOT / "docs/images/nce-filters.png", optimize=True
    )
