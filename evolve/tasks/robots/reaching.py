"""The task ``pla-robot``: reach a target past obstacles, from every start of a grid."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, field
from msgspec.structs import astuple
from numpy.typing import NDArray

from ....base.errors import InputError
from ....sim.worlds.loop import play
from ....sim.worlds.robots import Robots, Setup
from ...exhibits import Exhibit
from ...settings import ObjectiveSettings, Positive, Section
from ..control.scenario import Entrants, Owners, Seeds
from ..control.task import ControlTask
from .film import Film
from .scenario import RobotExperiment, RobotScenario, show

TARGET = "target"
# Each start faces this much further round than the last, so that neighbours differ widely.
_GOLDEN_ANGLE, _CREDIT, _RANDOM_STARTS = 137.5, 0.5, 100
# To the left and to the right: a quick spin, a slow one, a turn about one wheel, and a curve.
_MOVES = (-1, 1), (1, -1), (-0.5, 0.5), (0.5, -0.5), (0, 1), (1, 0), (0.5, 1), (1, 0.5)


class TrialSettings(Section, frozen=True):
    """The starts are the middles of ``grid`` by ``grid`` cells, but for any in an obstacle."""

    seconds: Positive = 40.0
    grid: Annotated[int, Meta(ge=1, le=32)] = 8


class ReachingExperiment(RobotExperiment, frozen=True, kw_only=True):
    trial: TrialSettings = field(default_factory=TrialSettings)


class ReachingScenario(RobotScenario):
    """A trial is an episode from each start, which ends on the target, at a wall, or in time."""

    measures = ("fitness", "success", "arrivals")
    objectives = ObjectiveSettings(
        maximise=["fitness", "success"], combine="priority", goals={"fitness": 1.0, "success": 1.0}
    )
    defaults: Mapping[str, Mapping[str, Any]] = {
        "search": {
            "kind": "ga",
            "population": 20,
            "replacement": "plus",
            "rate": 0.015,
            "crossover": "uniform",
            "crossover_rate": 0.5,
        },
        "controller": {"kind": "pla", "moves": _MOVES, "or_density": 0.5},
    }
    is_fragile, is_alone, checked_trials = True, True, 1

    def __init__(self, setup: Setup, asked: TrialSettings) -> None:
        super().__init__(setup, setup.steps_in(asked.seconds, "trial.seconds"))
        self._targets, arena = setup.patches_to_visit(TARGET), setup.arena
        middles = (np.indices((asked.grid, asked.grid)).reshape(2, -1).T + 0.5) / asked.grid
        points = arena.corner + middles * arena.size
        starts = np.column_stack([points, _GOLDEN_ANGLE * np.arange(len(points)) % 360])
        self.starts = starts[arena.room(points) > 0]
        if not len(self.starts):
            raise InputError("every start of the grid is in a wall; change trial.grid")
        self.lives, self.is_noisy = len(self.starts), _varies(setup)

    def each_step(self, robots: Robots) -> None:
        robots.running &= ~self._has_arrived(robots)

    def world(self, seeds: Seeds, stage: int) -> Robots:
        """Episodes take the starts in turn."""
        robots = super().world(seeds, stage)
        robots.put(slice(None), *np.resize(self.starts, (len(seeds), 3)).T)
        return robots

    def reward(self, robots: Robots, stage: int) -> list[NDArray[np.float64]]:
        way = robots.distance_to(robots.patches[:, self._targets])
        has_arrived = self._has_arrived(robots)
        credit = _CREDIT * (1 - way / self.setup.arena.diagonal)
        return [np.where(has_arrived, 1.0, credit), 1.0 * has_arrived]

    def score_share(
        self, entrants: Entrants, owners: Owners, seeds: Seeds, stage: int
    ) -> NDArray[np.float64]:
        episodes = owners.repeat(self.lives), self._episode_seeds(seeds)
        lives = super().score_share(entrants, *episodes, stage).reshape(len(seeds), self.lives, -1)
        fitness, arrivals = lives.sum(axis=1).T
        return np.column_stack([fitness / self.lives, arrivals == self.lives, arrivals])

    def judge(self, entrant: Entrants, seed: int) -> dict[str, Any]:
        robots = super().world(seeds := np.int64(seed) ^ np.arange(_RANDOM_STARTS), 0)
        play(robots, entrant.drivers(np.zeros(len(seeds), np.intp), seeds))
        return {
            "starts": len(self.starts),
            "from_anywhere": self._has_arrived(robots).mean().item(),
        }

    def exhibits(self, entrant: Entrants, seed: int, stage: int) -> list[Exhibit]:
        seeds = self._episode_seeds(np.array([seed * self.is_noisy]))
        film = Film(*self.begin(entrant, np.zeros(len(seeds), np.intp), seeds, stage))
        paths = {"The paths from all starts": range(self.lives)}
        return show(film, paths, "The robot from the first start")

    def _episode_seeds(self, seeds: Seeds) -> Seeds:
        return np.asarray((seeds[:, None] ^ np.arange(len(self.starts))).ravel())

    def _has_arrived(self, robots: Robots) -> NDArray[np.bool_]:
        is_on = robots.on_patch[:, self._targets].any(axis=1)
        return np.asarray(is_on & (robots.bodies["collisions"] == 0))


def _varies(setup: Setup) -> bool:
    robot, arena = setup.robot, setup.arena.settings
    noises = [sensor.noise + getattr(sensor, "dropout", 0) for sensor in robot.sensors]
    centres = [*(patch.centre for patch in arena.patches), *(lamp.centre for lamp in arena.lamps)]
    is_drawn = None in centres or np.ndim(arena.height) > 0
    return is_drawn or any([robot.motor_noise, *noises, *astuple(robot.variation)])


class ReachingTask(ControlTask):
    Settings = ReachingExperiment
    experiment: ReachingExperiment

    def pose(self) -> ReachingScenario:
        return ReachingScenario(self.experiment.setup(), self.experiment.trial)
