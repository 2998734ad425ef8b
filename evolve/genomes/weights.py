"""Real numbers of which some are a network's weights, so that mutation can also take them away."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from .encoding import Floats, Genomes, Mutation
from .vectors import Bits, Reals

PRUNING = "pruning"
_SYNAPSES_CUT, _SOURCE_CHANCE, _REGROWTH_CHANCE = 1.0, 0.1, 0.25


class Weights(Reals):
    """``sources`` has, for each locus, the source whose weight it is, or -1 if it is no weight.

    ``density`` is the share of the weights that are drawn for the first genomes. The rest are 0.
    ``as_bits`` is the setting that gives the same network a genome of bits.
    """

    mutations = ("gaussian", PRUNING, "multiscale", "polynomial", "point")
    crossovers = ("two-point", "one-point", "n-point", "uniform", "sbx", "arithmetic")
    as_bits = "controller.weight_bits=1"

    def __init__(
        self, low: ArrayLike, high: ArrayLike, sources: NDArray[np.intp], density: float = 1.0
    ) -> None:
        super().__init__(len(sources), low, high)
        self._sources, self._density = sources, density

    def sample(self, count: int, random: Generator) -> Genomes:
        genomes = super().sample(count, random)
        if self._density < 1:
            genomes[(random.random(genomes.shape) >= self._density) & (self._sources >= 0)] = 0
        return genomes

    def mutate(
        self, genomes: Genomes, random: Generator, how: Mutation, strengths: Floats | None = None
    ) -> None:
        """Pruning spares most weights that are 0, and clears a few more, or all of one source."""
        if how.kind != PRUNING:
            super().mutate(genomes, random, how, strengths)
            return
        count, is_weight = len(genomes), self._sources >= 0
        absent = (genomes == 0) & is_weight
        super().mutate(genomes, random, how._replace(kind="gaussian"), strengths)
        draws, shares = (
            random.random(genomes.shape),
            1 / np.maximum(1, (is_weight & ~absent).sum(1)),
        )
        genomes[absent & (draws < 1 - _REGROWTH_CHANCE)] = 0
        genomes[is_weight & (draws < _SYNAPSES_CUT * shares[:, None])] = 0
        chosen = random.integers(self._sources.max(initial=0) + 1, size=count)
        is_cut = random.random(count) < _SOURCE_CHANCE
        genomes[is_cut[:, None] & (self._sources == chosen[:, None])] = 0


class SignedBits(Bits):
    """Each of some ``Weights`` as a sign and then a strength, whose highest bit is first.

    A strength of 0 is the middle of the range, so no synapse. A sign alone has the full strength.
    """

    kind = "signed bits"

    def __init__(self, weights: Weights, bits: int) -> None:
        super().__init__(weights.width * bits)
        self._weights, self._bits = weights, bits

    def sample(self, count: int, random: Generator) -> Genomes:
        fields = super().sample(count, random).reshape(count, -1, self._bits)
        fields[self._weights.sample(count, random) == 0, 1:] = 0
        return fields.reshape(count, self.width)

    def express(self, genomes: Genomes) -> Floats:
        shares = signed_shares(genomes.reshape(len(genomes), self._weights.width, self._bits))
        return self._weights.unscaled((1 + shares) / 2)

    def genes(self, genome: Genomes) -> list[int]:
        return list(genome.tolist())


def signed_shares(fields: Genomes) -> Floats:
    """Read the last axis as a sign and a strength, which together go from -1 to 1."""
    places = 1 << np.arange(fields.shape[-1] - 1)[::-1]
    strengths = fields[..., 1:] @ places / places.sum() if len(places) else 1.0
    return np.asarray(np.where(fields[..., 0], -strengths, strengths))
