"""Closed loops. A whole batch of episodes takes each step together, so Python's share is small."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# A row for each episode, C-contiguous.
Values = NDArray[np.float32]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class Ports:
    """A controller's sensors read from 0 to 1, and its motors go from -1 to 1.

    If the motors are ``choices``, the strongest is taken, and of equals the first. ``ranges`` says
    what 0 and 1 stand for in each sensor's own unit, where that is something else.
    """

    sensors: tuple[str, ...]
    motors: tuple[str, ...]
    choices: bool = False
    ranges: tuple[tuple[float, float], ...] | None = None


class World(ABC):
    """A batch of episodes. Each depends on its own seed and actions alone, never on the batch."""

    running: Flags

    @abstractmethod
    def sense(self) -> Values:
        """Return (episodes, sensors). The array may be used again in the next step."""

    @abstractmethod
    def act(self, actions: Values) -> None:
        """Take a step in the episodes that are ``running``, and end those that are over."""


class Drivers(ABC):
    """A controller, with its own state, for each episode of a batch."""

    # A row for each episode, if the controller counts anything. Steps add to it in place.
    tallies: NDArray[np.float64]

    @abstractmethod
    def step(self, senses: Values, running: Flags) -> Values:
        """Return (episodes, motors). The array may be used again in the next step."""


def play(world: World, drivers: Drivers) -> None:
    while world.running.any():
        world.act(drivers.step(world.sense(), world.running))
