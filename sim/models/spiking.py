"""The spiking core's compiled model: bit-exact, for a batch of networks and episodes."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base.octets import OCTET
from ...hdl.fabrics.spiking import OLDEST, WINDOW_STEPS, SpikingCore
from ...hdl.fabrics.spiking_network import Networks, place_field, read_field
from ..backend import Backend, Bytes, byte_length
from ..episodes import Episodes
from ..swapping import check_mask
from .spiking_ticks import PLACES, Sizes, State, Wiring, run_ticks

_WEIGHTS_AT_ONCE = 1 << 24


class SpikingModel(Backend):
    fabric: SpikingCore

    def open_episodes(self, configs: Bytes, owners: NDArray[np.intp]) -> "ModelEpisodes":
        configs, owners = self._checked_episodes(configs, owners)
        return ModelEpisodes(Networks.unpack(self.fabric, configs), owners)

    def _respond(self, configs: Bytes, stimuli: Bytes, responses: Bytes) -> None:
        core = self.fabric
        byte, bit = divmod(core.stimulus_bits - 1, 8)
        swaps = stimuli[:, byte] >> bit
        ends = [0, *np.flatnonzero(np.diff(swaps)) + 1, len(stimuli)]
        step = max(1, _WEIGHTS_AT_ONCE // (core.sources * core.neurons + stimuli.size))
        for some in (slice(first, first + step) for first in range(0, len(configs), step)):
            everyone = np.ones(len(configs[some]), np.bool_)
            episodes = self.open_episodes(configs[some], np.arange(len(everyone)))
            for run in itertools.starmap(slice, itertools.pairwise(ends)):
                if swaps[run.start]:
                    responses[some, run] = episodes.swap(stimuli[run])
                else:
                    alike = np.tile(stimuli[run], (len(everyone), 1, 1))
                    responses[some, run] = episodes.step(alike, everyone)


class ModelEpisodes(Episodes):
    """Each episode has a state of its own, so ``step`` takes ticks alone."""

    def __init__(self, networks: Networks, owners: NDArray[np.intp]) -> None:
        self._core = core = networks.core
        self._owners = owners
        self._wiring, padded = _wire(networks), OCTET * core.groups
        queue = core.queue or core.sources
        limits = core.highest_potential, core.decay_bits, core.largest_weight
        self._sizes = Sizes(core.inputs, core.neurons, queue, *limits, core.stdp)

        def zeros(width: int, dtype: type = np.int32) -> NDArray[Any]:
            return np.zeros((len(owners), width), dtype)

        self._rows = State(
            potential=zeros(padded),
            rest=zeros(padded),
            fired=zeros(core.groups, np.uint8),
            turn=zeros(1),
            age=zeros(padded * core.stdp),
            ages=zeros(core.sources * core.stdp),
            learnt=zeros(core.sources * padded * core.stdp, np.int8),
        )
        self._state = State._make(part.ravel() for part in self._rows)
        self._events = np.zeros(2 * (core.sources + OCTET), np.int32)
        self._widths = byte_length(core.stimulus_bits), byte_length(core.response_bits)

    def reset(self, which: NDArray[np.bool_]) -> None:
        check_mask("which", which, len(self._owners))
        for part in self._rows:
            part[which] = 0

    def step(self, stimuli: Bytes, running: NDArray[np.bool_]) -> Bytes:
        check_mask("running", running, count := len(self._owners))
        if stimuli.shape[::2] != (count, self._widths[0]) or stimuli.dtype != np.uint8:
            raise ValueError(f"stimuli must be uint8 of shape ({count}, ticks, {self._widths[0]})")
        responses = np.zeros((count, stimuli.shape[1], self._widths[1]), np.uint8)
        held = self._sizes, self._wiring, self._state, self._owners
        run_ticks(*held, running, np.ascontiguousarray(stimuli), responses, PLACES, self._events)
        return responses

    def swap(self, stimuli: Bytes) -> Bytes:
        """Play a run of stimuli that all swap, the same in each episode."""
        core, given = self._core, np.zeros((len(stimuli), 8), np.uint8)
        given[:, : stimuli.shape[1]] = stimuli[:, :8]
        widths = [part.shape.elem_shape for _, part in core.state_layout]
        masks = [(1 << getattr(width, "size", width)) - 1 for width in widths]
        mask = np.repeat(np.array(masks, np.uint64), self._lengths())
        words, old = self._words(), np.zeros((len(self._owners), len(stimuli), 1), "<u8")
        for first in range(0, len(stimuli), core.state_words):
            new = given[first : first + core.state_words].view("<u8")[:, 0]
            old[:, first : first + len(new), 0] = words[:, : len(new)]
            words[:, : len(new)] = new & mask[: len(new)]
        self._set_words(words)
        responses = np.zeros((*old.shape[:2], self._widths[1]), np.uint8)
        responses[..., :8] = old.view(np.uint8)[..., : self._widths[1]]
        return responses

    def _lengths(self) -> list[int]:
        return [part.shape.length for _, part in self._core.state_layout]

    def _words(self) -> NDArray[np.uint64]:
        core, rows = self._core, self._rows._asdict()
        rows["fired"] = np.unpackbits(rows["fired"], axis=1, bitorder="little")
        neurons = [place_field(rows[name], field) for name, field in core.neuron_state_layout]
        rows["neurons"] = np.sum(neurons, axis=0)[:, : core.neurons]
        if core.stdp:
            learnt = rows["learnt"].reshape(len(self._owners), -1, OCTET)
            lanes = core.state_layout["learnt"].shape.elem_shape
            rows["learnt"] = sum(place_field(learnt[..., lane], field) for lane, field in lanes)
        return np.hstack([rows[name].astype(np.uint64) for name, _ in core.state_layout])

    def _set_words(self, words: NDArray[np.uint64]) -> None:
        core, rows = self._core, self._rows
        names = [name for name, _ in core.state_layout]
        parts = dict(zip(names, np.hsplit(words, np.cumsum(self._lengths())[:-1]), strict=True))
        for name, field in core.neuron_state_layout:
            values = read_field(parts["neurons"], field)
            if name == "fired":
                rows.fired[:] = np.packbits(values, axis=1, bitorder="little")
            else:
                getattr(rows, name)[:, : core.neurons] = values
        if core.can_overflow:
            rows.turn[:] = parts["turn"]
        if core.stdp:
            rows.ages[:] = parts["ages"]
            for lane, field in core.state_layout["learnt"].shape.elem_shape:
                rows.learnt[:, lane::OCTET] = read_field(parts["learnt"], field)


def _wire(networks: Networks) -> Wiring:
    core, count, padded = networks.core, len(networks), OCTET * networks.core.groups
    weights = np.zeros((count, core.sources, padded), np.int8)
    weights[..., : core.neurons] = networks.weights
    constants = np.zeros((7, count, padded), np.int32)
    # Padding never reaches its threshold.
    constants[0] = core.highest_potential + 1
    constants[..., : core.neurons] = (
        networks.threshold,
        networks.bias,
        networks.leak,
        networks.decay,
        networks.refractory,
        -networks.subtract,
        networks.negative * ~core.highest_potential,
    )
    grouped = constants.reshape(len(constants), count * core.groups, OCTET).swapaxes(0, 1)
    windows = np.zeros((count * core.stdp, 2, OLDEST + 1), np.int32)
    if core.stdp:
        steps = np.minimum(np.arange(OLDEST) >> networks.stretch[:, None, None], WINDOW_STEPS)
        changes = np.pad(np.stack([networks.rise, networks.fall], 1), ((0, 0), (0, 0), (0, 1)))
        windows[..., 1:] = np.take_along_axis(changes, steps, axis=2)
    return Wiring(weights.ravel(), grouped.ravel(), windows)
