"""The task ``spiking-robot``: keep driving all over an arena, and never touch a wall."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, field
from numpy.typing import NDArray

from ....sim.worlds.robots import Robots, Setup
from ...settings import Fraction, Positive, Section
from ..control.task import ControlTask
from .scenario import RobotExperiment, RobotScenario

# Speed and roaming are rewarded up to this much more than is asked, so that few trials just miss.
_HEADROOM = 1.45
# Collisions soon grow too rare to rank genomes, so near misses count: gaps below these diameters.
_WIDE_BERTH = 0.75


class TrialSettings(Section, frozen=True):
    """A success has no collision, at least this ``speed``, and over this ``roaming``."""

    seconds: Positive = 90.0
    speed: Fraction = 0.4
    roaming: Annotated[float, Meta(gt=0, lt=1)] = 0.4


class RoamingExperiment(RobotExperiment, frozen=True, kw_only=True):
    trial: TrialSettings = field(default_factory=TrialSettings)


class RoamingScenario(RobotScenario):
    measures = ("fitness", "success", "safe", "speed", "roaming")
    defaults: Mapping[str, Mapping[str, Any]] = {
        "noise": {"trials": 9},
        "search": {"kind": "ga", "tournament": 8, "crossover": "uniform", "rate": 0.01},
        "controller": {
            "weight_bits": 1,
            "hidden": 6,
            "density": 0.25,
            "bias": 2,
            "ticks": 10,
            "code_in": "random",
            "gain": 2.0,
            "full_rate": 0.25,
        },
    }
    is_fragile = True

    def __init__(self, setup: Setup, asked: TrialSettings) -> None:
        super().__init__(setup, setup.steps_in(asked.seconds, "trial.seconds"))
        self._asked = asked

    def reward(self, robots: Robots, stage: int) -> list[NDArray[np.float64]]:
        speed, roaming, asked = robots.speed(), robots.roaming(), self._asked
        is_safe = robots.is_safe()
        is_success = is_safe & (speed >= asked.speed) & (roaming > asked.roaming)
        shares = np.clip(np.array([speed / asked.speed, roaming / asked.roaming]) / _HEADROOM, 0, 1)
        berth = np.minimum(robots.bodies["closest"] / self.setup.robot.diameter / _WIDE_BERTH, 1)
        life = robots.bodies["steps"] / self.steps
        fitness = shares.prod(axis=0) * life * (1 + berth + is_success) / 3
        return [fitness, is_success.astype(float), is_safe.astype(float), speed, roaming]


class RoamingTask(ControlTask):
    Settings = RoamingExperiment
    experiment: RoamingExperiment

    def pose(self) -> RoamingScenario:
        return RoamingScenario(self.experiment.setup(), self.experiment.trial)
