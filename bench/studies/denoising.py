"""Denoise photographs with a Markov random field that was fitted to the others, beside three peers.

The field runs with its defaults and never sees the clean photograph. Each peer's strength is tuned
on the clean photograph, which flatters it. Prints a Markdown table of PSNR in dB.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import ndimage, optimize
from skimage import color, io, restoration, util

import unnorm
from unnorm import MarkovRandomField

FOLDER = Path(__file__).parents[2] / "examples/data"
NAMES = ("camera", "chelsea", "coffee", "grass", "gravel")
PATCH_SIZE, N_PATCHES = 15, 5000

# Each peer as a function of the noisy image, the noise's deviation and a strength near 1.
PEERS = {
    "Gaussian blur": lambda y, sigma, strength: ndimage.gaussian_filter(y, strength),
    "Total variation": lambda y, sigma, strength: restoration.denoise_tv_chambolle(
        y, weight=strength * sigma, eps=2e-5
    ),
    "Non-local means": lambda y, sigma, strength: restoration.denoise_nl_means(
        y, patch_size=5, patch_distance=6, h=strength * sigma, sigma=sigma
    ),
}


def photograph(name: str) -> np.ndarray:
    pixels = util.img_as_float(io.imread(FOLDER / f"{name}.png"))
    return color.rgb2gray(pixels) if pixels.ndim == 3 else pixels


def psnr(image: np.ndarray, clean: np.ndarray) -> float:
    return float(-10 * np.log10(np.mean((image - clean) ** 2)))


def field_without(name: str, seed: int) -> MarkovRandomField:
    others = [photograph(other) for other in NAMES if other != name]
    patches = unnorm.vision.sample_patches(
        others, PATCH_SIZE, N_PATCHES, standardize=False, random_state=seed
    )
    return MarkovRandomField(random_state=seed).fit(patches.astype(np.float32))


def tuned(peer: str, noisy: np.ndarray, sigma: float, clean: np.ndarray) -> float:
    def loss(log_strength: float) -> float:
        return -psnr(PEERS[peer](noisy, sigma, np.exp(log_strength)), clean)

    return float(-optimize.minimize_scalar(loss, bounds=(-2, 1), options={"xatol": 0.05}).fun)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photographs", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--noise", nargs="+", type=float, default=[25], help="deviations, of 255")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mosaic", type=Path, help="draw the last field's filters in this file")
    options = parser.parse_args()

    print("| Photograph | Noise | Noisy | " + " | ".join(PEERS) + " | Field |")
    print("|---" * (len(PEERS) + 4) + "|")
    for name in options.photographs:
        clean, field = photograph(name), field_without(name, options.seed)
        for level in options.noise:
            sigma = level / 255
            noisy = clean + sigma * np.random.default_rng(options.seed).normal(size=clean.shape)
            scores = [
                psnr(noisy, clean),
                *(tuned(peer, noisy, sigma, clean) for peer in PEERS),
                psnr(field.denoise(noisy, sigma), clean),
            ]
            cells = " | ".join(f"{score:.2f}" for score in scores)
            print(f"| `{name}` | {level:g} | {cells} |", flush=True)
    if options.mosaic:
        mosaic = unnorm.vision.mosaic(field.filters_, n_columns=8)
        io.imsave(options.mosaic, mosaic.repeat(10, axis=0).repeat(10, axis=1))


if __name__ == "__main__":
    main()
