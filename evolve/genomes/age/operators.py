"""How a string of genes is mutated and crossed, whatever its devices are."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from random import Random

from ..analog.encoding import count_edits
from .genes import Code, Gene, Span, noise

# The least score at which two labels interact, and the length of a new label.
OPEN, WORD = 10, 16


class Operators(ABC):
    """Only the labels of ports and ``devices`` interact. A subclass draws up the ``_edits``."""

    def __init__(self, code: Code, devices: list[str]) -> None:
        self._code, self._devices, self._wired = code, devices, {"", *devices}
        self._edits: list[Callable[[str, Random], str]] = []
        self.genes = functools.lru_cache(64)(code.read)

    def mutate(self, genome: str, random: Random) -> str:
        for _ in range(count_edits(random)):
            if self._terminals(genome):
                genome = random.choice(self._edits)(genome, random)
        return genome

    def cross(self, genome: str, donor: str, random: Random) -> str:
        """Homologous: cut both where they have the same letters. Strangers do not cross."""
        cut = random.randrange(len(genome))
        match = donor.find(genome[cut : cut + WORD])
        return genome if match < 0 else genome[:cut] + donor[match:]

    @abstractmethod
    def _values(self, kind: str, random: Random) -> tuple[float, ...]:
        """Draw the values of a new gene."""

    def _new_ports(self, random: Random) -> str:
        ports = range(self._code.ports)
        return "".join(self._code.port(port, noise(random, WORD)) for port in ports)

    def _terminals(self, genome: str) -> list[tuple[int, Gene]]:
        return [placed for placed in self.genes(genome) if placed[1].kind in self._wired]

    def _two_labels(self, genome: str, random: Random) -> set[Span]:
        return {random.choice(self._labels(genome)) for _ in range(2)}

    def _labels(self, genome: str) -> list[Span]:
        placed = self._terminals(genome)
        return [(at + start, at + stop) for at, gene in placed for start, stop in gene.spans]

    def _some_label(self, genome: str, random: Random) -> str:
        """Every different label is as likely, however often it occurs."""
        genes = [gene for _, gene in self._terminals(genome)]
        return random.choice(list({label: None for gene in genes for label in gene.labels}))

    def _some_device(self, genome: str, random: Random) -> tuple[int, Gene] | None:
        devices = [placed for placed in self.genes(genome) if placed[1].kind in self._devices]
        return random.choice(devices) if devices else None

    def _insert_gene(self, genome: str, random: Random) -> str:
        """Its labels are copies. One may be new, and shared with a terminal or a second gene."""
        new, roll = noise(random, WORD), random.random()
        own, count = ([], 1) if roll < 0.4 else ([new], 2)
        if roll > 0.7 and (placed := self._some_device(genome, random)):
            start, stop = (placed[0] + end for end in random.choice(placed[1].spans))
            own, count, genome = [new, genome[start:stop]], 1, genome[:start] + new + genome[stop:]
        genes = []
        for kind in random.choices(self._devices, k=count) if self._devices else ():
            pins = self._code.kinds[kind].labels
            labels = [*own, *(self._some_label(genome, random) for _ in range(pins - len(own)))]
            if pins > 2 and random.random() < 0.3:
                labels[-1] = labels[0]
            random.shuffle(labels)
            genes.append(self._code.write(kind, labels[:pins], self._values(kind, random)))
        return genome + "".join(genes)

    def _delete_gene(self, genome: str, random: Random) -> str:
        """Sometimes the labels of two of its terminals become one, which closes the gap."""
        if (placed := self._some_device(genome, random)) is None:
            return genome
        at, gene = placed
        lost, kept = random.choices(gene.labels, k=2)
        rest = genome[:at] + genome[at + len(gene.text) :]
        return rest.replace(lost, kept) if len(lost) >= WORD else rest

    def _duplicate_gene(self, genome: str, random: Random) -> str:
        placed = self._some_device(genome, random)
        return self._relabel(genome + placed[1].text, random, placed) if placed else genome

    def _relabel(self, genome: str, random: Random, placed: tuple[int, Gene] | None = None) -> str:
        if (placed := placed or self._some_device(genome, random)) is None:
            return genome
        start, stop = (placed[0] + end for end in random.choice(placed[1].spans))
        return genome[:start] + self._some_label(genome, random) + genome[stop:]

    def _share_fragment(self, genome: str, random: Random) -> str:
        """Give two labels a new fragment in common. One may lose the rest, and hang by it."""
        fragment = noise(random, random.randint(OPEN // 2, OPEN - 1))
        spans = sorted(self._two_labels(genome, random), reverse=True)
        for start, stop in spans:
            is_new = random.random() < 0.15 and (start, stop) == spans[0]
            own = noise(random, WORD) if is_new else genome[start:stop]
            genome = genome[:start] + own + fragment + genome[stop:]
        return genome

    def _copy_fragment(self, genome: str, random: Random) -> str:
        label, at = self._some_label(genome, random), random.choice(self._labels(genome))[1]
        start = random.randint(0, len(label) // 2)
        return genome[:at] + label[start : start + random.randint(1, WORD)] + genome[at:]

    def _delete_fragment(self, genome: str, random: Random) -> str:
        labels = self._labels(genome)
        start, stop = random.choice([s for s in labels if s[1] - s[0] > WORD] or labels)
        at = random.randint(min(start + WORD, stop - 1), stop - 1)
        return genome[:at] + genome[min(at + random.randint(1, WORD), stop) :]

    def _change_letter(self, genome: str, random: Random) -> str:
        """Substitute, insert or delete one, anywhere."""
        at, (lost, gained) = random.randrange(len(genome)), random.choice(((1, 1), (0, 1), (1, 0)))
        return genome[:at] + noise(random, gained) + genome[at + lost :]

    def _change_value(self, genome: str, random: Random) -> str:
        at, gene = random.choice(self.genes(genome))
        values = self._values(gene.kind, random) if gene.values else ()
        text = self._code.write(gene.kind, gene.labels, values) if values else gene.text
        return genome[:at] + text + genome[at + len(gene.text) :]
