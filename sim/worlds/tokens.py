"""Robots that gather tokens: patches of the floor, which vanish when enough stand on them."""

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import kernel
from .loop import Flags, Values
from .robots import Robots, Setup

Counts = NDArray[np.int64]


class Foragers(Robots):
    """Each patch ``needs`` so many robots at once, or 0 if it is no token.

    ``finders`` is (episodes, patches): the first member that stood on a token as it went, or -1.
    """

    def __init__(self, setup: Setup, seeds: Counts, steps: int, needs: Counts) -> None:
        super().__init__(setup, seeds, steps)
        if needs.shape != self.patches.shape[1:]:
            raise ValueError("each patch needs a number of robots")
        self._needs, self.finders = needs, np.full(self.patches.shape, -1)

    def act(self, actions: Values) -> None:
        super().act(actions)
        _gather(self.on_patch, self.mates, self._needs, self.patches, self.finders)


@kernel
def _gather(
    on_patch: Flags, mates: Counts, needs: Counts, patches: NDArray[np.void], finders: Counts
) -> None:
    for episode in range(len(mates)):
        for token in range(len(needs)):
            if finders[episode, token] >= 0 or not needs[token]:
                continue
            present, first = 0, 0
            for member in range(mates.shape[1] - 1, -1, -1):
                if on_patch[mates[episode, member], token]:
                    present, first = present + 1, member
            if present >= needs[token]:
                finders[episode, token], patches[episode, token]["on"] = first, False
