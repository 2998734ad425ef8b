"""Episodes that take turns on one fabric, while the host keeps the state of those that wait."""

import copy
from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..base.errors import InputError
from ..hdl.fabrics import Swappable
from .backend import Backend, Bytes, byte_length
from .episodes import Episodes
from .turns import Turns

# An episode that stays on the fabric for so many vectors has its state read, to bound a replay.
_LONGEST_LOG = 1 << 16


class HostedEpisodes(Episodes):
    """A step that fails changes nothing. It can be repeated, also with another ``backend``."""

    def __init__(self, backend: Backend, configs: Bytes, owners: NDArray[np.int64]) -> None:
        self.backend, self._configs, self._owners = backend, configs, owners

    def reset(self, which: NDArray[np.bool_]) -> None:
        check_mask("which", which, len(self._owners))

    def step(self, stimuli: Bytes, running: NDArray[np.bool_]) -> Bytes:
        responses = blank_responses(self.backend, stimuli, running, len(self._owners))
        if responses.size and len(order := np.flatnonzero(running)):
            self._step(order, stimuli, responses)
        return responses

    def fork(self) -> Self:
        """Return episodes that go on from here, whatever becomes of these."""
        return copy.copy(self)

    @abstractmethod
    def _step(self, order: NDArray[np.intp], stimuli: Bytes, responses: Bytes) -> None:
        """Fill in the responses of the episodes in ``order``."""

    def _play(
        self, episodes: NDArray[np.intp], counts: NDArray[np.intp], rows: Bytes, *, from_reset: bool
    ) -> Bytes:
        """Play so many rows for each episode. Neighbours with one configuration share a turn."""
        episodes, counts = episodes[counts > 0], counts[counts > 0]
        owners = self._owners[episodes]
        begins = np.flatnonzero(np.diff(owners, prepend=-1))
        lengths = np.add.reduceat(counts, begins)
        resets = (begins == 0) & from_reset
        plan = np.column_stack([owners[begins], np.cumsum(lengths) - lengths, lengths, resets])
        return self.backend.play(Turns(self._configs, rows, plan.astype(np.int64)))


class _StatelessEpisodes(HostedEpisodes):
    def _step(self, order: NDArray[np.intp], stimuli: Bytes, responses: Bytes) -> None:
        counts = np.full(len(order), stimuli.shape[1])
        shown = self._play(order, counts, _flat(stimuli[order]), from_reset=False)
        responses[order] = shown.reshape(len(order), *responses.shape[1:])


