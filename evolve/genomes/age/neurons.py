"""Neurons as the devices of analog genetic encoding (Dürr, Mattiussi and Floreano, 2006).

Each sensor and the bias is a port with one label. A neuron has a gain, and labels for its output,
its exciting input and its inhibiting input. The better an output aligns with an input, the
stronger the synapse. The first neurons drive the motors.
"""

import functools
from random import Random

from ....sim.networks.wired import UNIT, ZERO
from .alignment import align
from .genes import Code, Gene, Kind, Span, noise
from .operators import OPEN, WORD, Operators

_NEURON, _GAINS = "neuron", (0.25, 8.0)
# The strength of a synapse at the score ``OPEN``, and its factor for each further point.
_WEAKEST, _FACTOR = 0.15, 1.17
_MOST_FIRST_SYNAPSES = 8


class Neurons(Operators):
    def __init__(self, sensors: int, motors: int, hidden: int, recurrent: bool) -> None:
        code = Code(sensors + 1, {_NEURON: Kind(3, [_GAINS])}, len(str(sensors)))
        super().__init__(code, [_NEURON])
        self._motors, self._most, self._recurrent = motors, motors + hidden, recurrent
        self._edits += [self._tune_synapse] * 16 + [self._add_synapse, self._tune_gain] * 6
        self._edits += [self._delete_gene] * 4 + [self._change_letter, self._delete_fragment] * 2
        self._edits += [self._insert_gene, self._duplicate_gene, self._relabel, self._change_value]
        self._edits += [self._share_fragment, self._copy_fragment]
        self.links = functools.lru_cache(1024)(self._develop)

    def sample(self, random: Random) -> str:
        """Return the motors' neurons alone, with a few synapses each."""
        genome = self._new_ports(random)
        for _ in range(self._motors):
            genome += self._code.write(_NEURON, [noise(random, WORD), "", ""], (1.0,))
        for _ in range(self._motors * min(2 * self._code.ports, _MOST_FIRST_SYNAPSES)):
            genome = self._add_synapse(genome, random)
        return genome

    def _develop(self, genome: str) -> list[int]:
        """Return the links of a row of ``sim.networks.wired``."""
        genes, ports = [gene for _, gene in self.genes(genome)], self._code.ports
        neurons = [gene for gene in genes if gene.kind][: self._most]
        outputs = sorted({g.port: g.labels[0] for g in reversed(genes) if not g.kind}.items())
        outputs += enumerate((gene.labels[0] for gene in neurons), ports)
        links: list[int] = []
        for target, neuron in enumerate(neurons, ports):
            (_, exciting, inhibiting), gain = neuron.labels, UNIT * neuron.values[0]
            for source, label in outputs:
                strength = _strength(label, exciting, inhibiting)
                if strength and (self._recurrent or not ports <= source <= target):
                    links += target, source, min(max(ZERO + int(gain * strength), 0), 2 * ZERO), 1
        return links

    def _values(self, kind: str, random: Random) -> tuple[float, ...]:
        return (_GAINS[0] * (_GAINS[1] / _GAINS[0]) ** random.random(),)

    def _two_labels(self, genome: str, random: Random) -> set[Span]:
        """Only an output and an input interact."""
        return set(self._some_pair(genome, random) or super()._two_labels(genome, random))

    def _some_pair(self, genome: str, random: Random) -> tuple[Span, Span] | None:
        if (neuron := self._some_device(genome, random)) is None:
            return None
        return _span(random.choice(self.genes(genome)), 0), _span(neuron, random.randint(1, 2))

    def _add_synapse(self, genome: str, random: Random) -> str:
        """Copy a piece of an output's label to the end of an input's."""
        if (pair := self._some_pair(genome, random)) is None:
            return genome
        label, at = genome[slice(*pair[0])], pair[1][1]
        return genome[:at] + label[: random.randint(OPEN // 2, WORD - 2)] + genome[at:]

    def _tune_synapse(self, genome: str, random: Random) -> str:
        """Where an input stops aligning with an output, it gains a letter of that, or loses one."""
        if (neuron := self._some_device(genome, random)) is None:
            return genome
        synapses = [
            (gene.labels[0], side)
            for _, gene in self.genes(genome)
            for side in (1, 2)
            if align(neuron[1].labels[side], gene.labels[0])[0] >= OPEN
        ]
        if not synapses:
            return self._add_synapse(genome, random)
        output, side = random.choice(synapses)
        own = neuron[1].labels[side]
        at, end = _span(neuron, side)[0] + align(own, output)[1], align(output, own)[1]
        if random.random() < 0.5:
            return genome[: at - 1] + genome[at:]
        return genome[:at] + output[end : end + 1] + genome[at:]

    def _tune_gain(self, genome: str, random: Random) -> str:
        if (placed := self._some_device(genome, random)) is None:
            return genome
        at, gene = placed
        text = self._code.write(_NEURON, gene.labels, [gene.values[0] * 2 ** random.gauss(0, 0.3)])
        return genome[:at] + text + genome[at + len(gene.text) :]


def _span(placed: tuple[int, Gene], label: int) -> Span:
    start, stop = placed[1].spans[label]
    return placed[0] + start, placed[0] + stop


@functools.lru_cache(1 << 16)
def _strength(output: str, exciting: str, inhibiting: str) -> float:
    more, less = align(exciting, output)[0] - OPEN, align(inhibiting, output)[0] - OPEN
    return _WEAKEST * (_FACTOR**more * (more >= 0) - _FACTOR**less * (less >= 0))
