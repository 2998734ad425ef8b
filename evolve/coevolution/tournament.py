"""The master tournament, in which each champion plays every opposing one, earlier and later."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..course import State
from ..genomes.encoding import Floats
from .contest import SIDES, Pairs, Seeds, every_pair, scores_of
from .settings import MOST_REPLAYS

_MOST_CHAMPIONS, _FEWEST_FOR_A_TREND, _STANDARD_ERRORS = 128, 10, 2


class Tournament(NamedTuple):
    """``results`` has the first side's mean scores: a row for each of its champions."""

    generations: int
    results: Floats

    @classmethod
    def empty(cls) -> Self:
        return cls(0, np.zeros((0, 0)))

    @classmethod
    def restored(cls, state: State, most_generations: int) -> Self:
        generations, results = int(state["master.generations"]), state["master.results"]
        if not 0 <= generations <= most_generations:
            raise ValueError("a counter is out of range")
        if results.shape != (len(_entrants(generations)),) * 2:
            raise ValueError("the tournament has the wrong shape")
        return cls(generations, results.astype(float))

    def save(self) -> State:
        return {"master.generations": np.array(self.generations), "master.results": self.results}

    @property
    def entrants(self) -> NDArray[np.intp]:
        """The generations whose champions take part, from 0."""
        return _entrants(self.generations)

    def extended(
        self, generations: int, bouts: int, key: int, play: Callable[[Pairs, Seeds], Floats]
    ) -> "Tournament":
        """Play the bouts that are missing. Their seeds do not depend on when that is done."""
        entrants = _entrants(generations)
        kept = np.flatnonzero(np.isin(self.entrants, entrants))
        results = np.full((len(entrants),) * 2, np.nan)
        results[: len(kept), : len(kept)] = self.results[np.ix_(kept, kept)]
        if (is_missing := np.isnan(results)).any():
            pairs = every_pair(entrants, entrants)[is_missing.ravel()]
            meetings = pairs[:, 0] << 40 ^ pairs[:, 1] * MOST_REPLAYS
            seeds = key ^ (meetings[:, None] + np.arange(bouts)).ravel()
            results[is_missing] = play(pairs.repeat(bouts, 0), seeds).reshape(-1, bouts).mean(1)
        return Tournament(generations, results)

    def means(self, side: int) -> Floats:
        """Return the master score of each of a side's champions."""
        return np.asarray(scores_of(side, self.results).mean(axis=1 - side))

    def winner(self, side: int) -> int:
        return int(self.entrants[self.means(side).argmax()])

    def progress(self) -> float:
        """Return the rise that is fairly sure on both sides, or NaN if it is too soon to say."""
        if len(self.results) < _FEWEST_FOR_A_TREND:
            return np.nan
        rises = (fit_rise(self.means(side)) for side in SIDES)
        return min(rise - _STANDARD_ERRORS * error for rise, error in rises)


def fit_rise(curve: Floats) -> tuple[float, float]:
    """Return how far a fitted line rises from end to end, and the standard error of that."""
    line, covariance = np.polyfit(np.linspace(0, 1, len(curve)), curve, 1, cov=True)
    return float(line[0]), float(np.sqrt(covariance[0, 0]))


def _entrants(generations: int) -> NDArray[np.intp]:
    """Of a long run, every second champion takes part, or every fourth, and so on."""
    return np.arange(0, generations, 1 << (max(generations - 1, 0) // _MOST_CHAMPIONS).bit_length())
