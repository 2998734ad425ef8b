"""What a task supplies so that two populations can compete in it."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends import BackendPool
from ..exhibits import Exhibit
from ..genome import AnyGenome, ValueGenome, restore_genome
from ..genomes.encoding import Floats, Genomes
from ..tasks.problem import Problem

# A batch of genomes for each side.
Sides = tuple[Genomes, Genomes]
# A row for each bout: the place of each side's genome in its batch.
Pairs = NDArray[np.intp]
Seeds = NDArray[np.int64]

SIDES = 0, 1
_PAIR = "pair"


class Contest(ABC):
    """Each side has a problem, which is noisy and bears its name.

    A problem gives its side's genome and usual search. Its only objective is its first measure,
    which is the score in a bout.
    """

    problems: tuple[Problem, Problem]

    @abstractmethod
    def play(self, genomes: Sides, pairs: Pairs, seeds: Seeds, backend: BackendPool) -> Floats:
        """Return the first side's score in each bout, from 0 to 1. The second has the rest."""

    def exhibits(self, best: Sides, backend: BackendPool) -> list[Exhibit]:
        """Return the task's own pictures of one genome of each side."""
        return []

    @property
    def names(self) -> list[str]:
        return [problem.name for problem in self.problems]

    def stored(self, best: Sides) -> ValueGenome:
        """Return one genome of each side as one result. ``parted`` takes it apart again."""
        parts = [self.problems[side].stored(best[side][0]) for side in SIDES]
        text = "; ".join(f"{self.names[side]}: {parts[side].text}" for side in SIDES)
        return ValueGenome(_PAIR, text, [part.record() for part in parts])


def parted(genome: AnyGenome) -> list[AnyGenome]:
    records: Any = isinstance(genome, ValueGenome) and genome.kind == _PAIR and genome.genes
    if not records or len(records) != len(SIDES):
        raise ValueError("the genome is not a pair")
    return [restore_genome(record) for record in records]


def scores_of(side: int, results: Floats) -> Floats:
    return 1 - results if side else results


def every_pair(first: NDArray[np.intp], second: NDArray[np.intp]) -> Pairs:
    return np.column_stack([first.repeat(len(second)), np.tile(second, len(first))])
