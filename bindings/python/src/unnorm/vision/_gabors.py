"""Gabor functions fitted to filters."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from .._arguments import Array, doubles
from ._layout import Layout, side_of


@dataclass(frozen=True, eq=False)
class GaborFits(Layout):
    """A `Layout`, with the rest of each pattern's Gabor function.

    With u along the stripes and v across them (downward, for horizontal ones), the function is
    ``amplitude · exp(−u²/2 length² − v²/2 width²) · cos(2π frequency · v + phase)``.

    Attributes
    ----------
    length, width : ndarray
        The envelope's deviations, in pixels.
    phase : ndarray
        In degrees, from −180 to 180.
    amplitude : ndarray
    explained : ndarray
        The share of the pattern's summed squares that the function accounts for.
    """

    length: Array
    width: Array
    phase: Array
    amplitude: Array
    explained: Array


class _Pattern:
    """The Gabor function is Re(c · exp E), with the exponent E a function of six numbers."""

    def __init__(self, pixels: Array, side: int) -> None:
        self.norm = np.linalg.norm(pixels)
        self.pixels, self.side = pixels / (self.norm or 1), side
        self.y, self.x = np.indices((side, side)).reshape(2, -1) + 0.5

    def coordinates(self, p: Array) -> tuple[Array, Array]:
        dx, dy, sine, cosine = self.x - p[0], self.y - p[1], np.sin(p[2]), np.cos(p[2])
        return dx * cosine - dy * sine, dx * sine + dy * cosine

    def wave(self, p: Array) -> Array:
        u, v = self.coordinates(p)
        return np.asarray(np.exp(2j * np.pi * p[3] * v - ((u / p[4]) ** 2 + (v / p[5]) ** 2) / 2))

    def residuals(self, p: Array) -> Array:
        return np.asarray((complex(*p[6:]) * self.wave(p)).real - self.pixels)

    def jacobian(self, p: Array) -> Array:
        (u, v), wave = self.coordinates(p), self.wave(p)
        by_u, by_v = -u / p[4] ** 2, 2j * np.pi * p[3] - v / p[5] ** 2
        sine, cosine = np.sin(p[2]), np.cos(p[2])
        of_exponent = np.c_[
            -by_u * cosine - by_v * sine,
            by_u * sine - by_v * cosine,
            by_v * u - by_u * v,
            2j * np.pi * v,
            u**2 / p[4] ** 3,
            v**2 / p[5] ** 3,
        ]
        shape = (complex(*p[6:]) * wave[:, None] * of_exponent).real
        return np.asarray(np.c_[shape, wave.real, -wave.imag])

    def start(self) -> Array:
        """At the peak of the spectrum, and at the centre of what that frequency sees."""
        n = 4 * self.side
        spectrum = np.abs(np.fft.rfft2(self.pixels.reshape(self.side, -1), (n, n)))
        row, column = np.unravel_index(spectrum.argmax(), spectrum.shape)
        fy, fx = np.fft.fftfreq(n)[row], column / n
        mass = self.pixels**4 + 1e-100
        x, y = (np.average(along, weights=mass) for along in (self.x, self.y))
        p = np.array([x, y, np.arctan2(fx, fy), max(np.hypot(fx, fy), 1 / n), 1, 1, 0, 0])
        p[4:6] = [np.sqrt(0.5 + 4 * np.average(a**2, weights=mass)) for a in self.coordinates(p)]
        p[4:6] = np.minimum(p[4:6], self.side)
        p[6:] = np.linalg.lstsq(self.jacobian(p)[:, 6:], self.pixels, rcond=None)[0]
        return p

    def fit(self) -> list[float]:
        side = self.side
        lower = [0, 0, -np.inf, 0, 0.3, 0.3, -np.inf, -np.inf]
        upper = [side, side, np.inf, 0.75, 2 * side, 2 * side, np.inf, np.inf]
        found = least_squares(
            self.residuals,
            self.start(),
            self.jacobian,
            (lower, upper),
            ftol=1e-4,
            x_scale=[1, 1, 0.2, 0.03, 1, 1, 0.1, 0.1],
            max_nfev=40,
        )
        x, y, angle, frequency, length, width = found.x[:6]
        half_turns, orientation = divmod(np.degrees(angle), 180)
        c = complex(*found.x[6:]) * float(self.norm)
        phase = np.angle(c, deg=True) * (-1) ** half_turns
        explained = 1 - 2 * found.cost if self.norm else 0
        return [x, y, orientation, frequency, length, width, phase, abs(c), explained]


def fit_gabors(patterns: ArrayLike) -> GaborFits:
    """Fit a Gabor function to each pattern by least squares, with its centre inside the patch.

    Parameters
    ----------
    patterns : array-like of shape (n_patterns, side ** 2) or (n_patterns, side, side)
        Such as ``model.mixing_.T``, or the ``components_`` of sparse coding.
    """
    stack = doubles(patterns)
    if stack.ndim == 3 and stack.shape[1] == stack.shape[2]:
        stack = stack.reshape(len(stack), stack.shape[1] ** 2)
    if stack.ndim != 2 or not stack.size or not np.isfinite(stack).all():
        raise ValueError(f"patterns must be finite squares, one to a row; got shape {stack.shape}")
    side = side_of(stack.shape[1])
    return GaborFits(side, *np.transpose([_Pattern(row, side).fit() for row in stack]))
