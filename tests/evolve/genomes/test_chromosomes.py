"""A body's genes beside a controller's."""

import numpy as np
import pytest

from evohw.evolve.genomes.chromosomes import Embodied
from evohw.evolve.genomes.encoding import Mutation
from evohw.evolve.genomes.strings import Strings
from evohw.evolve.genomes.vectors import Bits, Reals

BODY = Reals(3, [-90, 0, 5], [90, 1, 6])


@pytest.mark.parametrize(
    "brain", [Bits(20), Reals(7, -1, 1), Strings(4, max_length=9)], ids=lambda brain: brain.kind
)
def test_both_chromosomes_vary_and_stay_legal(brain):
    encoding, random = Embodied(brain, BODY), np.random.default_rng(1)
    before = encoding.sample(200, random)
    crossed, mutated = before.copy(), before.copy()
    encoding.cross(crossed[:100], crossed[100:], random, brain.crossovers[-1], 2)
    encoding.mutate(mutated, random, Mutation(brain.mutations[0], 1 / brain.loci))
    for after in (crossed, mutated):
        assert encoding.is_legal(after)
        for part in (encoding.brains, encoding.bodies):
            assert (part(after) != part(before)).any(axis=1).mean() > 0.25
    pools = (np.sort(encoding.bodies(genomes), axis=0) for genomes in (before, crossed))
    assert np.array_equal(*pools)


@pytest.mark.parametrize(("place", "gene"), [(0, 0.5), (0, 256), (0, np.nan), (-1, 7)])
def test_a_stored_row_that_is_no_genome_is_refused(place, gene):
    encoding = Embodied(Bits(20), BODY)
    rows = encoding.sample(1, np.random.default_rng(1))
    rows[0, place] = gene
    with pytest.raises(ValueError, match="not the task's genomes"):
        encoding.checked(rows)
