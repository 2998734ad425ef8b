"""A compiled model that is written as episodes alone."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from ..backend import Backend, Bytes
from ..episodes import Episodes


class EpisodicModel(Backend):
    def open_episodes(self, configs: Bytes, owners: NDArray[np.int64]) -> Episodes:
        return self._episodes(*self._checked_episodes(configs, owners))

    @abstractmethod
    def _episodes(self, configs: Bytes, owners: NDArray[np.int64]) -> Episodes: ...

    def _respond(self, configs: Bytes, stimuli: Bytes, responses: Bytes) -> None:
        everyone = np.ones(len(configs), np.bool_)
        episodes = self._episodes(configs, np.arange(len(configs)))
        responses[:] = episodes.step(np.tile(stimuli, (len(configs), 1, 1)), everyone)
