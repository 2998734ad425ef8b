"""The sensors on a robot's rim: range, whisker, infrared, sonar and bumper."""

import math

from ...base.kernel import Record, inlined, signed, subroutine, unsigned
from ...base.streams import chance
from ..networks.lanes import LANES, load, store
from .rays import FAR, ONE, ZERO, cast, clamp
from .scene import circle_distance, from_side

# A gap of this share of the radius presses a bumper.
BUMPER_TRAVEL = 0.01
# In overlaps: how far before a wall its mirrored ray sets out, so as not to meet it again.
_STAND_OFF = 8


@inlined
def shortest_ray(fan: Record, sensor: Record) -> float:
    shortest = FAR
    for ray in range(sensor["first"], sensor["last"]):
        shortest = min(shortest, fan["nearest"][unsigned(ray)])
    return shortest  # type: ignore[return-value]


@inlined
def reflect_infrared(fan: Record, scale: float) -> None:
    """Give each infrared ray the ``glow`` that comes back."""
    for ray in range(0, fan["infrared_rays"], LANES):
        near, length = load(fan["near"], ray), load(fan["nearest"], ray) * (ONE / scale)
        share = near / clamp(length, near, load(fan["reach"], ray))
        store(fan["glow"], ray, share * share - load(fan["faintest"], ray))


@inlined
def infrared(fan: Record, sensor: Record) -> float:
    total = ZERO
    for ray in range(sensor["first"], sensor["last"]):
        total += fan["glow"][unsigned(ray)]
    return float(total / sensor["brightest"])


@inlined
def _mirror(fan: Record, scene: Record, ray: int) -> float:
    """Send the ray on from where it ends. Return the cosine of its angle with the normal there."""
    distance, east, north = fan["nearest"][ray], fan["east"][ray], fan["north"][ray]
    x, y, hit = fan["from_x"][ray], fan["from_y"][ray], signed(fan["hit"][ray])
    if hit < 0:
        disc = fan["discs"][~hit]
        out_x = (x + distance * east - disc["x"]) / disc["radius"]
        out_y = (y + distance * north - disc["y"]) / disc["radius"]
    else:
        out_x, out_y = -scene["seen_sides"][hit]["dy"], scene["seen_sides"][hit]["dx"]
    squareness, short = east * out_x + north * out_y, distance - _STAND_OFF * scene["overlap"]
    fan["from_x"][ray], fan["from_y"][ray] = x + short * east, y + short * north
    fan["east"][ray] = east - 2 * squareness * out_x
    fan["north"][ray] = north - 2 * squareness * out_y
    return float(abs(squareness))


@subroutine
def sonar(fan: Record, scene: Record, sensor: Record, body: Record) -> float:
    """An echo goes back the way that it came."""
    first, last, reach = sensor["first"], sensor["last"], sensor["reach"] * body["scale"]
    if sensor["dropout"] > 0 and chance(body["stream"], sensor["dropout"]):
        return 1.0
    soonest = reach
    for bounce in range(sensor["bounces"] + 1):
        if bounce:
            cast(fan, scene, first, last, fan["disc_count"], math.inf)
        mirrored = 0
        for ray in range(first, last):
            gone = fan["nearest"][ray] + (fan["gone"][ray] if bounce else ZERO)
            fan["gone"][ray] = gone
            if gone < soonest:
                if _mirror(fan, scene, ray) >= sensor["edge_cos"]:
                    soonest = gone
                else:
                    mirrored += 1
        if not mirrored:
            break
    return float(soonest / reach)


@subroutine
def bumper(fan: Record, scene: Record, sensor: Record, body: Record) -> bool:
    """It is pressed if the nearest point of a side or a disc is at the rim, in its arc."""
    ahead_x = sensor["cos"] * body["cos"] - sensor["sin"] * body["sin"]
    ahead_y = sensor["cos"] * body["sin"] + sensor["sin"] * body["cos"]
    x, y, rim = 1.0 * fan["x"], 1.0 * fan["y"], body["radius"] * (1 + BUMPER_TRAVEL)
    for number in range(-fan["disc_count"], scene["side_count"]):
        if number < 0:
            disc = fan["discs"][~number]
            east, north = (x - disc["x"]) * disc["radius"], (y - disc["y"]) * disc["radius"]
            is_touched = circle_distance(disc, x, y) <= rim
        else:
            east, north = from_side(scene["sides"][number], body["x"], body["y"])
            is_touched = east * east + north * north <= rim * rim
        if is_touched:
            facing = -(east * ahead_x + north * ahead_y) / math.sqrt(east * east + north * north)
            if facing >= sensor["edge_cos"]:
                return True
    return False
