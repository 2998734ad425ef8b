"""The sensors at a robot's centre: camera, eye, light, sectors and bearing."""

import math

from ...base.kernel import Record, inlined, signed, subroutine, unsigned
from ..networks.lanes import LANES, if_above, load, store
from .rays import HALF, SPARE, ZERO, cast, shade_met
from .scene import Indices, Rows

# In overlaps: a wall that is this little before a thing does not hide it, as it may hang there.
_HANGING = 1000


@inlined
def camera(fan: Record, scene: Record, sensor: Record) -> None:
    """It may write past its own readings, before later sensors write theirs."""
    first, pixels, shades = sensor["first"], sensor["last"] - sensor["first"], fan["shade"]
    for pixel in range(pixels):
        shades[unsigned(pixel + 1)] = shade_met(fan, scene, unsigned(first + pixel))
    shades[0], shades[pixels + 1] = shades[1], shades[pixels]
    for pixel in range(0, pixels, LANES):
        value = load(shades, pixel + 1)
        if sensor["option"]:
            value = value - HALF * (load(shades, pixel) + load(shades, pixel + 2))
            value = if_above(value, ZERO, value, ZERO - value)
        store(fan["values"], sensor["column"] + pixel, value)


@subroutine
def eye(fan: Record, scene: Record, sensor: Record, body: Record, marks: Rows) -> float:
    """Walls stand upright, so one flat ray serves all the elevations of an azimuth."""
    first, last, total, count = sensor["first"], sensor["last"], 0.0, 0
    grid, height = last - first, sensor["height"] * body["scale"]
    for ray in range(first, last):
        distance, wall = fan["nearest"][ray], shade_met(fan, scene, ray)
        x = scene["middle_x"] + fan["from_x"][ray] + distance * fan["east"][ray]
        y = scene["middle_y"] + fan["from_y"][ray] + distance * fan["north"][ray]
        is_robot = ~signed(fan["hit"][ray]) >= scene["circle_count"]
        for level in range(first, last):
            across, up = 2 * (ray - first) + 1 - grid, 2 * (level - first) + 1 - grid
            if sensor["option"] and across * across + up * up > grid * grid:
                continue
            z, shade = height + distance * fan["slope"][level], wall
            if z < 0 or z > body["wall_height"]:
                shade = scene["floor"] if z < 0 else scene["ceiling"]
            elif not is_robot:
                for number in range(scene["first_target"], marks.shape[1]):
                    target = marks[body["episode"], number]
                    if _covers(target, x, y, z):
                        shade = target["shade"]
            total, count = total + float(shade), count + 1
    return total / count


@inlined
def _covers(target: Record, x: float, y: float, z: float) -> bool:
    above, height = z - target["bottom"], target["height"] * target["scale"]
    if not target["on"] or above < 0 or above > height:
        return False
    half = target["width"] * target["scale"] / 2
    half *= 1 - above / height if target["is_triangle"] else 1.0
    east, north = x - target["x"], y - target["y"]
    return bool(east * east + north * north <= half * half)


@inlined
def _spot(thing: Record, body: Record, x: float, y: float, size: float, within: float) -> bool:
    """Note a disc whose radius is ``size``, if any of it is ``within`` so far."""
    east, north = x - body["x"], y - body["y"]
    if east * east + north * north >= (within + size) * (within + size):
        return False
    distance = math.sqrt(east * east + north * north)
    thing["cos"], thing["sin"], thing["distance"], thing["size"] = 1.0, 0.0, distance, size
    if distance > 0:
        thing["cos"] = (east * body["cos"] + north * body["sin"]) / distance
        thing["sin"] = (north * body["cos"] - east * body["sin"]) / distance
    return True


@subroutine
def _is_hidden(fan: Record, scene: Record, thing: Record, body: Record, discs: int) -> bool:
    fan["from_x"][SPARE], fan["from_y"][SPARE] = fan["x"], fan["y"]
    fan["east"][SPARE] = thing["cos"] * body["cos"] - thing["sin"] * body["sin"]
    fan["north"][SPARE] = thing["cos"] * body["sin"] + thing["sin"] * body["cos"]
    cast(fan, scene, SPARE, SPARE + 1, discs, math.inf)
    return bool(fan["nearest"][SPARE] < thing["distance"] - _HANGING * scene["overlap"])


