"""How a round robot on two wheels moves, and where walls stop it.

Only sums, products, quotients and square roots are used, which round alike on every CPU.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import Record, inlined, kernel, signed, subroutine
from ...base.streams import STREAM, below, open_stream
from .arena import Floats, Sides, wall_distance
from .loop import Flags, Values
from .noise import normal

# The heading is (cos, sin). The robot can go at least `room` before it meets a wall. `left` and
# `right` are its wheels' last speeds, `advance` is how far it has gone forwards, less backwards,
# and `closest` is the least gap to a wall at the end of any step.
_REALS = "x", "y", "cos", "sin", "room", "left", "right", "advance", "closest"
BODY = np.dtype(
    [
        *((name, np.float64) for name in _REALS),
        ("steps", np.int32),
        ("collisions", np.int32),
        ("stream", *STREAM),
    ]
)
Bodies = NDArray[np.void]
# `stride` is a step at top speed. The last four lay out the floor's cells.
_SIZES = "radius", "axle", "stride", "noise", "west", "south", "columns_a_metre", "rows_a_metre"
DRIVE = np.dtype(
    [*((name, np.float64) for name in _SIZES), ("steps", np.int64), ("is_fragile", np.bool_)]
)

# In radii: the longest move that may be tried without room for it, and the shortest.
_PROBE, _TOUCH = 1 / 16, 1 / 4096
_HEADINGS, _WORLD_STREAM = 1 << 30, 1 << 40


@inlined
def _sinc_and_cos(angle: float) -> tuple[float, float]:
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
def _along_arc(body: Record, path: float, turn: float) -> tuple[float, float, float, float]:
    """Return the pose at the end of an arc, whose chord points half way through the turn."""
    sinc, cos = _sinc_and_cos(turn / 2)
    sin = sinc * turn / 2
    east, north = body["cos"] * cos - body["sin"] * sin, body["sin"] * cos + body["cos"] * sin
    x, y = body["x"] + path * sinc * east, body["y"] + path * sinc * north
    east, north = east * cos - north * sin, north * cos + east * sin
    # One step of Newton's method keeps the heading a unit vector.
    scale = 1.5 - 0.5 * (east * east + north * north)
    return x, y, east * scale, north * scale


@subroutine
def _sweep(body: Record, sides: Sides, radius: float, path: float, turn: float) -> float:
    """Move the centre along the arc until a wall is met, and return the share that it went.

    No move is longer than the room around the robot or a part of its radius, so none jumps a wall.
    """
    x, y, done, probe = body["x"], body["y"], 0.0, _PROBE * radius
    room = wall_distance(sides, x, y) - radius
    while done < 1 and probe > _TOUCH * radius:
        tried = min(1.0, done + max(room, probe) / abs(path))
        next_x, next_y, _, _ = _along_arc(body, path * tried, turn * tried)
        gap = wall_distance(sides, next_x, next_y) - radius
        if gap >= 0:
            x, y, done, room = next_x, next_y, tried, gap
        else:
            probe, room = probe / 2, room / 2
    body["x"], body["y"], body["room"] = x, y, max(room, 0.0)
    return done


@kernel
def place(bodies: Bodies, seeds: NDArray[np.int64], starts: Floats, heading: float) -> None:
    """A ``heading`` of NaN is drawn at random."""
    for episode in range(len(bodies)):
        body = bodies[episode]
        stream = body["stream"]
        # A controller may be given the same seed, and must draw other numbers.
        open_stream(stream, seeds[episode], _WORLD_STREAM, 0)
        start, drawn = below(stream, len(starts)), below(stream, _HEADINGS) * math.tau / _HEADINGS
        body["x"], body["y"], body["cos"] = starts[start, 0], starts[start, 1], 1.0
        body["closest"] = math.inf
        turn = drawn if math.isnan(heading) else heading
        _, _, body["cos"], body["sin"] = _along_arc(body, 0.0, turn)


@inlined
def _wheel_speed(body: Record, action: float, noise: float) -> float:
    speed = 0.0 if math.isnan(action) else min(max(1.0 * action, -1.0), 1.0)
    return speed * (1 + noise * float(normal(body["stream"]))) if noise else speed


@kernel
def drive(
    bodies: Bodies, running: Flags, actions: Values, how: Record, sides: Sides, visited: Flags
) -> None:
    """At a wall the wheels slip: the robot goes no further in that step, but completes its turn."""
    for episode in range(len(bodies)):
        if not running[episode]:
            continue
        body = bodies[episode]
        body["left"] = _wheel_speed(body, actions[episode, 0], how["noise"])
        body["right"] = _wheel_speed(body, actions[episode, 1], how["noise"])
        path = (body["left"] + body["right"]) / 2 * how["stride"]
        turn = (body["right"] - body["left"]) * (how["stride"] / how["axle"])
        x, y, cos, sin = _along_arc(body, path, turn)
        done = 1.0
        if abs(path) <= body["room"]:
            body["x"], body["y"], body["room"] = x, y, body["room"] - abs(path)
        else:
            done = _sweep(body, sides, how["radius"], path, turn)
        if body["room"] < body["closest"]:
            body["room"] = max(wall_distance(sides, body["x"], body["y"]) - how["radius"], 0.0)
            body["closest"] = min(body["closest"], body["room"])
        body["cos"], body["sin"] = cos, sin
        body["advance"] += path * done
        body["steps"] += 1
        body["collisions"] += done < 1
        column = signed((body["x"] - how["west"]) * how["columns_a_metre"])
        visited[episode, column, signed((body["y"] - how["south"]) * how["rows_a_metre"])] = True
        running[episode] = body["steps"] < how["steps"] and not (how["is_fragile"] and done < 1)
