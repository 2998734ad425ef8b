"""How a round robot on two wheels moves, and where walls and other robots stop it."""

import math

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import Record, inlined, kernel, signed, subroutine
from .arcs import along_arc
from .loop import Flags, Values
from .noise import normal
from .scene import Indices, Rows, is_on, nearest_mate, wall_distance

Bodies = Rows

# In radii: the longest move that may be tried without room for it, and the shortest.
_PROBE, _TOUCH = 1 / 16, 1 / 4096
_NOBODY = -1


@subroutine
def _sweep(
    body: Record, scene: Record, bodies: Bodies, mates: Indices, path: float, turn: float
) -> tuple[float, int]:
    """Move the centre along the arc. Return the share that it went, and the robot in its way.

    No move is longer than the room around the robot or a part of its radius, so none jumps a wall.
    """
    radius, x, y, blocker = body["radius"], body["x"], body["y"], _NOBODY
    done, probe = 0.0, _PROBE * radius
    room = min(wall_distance(scene, x, y) - radius, nearest_mate(bodies, mates, body, x, y)[0])
    while done < 1 and probe > _TOUCH * radius:
        tried = min(1.0, done + max(room, probe) / abs(path))
        next_x, next_y, _, _ = along_arc(body, path * tried, turn * tried)
        mate_gap, mate = nearest_mate(bodies, mates, body, next_x, next_y)
        gap = min(wall_distance(scene, next_x, next_y) - radius, mate_gap)
        if gap >= 0:
            x, y, done, room = next_x, next_y, tried, gap
        else:
            probe, room, blocker = probe / 2, room / 2, mate if mate_gap < 0 else _NOBODY
    body["x"], body["y"], body["room"] = x, y, max(room, 0.0)
    return done, blocker if done < 1 else _NOBODY


@inlined
def _wheel_speed(body: Record, action: float) -> float:
    speed, levels, noise = min(max(1.0 * action, -1.0), 1.0), body["speeds"], body["noise"]
    if levels:
        speed = 2 * min(np.floor((speed + 1) / 2 * levels), levels - 1.0) / (levels - 1) - 1
    if body["forward_only"]:
        speed = (speed + 1) / 2
    if math.isnan(action):
        speed = 0.0
    return speed * (1 + noise * float(normal(body["stream"]))) if noise else speed


@kernel
def drive(
    bodies: Bodies,
    mates: Indices,
    marks: Rows,
    scene: Record,
    actions: Values,
    flags: tuple[Flags, Flags],
    tracks: tuple[Flags, Flags, NDArray[np.int32]],
    ends: tuple[int, bool, bool],
) -> None:
    """At a wall the wheels slip: the robot goes no further in that step, but completes its turn.

    The robots of an arena move one after another, in the order of their rows.
    """
    (running, moved), (visited, on_patch, patch_steps) = flags, tracks
    steps, is_fragile, ends_on_contact = ends
    for row in range(len(bodies)):
        moved[row] = running[row]
        if not running[row]:
            continue
        body = bodies[row]
        body["left"] = _wheel_speed(body, actions[row, 0]) * body["left_gain"]
        body["right"] = _wheel_speed(body, actions[row, 1]) * body["right_gain"]
        path = (body["left"] + body["right"]) / 2 * body["stride"]
        turn = (body["right"] - body["left"]) * (body["stride"] / body["axle"])
        x, y, cos, sin = along_arc(body, path, turn)
        mate_gap, _ = nearest_mate(bodies, mates, body, body["x"], body["y"])
        done, blocker = 1.0, _NOBODY
        if abs(path) <= min(body["room"], max(mate_gap, 0.0)):
            body["x"], body["y"], body["room"] = x, y, body["room"] - abs(path)
        else:
            done, blocker = _sweep(body, scene, bodies, mates, path, turn)
        if body["room"] < body["closest"]:
            body["room"] = max(wall_distance(scene, body["x"], body["y"]) - body["radius"], 0.0)
            body["closest"] = min(body["closest"], body["room"])
        body["cos"], body["sin"] = cos, sin
        body["advance"] += path * done
        body["steps"] += 1
        is_at_wall = done < 1 and blocker == _NOBODY
        body["collisions"] += is_at_wall
        column = signed((body["x"] - scene["west"]) * scene["columns_a_metre"])
        visited[row, column, signed((body["y"] - scene["south"]) * scene["rows_a_metre"])] = True

        is_charging = False
        for number in range(on_patch.shape[1]):
            patch = marks[body["episode"], scene["first_patch"] + number]
            is_here = is_on(patch, body)
            on_patch[row, number] = is_here
            patch_steps[row, number] += is_here
            is_charging |= is_here & patch["charges"]
        if body["battery"]:
            body["recharges"] += is_charging & (body["charge"] < body["battery"])
            body["charge"] = body["battery"] if is_charging else body["charge"] - 1
        is_flat = body["battery"] > 0 and body["charge"] <= 0
        running[row] = body["steps"] < steps and not (is_flat or (is_fragile and is_at_wall))

        if blocker != _NOBODY:
            mate = bodies[blocker]
            body["contacts"] += 1
            mate["contacts"] += 1
            body["met"], mate["met"] = mate["member"], body["member"]
            for member in range(mates.shape[1] * ends_on_contact):
                running[mates[body["episode"], member]] = False
