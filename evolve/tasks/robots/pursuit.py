"""The task ``predator-prey``: one robot hunts another, and both evolve."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import field

from ....base.errors import InputError
from ....sim.worlds.loop import Drivers, play
from ....sim.worlds.robots import Robots, Setup
from ....sim.worlds.settings import ArenaSettings, RobotSettings
from ....sim.worlds.teams import Teams
from ...exhibits import Exhibit
from ...genomes.encoding import Floats
from ...settings import Positive, Section
from ..control.game import Game, Lineup
from ..control.game_task import GameExperiment, GameTask
from ..control.scenario import Entrants, Seeds
from .film import Film
from .scenario import describe_robot, refuse_crowd, show

_BOUTS_SHOWN = 2


class BoutSettings(Section, frozen=True):
    seconds: Positive = 50.0


class PursuitExperiment(GameExperiment, frozen=True, kw_only=True):
    arena: ArenaSettings
    predator: RobotSettings
    prey: RobotSettings
    predator_controller: dict[str, Any] = field(default_factory=dict)
    prey_controller: dict[str, Any] = field(default_factory=dict)
    bout: BoutSettings = field(default_factory=BoutSettings)


class Pursuit(Game):
    """The predator scores the share of a bout that is left when the two touch."""

    names = "predator", "prey"
    defaults: Mapping[str, Mapping[str, Any]] = {
        "search": {"kind": "ga", "selection": "truncation", "rate": 0.01},
        "controller": {"kind": "rate", "bits": 5, "weight": 1.0},
    }

    def __init__(self, experiment: PursuitExperiment) -> None:
        robots = {name: getattr(experiment, name) for name in self.names}
        for name in (name for name, robot in robots.items() if robot.count > 1):
            raise InputError(f"{name}.count must be 1, as a bout is between two robots")
        self._setup = Setup(experiment.arena, **robots)
        self._steps = self._setup.steps_in(experiment.bout.seconds, "bout.seconds")
        self.ports = [kind.ports for kind in self._setup.kinds]
        refuse_crowd(self._setup)

    def describe_ports(self, side: int) -> list[str]:
        return describe_robot(self._setup.kinds[side].robot)

    def play(self, lineups: Sequence[Lineup], seeds: Seeds) -> Floats:
        robots, drivers = self._begin(lineups, seeds)
        play(robots, drivers)
        bodies = robots.bodies[robots.mates]
        is_caught = bodies["contacts"].any(axis=1)
        return np.asarray(is_caught * (1 - bodies["steps"].max(axis=1) / self._steps))

    def exhibits(self, entrants: Sequence[Entrants], seed: int) -> list[Exhibit]:
        seeds, owners = np.int64(seed) ^ np.arange(_BOUTS_SHOWN), np.zeros(_BOUTS_SHOWN, np.intp)
        film = Film(*self._begin([(side, owners) for side in entrants], seeds))
        paths = {f"The paths in bout {n + 1}": [n] for n in range(len(seeds))}
        longest = max(range(len(seeds)), key=film.steps)
        return show(film, paths, f"Bout {longest + 1} in motion", longest)

    def _begin(self, lineups: Sequence[Lineup], seeds: Seeds) -> tuple[Robots, Drivers]:
        robots = Robots(self._setup, seeds, self._steps, ends_on_contact=True)
        drivers = [
            entrants.drivers(owners, robots.seeds[rows])
            for (entrants, owners), rows in zip(lineups, robots.rows, strict=True)
        ]
        return robots, Teams(robots, drivers)


class PursuitTask(GameTask):
    Settings = PursuitExperiment
    experiment: PursuitExperiment

    def pose(self) -> Pursuit:
        return Pursuit(self.experiment)
