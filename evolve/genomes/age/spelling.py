"""A network's string of letters, as a population search holds it."""

import string
from functools import cached_property
from random import Random
from typing import Any

import numpy as np
from numpy.random import Generator

from ..encoding import Floats, Genomes, Mutation, count_edits, draw_seed
from ..sequences import Sequences
from .neurons import Neurons

_LETTERS_A_PORT, _LETTERS_A_NEURON, _MOST_EDITS = 48, 160, 16
_A = ord("A")


class SpeltNetworks(Sequences):
    """Up to so many ``hidden`` neurons are expressed. A child that is too long is its parent."""

    kind = "letters"
    mutations, crossovers, symbols = ("mixed",), ("homologous",), len(string.ascii_uppercase)

    def __init__(self, sensors: int, motors: int, hidden: int, *, recurrent: bool) -> None:
        self._shape = sensors, motors, hidden, recurrent
        self.width = 1 + _LETTERS_A_PORT * (sensors + 1) + _LETTERS_A_NEURON * (motors + hidden)

    @cached_property
    def _neurons(self) -> Neurons:
        return Neurons(*self._shape)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_neurons"}

    def sample(self, count: int, random: Generator) -> Genomes:
        genomes, own = np.zeros((count, self.width), np.int32), Random(draw_seed(random))
        self.write(genomes, [self._neurons.sample(own)[: self.width - 1] for _ in range(count)])
        return genomes

    def mutate(
        self, genomes: Genomes, random: Generator, how: Mutation, strengths: Floats | None = None
    ) -> None:
        edits = count_edits(len(genomes), random, how, strengths, _MOST_EDITS)
        texts, own = self.express(genomes), Random(draw_seed(random))
        for place in np.arange(len(texts)).repeat(edits).tolist():
            texts[place] = self._neurons.mutate(texts[place], own)
        self.write(genomes, texts)

    def cross(
        self, first: Genomes, second: Genomes, random: Generator, kind: str, points: int
    ) -> None:
        texts, own = (self.express(first), self.express(second)), Random(draw_seed(random))
        for genomes, (ones, donors) in ((first, texts), (second, texts[::-1])):
            pairs = zip(ones, donors, strict=True)
            self.write(genomes, [a and self._neurons.cross(a, b, own) for a, b in pairs])

    def express(self, genomes: Genomes) -> list[str]:
        lengths = genomes[:, 0].tolist()
        step = max(lengths, default=0)
        text = (genomes[:, 1 : 1 + step].astype(np.uint8) + _A).tobytes().decode("ascii")
        return [text[row * step : row * step + length] for row, length in enumerate(lengths)]

    def write(self, genomes: Genomes, texts: list[str]) -> None:
        for row, text in zip(genomes, texts, strict=True):
            if len(text) < self.width:
                row[len(text) + 1 : row[0] + 1] = 0
                row[0], row[1 : len(text) + 1] = len(text), np.frombuffer(text.encode(), "u1") - _A

    def links(self, genomes: Genomes) -> Genomes:
        """Return the rows of ``sim.networks.wired``."""
        lists = [self._neurons.links(text) for text in self.express(genomes)]
        rows = np.zeros((len(lists), 1 + max(map(len, lists))), np.int32)
        for row, links in zip(rows, lists, strict=True):
            row[0], row[1 : len(links) + 1] = len(links), links
        return rows

    def count_distinct(self, genomes: Genomes) -> int:
        return len({g.text for text in self.express(genomes) for _, g in self._neurons.genes(text)})
