"""A genome of two chromosomes: one of any kind, and real numbers that describe a body."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .encoding import Encoding, Floats, Genomes, Mutation
from .vectors import Reals

# So many of a mutant's body genes change, on average.
_BODY_MUTATIONS = 0.5


class Embodied(Encoding):
    """A row is the ``brain``'s genes and then the ``body``'s. A search's keys are for the brain."""

    kind = "a controller and a body"
    dtype = np.float64

    def __init__(self, brain: Encoding, body: Reals) -> None:
        self.brain, self.body = brain, body
        self.width, self.loci = brain.width + body.width, brain.loci
        self.mutations, self.crossovers = brain.mutations, brain.crossovers

    def brains(self, genomes: Genomes) -> Genomes:
        """Return a copy, as the brain's own encoding has it."""
        return genomes[..., : self.brain.width].astype(self.brain.dtype, order="C")

    def bodies(self, genomes: Genomes) -> Floats:
        """Return a view."""
        return genomes[..., self.brain.width :]

    def sample(self, count: int, random: Generator) -> Genomes:
        return np.hstack([self.brain.sample(count, random), self.body.sample(count, random)])

    def mutate(
        self, genomes: Genomes, random: Generator, how: Mutation, strengths: Floats | None = None
    ) -> None:
        brains = self.brains(genomes)
        self.brain.mutate(brains, random, how, strengths)
        genomes[:, : self.brain.width] = brains
        self.mutate_bodies(genomes, random)

    def mutate_bodies(self, genomes: Genomes, random: Generator) -> None:
        how = Mutation("gaussian", _BODY_MUTATIONS / self.body.width, at_least_one=False)
        self.body.mutate(self.bodies(genomes), random, how)

    def cross(
        self, first: Genomes, second: Genomes, random: Generator, kind: str, points: int
    ) -> None:
        ones, others = self.brains(first), self.brains(second)
        self.brain.cross(ones, others, random, kind, points)
        first[:, : self.brain.width], second[:, : self.brain.width] = ones, others
        self.body.cross(self.bodies(first), self.bodies(second), random, "one-point", 1)

    def express(self, genomes: Genomes) -> Sequence[Any] | NDArray[Any]:
        return list(
            zip(self.brain.express(self.brains(genomes)), self.bodies(genomes), strict=True)
        )

    def is_legal(self, genomes: Genomes) -> bool:
        with np.errstate(invalid="ignore"):
            brains = self.brains(genomes)
        is_whole = np.array_equal(brains, genomes[:, : self.brain.width])
        return is_whole and self.brain.is_legal(brains) and self.body.is_legal(self.bodies(genomes))

    def scaled(self, genomes: Genomes) -> Floats:
        parts = self.brain.scaled(self.brains(genomes)), self.body.scaled(self.bodies(genomes))
        return np.hstack(parts)
