"""What the robots' kernels share: the records of an arena, its robots and its marks."""

import math

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import Record, inlined, unsigned
from ...base.streams import STREAM

Floats = NDArray[np.float64]
Rows = NDArray[np.void]
Indices = NDArray[np.intp]

MOST_SIDES = MOST_RAYS = 1024
MOST_CIRCLES = MOST_MARKS = 256
MOST_STRIPES, MOST_MEMBERS, BUCKETS = 20_000, 64, 8192
NOBODY = -1


def fields(kind: object, names: str) -> list[tuple[str, object]]:
    return [(name, kind) for name in names.split()]


# A side goes from (x, y) along the unit vector (dx, dy). All sides, end to end, are one strip of
# paint, on which this one begins at `paint`.
SIDE, SEEN_SIDE = (np.dtype(fields(kind, "x y dx dy length paint")) for kind in ("f8", "f4"))
# The radius of a round outline is negative.
CIRCLE = np.dtype(fields("f8", "x y radius shade"))

# Rays are cast in single precision, which is finest near the origin: so `seen_sides` are measured
# from the middle. They `overlap`, so that no ray slips through a corner. A stripe has the shade
# `shades[i]` up to `edges[i]` on the strip of paint, and `buckets` has the first stripe of each
# equal part of the strip. An episode's marks are its lamps, then its patches, then its targets.
SCENE = np.dtype(
    [
        *fields("i8", "side_count circle_count first_patch first_target"),
        *fields("f8", "middle_x middle_y west south columns_a_metre rows_a_metre buckets_a_metre"),
        *fields("f4", "overlap floor ceiling"),
        ("sides", SIDE, MOST_SIDES),
        ("seen_sides", SEEN_SIDE, MOST_SIDES),
        ("circles", CIRCLE, MOST_CIRCLES),
        ("edges", "f8", MOST_STRIPES + MOST_SIDES),
        ("shades", "f4", MOST_STRIPES + MOST_SIDES),
        ("buckets", "u2", BUCKETS + 1),
    ],
    align=True,
)

# A lamp, a patch or a target. A patch with no width is a disc.
MARK = np.dtype(
    [
        *fields("f8", "x y power scale radius width height bottom reach shade"),
        ("name", "i4"),
        *fields("?", "on shadows charges is_triangle"),
    ]
)

# The heading is (cos, sin). The robot can go at least `room` before it meets a wall. `left` and
# `right` are its wheels' last speeds, `advance` is how far it has gone forwards, less backwards,
# and `closest` is the least gap to a wall at the end of any step. `met` is the member of its arena
# that it last touched, and `jumps` counts the times that it was put somewhere. `stride` is a step
# at top speed, and `battery` the steps of a full `charge`, if it has one.
BODY = np.dtype(
    [
        *fields("f8", "x y cos sin room left right advance closest"),
        *fields("i4", "steps collisions contacts met charge recharges jumps"),
        *fields("i4", "episode member name battery speeds forward_only is_stuck"),
        *fields("f4", "shade scale wall_height"),
        *fields("f8", "radius axle stride noise left_gain right_gain"),
        ("stream", *STREAM),
    ],
    align=True,
)


@inlined
def from_side(side: Record, x: float, y: float) -> tuple[float, float]:
    """Return the way from the side's nearest point to (x, y)."""
    east, north = x - side["x"], y - side["y"]
    along = min(max(east * side["dx"] + north * side["dy"], 0.0), side["length"])
    return east - along * side["dx"], north - along * side["dy"]


@inlined
def circle_distance(circle: Record, x: float, y: float) -> float:
    """Return a negative distance in a solid, or outside an outline."""
    east, north, radius = x - circle["x"], y - circle["y"], circle["radius"]
    return math.copysign(math.sqrt(east * east + north * north), radius) - float(radius)


@inlined
def wall_distance(scene: Record, x: float, y: float) -> float:
    return distance_to(scene, scene["sides"], scene["side_count"], x, y)


@inlined
def distance_to(scene: Record, sides: Rows, count: int, x: float, y: float) -> float:
    """Return the distance to the nearest of the scene's circles, and of some sides."""
    nearest = math.inf
    for place in range(count):
        east, north = from_side(sides[unsigned(place)], x, y)
        nearest = min(nearest, east * east + north * north)
    nearest = math.sqrt(nearest)
    for place in range(scene["circle_count"]):
        nearest = min(nearest, circle_distance(scene["circles"][place], x, y))
    return nearest


@inlined
def nearest_mate(
    bodies: Rows, mates: Indices, body: Record, x: float, y: float, within: float
) -> tuple[float, int]:
    """Return the gap between the body, were it at (x, y), and the nearest robot, and its row.

    If no gap is less than ``within``, return that and ``NOBODY``.
    """
    least, nearest = within, NOBODY
    for member in range(mates.shape[1]):
        if member != body["member"]:
            row = mates[body["episode"], member]
            mate = bodies[row]
            east, north = x - mate["x"], y - mate["y"]
            square, touch = east * east + north * north, mate["radius"] + body["radius"]
            if square < (least + touch) * (least + touch):
                least, nearest = math.sqrt(square) - touch, row
    return least, nearest


@inlined
def is_on(patch: Record, body: Record) -> bool:
    east, north = body["x"] - patch["x"], body["y"] - patch["y"]
    if patch["width"]:
        is_in = (2 * abs(east) <= patch["width"]) & (2 * abs(north) <= patch["height"])
    else:
        is_in = east * east + north * north <= patch["radius"] * patch["radius"]
    return bool(is_in & patch["on"])