class _SwappedEpisodes(HostedEpisodes):
    """The last episode of a step stays on the fabric as its *resident*, and goes first next time.

    The host has the state with which the resident came in, and a log of its stimuli since. If the
    fabric has been put to another use, or has failed, playing those again restores it.
    """

    def __init__(
        self, backend: Backend, configs: Bytes, owners: NDArray[np.int64], fabric: Swappable
    ) -> None:
        super().__init__(backend, configs, owners)
        bits = backend.fabric.stimulus_bits
        self._flag, self._mask = (
            np.frombuffer(value.to_bytes(byte_length(width), "little"), np.uint8)
            for value, width in (
                (1 << bits - 1, bits),
                ((1 << fabric.word_bits) - 1, fabric.word_bits),
            )
        )
        self._states = np.zeros((len(owners), fabric.state_words, len(self._mask)), np.uint8)
        self._resident: int | None = None
        self._log, self._mark = bytearray(), object()

    def reset(self, which: NDArray[np.bool_]) -> None:
        super().reset(which)
        self._states[which] = 0
        if self._resident is not None and which[self._resident]:
            self._resident = None

    def fork(self) -> Self:
        other = super().fork()
        other._states, other._log = self._states.copy(), self._log.copy()
        return other

    def _step(self, order: NDArray[np.intp], stimuli: Bytes, responses: Bytes) -> None:
        if (stimuli[order, :, -1] & self._flag[-1]).any():
            raise ValueError("the top bit of a stimulus swaps state, so an episode must leave it 0")
        words, vectors, width = self._states.shape[1], *stimuli.shape[1:]
        in_place = self._resident is not None and self.backend.occupant is self._mark
        first = int(order[0]) if self._resident is None else self._resident
        log = self._log if self._resident is not None else bytearray()
        is_running = bool((order == first).any())
        others = np.concatenate([order[order > first], order[order < first]])
        # Whoever has disturbed the resident may do so at each step, so then none is left.
        vacate = len(log) > _LONGEST_LOG * width or (bool(log) and not in_place)

        opening = [stimuli[first, : vectors * is_running]]
        if not in_place:
            restoring = self._swaps(self._states[first, : words * self._states[first].any()])
            opening[:0] = restoring, np.frombuffer(bytes(log), np.uint8).reshape(-1, width)
        visits = np.concatenate([self._swaps(self._states[others]), stimuli[others]], axis=1)
        closing = self._swaps(np.zeros_like(self._states[0, : words * vacate]))
        episodes, opened = np.r_[first, others], sum(map(len, opening))
        counts = np.r_[opened, np.full(len(others), words + vectors)]
        counts[-1] += len(closing)
        rows = np.concatenate([*opening, _flat(visits), closing])
        shown = self._play(episodes, counts, rows, from_reset=not in_place)

        visited = shown[opened : len(shown) - len(closing)]
        visited = visited.reshape(len(others), words + vectors, shown.shape[1])
        if is_running:
            responses[first] = shown[opened - vectors : opened]
        responses[others] = visited[:, words:]
        self._keep(episodes[:-1], visited[:, :words])
        if vacate:
            self._keep(episodes[-1:], shown[None, len(shown) - words :])
        self._resident = None if vacate else int(episodes[-1])
        self._log = bytearray() if len(others) else log
        self._log += stimuli[episodes[-1]].tobytes()
        self.backend.occupant = self._mark = object()

    def _swaps(self, words: Bytes) -> Bytes:
        """Return the stimuli that put these words in."""
        stimuli = np.tile(self._flag, (*words.shape[:-1], 1))
        stimuli[..., : len(self._mask)] |= words
        return stimuli

    def _keep(self, episodes: NDArray[np.intp], swapped_out: Bytes) -> None:
        self._states[episodes] = swapped_out[..., : len(self._mask)] & self._mask


def open_episodes(backend: Backend, configs: Bytes, owners: NDArray[np.int64]) -> HostedEpisodes:
    fabric = backend.fabric
    if not fabric.sequential:
        return _StatelessEpisodes(backend, configs, owners)
    if not isinstance(fabric, Swappable):
        raise InputError(
            f"{fabric} cannot run in a closed loop, since its state cannot be swapped; "
            "use a fabric without registers, or a spiking core"
        )
    return _SwappedEpisodes(backend, configs, owners, fabric)


def check_mask(name: str, mask: NDArray[np.bool_], episodes: int) -> None:
    if mask.dtype != np.bool_ or mask.shape != (episodes,):
        raise ValueError(
            f"{name} must be bool of shape ({episodes},), not {mask.dtype} {mask.shape}"
        )


def blank_responses(
    backend: Backend, stimuli: Bytes, running: NDArray[np.bool_], episodes: int
) -> Bytes:
    """Check the arguments of a step, and return responses of its shape that are all 0."""
    check_mask("running", running, episodes)
    if stimuli.ndim != 3 or len(stimuli) != episodes:
        raise ValueError(f"stimuli must be ({episodes}, vectors, bytes), not {stimuli.shape}")
    backend._checked("stimuli", _flat(stimuli), backend.fabric.stimulus_bits)
    return np.zeros((*stimuli.shape[:2], byte_length(backend.fabric.response_bits)), np.uint8)


def _flat(rows: Bytes) -> Bytes:
    return rows.reshape(rows.shape[0] * rows.shape[1], rows.shape[2])
