"""Small arenas and robots, whose geometry can be worked out by hand."""

import math

import msgspec
import numpy as np

from evohw.sim.worlds.loop import Drivers
from evohw.sim.worlds.robots import Robots, Setup
from evohw.sim.worlds.settings import ArenaSettings, RobotSettings

BOX = [[0, 0], [2, 0], [2, 1], [0, 1], [0, 0]]
RANGE = {"kind": "range", "reach": 2}


def robot_of(sensors=(RANGE,), **keys):
    """It is 0.1 across, and goes 0.1 in a step."""
    usual = {"sensors": sensors, "diameter": 0.1, "top_speed": 0.1, "step": 1}
    return msgspec.convert(usual | keys, RobotSettings)


def arena_of(walls=({"points": BOX},), **keys):
    return msgspec.convert({"walls": walls, **keys}, ArenaSettings)


def make(walls=({"points": BOX},), sensors=(RANGE,), robot=(), **arena):
    return Setup(arena_of(walls, **arena), robot_of(sensors, **dict(robot)))


def one(setup, **keys):
    return Robots(setup, np.array([0]), 1000, **keys)


def posed(setup, *poses, **keys):
    """Return the robots of as many episodes as there are poses (x, y, heading) for."""
    robots = Robots(setup, np.arange(len(poses) // setup.members), 1000, **keys)
    robots.put(slice(None), *np.transpose(poses))
    return robots


def pose(robots, *wheels):
    for both in wheels:
        robots.act(np.array([both], np.float32))
    body = robots.bodies[0]
    return body["x"], body["y"], math.degrees(math.atan2(body["sin"], body["cos"]))


class ByHand(Drivers):
    """An entrant whose wheel speeds are a function of its senses."""

    room = 1000

    def __init__(self, rule):
        self._rule = rule

    def drivers(self, owners, seeds):
        return self

    def step(self, senses, running):
        return np.broadcast_to(self._rule(senses), (len(senses), 2))