@subroutine
def find_lights(fan: Record, scene: Record, body: Record, marks: Rows) -> None:
    """A light's ``size`` is its brightness at the robot."""
    for number in range(scene["first_patch"]):
        lamp, light = marks[body["episode"], number], fan["lights"][number]
        _spot(light, body, lamp["x"], lamp["y"], 0.0, math.inf)
        if not (lamp["on"] and lamp["power"]):
            continue
        if not (lamp["shadows"] and _is_hidden(fan, scene, light, body, fan["disc_count"])):
            far = light["distance"] / lamp["reach"]
            light["size"] = lamp["power"] / (1 + far * far)


@inlined
def light(fan: Record, scene: Record, sensor: Record) -> float:
    total = 0.0
    for number in range(scene["first_patch"]):
        seen = fan["lights"][number]
        facing = seen["cos"] * sensor["cos"] + seen["sin"] * sensor["sin"]
        total += seen["size"] * max(facing - sensor["edge_cos"], 0.0)
    return total / float(1 - sensor["edge_cos"])


@subroutine
def find_things(
    fan: Record, sensor: Record, body: Record, bodies: Rows, mates: Indices, marks: Rows
) -> int:
    """List the robots and marks that the sensor sees in its reach. Return how many."""
    count, within = 0, sensor["reach"] * body["scale"] + body["radius"]
    for member in range(mates.shape[1]):
        mate = bodies[mates[body["episode"], member]]
        if mate["name"] == sensor["sees"] and member != body["member"]:
            count += _spot(fan["things"][count], body, mate["x"], mate["y"], mate["radius"], within)
    for number in range(marks.shape[1]):
        mark = marks[body["episode"], number]
        if mark["name"] == sensor["sees"] and mark["on"] and mark["power"]:
            count += _spot(fan["things"][count], body, mark["x"], mark["y"], mark["radius"], within)
    return count


@subroutine
def sectors(fan: Record, scene: Record, sensor: Record, body: Record, things: int) -> None:
    """A disc overlaps a sector if their middles are no further apart than their half angles."""
    column, pixels = sensor["column"], sensor["last"] - sensor["first"]
    for pixel in range(pixels):
        fan["values"][column + pixel] = 0
    for number in range(things):
        thing, is_checked = fan["things"][number], False
        gap = max(thing["distance"] - thing["size"] - body["radius"], 0.0)
        value = 1 - gap / (sensor["reach"] * body["scale"])
        edge = -2.0
        if thing["distance"] > thing["size"]:
            sin = thing["size"] / thing["distance"]
            cos = math.sqrt(1 - sin * sin)
            if sensor["edge_sin"] * cos + sensor["edge_cos"] * sin > 0:
                edge = sensor["edge_cos"] * cos - sensor["edge_sin"] * sin
        for pixel in range(pixels):
            ray = sensor["first"] + pixel
            facing = thing["cos"] * fan["own_cos"][ray] + thing["sin"] * fan["own_sin"][ray]
            if facing < edge or value <= fan["values"][column + pixel]:
                continue
            if not is_checked and _is_hidden(fan, scene, thing, body, scene["circle_count"]):
                break
            fan["values"][column + pixel], is_checked = value, True


@subroutine
def bearing(fan: Record, sensor: Record, things: int) -> None:
    ahead, left, least = 0.0, 0.0, math.inf
    for number in range(things):
        thing = fan["things"][number]
        if thing["distance"] < least:
            ahead = thing["cos"] * sensor["cos"] + thing["sin"] * sensor["sin"]
            left = thing["sin"] * sensor["cos"] - thing["cos"] * sensor["sin"]
            least = thing["distance"]
    is_vector, column = sensor["option"], sensor["column"]
    fan["values"][column] = (1 + ahead) / 2 if is_vector else 1.0 * (ahead > 0)
    fan["values"][column + 1] = (1 + left) / 2 if is_vector else 1.0 * (left > 0)
