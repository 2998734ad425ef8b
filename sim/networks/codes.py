"""The codes between a task's values and a network's spikes. They run on the host."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import kernel
from ...base.octets import OCTET
from ...base.streams import Stream, below, open_stream
from ..backend import Bytes, byte_length
from ..episodes import Episodes
from ..worlds.loop import Drivers, Flags, Ports, Values
from .code_kernels import COINCIDENCE, FULL, LATENCY, RANDOM, RATE, decode, encode
from .stepping import checked_senses

CODES = {"rate": RATE, "random": RANDOM, "coincidence": COINCIDENCE, "latency": LATENCY}
# Keeps the spikes' random streams apart from those that a world opens with the same seed.
SPIKE_STREAMS = 0x5B1CE

_SPIKES_IN = {
    "rate": (
        "Each input has a sum, which a reset makes 0.5. Each tick adds the level to it.",
        "If it has then reached 1, it loses 1, and the input spikes.",
    ),
    "random": ("In each tick, an input's level is its chance of a spike.",),
    "coincidence": ("An input spikes in the first tick of a step, if its level is over 0.5.",),
    "latency": ("An input spikes in tick floor((1 - level) * ticks) of a step, counting from 0.",),
}
_STRENGTH = {
    "rate": "its spikes, divided by {full:.12g}.",
    "coincidence": "its most spikes in one tick, divided by {pool}.",
    "latency": "the share of the ticks that are left at its first spike, that one included.",
}
_CHOICE = "Strengths stop at 1. The strongest choice is taken, and of equals the first."
_MOTOR = "A motor is its + pool's strength less its - pool's, and stops at -1 and 1."


@dataclass(frozen=True, kw_only=True)
class Coding:
    """A step of the world is so many ``ticks``. The motors' neurons come first, a ``pool`` each.

    A sensor's range is cut into a part for each of its ``lines``, and a line's level rises from 0
    to 1 across its part, or ``gain`` times as fast. If they are ``centred``, the lower half
    rise away from the middle instead.
    """

    ports: Ports
    ticks: int
    code_in: str = "rate"
    code_out: str = "rate"
    lines: int = 1
    centred: bool = False
    pool: int = 1
    full_rate: float = 1.0
    gain: float = 1.0

    @property
    def inputs(self) -> int:
        return len(self.ports.sensors) * self.lines

    @property
    def outputs(self) -> int:
        return len(self.ports.motors) * self.pool * (1 if self.ports.choices else 2)

    @cached_property
    def ends(self) -> NDArray[np.float64]:
        """For each input, the sensor's value at which its level is 0, and that at which it is 1."""
        ends = np.arange(self.lines)[:, None] + np.array([0, 1 / self.gain])
        falling = slice(self.lines // 2 * self.centred)
        ends[falling] = ends[falling, :1] + [1, 1 - 1 / self.gain]
        return np.tile(ends / self.lines, (len(self.ports.sensors), 1))

    @cached_property
    def ramps(self) -> NDArray[np.float64]:
        """For each input, the slope and the offset of its level in ``FULL``, rounding included."""
        slopes = FULL / np.diff(self.ends)
        return np.hstack([slopes, 0.5 - slopes * self.ends[:, :1]])

    @property
    def input_names(self) -> list[str]:
        return _numbered(self.ports.sensors, self.lines)

    @property
    def output_names(self) -> list[str]:
        senses = [""] if self.ports.choices else [" +", " -"]
        return _numbered(
            [name + sense for name in self.ports.motors for sense in senses], self.pool
        )

    def describe(self) -> list[str]:
        """Say how to wire a network up, for whoever takes it elsewhere."""
        ranges = np.repeat(self.ports.ranges or [(0, 1)] * len(self.ports.sensors), self.lines, 0)
        ends = ranges[:, :1] + self.ends * np.diff(ranges)
        inputs = [
            f"input {place}: {name}, whose level is 0 at {low:.12g} and 1 at {high:.12g}"
            for place, (name, (low, high)) in enumerate(zip(self.input_names, ends, strict=True))
        ]
        if self.gain < 1:
            limits = (f", but is read only from {low:.12g} to {high:.12g}" for low, high in ranges)
            inputs = [line + limit for line, limit in zip(inputs, limits, strict=True)]
        full = self.full_rate * self.ticks * self.pool
        return [
            f"One step is {self.ticks} ticks. Reset before each episode or row, not between steps.",
            "A level is linear in its sensor, stops at 0 and 1, and is rounded to 65,536ths.",
            *_SPIKES_IN[self.code_in],
            f"A pool is {self.pool} of the neurons, in their order. Its strength in a step is",
            _STRENGTH[self.code_out].format(full=full, pool=self.pool),
            _CHOICE if self.ports.choices else _MOTOR,
            *inputs,
            *(f"neuron {place}: {name}" for place, name in enumerate(self.output_names)),
        ]


class CodedDrivers(Drivers):
    """Networks that take and give a bit for each spike. The last step's bytes stay to be read."""

    def __init__(
        self, coding: Coding, episodes: Episodes, seeds: NDArray[np.int64], stimulus_bits: int
    ) -> None:
        self._coding, self._episodes, count = coding, episodes, len(seeds)
        self._codes = CODES[coding.code_in], CODES[coding.code_out]
        self._ramps = coding.ramps
        self._sensors = np.arange(coding.inputs) // coding.lines
        self._levels = np.zeros(OCTET * byte_length(coding.inputs), np.int32)
        phases = np.full((count, len(self._levels)), FULL // 2, np.int32)
        if coding.code_in == "random":
            _scatter(seeds, np.zeros(1, np.uint64), phases)
        self._phases = phases.ravel()
        self._actions = np.zeros((count, len(coding.ports.motors)), np.float32)
        self.stimuli: Bytes = np.zeros((count, coding.ticks, byte_length(stimulus_bits)), np.uint8)
        self.responses = self.stimuli

    def step(self, senses: Values, running: Flags) -> Values:
        coding, (code_in, code_out), actions = self._coding, self._codes, self._actions
        senses = checked_senses(senses, running, len(actions), len(coding.ports.sensors))
        lines = self._sensors, self._ramps, self._phases, self._levels
        encode(code_in, senses, running, *lines, self.stimuli)
        self.responses = responses = self._episodes.step(self.stimuli, running)
        opposed = not coding.ports.choices
        decode(code_out, responses, running, coding.pool, coding.full_rate, actions, opposed)
        return actions


def _numbered(names: list[str] | tuple[str, ...], count: int) -> list[str]:
    return [f"{name} {n + 1}" if count > 1 else name for name in names for n in range(count)]


@kernel
def _scatter(seeds: NDArray[np.int64], stream: Stream, phases: NDArray[np.int32]) -> None:
    for episode in range(len(seeds)):
        open_stream(stream, seeds[episode], SPIKE_STREAMS, 0)
        for line in range(phases.shape[1]):
            phases[episode, line] = below(stream, 1 << 31)
