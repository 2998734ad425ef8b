"""How analog genetic encoding spells its genes."""

import functools
import math
import re
import string
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

Span = tuple[int, int]

_LETTERS, _LONGEST_LABEL = string.ascii_uppercase, 80
_TO_DIGITS = str.maketrans(_LETTERS, (string.digits * 3)[:26])
# The first ten letters cannot spell a token.
_TO_LETTERS = str.maketrans(string.digits, _LETTERS[:10])
_BEFORE_TOKEN = re.compile("(?=DEV|EXT)")
_RESERVED = re.compile("TE|PA|DEV|EXT")


class Kind(NamedTuple):
    """What a gene of one kind holds: so many labels, and a value in each range."""

    labels: int
    ranges: Sequence[tuple[float, float]]


class Gene(NamedTuple):
    """``kind`` is empty for a ``port``, and ``spans`` place the labels in ``text``."""

    text: str
    kind: str
    port: int
    labels: tuple[str, ...]
    spans: tuple[Span, ...]
    values: tuple[float, ...]


def noise(random: Random, length: int) -> str:
    """Return random letters that spell no token."""
    text = "".join(random.choices(_LETTERS, k=length))
    return noise(random, length) if _RESERVED.search(text) else text


def harmless(text: str) -> str:
    return text.translate(_TO_DIGITS).translate(_TO_LETTERS)


class Code:
    """A value's letters are the digits of a fraction of its range, on a logarithmic scale.

    A token is followed by so many ``digits``, which number the port or the kind.
    """

    def __init__(self, ports: int, kinds: Mapping[str, Kind], digits: int = 2) -> None:
        self.ports, self.kinds, self._names, self._digits = ports, kinds, list(kinds), digits
        self._token = re.compile(f"(DEV|EXT)([A-Z]{{{digits}}})")
        self._gene = functools.lru_cache(4096)(self._read_gene)

    def read(self, genome: str) -> list[tuple[int, Gene]]:
        """Return each whole gene, and where it starts."""
        genes, at = [], 0
        for stretch in _BEFORE_TOKEN.split(genome):
            if gene := self._gene(stretch):
                genes.append((at, gene))
            at += len(stretch)
        return genes

    def port(self, port: int, label: str) -> str:
        return f"EXT{self._spelt(port)}{label}TE"

    def write(self, kind: str, labels: Sequence[str], values: Sequence[float]) -> str:
        text = f"DEV{self._spelt(self._names.index(kind))}{'TE'.join(labels)}TE"
        for value, (low, high) in zip(values, self.kinds[kind].ranges, strict=True):
            share = math.log(value / low) / math.log(high / low) if high > low else 0.0
            text += f"{min(max(share, 0), 0.999999):.6f}"[2:].translate(_TO_LETTERS) + "PA"
        return text

    def _spelt(self, number: int) -> str:
        return f"{number:0{self._digits}}".translate(_TO_LETTERS)

    def _read_gene(self, stretch: str) -> Gene | None:
        token = self._token.match(stretch)
        if token is None:
            return None
        number, is_port = int(token[2].translate(_TO_DIGITS)), token[1] == "EXT"
        if number >= (self.ports if is_port else len(self.kinds)):
            return None
        kind = "" if is_port else self._names[number]
        count, ranges = self.kinds[kind] if kind else Kind(1, ())
        spans, at = [], token.end()
        for ending in ["TE"] * count + ["PA"] * len(ranges):
            if (end := stretch.find(ending, at)) < 0:
                return None
            spans.append((at, end))
            at = end + len(ending)
        words = [stretch[start:stop][:_LONGEST_LABEL] for start, stop in spans]
        values = [
            low * (high / low) ** float(f"0.{word.translate(_TO_DIGITS)}0")
            for word, (low, high) in zip(words[count:], ranges, strict=True)
        ]
        labels = tuple(words[:count])
        return Gene(stretch[:at], kind, number, labels, tuple(spans[:count]), tuple(values))
