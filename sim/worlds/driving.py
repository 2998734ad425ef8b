"""How a round robot on two wheels moves, and where walls and other robots stop it."""

import math

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import Record, inlined, kernel, signed, subroutine
from .arcs import along_arc
from .loop import Flags, Values
from .noise import normal
from .scene import NOBODY, Indices, Rows, distance_to, from_side, is_on, nearest_mate, wall_distance

Bodies = Rows
# The length of the path, and the turn.
Arc = tuple[float, float]

# In radii: the longest move that may be tried without room for it, and the shortest.
_PROBE, _TOUCH = 1 / 16, 1 / 4096


@inlined
def _gather_sides(scene: Record, near: Rows, x: float, y: float, within: float) -> int:
    count = 0
    for place in range(scene["side_count"]):
        east, north = from_side(scene["sides"][place], x, y)
        if east * east + north * north <= within * within:
            near[count] = scene["sides"][place]
            count += 1
    return count


@subroutine
def _sweep(
    body: Record, scene: Record, near: Rows, bodies: Bodies, mates: Indices, arc: Arc, leeway: float
) -> tuple[float, int]:
    """Move the centre along the arc. Return the share that it went, and the robot in its way.

    No move is longer than the room around the robot or a part of its radius, so none jumps a wall.
    ``leeway`` is the gap to the nearest robot, if one may be in the way.
    """
    (path, turn), radius, x, y = arc, body["radius"], body["x"], body["y"]
    distance = wall_distance(scene, x, y)
    # Any other side stays further off than the one that is now nearest.
    count = _gather_sides(scene, near, x, y, distance + 2 * abs(path) + _PROBE * radius)
    room, done, blocker = min(distance - radius, leeway), 0.0, NOBODY
    # One that was stopped a step ago is most likely still pushing.
    probe = (2 * _TOUCH if body["is_stuck"] else _PROBE) * radius
    while done < 1 and probe > _TOUCH * radius:
        tried = min(1.0, done + max(room, probe) / abs(path))
        next_x, next_y, _, _ = along_arc(body, path * tried, turn * tried)
        gap, mate = distance_to(scene, near, count, next_x, next_y) - radius, NOBODY
        if gap >= 0 and leeway < math.inf:
            gap, mate = nearest_mate(bodies, mates, body, next_x, next_y, gap)
        if gap >= 0:
            probe = _PROBE * radius if body["is_stuck"] and not done else probe
            x, y, done, room = next_x, next_y, tried, gap
        else:
            probe, room, blocker = probe / 2, room / 2, mate
    body["x"], body["y"], body["room"] = x, y, max(room, 0.0)
    return done, blocker if done < 1 else NOBODY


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


@inlined
def _use_floor(
    body: Record, scene: Record, marks: Rows, on_patch: Flags, patch_steps: NDArray[np.int32]
) -> bool:
    """Note the patches under the robot, and return whether its battery is flat."""
    is_charging = False
    for number in range(len(on_patch)):
        patch = marks[body["episode"], scene["first_patch"] + number]
        is_here = is_on(patch, body)
        on_patch[number] = is_here
        patch_steps[number] += is_here
        is_charging |= is_here & patch["charges"]
    if not body["battery"]:
        return False
    body["recharges"] += is_charging & (body["charge"] < body["battery"])
    body["charge"] = body["battery"] if is_charging else body["charge"] - 1
    return bool(body["charge"] <= 0)


@kernel
def drive(
    bodies: Bodies,
    mates: Indices,
    marks: Rows,
    scenes: Rows,
    running: Flags,
    actions: Values,
    moved: Flags,
    visited: Flags,
    on_patch: Flags,
    patch_steps: NDArray[np.int32],
    near: Rows,
    ends: tuple[int, bool, bool],
) -> None:
    """At a wall the wheels slip: the robot goes no further in that step, but completes its turn.

    The robots of an arena move one after another, in the order of their rows. ``near`` has space
    for all sides.
    """
    scene, (steps, is_fragile, ends_on_contact) = scenes[0], ends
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
        gap, mate_row = nearest_mate(bodies, mates, body, body["x"], body["y"], abs(path))
        leeway = math.inf if mate_row == NOBODY else max(gap, 0.0)
        done, blocker = 1.0, NOBODY
        if abs(path) <= min(body["room"], leeway):
            body["x"], body["y"], body["room"] = x, y, body["room"] - abs(path)
        else:
            done, blocker = _sweep(body, scene, near, bodies, mates, (path, turn), leeway)
        if body["room"] < body["closest"]:
            body["room"] = max(wall_distance(scene, body["x"], body["y"]) - body["radius"], 0.0)
            body["closest"] = min(body["closest"], body["room"])
        body["cos"], body["sin"] = cos, sin
        body["advance"] += path * done
        body["steps"] += 1
        body["is_stuck"], is_at_wall = done < 1, done < 1 and blocker == NOBODY
        body["collisions"] += is_at_wall
        column = signed((body["x"] - scene["west"]) * scene["columns_a_metre"])
        visited[row, column, signed((body["y"] - scene["south"]) * scene["rows_a_metre"])] = True

        is_flat = _use_floor(body, scene, marks, on_patch[row], patch_steps[row])
        running[row] = body["steps"] < steps and not (is_flat or (is_fragile and is_at_wall))

        if blocker != NOBODY:
            mate = bodies[blocker]
            body["contacts"] += 1
            mate["contacts"] += 1
            body["met"], mate["met"] = mate["member"], body["member"]
            for member in range(mates.shape[1] * ends_on_contact):
                running[mates[body["episode"], member]] = False
