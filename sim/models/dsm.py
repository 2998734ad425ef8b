"""The dynamic state machine's compiled model. It is exact, though it skips most ticks.

While the inputs hold, the machine soon repeats itself: from tick to tick between two edges of its
clock, and from edge to edge. Brent's method finds each cycle, and its laps are multiplied out.
"""

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import Record, inlined, kernel, signed, subroutine
from ...hdl.fabrics.dsm import DIVIDER_BITS, FIELD_BITS, TICK_BITS, Dsm
from ..backend import Bytes
from ..episodes import Episodes
from ..swapping import blank_responses, check_mask
from .episodic import EpisodicModel

Numbers = NDArray[np.int64]
Fields = NDArray[np.uint16]

_MACHINE = np.dtype([(name, np.int64) for name in ("inputs", "bits", "divider", "clocked")])
_LONGEST_RUN, _PHASES, _FIELD = (1 << TICK_BITS) - 1, (1 << DIVIDER_BITS) - 1, (1 << FIELD_BITS) - 1
# Four outputs are counted in the fields of one number, and any more in a second pass.
_LANES = 4
_SPREAD = np.array(
    [sum((word >> lane & 1) << FIELD_BITS * lane for lane in range(_LANES)) for word in range(16)]
)


@inlined
def _coast(
    machine: Record, ram: Bytes, first: int, pulses: int, latches: int, word: int, ticks: int
) -> tuple[int, int]:
    """Return the word after some ticks with no edge, and the counts from output ``first`` on."""
    inputs, clocked = machine["inputs"], machine["clocked"]
    counts, mark, marked_counts, since, patience = 0, word, 0, 0, 1
    while ticks:
        shown = latches & clocked | (pulses | word << inputs) & ~clocked
        counts += _SPREAD[shown >> inputs + first & 15]
        word, ticks, since = signed(ram[shown]), ticks - 1, since + 1
        if word == mark:
            laps = ticks if since == 1 else ticks // since
            counts, ticks = counts + laps * (counts - marked_counts), ticks - laps * since
            marked_counts, since = counts, 0
        elif since == patience:
            mark, marked_counts, since, patience = word, counts, 0, 2 * patience
    return word, counts


@subroutine
def _hold(
    machine: Record, ram: Bytes, first: int, pulses: int, state: int, ticks: int
) -> tuple[int, int]:
    """Return the state after some ticks with the same inputs, and the counts."""
    bits, divider = machine["bits"], machine["divider"]
    phase, word = state & _PHASES, state >> DIVIDER_BITS & (1 << bits) - 1
    latches = state >> DIVIDER_BITS + bits
    counts, mark, marked_counts, marked_ticks, since, patience = 0, -1, 0, 0, 0, 1
    while ticks > max(divider - phase, 0):
        wait = max(divider - phase, 0)
        at_edge, before = _coast(machine, ram, first, pulses, latches, word, wait)
        word, last = _coast(machine, ram, first, pulses, latches, at_edge, 1)
        phase, latches = 0, pulses | at_edge << machine["inputs"]
        counts, ticks, since = counts + before + last, ticks - wait - 1, since + 1
        now = word | latches << bits
        if now == mark:
            lap = marked_ticks - ticks
            laps = ticks // lap
            counts, ticks = counts + laps * (counts - marked_counts), ticks - laps * lap
            marked_counts, marked_ticks, since = counts, ticks, 0
        elif since == patience:
            mark, marked_counts, marked_ticks, since, patience = now, counts, ticks, 0, 2 * patience
    word, rest = _coast(machine, ram, first, pulses, latches, word, ticks)
    return phase + ticks | (word | latches << bits) << DIVIDER_BITS, counts + rest


@inlined
def _run(machine: Record, ram: Bytes, state: int, stimulus: Fields, response: Fields) -> int:
    ticks, after = signed(stimulus[machine["inputs"]]) & _LONGEST_RUN, state
    for first in range(0, len(response), _LANES):
        after, counts, now = state, 0, 0
        while now < ticks:
            pulses, until = 0, ticks
            for line in range(machine["inputs"]):
                width = signed(stimulus[line]) & _LONGEST_RUN
                if width > now:
                    pulses, until = pulses | 1 << line, min(until, width)
            after, more = _hold(machine, ram, first, pulses, after, until - now)
            counts, now = counts + more, until
        for output in range(first, min(first + _LANES, len(response))):
            response[output] = counts >> FIELD_BITS * (output - first) & _FIELD
    return after


@kernel
def _play(
    machines: NDArray[np.void],
    rams: Bytes,
    owners: Numbers,
    running: NDArray[np.bool_],
    states: Numbers,
    stimuli: Fields,
    responses: Fields,
) -> None:
    """A row of ``states`` is the fabric's state, and the lowest bit of the next word to swap."""
    for episode in range(len(owners)):
        machine, ram = machines[owners[episode]], rams[owners[episode]]
        state, place = states[episode, 0], states[episode, 1]
        size = DIVIDER_BITS + 2 * machine["bits"] + machine["inputs"]
        for vector in range(stimuli.shape[1] * running[episode]):
            stimulus, response = stimuli[episode, vector], responses[episode, vector]
            if stimulus[machine["inputs"]] >> FIELD_BITS - 1:
                response[0] = old = state >> place & _FIELD
                state = (state ^ (old ^ signed(stimulus[0])) << place) & (1 << size) - 1
                place = place + FIELD_BITS if place + FIELD_BITS < size else 0
            else:
                state, place = _run(machine, ram, state, stimulus, response), 0
        states[episode, 0], states[episode, 1] = state, place


class DsmModel(EpisodicModel):
    fabric: Dsm

    def _episodes(self, configs: Bytes, owners: Numbers) -> Episodes:
        return _DsmEpisodes(self, configs, owners)


class _DsmEpisodes(Episodes):
    def __init__(self, model: DsmModel, configs: Bytes, owners: Numbers) -> None:
        dsm, machines = model.fabric, np.zeros(len(configs), _MACHINE)
        ram, machines["divider"], machines["clocked"] = dsm.unpack(configs)
        machines["inputs"], machines["bits"] = dsm.inputs, dsm.bits
        self._model, self._machines = model, (machines, np.ascontiguousarray(ram), owners)
        self._states = np.zeros((len(owners), 2), np.int64)

    def reset(self, which: NDArray[np.bool_]) -> None:
        check_mask("which", which, len(self._states))
        self._states[which] = 0

    def step(self, stimuli: Bytes, running: NDArray[np.bool_]) -> Bytes:
        responses = blank_responses(self._model, stimuli, running, len(self._states))
        fields = np.ascontiguousarray(stimuli).view(np.uint16), responses.view(np.uint16)
        _play(*self._machines, running, self._states, *fields)
        return responses
