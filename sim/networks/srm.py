"""The spike response model, compiled, for a batch of networks and episodes.

A neuron fires when the sum of the responses to the spikes of the last ``history`` ticks is above
its threshold. A source's spike of age s adds ``weight * exp(-(s - delay) / tau)`` from the age
``delay`` on, and one of the neuron's own adds ``-exp(-s / tau)``. As all fade alike, the sum is
kept up to date: a response is added as it starts, and what is left of it is taken out as it ends.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import inlined, kernel, signed, unsigned
from ...base.octets import OCTET, load_bytes, splat, store
from ..backend import Bytes, byte_length
from ..episodes import Episodes
from ..models.spiking_ticks import PLACES, Whole, enqueue

# What rounding leaves of responses that have ended must not fire a neuron, nor become denormal.
NEGLIGIBLE = 1e-9


class Response(NamedTuple):
    """Times are in ticks."""

    delay: int = 2
    tau: float = 4.0
    threshold: float = 0.1
    history: int = 20


class _State(NamedTuple):
    """A row for each episode. ``sums`` and ``fired`` are rings with a slot for each past tick."""

    now: Whole
    potentials: NDArray[np.float64]
    sums: Whole
    fired: Bytes


class ResponseEpisodes(Episodes):
    """``weights`` is (networks, sources, neurons). Stimuli and responses have a bit a spike."""

    def __init__(
        self, weights: NDArray[np.int8], owners: NDArray[np.intp], response: Response
    ) -> None:
        if not 1 <= response.delay <= response.history:
            raise ValueError("the delay must be at least 1, and within the history")
        count, (_, sources, neurons) = len(owners), weights.shape
        groups, slots = byte_length(neurons), response.history + 1
        self._sizes = sources - neurons, neurons
        self._response = response._replace(
            tau=float(response.tau), threshold=float(response.threshold)
        )
        self._owners = np.arange(len(weights))[owners]
        self._weights = np.pad(weights, ((0, 0), (0, 0), (0, -neurons % OCTET))).ravel()
        self._rows = _State(
            now=np.zeros((count, 1), np.int32),
            potentials=np.zeros((count, neurons)),
            sums=np.zeros((count, slots * OCTET * groups), np.int32),
            fired=np.zeros((count, slots * groups), np.uint8),
        )
        self._state = _State._make(part.ravel() for part in self._rows)
        self._events = np.zeros(sources + 2 * OCTET, np.int32)

    def reset(self, which: NDArray[np.bool_]) -> None:
        for part in self._rows:
            part[which] = 0

    def step(self, stimuli: Bytes, running: NDArray[np.bool_]) -> Bytes:
        count, (given, taken) = len(self._owners), map(byte_length, self._sizes)
        if stimuli.shape[::2] != (count, given) or running.shape != (count,):
            raise ValueError(f"stimuli must have the shape ({count}, ticks, {given})")
        responses = np.zeros((count, stimuli.shape[1], taken), np.uint8)
        held = *self._sizes, self._response, self._weights, self._state, self._owners
        _run(*held, running, np.ascontiguousarray(stimuli), responses, PLACES, self._events)
        return responses


@inlined
def _later(slot: int, ticks: int, slots: int) -> int:
    return slot + ticks - slots * (slot + ticks >= slots)


@kernel
def _run(
    inputs: int,
    neurons: int,
    response: Response,
    weights: NDArray[np.int8],
    state: _State,
    owners: NDArray[np.intp],
    running: NDArray[np.bool_],
    stimuli: Bytes,
    responses: Bytes,
    places: Whole,
    events: Whole,
) -> None:
    groups, slots = responses.shape[2], response.history + 1
    padded, fade = OCTET * groups, math.exp(-1 / response.tau)
    left, own_left = fade ** (slots - response.delay), fade**slots
    for episode in range(len(owners)):
        for tick in range(stimuli.shape[1] * running[episode]):
            # The slot that this tick will fill holds the tick that has just become too old.
            slot, ring = signed(state.now[episode]), episode * slots
            now, last = ring + slot, ring + _later(slot, slots - 1, slots)
            due, count = ring + _later(slot, slots - response.delay, slots), 0
            for group in range(groups):
                recent = signed(state.fired[unsigned(last * groups + group)])
                ended, spikes = signed(state.fired[unsigned(now * groups + group)]), 0
                for lane in range(min(OCTET, neurons - OCTET * group)):
                    neuron = OCTET * group + lane
                    own = unsigned(episode * neurons + neuron)
                    level = fade * (state.potentials[own] - (recent >> lane & 1))
                    level += state.sums[unsigned(due * padded + neuron)]
                    level -= left * state.sums[unsigned(now * padded + neuron)]
                    level += own_left * (ended >> lane & 1)
                    state.potentials[own] = level * (abs(level) > NEGLIGIBLE**2)
                    spikes |= signed(level > response.threshold + NEGLIGIBLE) << lane
                state.fired[unsigned(now * groups + group)] = spikes
                responses[episode, tick, group] = spikes
                count = enqueue(events, count, places, spikes, inputs + OCTET * group)
            for first in range(0, inputs, 8):
                spikes = signed(stimuli[episode, tick, first >> 3])
                spikes &= (1 << min(8, inputs - first)) - 1
                count = enqueue(events, count, places, spikes, first)
            for group in range(groups):
                column = owners[episode] * (inputs + neurons) * padded + OCTET * group
                total = splat(0)
                for event in range(count):
                    total = total + load_bytes(weights, column + events[unsigned(event)] * padded)
                store(state.sums, now * padded + OCTET * group, total)
            state.now[episode] = _later(slot, 1, slots)
