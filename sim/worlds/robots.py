"""The world of wheeled robots: one robot in one arena, in each episode of a batch."""

import math

import numpy as np
from numpy.typing import NDArray

from ...base.errors import InputError
from ...base.kernel import new_record
from .arena import SIDE, Arena, Floats
from .driving import BODY, DRIVE, drive, place
from .loop import Ports, Values, World
from .sensing import BLOCK, LANES, OVERLAP, lay_out, sense
from .settings import ArenaSettings, RobotSettings

MOST_STRIDE, MOST_STEPS = 1000, 100_000


class Setup:
    """An arena and a robot that fits it, checked, and laid out once for all episodes."""

    def __init__(self, arena: ArenaSettings, robot: RobotSettings) -> None:
        self.robot, self.stride = robot, robot.top_speed * robot.step
        self.axle = robot.axle or robot.diameter
        if self.axle > robot.diameter:
            raise InputError(
                f"robot.axle is wider than the robot; make it at most {robot.diameter:g} m"
            )
        if self.stride > MOST_STRIDE * self.axle:
            raise InputError(
                f"robot.top_speed goes {self.stride:g} m in a step, which is over {MOST_STRIDE:,} "
                "times the axle; lower it, or robot.step"
            )
        names, *self.sensors = lay_out(robot)
        self.ports = Ports(sensors=tuple(names), motors=("left", "right"))
        self.arena = laid = Arena(arena, robot.diameter)
        # Rays are cast in single precision, which is finest near the origin.
        centred, (x, y) = laid.sides.copy(), laid.corner + laid.size / 2
        centred["x"] -= x
        centred["y"] -= y
        self.view = (
            centred.astype([(name, np.float32) for name in SIDE.names or ()]),
            (laid.edges, laid.shades, laid.buckets, laid.buckets_a_metre),
            (x, y, np.float32(OVERLAP * laid.size.max())),
        )

    def steps_in(self, seconds: float, key: str) -> int:
        if not 1 <= (steps := round(seconds / self.robot.step)) <= MOST_STEPS:
            raise InputError(
                f"{key} is {steps:,} steps of {self.robot.step:g} s, and an episode has from 1 to "
                f"{MOST_STEPS:,}; change it, or robot.step"
            )
        return steps


class Robots(World):
    """An episode lasts ``steps``, or if the robot ``is_fragile``, until its first collision.

    ``bodies`` has each robot's pose and tallies, and ``visited`` the cells that it has been in.
    """

    def __init__(
        self, setup: Setup, seeds: NDArray[np.int64], steps: int, *, is_fragile: bool = False
    ) -> None:
        arena, count, (rays, readings) = setup.arena, len(seeds), setup.sensors
        self.setup, self.steps = setup, steps
        self.bodies, self.running = np.zeros(count, BODY), np.ones(count, np.bool_)
        self.visited = np.zeros((count, *arena.floor.shape), np.bool_)
        self._senses = np.zeros((count, len(readings)), np.float32)
        seen = np.zeros((len(rays), LANES), np.float32)
        self._sensing = *setup.view, (rays, readings), new_record(BLOCK), seen, self._senses
        sizes = arena.radius, setup.axle, setup.stride, setup.robot.motor_noise
        how = *sizes, *arena.corner, *(1 / arena.cell), steps, is_fragile
        self._driving = np.array([how], (np.record, DRIVE))[0], arena.sides, self.visited
        heading = math.nan if arena.settings.heading is None else arena.settings.heading
        place(self.bodies, np.array(seeds, np.int64), arena.starts, math.radians(heading))

    def sense(self) -> Values:
        sense(self.bodies, self.running, *self._sensing)
        return self._senses

    def act(self, actions: Values) -> None:
        if actions.shape != (len(self.bodies), 2):
            raise ValueError(f"each robot takes two wheel speeds, but these are {actions.shape}")
        drive(self.bodies, self.running, np.ascontiguousarray(actions, np.float32), *self._driving)

    def speed(self) -> Floats:
        """Return the mean forward speed over all ``steps``, as a share of the top speed."""
        return np.asarray(self.bodies["advance"] / (self.steps * self.setup.stride))

    def roaming(self) -> Floats:
        """Return the share of the floor's cells in which each robot's centre has ended a step."""
        floor = self.setup.arena.floor
        return np.asarray(self.visited[:, floor].sum(axis=1) / floor.sum())
