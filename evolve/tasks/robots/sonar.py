"""The task ``dsm-robot``: roaming, where the echoes of sonars go straight into a state machine."""

import numpy as np
from numpy.typing import NDArray

from ....sim.worlds.robots import Robots, Setup
from ...settings import ObjectiveSettings
from .roaming import RoamingScenario, RoamingTask, TrialSettings

# Fitness falls to 0 as one wheel's mean lead on the other goes between these shares of top speed.
_LEANS = 0.2, 0.4


class SonarScenario(RoamingScenario):
    objectives = ObjectiveSettings(
        maximise=["fitness", "success"], combine="priority", goals={"success": 0.9}
    )

    def __init__(self, setup: Setup, asked: TrialSettings) -> None:
        super().__init__(setup, asked)
        sonars, ranges = setup.columns("sonar"), setup.ports.ranges or ()
        timing = {"period": setup.robot.step, "pulse": max(ranges[at][1] for at in sonars)}
        self.defaults = {
            "noise": {"trials": 6},
            "search": {"kind": "ga", "population": 200, "tournament": 4, "rate": 0.04},
            "controller": {"kind": "dsm", "campaign": 100, **timing},
        }

    def each_step(self, robots: Robots) -> None:
        robots.earn(robots.bodies["left"] - robots.bodies["right"])

    def reward(self, robots: Robots, stage: int) -> list[NDArray[np.float64]]:
        """A wide, blind circle succeeds from half the starts, and would soon fill a population."""
        fitness, success, *others = super().reward(robots, stage)
        lean = np.abs(robots.earned) / robots.bodies["steps"]
        return [(fitness + success) / 2 * np.interp(lean, _LEANS, (1, 0)), success, *others]


class SonarTask(RoamingTask):
    def pose(self) -> SonarScenario:
        return SonarScenario(self.experiment.setup(), self.experiment.trial)
