"""How alike two labels are, by Smith and Waterman's local alignment."""

import functools

import numpy as np
from numpy.typing import NDArray

from ....base.kernel import kernel

_MATCH, _MISMATCH, _GAP = 2, -1, -2


@functools.lru_cache(1 << 16)
def align(one: str, other: str) -> tuple[int, int]:
    """Return the best score, and where in ``one`` that alignment ends."""
    return _align(one.encode(), other.encode(), np.zeros(len(other) + 1, np.int64))


@kernel
def _align(one: bytes, other: bytes, row: NDArray[np.int64]) -> tuple[int, int]:
    best = end = 0
    for at in range(len(one)):
        diagonal = 0
        for column in range(len(other)):
            paired = diagonal + (_MATCH if one[at] == other[column] else _MISMATCH)
            diagonal = row[column + 1]
            row[column + 1] = max(0, paired, diagonal + _GAP, row[column] + _GAP)
            if row[column + 1] > best:
                best, end = row[column + 1], at + 1
    return best, end
