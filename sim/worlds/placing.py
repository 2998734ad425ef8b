"""What an episode draws at its start."""

import math

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import kernel
from ...base.streams import below, open_stream
from .arcs import along_arc
from .scene import NOBODY, Floats, Indices, Rows, nearest_mate, wall_distance

# A controller may be given the same seed, and must draw other numbers.
_WORLD_STREAM = 1 << 40
_LEVELS, _TRIES = 1 << 30, 32


@kernel
def survey(scenes: Rows, points: Floats, distances: Floats) -> None:
    for place in range(len(points)):
        distances[place] = wall_distance(scenes[0], points[place, 0], points[place, 1])


@kernel
def _draw(streams: NDArray[np.uint64], seeds: NDArray[np.int64], key: int, drawn: Floats) -> None:
    for row in range(len(seeds)):
        open_stream(streams[row], seeds[row], _WORLD_STREAM + key, 0)
        for column in range(drawn.shape[1]):
            drawn[row, column] = below(streams[row], _LEVELS) / _LEVELS


def streams_of(seeds: NDArray[np.int64]) -> NDArray[np.uint64]:
    streams = np.zeros((len(seeds), 1), np.uint64)
    _draw(streams, seeds, 0, np.zeros((len(seeds), 0)))
    return streams


def shares_of(seeds: NDArray[np.int64], key: int, count: int) -> Floats:
    """Return numbers from 0 up to 1 for each seed. Each ``key`` above 0 has its own."""
    drawn = np.zeros((len(seeds), count))
    _draw(np.zeros((len(seeds), 1), np.uint64), seeds, key, drawn)
    return drawn


@kernel
def place(
    bodies: Rows, mates: Indices, rows: Indices, starts: Floats, heading: float, swing: float
) -> bool:
    """Draw a start that no other robot covers, if there is one, and a heading if that is NaN."""
    for index in range(len(rows)):
        body = bodies[rows[index]]
        stream, start, is_free = body["stream"], 0, False
        for tried in range(_TRIES + len(starts)):
            start = below(stream, len(starts)) if tried < _TRIES else (start + 1) % len(starts)
            x, y = starts[start, 0], starts[start, 1]
            is_free = nearest_mate(bodies, mates, body, x, y, 0.0)[1] == NOBODY
            if is_free:
                break
        if not is_free:
            return False
        drawn = below(stream, _LEVELS) * math.tau / _LEVELS
        turn = drawn if math.isnan(heading) else heading + swing * (drawn / math.pi - 1)
        body["x"], body["y"], body["room"] = starts[start, 0], starts[start, 1], 0.0
        body["cos"], body["sin"] = 1.0, 0.0
        _, _, body["cos"], body["sin"] = along_arc(body, 0.0, turn)
    return True
