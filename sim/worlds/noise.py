"""Gaussian noise for kernels, read from a table: it is quick, and the same on every CPU."""

from statistics import NormalDist

import numpy as np

from ...base.kernel import inlined, unsigned
from ...base.streams import Stream, below

_LEVELS = 2048
_QUANTILES = np.array([NormalDist().inv_cdf((i + 0.5) / _LEVELS) for i in range(_LEVELS)], "f4")


@inlined
def normal(stream: Stream) -> np.float32:
    """Draw with a deviation of 1, and within 3.5 of 0."""
    return _QUANTILES[unsigned(below(stream, _LEVELS))]  # type: ignore[no-any-return]
