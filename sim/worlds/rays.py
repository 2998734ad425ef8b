"""One robot's rays, and what they meet. The inner loops go over rays, several at a time."""

import math

import numpy as np

from ...base.kernel import Record, inlined, signed, subroutine, unsigned
from .scene import MOST_CIRCLES, MOST_MARKS, MOST_MEMBERS, MOST_RAYS, fields, from_side

ZERO, HALF, ONE, FAR = (np.float32(value) for value in (0, 0.5, 1, math.inf))
# Groups of rays are filled up to a multiple of `LANES`. `SPARE` is a ray for any other use.
LANES = 8
SPARE = MOST_RAYS + 2 * LANES
_RAYS = SPARE + 3 * LANES

_DISC = np.dtype(fields("f4", "x y radius shade"))
_THING = np.dtype(fields("f8", "cos sin distance size"))
# `own_...` is where a ray starts and points in the robot's frame, and `from_...`, `east` and `north`
# are the same in the arena's. `hit` is a side, or the complement of a disc: the round walls, and
# then the other robots. The first `short_rays` see nothing beyond `reach` from the rim, and the
# eyes' begin at `first_eye_ray`. `things` are what one sensor sees, in the robot's frame.
FAN = np.dtype(
    [
        *fields("i8", "short_rays first_eye_ray rays disc_count sees_light"),
        ("things", _THING, MOST_MARKS + MOST_MEMBERS),
        ("lights", _THING, MOST_MARKS),
        *fields(("f4", _RAYS), "own_x own_y own_cos own_sin slope"),
        *fields(("f4", _RAYS), "from_x from_y east north nearest paint gone shade values noise"),
        ("hit", "i4", _RAYS),
        ("discs", _DISC, MOST_CIRCLES + MOST_MEMBERS),
        *fields("f4", "x y reach"),
    ],
    align=True,
)


@inlined
def point_rays(fan: Record, body: Record, first: int, last: int) -> None:
    x, y, scale = fan["x"], fan["y"], body["scale"]
    ahead_x, ahead_y = np.float32(body["cos"]), np.float32(body["sin"])
    for place in range(first, last):
        ray = unsigned(place)
        out_x, out_y = fan["own_x"][ray] * scale, fan["own_y"][ray] * scale
        cos, sin = fan["own_cos"][ray], fan["own_sin"][ray]
        fan["from_x"][ray] = x + (out_x * ahead_x - out_y * ahead_y)
        fan["from_y"][ray] = y + (out_x * ahead_y + out_y * ahead_x)
        fan["east"][ray] = cos * ahead_x - sin * ahead_y
        fan["north"][ray] = cos * ahead_y + sin * ahead_x


@subroutine
def cast(fan: Record, scene: Record, first: int, last: int, discs: int, within: float) -> None:
    """Find how far each ray goes, and what it meets, of the things ``within`` so far of the robot."""
    overlap = scene["overlap"]
    for place in range(first, last):
        ray = unsigned(place)
        fan["nearest"][ray], fan["paint"][ray], fan["hit"][ray] = FAR, ZERO, 0
    for number in range(scene["side_count"]):
        side = scene["seen_sides"][number]
        if within < math.inf:
            away_x, away_y = from_side(side, fan["x"], fan["y"])
            if away_x * away_x + away_y * away_y > within * within:
                continue
        x, y, dx, dy = side["x"], side["y"], side["dx"], side["dy"]
        end, paint, own = side["length"] + overlap, side["paint"], np.int32(number)
        for place in range(first, last):
            ray = unsigned(place)
            to_x, to_y = x - fan["from_x"][ray], y - fan["from_y"][ray]
            east, north = fan["east"][ray], fan["north"][ray]
            slant = ONE / (east * dy - north * dx)
            distance, along = (to_x * dy - to_y * dx) * slant, (to_x * north - to_y * east) * slant
            nearest, painted, hit = fan["nearest"][ray], fan["paint"][ray], fan["hit"][ray]
            is_hit = (distance >= -overlap) & (along >= -overlap) & (along <= end)
            is_hit &= distance < nearest
            fan["nearest"][ray] = distance if is_hit else nearest
            fan["paint"][ray] = paint + along if is_hit else painted
            fan["hit"][ray] = own if is_hit else hit
    for number in range(discs):
        disc = fan["discs"][number]
        x, y, radius, own = disc["x"], disc["y"], disc["radius"], np.int32(~number)
        to_x, to_y, far = x - fan["x"], y - fan["y"], within + radius
        if radius > 0 and to_x * to_x + to_y * to_y > far * far:
            continue
        for place in range(first, last):
            ray = unsigned(place)
            to_x, to_y = x - fan["from_x"][ray], y - fan["from_y"][ray]
            east, north = fan["east"][ray], fan["north"][ray]
            aside = to_x * north - to_y * east
            square = (radius - aside) * (radius + aside)
            distance = to_x * east + to_y * north - np.copysign(np.sqrt(abs(square)), radius)
            nearest, hit = fan["nearest"][ray], fan["hit"][ray]
            is_hit = (square >= ZERO) & (distance >= -overlap) & (distance < nearest)
            fan["nearest"][ray] = distance if is_hit else nearest
            fan["hit"][ray] = own if is_hit else hit


@inlined
def shade_met(fan: Record, scene: Record, ray: int) -> np.float32:
    hit = signed(fan["hit"][ray])
    if hit < 0:
        return np.float32(fan["discs"][~hit]["shade"])
    spot = fan["paint"][ray]
    stripe = unsigned(scene["buckets"][unsigned(np.int32(spot * scene["buckets_a_metre"]))])
    while scene["edges"][stripe] <= spot:
        stripe += unsigned(1)
    return np.float32(scene["shades"][stripe])
