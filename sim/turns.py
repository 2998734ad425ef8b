"""A plan of configurations and vectors, which a backend plays in one go."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..base.errors import ToolError

# A simulator waits so long for a paced fabric to answer a vector.
MOST_CYCLES_A_VECTOR = 1 << 22


class Turns(NamedTuple):
    """A row of ``plan`` is a turn: a row of ``configs``, the first of its ``stimuli``, their count,
    and 1 if the fabric is reset first. No count is 0. Responses follow each other, turn by turn.
    """

    configs: NDArray[np.uint8]
    stimuli: NDArray[np.uint8]
    plan: NDArray[np.int64]

    @classmethod
    def each_from_reset(cls, configs: NDArray[np.uint8], stimuli: NDArray[np.uint8]) -> Self:
        plan = np.tile(np.array([0, 0, len(stimuli), 1], np.int64), (len(configs), 1))
        plan[:, 0] = np.arange(len(configs))
        return cls(configs, stimuli, plan)


class NeverReadyError(ToolError):
    def __init__(self, cycles: int) -> None:
        super().__init__(
            f"the gateware did not answer a vector within {cycles:,} cycles; "
            "a paced component must set `ready` once after each `valid`"
        )


def changed_bytes(held: NDArray[np.uint8] | None, config: NDArray[np.uint8]) -> NDArray[np.intp]:
    """Return the addresses to write. ``held`` is None while nothing is known to be there."""
    return np.arange(len(config)) if held is None else np.flatnonzero(held != config)
