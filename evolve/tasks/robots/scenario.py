"""What all robot tasks share. One of them only has to say how its episodes are rewarded."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from ....sim.worlds.driving import Bodies
from ....sim.worlds.loop import Drivers, Flags, Values, play
from ....sim.worlds.robots import Robots, Setup
from ....sim.worlds.settings import ArenaSettings, RobotSettings
from ...exhibits import Drawing, Exhibit
from ..control.scenario import Entrants, Owners, Scenario, Seeds
from ..control.settings import ControlExperiment
from .picture import draw_path

_PATHS_SHOWN = 2


class RobotExperiment(ControlExperiment, frozen=True, kw_only=True):
    arena: ArenaSettings
    robot: RobotSettings

    def setup(self) -> Setup:
        return Setup(self.arena, self.robot)


class RobotScenario(Scenario):
    """An episode lasts ``steps``, or if the robot ``is_fragile``, until its first collision."""

    is_fragile = False

    def __init__(self, setup: Setup, steps: int) -> None:
        self.setup, self.steps, self.ports = setup, steps, setup.ports

    @abstractmethod
    def reward(self, robots: Robots, stage: int) -> list[NDArray[np.float64]]:
        """Return each of the ``measures``, for episodes that have ended."""

    def world(self, seeds: Seeds, stage: int) -> Robots:
        return Robots(self.setup, seeds, self.steps, is_fragile=self.is_fragile)

    def score(
        self, entrants: Entrants, owners: Owners, seeds: Seeds, stage: int
    ) -> NDArray[np.float64]:
        robots = self.world(seeds, stage)
        play(robots, entrants.drivers(owners, seeds))
        return np.column_stack(self.reward(robots, stage))

    def exhibits(self, entrant: Entrants, seed: int, stage: int) -> list[Exhibit]:
        seeds = np.int64(seed) ^ np.arange(_PATHS_SHOWN)
        robots = self.world(seeds, stage)
        watched = _Watched(entrant.drivers(np.zeros(len(seeds), np.intp), seeds), robots)
        play(robots, watched)
        trails = np.stack([*watched.moments, robots.bodies], axis=1)
        return [
            Drawing(f"The robot's path in trial {number}", draw_path(self.setup, trail))
            for number, trail in enumerate(trails, 1)
        ]


class _Watched(Drivers):
    """Notes where the robots are before each step."""

    def __init__(self, drivers: Drivers, robots: Robots) -> None:
        self._drivers, self._robots, self.moments = drivers, robots, list[Bodies]()

    def step(self, senses: Values, running: Flags) -> Values:
        self.moments.append(self._robots.bodies.copy())
        return self._drivers.step(senses, running)
