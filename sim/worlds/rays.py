"""One robot's rays, and what they meet. They are taken several at a time."""

import math

import numpy as np

from ...base.kernel import Record, inlined, signed, subroutine, unsigned
from ..networks.lanes import LANES, Lanes, if_above, load, root, splat, store
from .scene import MOST_CIRCLES, MOST_MARKS, MOST_MEMBERS, MOST_RAYS, MOST_SIDES, fields, from_side

ZERO, HALF, ONE, FAR = (np.float32(value) for value in (0, 0.5, 1, math.inf))
# Groups of rays are filled up to a multiple of `LANES`. `SPARE` is a ray for any other use.
SPARE = MOST_RAYS + 2 * LANES
_RAYS = SPARE + 3 * LANES

_DISC = np.dtype(fields("f4", "x y radius shade"))
_THING = np.dtype(fields("f8", "cos sin distance size"))
# `own_...` is where a ray starts and points in the robot's frame, and `from_...`, `east` and
# `north` are the same in the arena's. `hit` is a side, or the complement of a disc: the round
# walls, and then the other robots. The first `short_rays` see nothing beyond `farthest` from the
# rim, and the eyes' begin at `first_eye_ray`. `things` are what one sensor sees, as the robot does.
FAN = np.dtype(
    [
        *fields("i8", "infrared_rays short_rays first_eye_ray rays disc_count sees_light"),
        ("things", _THING, MOST_MARKS + MOST_MEMBERS),
        ("lights", _THING, MOST_MARKS),
        *fields(("f4", _RAYS), "own_x own_y own_cos own_sin slope"),
        *fields(("f4", _RAYS), "from_x from_y east north nearest paint hit gone shade"),
        *fields(("f4", _RAYS), "near reach faintest glow values noise"),
        ("close", "i4", MOST_SIDES + MOST_CIRCLES + MOST_MEMBERS + 1),
        ("discs", _DISC, MOST_CIRCLES + MOST_MEMBERS),
        *fields("f4", "x y farthest"),
    ],
    align=True,
)


@inlined
def point_rays(fan: Record, body: Record, first: int, last: int) -> None:
    x, y, scale = fan["x"], fan["y"], body["scale"]
    ahead_x, ahead_y = np.float32(body["cos"]), np.float32(body["sin"])
    for ray in range(first, last, LANES):
        out_x, out_y = load(fan["own_x"], ray) * scale, load(fan["own_y"], ray) * scale
        cos, sin = load(fan["own_cos"], ray), load(fan["own_sin"], ray)
        store(fan["from_x"], ray, x + (out_x * ahead_x - out_y * ahead_y))
        store(fan["from_y"], ray, y + (out_x * ahead_y + out_y * ahead_x))
        store(fan["east"], ray, cos * ahead_x - sin * ahead_y)
        store(fan["north"], ray, cos * ahead_y + sin * ahead_x)


@inlined
def clamp(lanes: Lanes, least: Lanes, most: Lanes) -> Lanes:
    return if_above(lanes, most, most, if_above(lanes, least, lanes, least))


@inlined
def _list_close(fan: Record, scene: Record, discs: int, within: float) -> tuple[int, int]:
    """List the sides, then the discs, ``within`` so far of the robot. Return where each end."""
    sides, x, y = 0, fan["x"], fan["y"]
    for number in range(scene["side_count"]):
        east, north = from_side(scene["seen_sides"][number], x, y)
        fan["close"][unsigned(sides)] = number
        sides += east * east + north * north <= within * within
    count = sides
    for number in range(discs):
        disc = fan["discs"][number]
        east, north, far = disc["x"] - x, disc["y"] - y, within + disc["radius"]
        fan["close"][unsigned(count)] = number
        count += (disc["radius"] < 0) | (east * east + north * north <= far * far)
    return sides, count


@subroutine
def cast(fan: Record, scene: Record, first: int, last: int, discs: int, within: float) -> None:
    """Find how far each ray goes, and what it meets, of all ``within`` so far of the robot."""
    overlap, is_all = scene["overlap"], within == math.inf
    sides, count = scene["side_count"], scene["side_count"] + discs
    if not is_all:
        sides, count = _list_close(fan, scene, discs, within)
    for ray in range(first, last, LANES):
        x, y = load(fan["from_x"], ray), load(fan["from_y"], ray)
        east, north = load(fan["east"], ray), load(fan["north"], ray)
        nearest, paint, hit = splat(FAR), splat(ZERO), splat(ZERO)
        for place in range(sides):
            number = place if is_all else signed(fan["close"][place])
            side = scene["seen_sides"][unsigned(number)]
            to_x, to_y, dx, dy = side["x"] - x, side["y"] - y, side["dx"], side["dy"]
            slant = ONE / (east * dy - north * dx)
            distance, along = (to_x * dy - to_y * dx) * slant, (to_x * north - to_y * east) * slant
            distance = if_above(-overlap, distance, FAR, if_above(-overlap, along, FAR, distance))
            distance = if_above(along, side["length"] + overlap, FAR, distance)
            paint = if_above(nearest, distance, side["paint"] + along, paint)
            hit = if_above(nearest, distance, number, hit)
            nearest = if_above(nearest, distance, distance, nearest)
        for place in range(sides, count):
            number = place - sides if is_all else signed(fan["close"][unsigned(place)])
            disc = fan["discs"][unsigned(number)]
            to_x, to_y, radius = disc["x"] - x, disc["y"] - y, disc["radius"]
            aside = to_x * north - to_y * east
            # The root is NaN for a ray that passes by, and that is never nearer.
            inside = root((radius - aside) * (radius + aside)) * math.copysign(ONE, radius)
            distance = to_x * east + to_y * north - inside
            distance = if_above(-overlap, distance, FAR, distance)
            hit = if_above(nearest, distance, ~number, hit)
            nearest = if_above(nearest, distance, distance, nearest)
        store(fan["nearest"], ray, nearest)
        store(fan["paint"], ray, paint)
        store(fan["hit"], ray, hit)


@inlined
def shade_met(fan: Record, scene: Record, ray: int) -> np.float32:
    if fan["hit"][ray] < 0:
        return np.float32(fan["discs"][~signed(fan["hit"][ray])]["shade"])
    spot = fan["paint"][ray]
    stripe = unsigned(scene["buckets"][unsigned(np.int32(spot * scene["buckets_a_metre"]))])
    while scene["edges"][stripe] <= spot:
        stripe += unsigned(1)
    return np.float32(scene["shades"][stripe])
