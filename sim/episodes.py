"""Many runs of a fabric at once, each with its own state, as closed loops need them."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray


class Episodes(ABC):
    """What ``Backend.open_episodes`` returns. Each episode keeps to one configuration."""

    @abstractmethod
    def reset(self, which: NDArray[np.bool_]) -> None:
        """Put some episodes back into the state in which all begin."""

    @abstractmethod
    def step(self, stimuli: NDArray[np.uint8], running: NDArray[np.bool_]) -> NDArray[np.uint8]:
        """Play (episodes, vectors, stimulus bytes), and return the responses in the same way.

        Episodes that are not ``running`` stand still, and their responses are 0.
        """
