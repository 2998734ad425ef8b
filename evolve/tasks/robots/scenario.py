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

    is_fragile = ends_on_contact = False

    def __init__(self, setup: Setup, steps: int) -> None:
        self.setup, self.steps, self.ports = setup, steps, setup.ports

    @abstractmethod
    def reward(self, robots: Robots, stage: int) -> list[NDArray[np.float64]]:
        """Return each of the ``measures``, for episodes that have ended."""

    def world(self, seeds: Seeds, stage: int) -> Robots:
        ends = {"is_fragile": self.is_fragile, "ends_on_contact": self.ends_on_contact}
        return Robots(self.setup, seeds, self.steps, rule=self.each_step, **ends)

    def each_step(self, robots: Robots) -> None:
        """Called after every step, to ``earn`` rewards or to change the world."""

    def begin(
        self, entrants: Entrants, owners: Owners, seeds: Seeds, stage: int
    ) -> tuple[Robots, Drivers]:
        """Return the episodes and their drivers. An arena's robots are clones of its owner."""
        robots = self.world(seeds, stage)
        return robots, entrants.drivers(owners[robots.episode], robots.seeds)

    def score(
        self, entrants: Entrants, owners: Owners, seeds: Seeds, stage: int
    ) -> NDArray[np.float64]:
        robots, drivers = self.begin(entrants, owners, seeds, stage)
        play(robots, drivers)
        return np.column_stack(self.reward(robots, stage))

    def exhibits(self, entrant: Entrants, seed: int, stage: int) -> list[Exhibit]:
        seeds = np.int64(seed) ^ np.arange(_PATHS_SHOWN)
        robots, drivers = self.begin(entrant, np.zeros(len(seeds), np.intp), seeds, stage)
        watched = _Watched(drivers, robots)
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
