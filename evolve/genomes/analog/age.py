"""Analog genetic encoding (Mattiussi and Floreano): a circuit as a string of capital letters.

A gene is a token for a kind of part or for a port, then a label for each terminal, ended by TE, and
a value for each parameter, ended by PA. Whatever else the string holds does not code. Terminals are
joined by a resistor that is the smaller the better their labels align, and by a wire at the best.

A gene of kind R holds the tuned value of a resistor. Its one label quotes how the two labels start,
and where their alignment ends.
"""

import functools
from itertools import combinations
from random import Random

from ....sim.spice.circuit import Candidate, Part
from ..age.alignment import align
from ..age.genes import Code, Kind, harmless
from ..age.operators import OPEN, Operators
from .encoding import Origins, rescaled
from .palette import Palette
from .soundness import join, roots

# A resistor is a megohm at a score of ``OPEN``, and falls by equal factors towards an ohm at this.
_WIRE, _KEY = 30, 3


class Age(Operators):
    def __init__(self, palette: Palette) -> None:
        kinds = {
            name: Kind(1 if name == "R" else len(palette.free[name]), offer.ranges)
            for name, offer in palette.stock.items()
        }
        super().__init__(Code(palette.terminals, kinds), [name for name in kinds if name != "R"])
        self._palette = palette
        self._edits += [self._insert_gene, self._relabel] * 4 + [self._delete_gene] * 3
        self._edits += [self._duplicate_gene, self._copy_fragment, self._change_letter]
        self._edits += [self._delete_fragment, self._change_value] * 2
        self._edits += [self._share_fragment] * (3 * ("R" in palette.stock))
        self._developed = functools.lru_cache(1)(self._develop)

    def sample(self, random: Random) -> str:
        genome = self._new_ports(random)
        for _ in range(random.randint(1, 5)):
            genome = random.choice([self._insert_gene] * 2 + [self._share_fragment])(genome, random)
        return genome

    def express(self, genome: str) -> Candidate:
        return self._developed(genome)[0]

    def learn(self, genome: str, pruned: Candidate, origins: Origins, tuned: Candidate) -> str:
        """Write the values back, and shed whatever did not count."""
        expressed, sources = self._developed(genome)
        values = rescaled(expressed, pruned, origins, tuned)
        written = [gene.text for _, gene in self.genes(genome) if not gene.kind]
        for index, labels in enumerate(sources):
            if index in values:
                written.append(self._code.write(expressed[index].kind, labels, values[index]))
        return "".join(written)

    def _develop(self, genome: str) -> tuple[Candidate, list[tuple[str, ...]]]:
        """Return the circuit, and the labels of each part's gene."""
        palette, nodes, wires = self._palette, dict[str, int](), dict[int, int]()
        devices, tuned, links = [], {}, []
        for _, gene in sorted(self.genes(genome), key=lambda placed: placed[1].kind != ""):
            if not gene.kind:
                nodes.setdefault(gene.labels[0], gene.port)
            elif gene.kind == "R":
                tuned[gene.labels[0]] = gene.values
            else:
                first = palette.terminals
                devices.append(
                    (gene, [nodes.setdefault(own, first + len(nodes)) for own in gene.labels])
                )
        for one, other in combinations(sorted(nodes), 2):
            score, end = align(one, other)
            if score >= OPEN:
                key = harmless(one[:_KEY] + other[:_KEY] + one[:end][-_KEY:])
                links.append((score, nodes[one], nodes[other], key))
        links.sort(reverse=True)
        for score, first, second, _ in links:
            if score >= _WIRE and max(roots(wires, (first, second))) >= palette.terminals:
                join(wires, first, second)
        parts = [
            palette.part(gene.kind, roots(wires, pins) if wires else pins, gene.values)
            for gene, pins in devices
        ]
        sources, joined = [gene.labels for gene, _ in devices], set()
        for score, first, second, key in links if "R" in palette.stock else ():
            ends = tuple(sorted(roots(wires, (first, second))))
            if ends[0] != ends[1] and ends not in joined:
                joined.add(ends)
                ohms = 1e6 ** ((_WIRE - score) / (_WIRE - OPEN))
                parts.append(Part("R", ends, tuned.get(key) or palette.within("R", (ohms,))))
                sources.append((key,))
        return tuple(parts), sources

    def _values(self, kind: str, random: Random) -> tuple[float, ...]:
        return self._palette.values(kind, random)
