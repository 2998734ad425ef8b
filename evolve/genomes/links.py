"""A network as a list of links, whose length changes a little at a time (Harvey's SAGA).

A link is one symbol, and a genome has them in order, so by their targets. A hidden node exists
while it has a link.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...base.kernel import kernel, signed, subroutine
from ...base.streams import Stream, below, open_stream
from .encoding import Floats, Genomes, Mutation, count_edits, draw_seed
from .sequences import Sequences, count_different

LEVELS = 64
_EDITS = ("mixed", "strength", "rewiring", "add-link", "remove-link", "add-node", "remove-node")
_MIXED, _STRENGTH, _REWIRING, _ADD_LINK, _REMOVE_LINK, _ADD_NODE, _REMOVE_NODE = range(len(_EDITS))
_MIX = np.repeat(np.arange(len(_EDITS)), [0, 6, 4, 5, 3, 1, 1])
# One new link in so many is a veto, and one mutation in so many is followed by another.
_VETO_ODDS, _ENCORE_ODDS = 3, 3
_FIRST_EDITS = 3


class Shape(NamedTuple):
    """The sources are the ``inputs`` and then the ``nodes``, of which the ``outputs`` are first."""

    inputs: int
    outputs: int
    nodes: int
    delays: int


class Links(Sequences):
    """A random genome has about three links for each output."""

    kind = "links"
    mutations, crossovers = _EDITS, ("one-point",)

    def __init__(self, shape: Shape, most: int) -> None:
        self.shape, self.width = shape, most + 1
        self._radices = shape.nodes, shape.inputs + shape.nodes, 2, shape.delays, LEVELS
        self.symbols = int(np.prod(self._radices, dtype=object))

    def fields(self, symbols: Genomes) -> tuple[NDArray[np.intp], ...]:
        """Return each link's target, source, whether it vetoes, its delay less 1, and its level."""
        return np.unravel_index(symbols, self._radices)

    def sample(self, count: int, random: Generator) -> Genomes:
        genomes, links = np.zeros((count, self.width), np.int32), _FIRST_EDITS * self.shape.outputs
        self._edit(genomes, random, _ADD_NODE, random.integers(_FIRST_EDITS, size=count))
        self._edit(genomes, random, _ADD_LINK, random.integers(links // 2, links + 1, count))
        return genomes

    def mutate(
        self, genomes: Genomes, random: Generator, how: Mutation, strengths: Floats | None = None
    ) -> None:
        edits = count_edits(len(genomes), random, how, strengths, self.width)
        edits *= random.geometric(1 - 1 / _ENCORE_ODDS, len(genomes))
        self._edit(genomes, random, _EDITS.index(how.kind), edits)

    def cross(
        self, first: Genomes, second: Genomes, random: Generator, kind: str, points: int
    ) -> None:
        """Cut both at the same link, where each child's length stays within 1 of its parents'."""
        both, side = np.hstack([first[:, 1:], second[:, 1:]]), self.width - 1
        is_second, last = np.arange(2 * side) >= side, self.symbols
        lengths = np.where(is_second, second[:, :1], first[:, :1])
        both = np.where(np.arange(2 * side) % side < lengths, both, last)
        order = np.argsort(both, axis=1, kind="stable")
        merged, is_second = np.take_along_axis(both, order, 1), is_second[order]
        # A cut after each of the merged links, but never between those that join the same ends.
        ends = merged // (self.shape.delays * LEVELS)
        is_cut = np.diff(ends, append=last) > 0
        lead = np.cumsum(np.where(is_second, -1, 1) * (merged < last), axis=1)
        is_cut &= (lead >= np.minimum(lead[:, -1:], 0) - 1) & (
            lead <= np.maximum(lead[:, -1:], 0) + 1
        )
        is_cut &= np.maximum(second[:, :1] + lead, first[:, :1] - lead) <= side
        cuts = (is_cut * (1 + random.random(is_cut.shape))).argmax(axis=1)
        cuts = np.where(is_cut.any(axis=1), cuts, 2 * side)
        goes_first = (np.arange(2 * side) <= cuts[:, None]) != is_second
        for child, is_its in ((first, goes_first), (second, ~goes_first)):
            links = np.sort(np.where(is_its, merged, last), axis=1)[:, :side]
            child[:, 0], child[:, 1:] = (links < last).sum(axis=1), links * (links < last)

    def express(self, genomes: Genomes) -> Sequence[Any]:
        return [row[1 : row[0] + 1].astype(np.int64) for row in genomes]

    def is_legal(self, genomes: Genomes) -> bool:
        is_inside = np.arange(2, self.width) <= genomes[:, :1]
        return super().is_legal(genomes) and not (is_inside & (np.diff(genomes[:, 1:]) < 0)).any()

    def count_distinct(self, genomes: Genomes) -> int:
        return count_different(genomes[:, 1:][np.arange(1, self.width) <= genomes[:, :1]])

    def _edit(self, genomes: Genomes, random: Generator, kind: int, edits: NDArray[Any]) -> None:
        links = np.stack(self.fields(genomes[:, 1:]), axis=2)
        lengths, nodes = genomes[:, 0].astype(np.int64), np.zeros(self.shape.nodes, np.int64)
        stream = np.zeros(1, np.uint64)
        _mutate(links, lengths, edits, kind, self.shape, draw_seed(random), stream, nodes)
        is_inside = np.arange(self.width - 1) < lengths[:, None]
        symbols = np.ravel_multi_index(tuple(np.moveaxis(links, 2, 0)), self._radices)
        genomes[:, 0] = lengths
        genomes[:, 1:] = np.sort(np.where(is_inside, symbols, self.symbols), axis=1) * is_inside


_TARGET, _SOURCE, _VETO, _DELAY, _LEVEL = range(5)
Table = NDArray[np.int64]


@subroutine
def _list_nodes(links: Table, length: int, shape: Shape, nodes: Table) -> int:
    """Put the nodes that exist first in ``nodes``, then one that does not, and count the former."""
    for node in range(shape.nodes):
        nodes[node] = node < shape.outputs
    for place in range(length):
        nodes[links[place, _TARGET]] = 1
        nodes[max(links[place, _SOURCE] - shape.inputs, 0)] = 1
    count, vacant = 0, 0
    for node in range(shape.nodes):
        if nodes[node]:
            nodes[count], count = node, count + 1
        else:
            vacant = vacant or node
    if vacant:
        nodes[count] = vacant
    return count


@subroutine
def _draw(field: int, shape: Shape, nodes: Table, count: int, stream: Stream) -> int:
    if field == _TARGET:
        return signed(nodes[below(stream, count)])
    if field == _SOURCE:
        # Outputs and inputs differ in number from task to task, so each kind has its own share.
        is_input = below(stream, 3) > 0
        return (
            below(stream, shape.inputs) if is_input else shape.inputs + nodes[below(stream, count)]
        )
    if field == _VETO:
        return signed(below(stream, _VETO_ODDS) == 0)
    return below(stream, shape.delays if field == _DELAY else LEVELS)


@kernel
def _mutate(
    genomes: Table,
    lengths: Table,
    edits: Table,
    kind: int,
    shape: Shape,
    seed: int,
    stream: Stream,
    nodes: Table,
) -> None:
    """An edit for which there is no room, or no part, changes a link's strength or adds one."""
    for index in range(len(genomes)):
        open_stream(stream, seed, 0, index)
        links, length = genomes[index], lengths[index]
        for _ in range(edits[index]):
            edit = _MIX[below(stream, len(_MIX))] if kind == _MIXED else kind
            count, place = _list_nodes(links, length, shape, nodes), below(stream, length)
            added = 2 if edit == _ADD_NODE and count < shape.nodes else edit == _ADD_LINK
            added = added if length else max(added, 1)
            if added and length + added <= len(links):
                for new in range(length, length + added):
                    for field in range(5):
                        links[new, field] = _draw(field, shape, nodes, count, stream)
                if added == 2:
                    links[length, _TARGET], links[length, _VETO] = nodes[count], 0
                    links[length + 1, _SOURCE] = shape.inputs + nodes[count]
                length += added
            elif edit == _REMOVE_LINK or (edit == _REMOVE_NODE and count > shape.outputs):
                node = nodes[count - 1 - below(stream, count - shape.outputs)]
                for at in range(length - 1, -1, -1):
                    is_its = links[at, _TARGET] == node or links[at, _SOURCE] == shape.inputs + node
                    if at == place if edit == _REMOVE_LINK else is_its:
                        length -= 1
                        for field in range(5):
                            links[at, field] = links[length, field]
            elif edit == _REWIRING:
                field = below(stream, _LEVEL)
                links[place, field] = _draw(field, shape, nodes, count, stream)
            else:
                # Each size of step is as likely as twice that size. It turns round at an end.
                step = (1 + below(stream, 2 << below(stream, 5))) * (2 * below(stream, 2) - 1)
                level = links[place, _LEVEL]
                links[place, _LEVEL] = level + step if 0 <= level + step < LEVELS else level - step
        lengths[index] = length
