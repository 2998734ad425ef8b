"""An arena as arrays: the sides of its walls, their paint, and where a robot can be."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ...base.errors import InputError
from ...base.kernel import Record
from .paint import paint_sides
from .placing import survey
from .scene import BUCKETS, MOST_CIRCLES, MOST_SIDES, SCENE, SEEN_SIDE, SIDE, Floats
from .settings import ArenaSettings
from .walls import circle_of, encloses, extent, is_closed, key_of, line_of

MOST_CELLS, MOST_DIAMETERS = 4096, 1000
_SURVEY, _SPREAD_SURVEY, _USUAL_CELLS = 256, 33, 24
# A share of the arena's size.
_OVERLAP = 2e-6


class Arena:
    """Making one checks it, for a robot of that diameter.

    ``lines`` has the points of each wall that has any, by its number, and ``circles`` the rest.
    ``floor`` marks the cells, of size ``cell``, that have some of the ``places`` where a robot can
    be. It may set out from the ``starts``, and ``spots`` are the places that keep the margin.
    """

    def __init__(self, settings: ArenaSettings, diameter: float) -> None:
        self.settings, self.radius, self.scenes = settings, diameter / 2, np.zeros(1, SCENE)
        walls = dict(enumerate(settings.walls))
        if sum(len(wall.points) - 1 for wall in settings.walls if wall.points) > MOST_SIDES:
            raise InputError(f"arena.walls have over {MOST_SIDES:,} sides; give fewer points")
        self.circles = [circle_of(wall, n) for n, wall in walls.items() if not wall.points]
        self.lines = {n: line_of(wall, n) for n, wall in walls.items() if wall.points}
        if len(self.circles) > MOST_CIRCLES:
            raise InputError(f"arena.walls have over {MOST_CIRCLES} circles; give fewer")
        outline = extent(settings.walls[0])
        self.corner, self.size = outline.min(axis=0), np.ptp(outline, axis=0)
        if self.size.max() > MOST_DIAMETERS * diameter:
            raise InputError(
                f"{key_of(walls[0], 0)}: the outline spans {self.size.max():g} m, which is over "
                f"{MOST_DIAMETERS:,} times robot.diameter; give both in metres"
            )
        self.diagonal = float(np.sqrt((self.size**2).sum()))
        self._lay_sides()
        self.edges, self.shades = paint_sides(settings, self.sides, self.size.max())
        self._lay_scene()
        points = self.corner + self.size * (np.argwhere(np.ones((_SURVEY,) * 2)) + 0.5) / _SURVEY
        room = self.room(points)
        if room.max() < 0:
            raise InputError(
                f"arena.walls leave no room for a robot {diameter:g} m across; give both in metres"
            )
        self.places = points[room >= 0]
        self._tile()
        self.spots = self._find_spots(points, room)
        self.starts = self._find_starts()

    @property
    def scene(self) -> Record:
        """A kernel takes ``scenes``, since an array of one record is passed faster than that."""
        return self.scenes[0]

    def room(self, points: Floats) -> Floats:
        """Return the gap between a robot at each point and the walls: below 0 if it cannot be."""
        distances = np.zeros(len(points))
        survey(self.scenes, np.ascontiguousarray(points, np.float64), distances)
        is_floor = distances >= 0
        for number, line in self.lines.items():
            if is_closed(line):
                is_floor &= encloses(line, points) == (number == 0)
        return np.where(is_floor, distances - self.radius, -math.inf)

    def refusal(self, start: str, gap: float) -> InputError:
        cause = "in a wall" if gap > -math.inf else "outside the outline or in a solid"
        return InputError(
            f"{start} puts the robot {cause}; choose a point on the floor, at least "
            f"{self.radius:g} m from every wall"
        )

    def stripes(self) -> Iterator[tuple[float, Floats]]:
        """Return the shade and the two ends of each stripe, or of each side that has none."""
        for x, y, dx, dy, length, paint in self.sides.tolist():
            first, last = np.searchsorted(self.edges, [paint, paint + length])
            cuts = np.r_[0, self.edges[first:last] - paint, length]
            points = np.column_stack([x + cuts * dx, y + cuts * dy])
            for stripe, shade in enumerate(self.shades[first : last + 1].tolist()):
                yield shade, points[stripe : stripe + 2]

    def _lay_sides(self) -> None:
        for number, wall in enumerate(self.settings.walls):
            line, far = extent(wall), self.size if wall.points else self.size.max()
            if (is_out := (np.abs(line - self.corner - self.size / 2) > far).any(1)).any():
                raise InputError(
                    f"{key_of(wall, number)} has {line[is_out.argmax()].tolist()}, far outside "
                    "the first wall; give the outline first, and all points in metres"
                )
        ends = np.reshape(
            [pair for line in self.lines.values() for pair in pairwise(line)], (-1, 4)
        )
        spans = ends[:, 2:] - ends[:, :2]
        self.sides = sides = np.zeros(len(spans), SIDE)
        sides["x"], sides["y"] = ends[:, :2].T
        sides["length"] = np.sqrt((spans * spans).sum(axis=1))
        sides["dx"], sides["dy"] = spans.T / sides["length"]

    def _lay_scene(self) -> None:
        scene, seen, (x, y) = self.scene, self.sides.copy(), self.corner + self.size / 2
        seen["x"] -= x
        seen["y"] -= y
        scene["middle_x"], scene["middle_y"], (scene["west"], scene["south"]) = x, y, self.corner
        scene["side_count"], scene["circle_count"] = len(seen), len(self.circles)
        scene["floor"], scene["ceiling"] = self.settings.floor, self.settings.ceiling
        scene["overlap"] = _OVERLAP * self.size.max()
        scene["buckets_a_metre"] = BUCKETS / self.edges[-1]
        edges = np.r_[self.edges[:-1], math.inf]
        tables = {
            "sides": self.sides,
            "seen_sides": seen.astype(SEEN_SIDE),
            "circles": self.circles,
            "edges": edges,
            "shades": self.shades,
            "buckets": np.searchsorted(edges, np.arange(BUCKETS + 1) / scene["buckets_a_metre"]),
        }
        for name, table in tables.items():
            scene[name][: len(table)] = table

    def _tile(self) -> None:
        cell = self.settings.cell or math.sqrt(self.size.prod() / _USUAL_CELLS)
        counts = np.maximum(np.rint(self.size / cell), 1).astype(int)
        if counts.prod() > MOST_CELLS:
            raise InputError(f"arena.cell makes over {MOST_CELLS:,} cells; make it larger")
        self.cell, self.floor = self.size / counts, np.zeros(counts, np.bool_)
        self.floor[*((self.places - self.corner) / self.cell).astype(int).T] = True
        self.scene["columns_a_metre"], self.scene["rows_a_metre"] = 1 / self.cell

    def _find_starts(self) -> Floats:
        start, spread = self.settings.start, self.settings.spread
        if self.settings.swing and self.settings.heading is None:
            raise InputError("arena.swing is about arena.heading; give that too")
        if not start:
            if spread:
                raise InputError("arena.spread is about arena.start; give that too")
            return self.spots
        if (gap := self.room(np.array([start], np.float64))[0]) < 0:
            raise self.refusal(f"arena.start {list(start)}", gap)
        steps = np.argwhere(np.ones((_SPREAD_SURVEY,) * 2)) / (_SPREAD_SURVEY // 2) - 1
        points = start + spread * (steps[(steps * steps).sum(axis=1) <= 1] if spread else steps[:1])
        return np.asarray(points[self.room(points) >= 0])

    def _find_spots(self, points: Floats, room: Floats) -> Floats:
        margin = self.settings.margin
        if margin is None:
            margin = min(2 * self.radius, room.max() / 2)
        elif margin > room.max():
            raise InputError(
                f"arena.margin leaves nowhere to start; make it less than {room.max():.3g} m"
            )
        return points[room >= margin]
