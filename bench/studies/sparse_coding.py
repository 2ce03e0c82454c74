"""Olshausen and Field's experiment: 192 atoms for 16 × 16 patches of whitened photographs.

Prints how oriented the atoms are, and the kurtosis and entropy of held-out codes, for learned and
for random atoms. Each is encoded at the α that leaves 10% of the variance.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.optimize import brentq
from scipy.stats import entropy, kurtosis

import unnorm
from unnorm import vision

SIZE, N_ATOMS, N_HELD_OUT, ERROR = 16, 192, 3000, 0.1


def orientedness(atoms: np.ndarray) -> np.ndarray:
    """1 if an atom's power lies along one line through the origin, and 0 if it has no direction."""
    power = abs(np.fft.fft2(atoms.reshape(-1, SIZE, SIZE), (64, 64))) ** 2
    angles = np.arctan2(np.fft.fftfreq(64)[:, None], np.fft.fftfreq(64))
    return abs((power * np.exp(2j * angles)).sum((1, 2))) / power.sum((1, 2))


def describe(name: str, atoms: np.ndarray, rows: np.ndarray) -> None:
    def encode(log_alpha: float) -> np.ndarray:
        return unnorm.sparse_encode(rows, atoms, alpha=np.exp(log_alpha))

    def error(log_alpha: float) -> float:
        return np.mean((rows - encode(log_alpha) @ atoms) ** 2) / np.mean(rows**2)

    log_alpha = brentq(lambda at: error(at) - ERROR, -3.5, 1, xtol=0.01)
    codes = encode(log_alpha).ravel()
    bins = np.unique(np.round(codes / codes.std() / 0.04), return_counts=True)[1]
    print(
        f"| {name} | {np.mean(orientedness(atoms) > 0.5):.0%} | {np.exp(log_alpha):.2f} "
        f"| {error(log_alpha):.1%} | {np.mean(codes != 0) * len(atoms):.0f} "
        f"| {kurtosis(codes):.1f} | {entropy(bins, base=2):.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="+", type=Path)
    parser.add_argument("--picture", type=Path, help="where to draw the atoms")
    options = parser.parse_args()

    images = [vision.whiten_image(plt.imread(path)) for path in options.images]
    rng = np.random.default_rng(0)
    rows = rng.permutation(vision.sample_patches(images, SIZE, 60_000, random_state=0))
    held_out, training = np.split(rows.astype(np.float32), [N_HELD_OUT])
    model = unnorm.SparseCoding(N_ATOMS, alpha=1, batch_size=1000, random_state=0).fit(training)
    if options.picture:
        plt.imsave(options.picture, vision.mosaic(model.components_, 24), cmap="gray")

    # Gaussian, with the spectrum of the data: 192 white atoms span only 75% of its variance.
    random = rng.normal(size=(N_ATOMS, N_HELD_OUT)) @ training[:N_HELD_OUT]
    print("| Atoms | Oriented | α | Error | Non-zeros | Excess kurtosis | Entropy, bits |")
    print("|---|---|---|---|---|---|---|")
    describe("Random", random / np.linalg.norm(random, axis=1, keepdims=True), held_out)
    describe("Learned", model.components_, held_out)


if __name__ == "__main__":
    main()
