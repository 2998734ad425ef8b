"""The world of wheeled robots: an arena with one robot or several, in each episode of a batch."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...base.errors import InputError
from .arcs import cos_and_sin
from .driving import drive
from .loop import Flags, Values, World
from .placing import place, shares_of, streams_of
from .scene import Floats, Rows
from .sensing import sense
from .setup import Setup

__all__ = ["Robots", "Setup"]

_HEIGHTS, _BUILDS, _TRIMS = 3, 4, 5
# Sets the seeds of an arena's members apart.
_SALT = 0x9E3779B97F4A7C


class Robots(World):
    """A robot runs for ``steps``, until its battery is flat, or if it ``is_fragile``, to a wall.

    Each seed is an episode, and each robot a row: by kind, then episode. ``rows`` has each kind's,
    and ``mates`` each episode's. ``bodies`` has poses and tallies, ``visited`` the cells that a
    robot has been in, and ``moved`` whether it took the last step. The ``rule`` is called after
    each step. It may write to ``running``, ``lamps``, ``patches`` and ``targets``, but must leave
    poses to ``put`` and ``restart``.
    """

    def __init__(
        self,
        setup: Setup,
        seeds: NDArray[np.int64],
        steps: int,
        *,
        is_fragile: bool = False,
        ends_on_contact: bool = False,
        rule: Callable[["Robots"], None] | None = None,
    ) -> None:
        self.setup, self.steps, self.step, self.rule = setup, steps, 0, rule
        seeds, arena = np.array(seeds, np.int64), setup.arena
        self._enrol(seeds)
        self.marks = setup.marks.drawn(seeds, setup.robot.variation.targets)
        self.lamps, self.patches, self.targets = (
            self.marks[:, group] for group in setup.marks.groups.values()
        )
        count, widest = len(self.bodies), max(len(kind.ports.sensors) for kind in setup.kinds)
        self.running, self.moved = np.ones(count, np.bool_), np.zeros(count, np.bool_)
        self.senses, self.earned = np.zeros((count, widest), np.float32), np.zeros(count)
        self.visited = np.zeros((count, *arena.floor.shape), np.bool_)
        self.on_patch = np.zeros((count, self.patches.shape[1]), np.bool_)
        self.patch_steps = np.zeros(self.on_patch.shape, np.int32)
        self._scenes = arena.scenes
        ends = int(steps), bool(is_fragile), bool(ends_on_contact)
        near = arena.sides.copy()
        self._tracks = self.moved, self.visited, self.on_patch, self.patch_steps, near, ends
        self._rigs = [self._rig(number) for number in range(len(setup.kinds))]
        self.restart(slice(None))

    def sense(self) -> Values:
        for rig in self._rigs:
            sense(
                self.bodies, self.mates, self.marks, self._scenes, self.running, self.senses, *rig
            )
        return self.senses

    def act(self, actions: Values) -> None:
        if actions.shape != (len(self.bodies), 2):
            raise ValueError(f"each robot takes two wheel speeds, but these are {actions.shape}")
        wheels, running = np.ascontiguousarray(actions, np.float32), self.running
        drive(self.bodies, self.mates, self.marks, self._scenes, running, wheels, *self._tracks)
        self.step += 1
        if self.rule:
            self.rule(self)

    def earn(self, values: ArrayLike) -> None:
        """Add to what the robots that took the last step have ``earned``."""
        np.add(self.earned, values, out=self.earned, where=self.moved)

    def restart(self, rows: Any) -> None:
        """Give these robots a new start, drawn as their first was."""
        arena, chosen = self.setup.arena, np.atleast_1d(np.arange(len(self.bodies))[rows])
        heading = math.nan if arena.settings.heading is None else arena.settings.heading
        turns = math.radians(heading), math.radians(arena.settings.swing)
        self.bodies["jumps"][chosen] += 1
        if not place(self.bodies, self.mates, chosen, arena.starts, *turns):
            key, remedy = "walls leave", "make the arena larger, or arena.margin smaller"
            if arena.settings.start:
                key, remedy = "spread leaves", "widen it"
            raise InputError(
                f"arena.{key} one of {self.setup.members} robots nowhere to start; {remedy}"
            )

    def put(self, rows: Any, x: ArrayLike, y: ArrayLike, heading: ArrayLike) -> None:
        """Move these robots, at their start or later. The heading is in degrees."""
        arena, bodies = self.setup.arena, self.bodies
        chosen = np.atleast_1d(np.arange(len(bodies))[rows])
        poses = np.zeros((len(chosen), 3))
        poses[:, 0], poses[:, 1], poses[:, 2] = x, y, heading
        gaps = arena.room(poses[:, :2]) + (arena.radius - bodies["radius"][chosen])
        if (is_wrong := ~(gaps >= 0)).any():
            wrong = is_wrong.argmax()
            raise arena.refusal(f"the start {poses[wrong, :2].round(4).tolist()}", gaps[wrong])
        bodies["x"][chosen], bodies["y"][chosen] = poses[:, :2].T
        bodies["cos"][chosen], bodies["sin"][chosen] = cos_and_sin(poses[:, 2])
        bodies["room"][chosen] = 0
        bodies["jumps"][chosen] += 1
        if self.setup.members > 1:
            mates = self.mates[self.episode[chosen]]
            apart = np.hypot(bodies["x"][mates] - poses[:, :1], bodies["y"][mates] - poses[:, 1:2])
            touch = bodies["radius"][mates] + bodies["radius"][chosen, None]
            if (is_wrong := ((apart < touch) & (mates != chosen[:, None])).any(axis=1)).any():
                start = poses[is_wrong.argmax(), :2].round(4).tolist()
                raise InputError(f"the start {start} puts the robot in another; move one of them")

    def aim(self, placings: ArrayLike, kind: int = 0) -> None:
        """Point each robot's eyes: (robots, eyes, 3) of azimuth, elevation and acceptance."""
        own, aims = self.setup.kinds[kind], self._rigs[kind][3]
        given = np.broadcast_to(np.asarray(placings, np.float64), (len(aims), len(own.eyes), 3))
        aims[:] = own.aims(given)

    def is_safe(self) -> Flags:
        """Return whether each robot has touched neither a wall nor another."""
        return np.asarray(self.bodies["collisions"] + self.bodies["contacts"] == 0)

    def speed(self) -> Floats:
        """Return the mean forward speed over all ``steps``, as a share of the top speed."""
        return np.asarray(self.bodies["advance"] / (self.steps * self.bodies["stride"]))

    def roaming(self) -> Floats:
        """Return the share of the floor's cells in which each robot's centre has ended a step."""
        floor = self.setup.arena.floor
        return np.asarray(self.visited[:, floor].sum(axis=1) / floor.sum())

    def distance_to(self, marks: Rows) -> Floats:
        """Return how far each robot is from the nearest of its episode's row of these marks."""
        east = marks["x"][self.episode] - self.bodies["x"][:, None]
        north = marks["y"][self.episode] - self.bodies["y"][:, None]
        return np.asarray(np.sqrt((east * east + north * north).min(axis=1)))

    def _enrol(self, seeds: NDArray[np.int64]) -> None:
        team, episodes = self.setup.team, len(seeds)
        order = np.argsort(np.tile(team["name"], episodes), kind="stable")
        self.episode, members = np.divmod(order, len(team))
        self.mates = np.argsort(order).reshape(episodes, len(team))
        ends = episodes * np.cumsum([0] + [kind.robot.count for kind in self.setup.kinds])
        self.rows = [slice(int(ends[n]), int(ends[n + 1])) for n in range(len(ends) - 1)]
        self.bodies, self.seeds = team.take(members), seeds[self.episode] ^ members * _SALT
        self.bodies["episode"], self.bodies["stream"] = self.episode, streams_of(self.seeds)
        height = self.setup.arena.settings.height
        if isinstance(height, list):
            shares = shares_of(seeds, _HEIGHTS, 1)[self.episode, 0]
            self.bodies["wall_height"] = height[0] + (height[1] - height[0]) * shares
        else:
            self.bodies["wall_height"] = height

    def _rig(self, number: int) -> tuple[int, Any, Any, Values, Values]:
        """Draw how the robots of one kind differ from the usual one."""
        kind, rows = self.setup.kinds[number], self.rows[number]
        bodies, seeds, by = self.bodies[rows], self.seeds[rows], kind.robot.variation
        if by.motors or by.size:
            left, right, size = 2 * shares_of(seeds, _BUILDS, 3).T - 1
            bodies["left_gain"], bodies["right_gain"] = 1 + by.motors * left, 1 + by.motors * right
            for field in ("scale", "radius", "axle", "stride"):
                bodies[field] *= 1 + by.size * size
        trims = np.zeros(
            (len(seeds), len(kind.ports.sensors), 2 * bool(by.gain or by.offset)), "f4"
        )
        if trims.size:
            drawn = 2 * shares_of(seeds, _TRIMS, trims[0].size).reshape(trims.shape) - 1
            trims[:] = drawn * (by.gain, by.offset) + (1, 0)
        aims = np.repeat(kind.usual_aims, len(seeds), axis=0)
        return rows.start, kind.fans.copy(), kind.sensors, aims, trims
