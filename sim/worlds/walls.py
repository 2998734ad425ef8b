"""The shapes of walls, as users give them: lines through points, and circles."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...base.errors import InputError
from .scene import Floats
from .settings import Wall


def is_closed(line: Floats) -> bool:
    return len(line) > 3 and np.array_equal(line[0], line[-1])


def encloses(line: Floats, points: Floats) -> NDArray[np.bool_]:
    """A point is inside if a ray from it, to the east, crosses an odd number of sides."""
    (x, y), is_inside = np.ascontiguousarray(points.T), np.zeros(len(points), np.bool_)
    for (x0, y0), (x1, y1) in pairwise(line):
        if y0 != y1:
            is_inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * ((x1 - x0) / (y1 - y0)))
    return is_inside


def key_of(wall: Wall, number: int) -> str:
    return f"arena.walls[{number}].{'points' if wall.points else 'radius'}"


def extent(wall: Wall) -> Floats:
    if wall.points:
        return np.array(wall.points, np.float64)
    (x, y), radius = wall.centre or (0.0, 0.0), wall.radius or 0.0
    return np.array([(x - radius, y - radius), (x + radius, y + radius)])


def line_of(wall: Wall, number: int) -> Floats:
    line, key = extent(wall), key_of(wall, number)
    if wall.centre or wall.radius:
        raise InputError(f"{key} make a line, and a centre or a radius a circle; give only one")
    if not number and not is_closed(line):
        raise InputError(
            f"{key} is the outline, and is not closed; give three corners or more, and then the "
            f"first again, {line[0].tolist()}"
        )
    if (is_short := (np.abs(np.diff(line, axis=0)) < 1e-9).all(axis=1)).any():
        raise InputError(f"{key} has {line[is_short.argmax()].tolist()} twice in a row; drop one")
    return line


def circle_of(wall: Wall, number: int) -> tuple[float, float, float, float]:
    key = f"arena.walls[{number}]"
    if not wall.centre or not wall.radius:
        raise InputError(f"{key} has no shape; give its points, or a centre and a radius")
    if wall.stripes or isinstance(wall.shade, list):
        key += ".stripes" if wall.stripes else ".shade"
        raise InputError(f"{key} cannot go on a circle; give one shade, or the wall's points")
    shade = 1.0 if wall.shade is None else wall.shade
    return *wall.centre, wall.radius if number else -wall.radius, shade
