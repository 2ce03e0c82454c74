"""Prints the constants of lib/numeric/vector_math.h. It needs mpmath.

Each polynomial interpolates the remainder of a series at the Chebyshev nodes of its range, in
200-bit arithmetic, which comes close to the least possible largest error.
"""

import struct

from mpmath import mp

mp.prec = 200


def exp_remainder(r):
    """(eʳ − 1 − r)/r², as a series so that it holds at 0."""
    return mp.hyp1f1(1, 3, r) / 2


def artanh_remainder(z):
    """(2 artanh s − 2s)/s³ for z = s²."""
    return 2 * mp.hyp2f1(1, 1.5, 2.5, z) / 3


def sine_remainder(z):
    """(sin r − r)/r³ for z = r²."""
    return -mp.hyp1f2(1, 2, 2.5, -z / 4) / 6


# The remainder, its range, and the number of coefficients in double and in float.
POLYNOMIALS = {
    "exp": (exp_remainder, [-mp.ln2 / 2, mp.ln2 / 2], 10, 5),
    "log": (artanh_remainder, [0, (3 - 2 * mp.sqrt(2)) ** 2], 7, 3),
    "log cosh": (artanh_remainder, [0, mp.mpf(1) / 9], 10, 4),
    "sin": (sine_remainder, [0, (mp.pi / 2) ** 2], 8, 5),
}


def as_double(x):
    return repr(float(x))


def as_float(x):
    return "{:.9g}f".format(*struct.unpack("f", struct.pack("f", x)))


def split(x, n_parts, bits):
    """Parts that sum to x. All but the last have so few bits that small multiples are exact."""
    for _ in range(n_parts - 1):
        unit = mp.ldexp(1, mp.mag(x) - bits)
        part = mp.floor(x / unit) * unit
        yield part
        x -= part
    yield x


for name, (remainder, interval, *counts) in POLYNOMIALS.items():
    for count, literal in zip(counts, [as_double, as_float], strict=True):
        coefficients, error = mp.chebyfit(remainder, interval, count, error=True, asc=True)
        print(f"{name}, within {float(error):.1e}:", ", ".join(map(literal, coefficients)))
print("pi:", ", ".join(map(as_double, split(+mp.pi, 4, 33))))
print("pi:", ", ".join(map(as_float, split(+mp.pi, 4, 14))))
