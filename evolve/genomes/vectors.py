"""Genomes of a fixed length whose loci are independent: bits, integers and real numbers."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from ...base.errors import InputError
from .encoding import Encoding, Floats, Genomes, Mutation, check_length

Places = NDArray[np.intp]

# The distribution indices of Deb's operators, as NSGA-II is usually run.
_SBX_INDEX, _POLYNOMIAL_INDEX = 15.0, 20.0
_DECADES = 5.0
_MOST_INTEGER, _MOST_REAL = 500_000_000, 1e100


class _Vector(Encoding):
    crossovers: tuple[str, ...] = ("two-point", "one-point", "n-point", "uniform")

    def __init__(self, length: int, low: ArrayLike, high: ArrayLike, most: float) -> None:
        self.width = self.loci = check_length(f"the length of {self.kind}", length)
        try:
            ends = np.array([np.broadcast_to(end, length) for end in (low, high)], np.float64)
        except ValueError as error:
            raise InputError(f"low and high must each be one number, or {length}") from error
        if not ((np.abs(ends) <= most).all() and (ends[0] <= ends[1]).all()):
            raise InputError(f"low must not exceed high, and both must lie within ±{most:g}")
        self.low, self.high = ends.astype(self.dtype)
        if not np.array_equal(ends, [self.low, self.high]):
            raise InputError("low and high must be whole numbers; for others, use Reals")
        self.span = self.high - self.low

    @cached_property
    def _tails(self) -> NDArray[np.bool_]:
        """Row i marks the loci from i on. The rows overlap in memory."""
        return sliding_window_view(np.arange(2 * self.width) >= self.width, self.width)[::-1]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tails"}

    def mutate(
        self, genomes: Genomes, random: Generator, how: Mutation, strengths: Floats | None = None
    ) -> None:
        rows, loci = self._choose_loci(len(genomes), random, how, strengths)
        genomes[rows, loci] = self._altered(genomes[rows, loci], loci, random, how.kind, how.step)

    def cross(
        self, first: Genomes, second: Genomes, random: Generator, kind: str, points: int
    ) -> None:
        if kind == "uniform":
            swapped = random.integers(2, size=first.shape, dtype=np.bool_)
        else:
            cuts = {"one-point": 1, "two-point": 2}.get(kind, points)
            places = 1 + (random.random((cuts, len(first))) * (self.width - 1)).astype(np.intp)
            swapped = self._tails[places[0]]
            for more in places[1:]:
                swapped ^= self._tails[more]
        # Swapping the bits of each number is several times quicker than choosing by a mask.
        ones, others = (genomes.view(f"u{genomes.itemsize}") for genomes in (first, second))
        difference = (ones ^ others) * swapped
        ones ^= difference
        others ^= difference

    def express(self, genomes: Genomes) -> NDArray[Any]:
        # Sums of narrow integers would wrap round in a user's code.
        return genomes.astype(np.int64)

    def is_legal(self, genomes: Genomes) -> bool:
        return bool(((self.low <= genomes) & (genomes <= self.high)).all())

    def scaled(self, genomes: Genomes) -> Floats:
        return np.asarray((genomes - self.low) / np.where(self.span, self.span, 1))

    def _choose_loci(
        self, count: int, random: Generator, how: Mutation, strengths: Floats | None
    ) -> tuple[Places, Places]:
        """Draw only the loci that change, since they are few."""
        total, rate = count * self.width, how.rate
        if strengths is not None:
            rates = np.minimum(rate * strengths, 1.0)
            rate = rates.max(initial=0.0)
        places = random.choice(total, random.binomial(total, rate), replace=False, shuffle=False)
        if strengths is not None:
            places = places[random.random(len(places)) * rate < rates[places // self.width]]
        if how.at_least_one:
            spared = np.flatnonzero(np.bincount(places // self.width, minlength=count) == 0)
            more = spared * self.width + (random.random(len(spared)) * self.width).astype(np.intp)
            places = np.concatenate([places, more])
        return np.divmod(places, self.width)

    @abstractmethod
    def _altered(
        self, values: NDArray[Any], loci: Places, random: Generator, kind: str, step: Any
    ) -> NDArray[Any]: ...


class Integers(_Vector):
    """Whole numbers from ``low`` to ``high``, both included. Each end may differ by locus.

    Unless they are ``ordered``, as counts are and codes are not, mutation takes no small steps.
    """

    kind = "integers"
    dtype: type[np.number[Any]] = np.int32

    def __init__(
        self, length: int, low: ArrayLike, high: ArrayLike, *, ordered: bool = True
    ) -> None:
        super().__init__(length, low, high, _MOST_INTEGER)
        self.mutations = ("mixed", "point", "creep") if ordered else ("point",)

    def sample(self, count: int, random: Generator) -> Genomes:
        drawn = random.random((count, self.width)) * (self.span + 1.0)
        return np.asarray(drawn.astype(self.dtype) + self.low)

    def _altered(
        self, values: NDArray[Any], loci: Places, random: Generator, kind: str, step: Any
    ) -> NDArray[Any]:
        low, span, (draw, choice) = self.low[loci], self.span[loci], random.random((2, len(loci)))
        other = low + (values - low + 1 + (draw * span).astype(self.dtype)) % (span + 1)
        if kind == "point":
            return np.asarray(other)
        # Each size of step is as likely as twice that size. It turns round at an end.
        size = np.maximum(1.0, span * step) ** draw
        goes_up = (values == low) | ((random.random(len(loci)) < 0.5) & (values < low + span))
        near = np.clip(values + np.where(goes_up, size, -size).astype(self.dtype), low, low + span)
        return np.asarray(np.where(choice < (kind == "mixed") / 4, other, near))


class Bits(Integers):
    """A string of so many bits. A task is given an array of 0 and 1.

    ``density`` is the chance of a 1 in the first genomes, for all bits or for each.
    """

    kind = "bits"
    dtype = np.uint8

    def __init__(self, length: int, *, density: ArrayLike | None = None) -> None:
        super().__init__(length, 0, 1, ordered=False)
        self._density = None if density is None else np.broadcast_to(density, length)

    def sample(self, count: int, random: Generator) -> Genomes:
        if self._density is not None:
            return (random.random((count, self.width)) < self._density).astype(np.uint8)
        return random.integers(2, size=(count, self.width), dtype=np.uint8)

    def _altered(
        self, values: NDArray[Any], loci: Places, random: Generator, kind: str, step: Any
    ) -> NDArray[Any]:
        return np.asarray(values ^ 1)


class FieldBits(Bits):
    """Bits that form numbers, each lowest bit first. ``widths`` are those of the fields in turn.

    Flipping a bit adds its weight or takes it away. Half the time ``mixed`` does the opposite,
    with a carry, so that no neighbouring value is several mutations away.
    """

    def __init__(self, widths: list[int]) -> None:
        super().__init__(sum(widths))
        self.mutations, self._ends = ("mixed", "point"), np.repeat(np.cumsum(widths), widths)

    def mutate(
        self, genomes: Genomes, random: Generator, how: Mutation, strengths: Floats | None = None
    ) -> None:
        rows, loci = self._choose_loci(len(genomes), random, how, strengths)
        before = genomes[rows, loci]
        carries = random.random(len(loci)) < (how.kind == "mixed") / 2
        while len(rows):
            carries &= (genomes[rows, loci] == before) & (loci + 1 < self._ends[loci])
            genomes[rows, loci] ^= 1
            rows, loci, before = rows[carries], loci[carries] + 1, before[carries]
            carries = carries[carries]


class Reals(_Vector):
    """Real numbers from ``low`` to ``high``. Each end may differ by locus."""

    kind = "reals"
    dtype = np.float64
    mutations: tuple[str, ...] = ("multiscale", "gaussian", "polynomial", "point")
    crossovers = ("sbx", "arithmetic", *_Vector.crossovers)

    def __init__(self, length: int, low: ArrayLike = 0.0, high: ArrayLike = 1.0) -> None:
        super().__init__(length, low, high, _MOST_REAL)

    def sample(self, count: int, random: Generator) -> Genomes:
        return self.unscaled(random.random((count, self.width)))

    def unscaled(self, shares: Floats) -> Genomes:
        """Undo ``scaled``."""
        return np.asarray(np.clip(self.low + shares * self.span, self.low, self.high))

    def mutate(
        self, genomes: Genomes, random: Generator, how: Mutation, strengths: Floats | None = None
    ) -> None:
        rows, loci = self._choose_loci(len(genomes), random, how, None)
        steps = np.full(len(genomes), how.step) if strengths is None else how.step * strengths
        if how.kind == "multiscale":
            steps *= 10 ** (1 - _DECADES * random.random(len(genomes)))
        values = self._altered(genomes[rows, loci], loci, random, how.kind, steps[rows])
        genomes[rows, loci] = np.clip(values, self.low[loci], self.high[loci])

    def cross(
        self, first: Genomes, second: Genomes, random: Generator, kind: str, points: int
    ) -> None:
        if kind not in ("sbx", "arithmetic"):
            super().cross(first, second, random, kind, points)
            return
        rows, loci = np.nonzero(random.integers(2, size=first.shape, dtype=np.bool_))
        ones, others = first[rows, loci], second[rows, loci]
        middle, half = (ones + others) / 2, (ones - others) / 2 * (kind == "sbx")
        draw = random.uniform(-1, 1, len(loci))
        spread = np.where(abs(draw) <= 0.5, 2 * abs(draw), 1 / (2 - 2 * abs(draw) + 1e-15))
        half *= np.copysign(spread ** (1 / (_SBX_INDEX + 1)), draw)
        for child, values in ((first, middle + half), (second, middle - half)):
            child[rows, loci] = np.clip(values, self.low[loci], self.high[loci])

    def express(self, genomes: Genomes) -> NDArray[Any]:
        return genomes.copy()

    def _altered(
        self, values: NDArray[Any], loci: Places, random: Generator, kind: str, step: Any
    ) -> NDArray[Any]:
        if kind == "point":
            return np.asarray(self.low[loci] + random.random(len(loci)) * self.span[loci])
        if kind == "polynomial":
            draw = random.uniform(-1, 1, len(loci))
            # At the usual step of a tenth, this is Deb's operator.
            change = np.copysign(1 - abs(draw) ** (1 / (_POLYNOMIAL_INDEX + 1)), draw) * 10
        else:
            change = random.standard_normal(len(loci))
        return np.asarray(values + change * step * self.span[loci])


class CodedReals(Bits):
    """Real numbers as fields of bits, the highest first, that run evenly from low to high."""

    kind = "coded reals"

    def __init__(self, reals: Reals, bits: int) -> None:
        super().__init__(reals.width * bits)
        self._reals, self._weights = reals, 1 << np.arange(bits)[::-1]

    def express(self, genomes: Genomes) -> NDArray[Any]:
        fields = genomes.reshape(len(genomes), -1, len(self._weights)) @ self._weights
        return self._reals.unscaled(fields / self._weights.sum())

    def genes(self, genome: Genomes) -> list[int]:
        return list(genome.tolist())
