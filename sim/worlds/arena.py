"""An arena as arrays: the sides of its walls, their paint, and where a robot can be."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...base.errors import InputError
from ...base.kernel import inlined, kernel
from .settings import MOST_SIDES, ArenaSettings, Wall

Floats = NDArray[np.float64]
# A side goes from (x, y) along the unit vector (dx, dy). All sides, end to end, are one strip of
# paint, on which this one begins at `paint`.
SIDE = np.dtype([(name, np.float64) for name in ("x", "y", "dx", "dy", "length", "paint")])
Sides = NDArray[np.void]

MOST_STRIPES, MOST_CELLS, MOST_DIAMETERS = 20_000, 4096, 1000
_SURVEY, _BUCKETS, _USUAL_CELLS = 256, 8192, 24
# Keeps a ray that rounds past the end of a side from reading the next one's paint.
_GUTTER = 1e-4


@inlined
def wall_distance(sides: Sides, x: float, y: float) -> float:
    nearest = math.inf
    for place in range(len(sides)):
        side = sides[place]
        east, north = x - side["x"], y - side["y"]
        along = min(max(east * side["dx"] + north * side["dy"], 0.0), side["length"])
        east, north = east - along * side["dx"], north - along * side["dy"]
        nearest = min(nearest, east * east + north * north)
    return math.sqrt(nearest)


@kernel
def _survey(sides: Sides, points: Floats, distances: Floats) -> None:
    for place in range(len(points)):
        distances[place] = wall_distance(sides, points[place, 0], points[place, 1])


class Arena:
    """Making one checks it, for a robot of that diameter.

    A stripe has the shade ``shades[i]`` up to ``edges[i]`` on the strip of paint, and ``buckets``
    has the first stripe of each equal part of the strip. ``floor`` marks the cells, of size
    ``cell``, that the robot can reach. ``starts`` are the points from which it may set out.
    """

    def __init__(self, settings: ArenaSettings, diameter: float) -> None:
        self.settings, self.radius = settings, diameter / 2
        if sum(len(wall.points) - 1 for wall in settings.walls) > MOST_SIDES:
            raise InputError(f"arena.walls have over {MOST_SIDES:,} sides; give fewer points")
        self.lines = [np.array(wall.points, np.float64) for wall in settings.walls]
        if not is_closed(outline := self.lines[0]):
            raise InputError(
                "arena.walls[0].points is the outline, and is not closed; give three corners or "
                f"more, and then the first again, {outline[0].tolist()}"
            )
        self.corner, self.size = outline.min(axis=0), np.ptp(outline, axis=0)
        if self.size.max() > MOST_DIAMETERS * diameter:
            raise InputError(
                f"arena.walls[0].points span {self.size.max():g} m, which is over "
                f"{MOST_DIAMETERS:,} times robot.diameter; give both in metres"
            )
        self._lay_sides()
        self._paint()
        points = self.corner + self.size * (np.argwhere(np.ones((_SURVEY,) * 2)) + 0.5) / _SURVEY
        room = self.room(points)
        if room.max() < 0:
            raise InputError(
                f"arena.walls leave no room for a robot {diameter:g} m across; give both in metres"
            )
        self._tile(points[room >= 0])
        self.starts = self._find_starts(points, room)

    def room(self, points: Floats) -> Floats:
        """Return the gap between a robot at each point and the walls: below 0 if it cannot be."""
        distances = np.zeros(len(points))
        _survey(self.sides, points, distances)
        is_floor = _encloses(self.lines[0], points)
        for solid in filter(is_closed, self.lines[1:]):
            is_floor &= ~_encloses(solid, points)
        return np.where(is_floor, distances - self.radius, -math.inf)

    def stripes(self) -> Iterator[tuple[float, Floats]]:
        """Return the shade and the two ends of each stripe, or of each side that has none."""
        for x, y, dx, dy, length, paint in self.sides.tolist():
            first, last = np.searchsorted(self.edges, [paint, paint + length])
            cuts = np.r_[0, self.edges[first:last] - paint, length]
            points = np.column_stack([x + cuts * dx, y + cuts * dy])
            for stripe, shade in enumerate(self.shades[first : last + 1].tolist()):
                yield shade, points[stripe : stripe + 2]

    def _lay_sides(self) -> None:
        for number, line in enumerate(self.lines):
            key = f"arena.walls[{number}].points"
            if (is_short := (np.abs(np.diff(line, axis=0)) < 1e-9).all(axis=1)).any():
                point = line[is_short.argmax()].tolist()
                raise InputError(f"{key} has {point} twice in a row; drop one")
            if (is_out := (np.abs(line - self.corner - self.size / 2) > self.size).any(1)).any():
                raise InputError(
                    f"{key} has {line[is_out.argmax()].tolist()}, far outside the first wall; "
                    "give the outline first, and all points in metres"
                )
        spans = np.concatenate([np.diff(line, axis=0) for line in self.lines])
        self.sides = sides = np.zeros(len(spans), SIDE)
        sides["x"], sides["y"] = np.concatenate([line[:-1] for line in self.lines]).T
        sides["length"] = np.sqrt((spans * spans).sum(axis=1))
        sides["dx"], sides["dy"] = spans.T / sides["length"]
        self._gutter = _GUTTER * sides["length"].sum()
        sides["paint"] = np.cumsum(sides["length"] + 2 * self._gutter) - sides["length"]

    def _paint(self) -> None:
        edges, shades, sides = list[float](), list[float](), iter(self.sides)
        for number, wall in enumerate(self.settings.walls):
            random = np.random.default_rng([self.settings.pattern, number])
            low, high = sorted(wall.stripes or (0.0, 0.0))
            for shade, side in zip(_shades_of(wall, number), sides, strict=False):
                reached = random.uniform(low, high) if wall.stripes else math.inf
                while wall.stripes and reached < side["length"]:
                    edges.append(side["paint"] + reached)
                    shades.append(len(shades) % 2)
                    reached += random.uniform(low, high)
                    if len(edges) > MOST_STRIPES:
                        raise InputError(
                            f"arena.walls[{number}].stripes makes over {MOST_STRIPES:,} stripes; "
                            "make them wider"
                        )
                edges.append(side["paint"] + side["length"] + self._gutter)
                shades.append(len(shades) % 2 if wall.stripes else shade)
        self.buckets_a_metre = _BUCKETS / edges[-1]
        self.edges, self.shades = np.array([*edges[:-1], math.inf]), np.array(shades, np.float32)
        lows = np.arange(_BUCKETS + 1) / self.buckets_a_metre
        self.buckets = np.searchsorted(self.edges, lows).astype(np.uint16)

    def _tile(self, reachable: Floats) -> None:
        cell = self.settings.cell or math.sqrt(self.size.prod() / _USUAL_CELLS)
        counts = np.maximum(np.rint(self.size / cell), 1).astype(int)
        if counts.prod() > MOST_CELLS:
            raise InputError(f"arena.cell makes over {MOST_CELLS:,} cells; make it larger")
        self.cell, self.floor = self.size / counts, np.zeros(counts, np.bool_)
        self.floor[*((reachable - self.corner) / self.cell).astype(int).T] = True

    def _find_starts(self, points: Floats, room: Floats) -> Floats:
        start, margin = self.settings.start, self.settings.margin
        if start:
            if (gap := self.room(np.array([start], np.float64))[0]) < 0:
                cause = "in a wall" if gap > -math.inf else "outside the outline or in a solid"
                raise InputError(
                    f"arena.start {list(start)} puts the robot {cause}; choose a point on the "
                    f"floor, at least {self.radius:g} m from every wall"
                )
            return np.array([start], np.float64)
        if margin is None:
            margin = min(2 * self.radius, room.max() / 2)
        elif margin > room.max():
            raise InputError(
                f"arena.margin leaves nowhere to start; make it less than {room.max():.3g} m"
            )
        return points[room >= margin]


def is_closed(line: Floats) -> bool:
    return len(line) > 3 and np.array_equal(line[0], line[-1])


def _encloses(line: Floats, points: Floats) -> NDArray[np.bool_]:
    """A point is inside if a ray from it, to the east, crosses an odd number of sides."""
    (x, y), is_inside = np.ascontiguousarray(points.T), np.zeros(len(points), np.bool_)
    for (x0, y0), (x1, y1) in pairwise(line):
        if y0 != y1:
            is_inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * ((x1 - x0) / (y1 - y0)))
    return is_inside


def _shades_of(wall: Wall, number: int) -> list[float]:
    sides, key = len(wall.points) - 1, f"arena.walls[{number}].shade"
    if wall.stripes and wall.shade is not None:
        raise InputError(f"{key} would be hidden by the wall's stripes; drop one of the two")
    if not isinstance(wall.shade, list):
        return [1.0 if wall.shade is None else wall.shade] * sides
    if len(wall.shade) != sides:
        raise InputError(f"{key} has {len(wall.shade)} shades for {sides} sides; give one a side")
    return wall.shade
