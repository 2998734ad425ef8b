"""The task ``khepera``: lap a looping maze, rewarded for going fast, straight and clear."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....base.errors import InputError
from ....sim.worlds.arena import Arena
from ....sim.worlds.keys import Point
from ....sim.worlds.loop import Values
from ....sim.worlds.robots import Robots, Setup
from ....sim.worlds.scene import Floats
from ....sim.worlds.settings import ArenaSettings
from ...settings import Positive, Section
from ..control.scenario import Seeds
from ..control.task import ControlTask
from .scenario import RobotExperiment, RobotScenario


class TrialSettings(Section, frozen=True):
    """A success makes so many ``laps`` ``around`` a point, front first and with no collision."""

    around: Point
    seconds: Positive = 90.0
    laps: Positive = 1.0


class LappingExperiment(RobotExperiment, frozen=True, kw_only=True):
    trial: TrialSettings


def clearance(robots: Robots, columns: NDArray[np.intp]) -> Values:
    """Return 1 less the largest of these readings, for each robot."""
    return np.asarray(1 - robots.senses.T[columns].max(axis=0))


class Lappers(Robots):
    """``swept`` is the angle through which each robot has gone about the point."""

    def __init__(self, setup: Setup, seeds: Seeds, steps: int, around: tuple[float, float]) -> None:
        super().__init__(setup, seeds, steps, is_fragile=True)
        self._around, self._feelers = around, setup.columns("infrared", "range")
        self.swept, self._bearings = np.zeros(len(self.bodies)), self._bear()

    def act(self, actions: Values) -> None:
        super().act(actions)
        left, right = self.bodies["left"], self.bodies["right"]
        speed, swerve = (abs(left) + abs(right)) / 2, abs(left - right) / 2
        self.earn(speed * (1 - np.sqrt(swerve)) * clearance(self, self._feelers))
        before, self._bearings = self._bearings, self._bear()
        turn = self._bearings - before
        self.swept += turn - math.tau * np.rint(turn / math.tau)

    def _bear(self) -> Floats:
        x, y = self._around
        return np.asarray(np.arctan2(self.bodies["y"] - y, self.bodies["x"] - x))


class LappingScenario(RobotScenario):
    measures = ("fitness", "success", "smoothness", "laps", "safe", "speed")
    defaults: Mapping[str, Mapping[str, Any]] = {
        "noise": {"trials": 5},
        "search": {"kind": "ga", "tournament": 5, "crossover": "uniform"},
        "controller": {"kind": "rate", "activation": "logistic", "weight": 16.0},
    }

    def __init__(self, setup: Setup, asked: TrialSettings) -> None:
        super().__init__(setup, setup.steps_in(asked.seconds, "trial.seconds"))
        setup.columns("infrared", "range")
        point, arena = np.array([asked.around]), setup.arena
        outline = Arena(ArenaSettings(walls=arena.settings.walls[:1]), 2 * arena.radius)
        if outline.room(point)[0] < 0 or arena.room(point)[0] >= 0:
            raise InputError(
                f"trial.around {list(asked.around)} is in no wall that a robot could lap; "
                "choose a point in the maze's island"
            )
        self._asked = asked

    def world(self, seeds: Seeds, stage: int) -> Lappers:
        return Lappers(self.setup, seeds, self.steps, self._asked.around)

    def reward(self, robots: Robots, stage: int) -> list[NDArray[np.float64]]:
        assert isinstance(robots, Lappers)
        # CPUs differ in an arctangent's last bits.
        laps = (abs(robots.swept) / math.tau).round(6)
        is_safe, speed = robots.is_safe(), robots.speed()
        is_success = is_safe & (laps >= self._asked.laps) & (speed > 0)
        smoothness = robots.earned / self.steps
        # By smoothness alone it pays best to shudder on the spot, as these wheels reverse at once.
        progress = np.minimum(laps / self._asked.laps, 1) * (speed > 0)
        fitness = smoothness * progress * (1 + is_success) / 2
        return [fitness, is_success.astype(float), smoothness, laps, is_safe.astype(float), speed]


class LappingTask(ControlTask):
    Settings = LappingExperiment
    experiment: LappingExperiment

    def pose(self) -> LappingScenario:
        return LappingScenario(self.experiment.setup(), self.experiment.trial)
