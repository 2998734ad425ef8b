"""Robots whose eyes evolve with their controller, and whose trial is several lives."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....sim.worlds.loop import Drivers, play
from ....sim.worlds.robots import Robots, Setup
from ...exhibits import Exhibit
from ...genomes.encoding import Floats
from ..control.scenario import Entrants, Owners, Seeds
from .film import Film
from .scenario import RobotScenario, show

# Sets the seeds of a trial's lives apart.
_SALT = 0x6A09E667F3BCC9


class SeeingScenario(RobotScenario):
    """A trial is so many ``lives``. ``reward`` gives each life's measures, the fitness first."""

    is_alone = True
    defaults: Mapping[str, Mapping[str, Any]] = {"controller": {"kind": "drnn"}}

    def __init__(self, setup: Setup, steps: int, lives: int) -> None:
        super().__init__(setup, steps)
        self.lives, self.eyes = lives, len(setup.columns("eye"))

    @abstractmethod
    def placings(self, bodies: Floats) -> Floats:
        """Return (bodies, eyes, 3) of azimuth, elevation and acceptance, in degrees."""

    @abstractmethod
    def gather(self, scores: Floats) -> list[Floats]:
        """Turn (measures, trials, lives) into each measure of each trial."""

    @abstractmethod
    def caption(self, robots: Robots, life: int) -> str: ...

    def describe_body(self, genes: Floats) -> dict[str, Any]:
        names = self.ports.sensors
        return {
            f"{names[column]} {key}": round(angle, 4)
            for column, placing in zip(
                self.setup.columns("eye"), self.placings(genes[None])[0].tolist(), strict=True
            )
            for key, angle in zip(("angle", "elevation", "view"), placing, strict=True)
        }

    def begin(
        self, entrants: Entrants, owners: Owners, seeds: Seeds, stage: int
    ) -> tuple[Robots, Drivers]:
        """Each seed is a trial, and its lives are neighbours among the episodes."""
        owners, seeds = owners.repeat(self.lives), seeds[:, None] ^ np.arange(self.lives) * _SALT
        robots, drivers = super().begin(entrants, owners, seeds.ravel(), stage)
        robots.aim(self.placings(entrants.bodies)[owners])
        return robots, drivers

    def score_share(
        self, entrants: Entrants, owners: Owners, seeds: Seeds, stage: int
    ) -> NDArray[np.float64]:
        robots, drivers = self.begin(entrants, owners, seeds, stage)
        play(robots, drivers)
        scores = np.reshape(self.reward(robots, stage), (len(self.measures), -1, self.lives))
        return np.column_stack(self.gather(scores))

    def exhibits(self, entrant: Entrants, seed: int, stage: int) -> list[Exhibit]:
        film = Film(*self.begin(entrant, np.zeros(1, np.intp), np.array([seed]), stage))
        paths = {self.caption(film.robots, life): [life] for life in (0, self.lives - 1)}
        return show(film, paths, "The first life in motion")
