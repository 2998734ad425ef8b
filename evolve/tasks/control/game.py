"""Two controllers in one world, as a contest between two populations."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from ....sim.worlds.loop import Ports
from ...backends import BackendPool
from ...coevolution.contest import SIDES, Contest, Pairs, Sides, scores_of
from ...exhibits import Exhibit
from ...genomes.encoding import Floats
from ...settings import ObjectiveSettings
from .problem import ControlProblem, Field, in_shares
from .scenario import Entrants, Owners, Scenario, Seeds

# Some genomes of one side, and which of them plays in each bout.
Lineup = tuple[Entrants, Owners]


class Game(ABC):
    """It has ``names`` and ``ports`` for each side. ``defaults`` are as a scenario's, for both."""

    names: Sequence[str]
    ports: Sequence[Ports]
    defaults: Mapping[str, Mapping[str, Any]] = {}

    @abstractmethod
    def play(self, lineups: Sequence[Lineup], seeds: Seeds) -> Floats:
        """Return the first side's score in each bout, from 0 to 1. Threads call this at once."""

    def describe_ports(self, side: int) -> list[str]:
        """As a scenario does."""
        return []

    @abstractmethod
    def exhibits(self, entrants: Sequence[Entrants], seed: int) -> list[Exhibit]:
        """Return pictures of one genome of each side at play."""


class Facing(Scenario):
    """A game as one side sees it. It can be scored once it has a ``rival``, of one genome."""

    measures, objectives = ("fitness",), ObjectiveSettings(maximise=["fitness"])

    def __init__(self, game: Game, side: int, rival: Entrants | None = None) -> None:
        self._game, self._side, self._rival = game, side, rival
        self.ports, self.defaults = game.ports[side], game.defaults

    def score(self, entrants: Entrants, owners: Owners, seeds: Seeds, stage: int) -> Floats:
        assert self._rival
        lineups = [(self._rival, np.zeros_like(owners))]
        lineups.insert(self._side, (entrants, owners))
        return scores_of(self._side, self._game.play(lineups, seeds))[:, None]


class GameContest(Contest):
    problems: tuple[ControlProblem, ControlProblem]

    def __init__(self, game: Game, problems: Sequence[ControlProblem], seed: int) -> None:
        self.game, self.problems, self._seed = game, (problems[0], problems[1]), seed
        self.controllers = [problem.controller for problem in problems]

    def play(self, genomes: Sides, pairs: Pairs, seeds: Seeds, backend: BackendPool) -> Floats:
        opened = [problem.backend_in(backend) for problem in self.problems]

        def line_up(side: int, places: Owners) -> Lineup:
            is_new = np.diff(places, prepend=-1) != 0
            field = Field(self.controllers[side], genomes[side][places[is_new]], opened[side])
            return field, np.cumsum(is_new, dtype=np.intp) - 1

        def play(share: slice) -> Floats:
            lineups = [line_up(side, pairs[share, side]) for side in SIDES]
            return self.game.play(lineups, seeds[share])

        room = min(controller.room for controller in self.controllers)
        return in_shares(play, len(pairs), 1 if any(opened) else backend.jobs, room)

    def facing(self, side: int, best: Sides) -> ControlProblem:
        """Return a side's problem against the other's best, which runs on the model."""
        rival = Field(self.controllers[1 - side], best[1 - side], None)
        scenario = Facing(self.game, side, rival)
        return ControlProblem(self.names[side], scenario, self.controllers[side], self._seed)

    def exhibits(self, best: Sides, backend: BackendPool) -> list[Exhibit]:
        fields = [Field(self.controllers[side], best[side], None) for side in SIDES]
        return self.game.exhibits(fields, self._seed) + [
            replace(exhibit, title=f"{self.names[side].capitalize()}: {_lowered(exhibit.title)}")
            for side in SIDES
            for exhibit in self.facing(side, best).exhibits(best[side][0], backend, 0)
        ]


def _lowered(title: str) -> str:
    return title[:1].lower() + title[1:]
