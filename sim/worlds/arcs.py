"""Angles by sums, products, quotients and square roots, which round alike on every CPU."""

import math

import numpy as np

from ...base.kernel import Record, inlined, kernel
from .scene import Floats


@inlined
def sinc_and_cos(angle: float) -> tuple[float, float]:
    """Sum the series for a small part of the angle, and double that."""
    halvings = 0
    while abs(angle) > 0.25:
        angle, halvings = angle / 2, halvings + 1
    s = angle * angle
    sinc = 1 + s * (
        -1 / 6 + s * (1 / 120 + s * (-1 / 5040 + s * (1 / 362880 - s * (1 / 39916800))))
    )
    cos = 1 + s * (-1 / 2 + s * (1 / 24 + s * (-1 / 720 + s * (1 / 40320 - s * (1 / 3628800)))))
    for _ in range(halvings):
        sinc, cos, angle = sinc * cos, 1 - 2 * (sinc * angle) * (sinc * angle), 2 * angle
    return sinc, cos


@inlined
def along_arc(body: Record, path: float, turn: float) -> tuple[float, float, float, float]:
    """Return the pose at the end of an arc, whose chord points half way through the turn."""
    sinc, cos = sinc_and_cos(turn / 2)
    sin = sinc * turn / 2
    east, north = body["cos"] * cos - body["sin"] * sin, body["sin"] * cos + body["cos"] * sin
    x, y = body["x"] + path * sinc * east, body["y"] + path * sinc * north
    east, north = east * cos - north * sin, north * cos + east * sin
    # One step of Newton's method keeps the heading a unit vector.
    scale = 1.5 - 0.5 * (east * east + north * north)
    return x, y, east * scale, north * scale


@kernel
def _turn(angles: Floats, cosines: Floats, sines: Floats) -> None:
    for place in range(len(angles)):
        sinc, cosines[place] = sinc_and_cos(angles[place])
        sines[place] = sinc * angles[place]


def cos_and_sin(degrees: Floats) -> tuple[Floats, Floats]:
    if not np.isfinite(degrees).all():
        raise ValueError("an angle is not a finite number")
    angles = (np.fmod(degrees, 360) * (math.pi / 180)).ravel()
    cosines, sines = np.zeros((2, len(angles)))
    _turn(angles, cosines, sines)
    return cosines.reshape(degrees.shape), sines.reshape(degrees.shape)
