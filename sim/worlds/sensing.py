"""All the readings of a batch of robots of one kind."""

import math

import numpy as np

from ...base.kernel import Record, inlined, kernel, unsigned
from .feeling import BUMPER_TRAVEL, bumper, infrared, reflect_infrared, shortest_ray, sonar
from .loop import Flags, Values
from .noise import normal
from .rays import ONE, ZERO, cast, clamp, point_rays
from .scene import Indices, Rows, fields, is_on, nearest_mate
from .seeing import bearing, camera, eye, find_lights, find_things, light, sectors

# Those up to `_BUMPER` read 0 while nothing is near.
KINDS = (
    *("range", "whisker", "infrared", "bumper", "sonar", "camera"),
    *("eye", "light", "floor", "battery", "sectors", "bearing"),
)
_RANGE, _WHISKER, _INFRARED, _BUMPER, _SONAR, _CAMERA = range(6)
_EYE, _LIGHT, _FLOOR, _BATTERY, _SECTORS = range(6, 11)
# A sensor has the rays from `first` and before `last`, and its readings begin at `column`.
# It points along (cos, sin), and `edge_...` is the angle from there, or from a normal, at which it
# stops responding. Its `option` is a filter, a round field, or a bearing as a vector.
SENSOR = np.dtype(
    [
        *fields("i8", "kind first last column option bounces sees"),
        *fields("f8", "cos sin edge_cos edge_sin dropout"),
        *fields("f4", "reach brightest height"),
    ]
)


@inlined
def _look_around(fan: Record, scene: Record, body: Record, bodies: Rows, mates: Indices) -> bool:
    """Cast all the robot's rays. Return whether anything may be in reach of the short ones."""
    fan["x"], fan["y"] = body["x"] - scene["middle_x"], body["y"] - scene["middle_y"]
    discs = scene["circle_count"]
    for member in range(mates.shape[1]):
        if member != body["member"]:
            mate, disc = bodies[mates[body["episode"], member]], fan["discs"][discs]
            disc["x"], disc["y"] = mate["x"] - scene["middle_x"], mate["y"] - scene["middle_y"]
            disc["radius"], disc["shade"] = mate["radius"], mate["shade"]
            discs += 1
    reach = fan["farthest"] * body["scale"] + 2 * BUMPER_TRAVEL * body["radius"]
    is_near = body["room"] <= reach
    is_near = is_near or nearest_mate(bodies, mates, body, body["x"], body["y"], reach)[0] < reach
    short, rays = fan["short_rays"], fan["rays"]
    point_rays(fan, body, 0 if is_near else short, rays)
    if is_near and short:
        cast(fan, scene, 0, short, discs, reach + body["radius"])
        reflect_infrared(fan, body["scale"])
    if rays > short:
        cast(fan, scene, short, rays, discs, math.inf)
    return bool(is_near)


@inlined
def _floor(scene: Record, body: Record, marks: Rows) -> float:
    shade = 1.0 * scene["floor"]
    for number in range(scene["first_patch"], scene["first_target"]):
        patch = marks[body["episode"], number]
        if is_on(patch, body):
            shade = patch["shade"]
    return float(shade)


@inlined
def _blur(fan: Record, body: Record, trims: Values, index: int) -> None:
    values = fan["values"]
    if trims.shape[2]:
        for column in range(trims.shape[1]):
            values[column] = values[column] * trims[index, column, 0] + trims[index, column, 1]
    for column in range(trims.shape[1]):
        if fan["noise"][column]:
            values[column] += fan["noise"][column] * normal(body["stream"])


@kernel
def sense(
    bodies: Rows,
    mates: Indices,
    marks: Rows,
    scenes: Rows,
    running: Flags,
    senses: Values,
    first_row: int,
    fans: Rows,
    sensors: Rows,
    aims: Values,
    trims: Values,
) -> None:
    """``aims`` has each eye ray's cos, sin and slope, and ``trims`` each reading's gain and offset.

    Both have a row for each robot of the kind, and ``trims`` may have no gains and offsets.
    """
    scene, fan = scenes[0], fans[0]
    values = fan["values"]
    for index in range(len(aims)):
        row = first_row + index
        if not running[row]:
            continue
        body = bodies[row]
        for number in range(aims.shape[1]):
            ray = fan["first_eye_ray"] + number
            fan["own_cos"][ray], fan["own_sin"][ray] = (
                aims[index, number, 0],
                aims[index, number, 1],
            )
            fan["slope"][ray] = aims[index, number, 2]
        is_near, scale = _look_around(fan, scene, body, bodies, mates), body["scale"]
        if fan["sees_light"]:
            find_lights(fan, scene, body, marks)
        for number in range(len(sensors)):
            sensor = sensors[number]
            kind, column = sensor["kind"], unsigned(sensor["column"])
            if kind <= _BUMPER and not is_near:
                values[column] = ZERO
            elif kind == _RANGE:
                nearness = ONE - shortest_ray(fan, sensor) / (sensor["reach"] * scale)
                values[column] = max(nearness, ZERO)
            elif kind == _WHISKER:
                values[column] = shortest_ray(fan, sensor) <= sensor["reach"] * scale
            elif kind == _INFRARED:
                values[column] = infrared(fan, sensor)
            elif kind == _BUMPER:
                values[column] = bumper(fan, scene, sensor, body)
            elif kind == _SONAR:
                values[column] = sonar(fan, scene, sensor, body)
            elif kind == _CAMERA:
                camera(fan, scene, sensor)
            elif kind == _EYE:
                values[column] = eye(fan, scene, sensor, body, marks)
            elif kind == _LIGHT:
                values[column] = light(fan, scene, sensor)
            elif kind == _FLOOR:
                values[column] = _floor(scene, body, marks)
            elif kind == _BATTERY:
                values[column] = body["charge"] / body["battery"]
            else:
                things = find_things(fan, sensor, body, bodies, mates, marks)
                if kind == _SECTORS:
                    sectors(fan, scene, sensor, body, things)
                else:
                    bearing(fan, sensor, things)
        _blur(fan, body, trims, index)
        for column in range(trims.shape[1]):
            senses[unsigned(row), column] = clamp(values[column], ZERO, ONE)
