"""Sensors. Each is some rays, and readings that are made of what those meet.

The inner loops go over a fixed number of robots, which a CPU takes several at a time.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...base.errors import InputError
from ...base.kernel import Record, inlined, kernel, unsigned
from .arena import Floats, Sides
from .driving import Bodies
from .loop import Flags, Values
from .noise import normal
from .settings import MOST_RAYS, Camera, Range, RobotSettings

LANES = 64
# In the robot's frame: where a ray starts, and where it points.
RAY = np.dtype([*((name, "f4") for name in ("x", "y", "cos", "sin")), ("sees_paint", "i4")])
# A reading uses the rays from `first` to `last`, and a pixel's own is `middle`.
READING = np.dtype(
    [
        *((name, "u4") for name in ("kind", "first", "middle", "last")),
        ("reach", "f4"),
        ("noise", "f4"),
    ]
)
_NEARNESS, _SHADE, _CONTRAST = range(3)
_POSE, _RAY = ("x", "y", "cos", "sin"), ("from_x", "from_y", "east", "north", "nearest", "paint")
BLOCK = np.dtype(
    [*((name, "f4", LANES) for name in (*_POSE, *_RAY, "value")), ("row", "u8", LANES)]
)
Rows = NDArray[np.void]

_ZERO, _HALF, _ONE, _FAR = (np.float32(value) for value in (0, 0.5, 1, math.inf))
# Sides overlap by this share of the arena's size, so that no ray slips through a corner.
OVERLAP = 2e-6


def lay_out(robot: RobotSettings) -> tuple[list[str], Rows, Rows]:
    """Return the names of a robot's readings, its rays, and the readings."""
    names, rays, readings = list[str](), list[tuple[float, ...]](), list[tuple[float, ...]]()
    for number, sensor in enumerate(robot.sensors):
        count = sensor.pixels if isinstance(sensor, Camera) else sensor.rays
        first, last, facing = len(rays), len(rays) + count - 1, math.radians(sensor.angle)
        if last >= MOST_RAYS:
            raise InputError(f"robot.sensors have over {MOST_RAYS:,} rays and pixels; give fewer")
        out = robot.diameter / 2 if isinstance(sensor, Range) else 0.0
        origin = out * math.cos(facing), out * math.sin(facing)
        for ray in range(count):
            angle = facing + math.radians(sensor.view) * (0.5 - (ray + 0.5) / count)
            rays.append((*origin, math.cos(angle), math.sin(angle), isinstance(sensor, Camera)))
        if isinstance(sensor, Range):
            names.append(f"range{number}")
            readings.append((_NEARNESS, first, first, last, sensor.reach, sensor.noise))
            continue
        kind = _CONTRAST if sensor.filter == "laplace" else _SHADE
        for ray in range(first, last + 1):
            names.append(f"camera{number}_{ray - first}")
            readings.append((kind, max(ray - 1, first), ray, min(ray + 1, last), 0, sensor.noise))
    return names, np.array(rays, RAY), np.array(readings, READING)


@inlined
def _cast(block: Record, ray: Record, sides: Sides, overlap: np.float32) -> None:
    """Find how far the ray goes from each robot, and where on the strip of paint it ends."""
    x, y, cos, sin = ray["x"], ray["y"], ray["cos"], ray["sin"]
    for lane in range(LANES):
        ahead_x, ahead_y = block["cos"][lane], block["sin"][lane]
        block["from_x"][lane] = block["x"][lane] + (x * ahead_x - y * ahead_y)
        block["from_y"][lane] = block["y"][lane] + (x * ahead_y + y * ahead_x)
        block["east"][lane] = cos * ahead_x - sin * ahead_y
        block["north"][lane] = cos * ahead_y + sin * ahead_x
        block["nearest"][lane], block["paint"][lane] = _FAR, _ZERO
    for place in range(len(sides)):
        side = sides[place]
        x, y, dx, dy = side["x"], side["y"], side["dx"], side["dy"]
        end, paint = side["length"] + overlap, side["paint"]
        for lane in range(LANES):
            to_x, to_y = x - block["from_x"][lane], y - block["from_y"][lane]
            east, north = block["east"][lane], block["north"][lane]
            slant = _ONE / (east * dy - north * dx)
            distance, along = (to_x * dy - to_y * dx) * slant, (to_x * north - to_y * east) * slant
            nearest, painted = block["nearest"][lane], block["paint"][lane]
            is_hit = (distance >= -overlap) & (along >= -overlap) & (along <= end)
            is_hit &= distance < nearest
            block["nearest"][lane] = distance if is_hit else nearest
            block["paint"][lane] = paint + along if is_hit else painted


@inlined
def _read(block: Record, reading: Record, seen: Values) -> None:
    first, middle, last = reading["first"], reading["middle"], reading["last"]
    if reading["kind"] == _NEARNESS:
        reach = reading["reach"]
        for lane in range(LANES):
            block["value"][lane] = _ZERO
        for ray in range(first, last + 1):
            for lane in range(LANES):
                nearness = _ONE - seen[unsigned(ray), lane] / reach
                block["value"][lane] = max(block["value"][lane], nearness)
    elif reading["kind"] == _CONTRAST:
        for lane in range(LANES):
            around = _HALF * (seen[first, lane] + seen[last, lane])
            block["value"][lane] = abs(seen[middle, lane] - around)
    else:
        for lane in range(LANES):
            block["value"][lane] = seen[middle, lane]


@kernel
def sense(
    bodies: Bodies,
    running: Flags,
    sides: Sides,
    paint: tuple[Floats, Values, NDArray[np.uint16], float],
    frame: tuple[float, float, np.float32],
    sensors: tuple[Rows, Rows],
    block: Record,
    seen: Values,
    senses: Values,
) -> None:
    """``sides`` are in single precision, from the origin that ``frame`` has before the overlap.

    ``seen`` gets each ray's shade or distance, for the robots of one ``block``.
    """
    (edges, shades, buckets, buckets_a_metre), (rays, readings), episode = paint, sensors, 0
    while episode < len(bodies):
        count = 0
        while count < LANES and episode < len(bodies):
            body = bodies[episode]
            block["x"][count], block["y"][count] = body["x"] - frame[0], body["y"] - frame[1]
            block["cos"][count], block["sin"][count] = body["cos"], body["sin"]
            block["row"][count] = episode
            count, episode = count + running[episode], episode + 1
        for ray in range(len(rays)):
            _cast(block, rays[ray], sides, frame[2])
            if not rays[ray]["sees_paint"]:
                for lane in range(LANES):
                    seen[ray, lane] = block["nearest"][lane]
                continue
            for lane in range(count):
                spot = block["paint"][lane]
                stripe = unsigned(buckets[unsigned(np.int32(spot * buckets_a_metre))])
                while edges[stripe] <= spot:
                    stripe += unsigned(1)
                seen[ray, lane] = shades[stripe]
        for column in range(len(readings)):
            reading, rows, values = readings[column], block["row"], block["value"]
            _read(block, reading, seen)
            if reading["noise"]:
                for lane in range(count):
                    values[lane] += reading["noise"] * normal(bodies[rows[lane]]["stream"])
            for lane in range(LANES):
                values[lane] = min(max(values[lane], _ZERO), _ONE)
            for lane in range(count):
                senses[rows[lane], column] = values[lane]
