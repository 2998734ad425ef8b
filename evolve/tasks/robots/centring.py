"""The task ``arena-robot``: find the centre of an arena by sight, however high its wall is."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, field

from ....sim.worlds.loop import play
from ....sim.worlds.robots import Robots, Setup
from ...genomes.encoding import Floats
from ...genomes.vectors import Reals
from ...settings import Positive, Section
from ..control.scenario import Entrants, Seeds
from ..control.task import ControlTask
from .scenario import RobotExperiment
from .seeing import SeeingScenario

# The reward is exp(-d^2 / c), and c is this share of the square of the arena's radius.
_SPREAD = 0.2
_NARROWEST, _WIDEST, _MOST_ECCENTRIC = 2.0, 180.0, 90.0
_JUDGED_HEIGHTS, _JUDGED_TRIALS, _JUDGING = 10, 20, 0xCE27


class TrialSettings(Section, frozen=True):
    """A life succeeds if its second half is on average within ``near`` of the arena's radius."""

    seconds: Positive = 100.0
    lives: Annotated[int, Meta(ge=1, le=100)] = 10
    near: Annotated[float, Meta(gt=0, lt=1)] = 0.25


class CentringExperiment(RobotExperiment, frozen=True, kw_only=True):
    trial: TrialSettings = field(default_factory=TrialSettings)


class CentringScenario(SeeingScenario):
    """Each life has its own part of the range of heights. A success is one in all of them."""

    measures = ("fitness", "success", "distance")
    body = Reals(2, 0, 1)
    defaults: Mapping[str, Mapping[str, Any]] = {
        **SeeingScenario.defaults,
        "search": {"kind": "ga", "selection": "rank"},
    }

    def __init__(self, setup: Setup, asked: TrialSettings) -> None:
        super().__init__(setup, setup.steps_in(asked.seconds, "trial.seconds"), asked.lives)
        arena, self._near = setup.arena, asked.near
        self._centre, self._radius = arena.corner + arena.size / 2, arena.size.min() / 2
        self._lowest, self._highest = np.broadcast_to(arena.settings.height, 2).tolist()

    def placings(self, bodies: Floats) -> Floats:
        """The eyes are alike, and fan out evenly from the left one to its mirror image."""
        placings = np.zeros((len(bodies), self.eyes, 3))
        placings[..., 0] = _MOST_ECCENTRIC * bodies[:, :1] * np.linspace(1, -1, self.eyes)
        placings[..., 1] = [eye.elevation for eye in self.setup.kinds[0].eyes]
        placings[..., 2] = _NARROWEST + (_WIDEST - _NARROWEST) * bodies[:, 1:] ** 3
        return placings

    def world(self, seeds: Seeds, stage: int) -> Robots:
        robots = _Circlers(self.setup, seeds, self.steps, self._centre, self._radius)
        heights, low = robots.bodies["wall_height"], self._lowest
        below = np.arange(len(seeds)) % self.lives * (self._highest - low)
        heights[:] = low + (below + heights - low) / self.lives
        return robots

    def reward(self, robots: Robots, stage: int) -> list[Floats]:
        assert isinstance(robots, _Circlers)
        is_whole = robots.bodies["steps"] == self.steps
        distance = np.where(is_whole, robots.late_distances / (self.steps - self.steps // 2), 1)
        return [robots.earned / self.steps, 1.0 * (distance <= self._near), distance]

    def gather(self, scores: Floats) -> list[Floats]:
        return [*scores[:2].min(axis=2), scores[2].max(axis=1)]

    def caption(self, robots: Robots, life: int) -> str:
        return f"A life with a wall {robots.bodies['wall_height'][life]:.3g} high"

    def judge(self, entrant: Entrants, seed: int) -> dict[str, Any]:
        """Try heights that are evenly spaced, with the very lowest and highest among them."""
        found, random = {}, np.random.default_rng([seed, _JUDGING])
        for height in np.unique(np.linspace(self._lowest, self._highest, _JUDGED_HEIGHTS)):
            seeds = random.integers(1 << 63, size=_JUDGED_TRIALS)
            robots, drivers = self.begin(entrant, np.zeros(len(seeds), np.intp), seeds, 0)
            robots.bodies["wall_height"] = height
            play(robots, drivers)
            found[f"{height:.4g}"] = self.reward(robots, 0)[1].mean().item()
        return {"success_by_height": found}


class _Circlers(Robots):
    """Distances from the centre are in radii of the arena."""

    def __init__(
        self, setup: Setup, seeds: Seeds, steps: int, centre: Floats, radius: float
    ) -> None:
        super().__init__(setup, seeds, steps, rule=lambda _: self._measure())
        self._centre, self._radius, self.late_distances = centre, radius, np.zeros(len(seeds))

    def _measure(self) -> None:
        east, north = self.bodies["x"] - self._centre[0], self.bodies["y"] - self._centre[1]
        squares = (east * east + north * north) / self._radius**2
        # CPUs differ in an exponential's last bits.
        self.earn(np.exp(squares / -_SPREAD).round(6))
        if self.step > self.steps // 2:
            self.late_distances += np.sqrt(squares)


class CentringTask(ControlTask):
    Settings = CentringExperiment
    experiment: CentringExperiment

    def pose(self) -> CentringScenario:
        return CentringScenario(self.experiment.setup(), self.experiment.trial)
