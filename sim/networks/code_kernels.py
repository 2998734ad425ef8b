"""Levels into spike trains, and spike trains into strengths, compiled."""

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import inlined, kernel, signed, unsigned
from ...base.octets import OCTET, above, load, mask_bits, splat, store
from ..backend import Bytes
from ..worlds.loop import Flags, Values

Whole = NDArray[np.int32]

RATE, RANDOM, COINCIDENCE, LATENCY = range(4)
LEVEL_BITS = 16
FULL = 1 << LEVEL_BITS
# A congruential generator of full period (L'Ecuyer, 1999). Only its top bits are used.
MULTIPLIER, INCREMENT = 747_796_405, 12_345


@kernel
def encode(
    code: int,
    senses: Values,
    running: Flags,
    sensors: NDArray[np.intp],
    ramps: NDArray[np.float64],
    phases: Whole,
    levels: Whole,
    stimuli: Bytes,
) -> None:
    """A line's level is its sensor's value on a ramp: a slope and an offset, in ``FULL``."""
    ticks, lowest, top = stimuli.shape[1], splat(FULL - 1), splat(LEVEL_BITS)
    for episode in range(len(running)):
        for line in range(len(sensors) * running[episode]):
            level = senses[episode, unsigned(sensors[line])] * ramps[line, 0] + ramps[line, 1]
            levels[line] = signed(min(level, FULL) if level > 0 else 0)
        for first in range(0, len(levels) * running[episode], OCTET):
            level, at = load(levels, first), episode * len(levels) + first
            phase, byte = load(phases, at), first >> 3
            for tick in range(ticks):
                if code == RATE:
                    phase = (phase & lowest) + level
                    spikes = above(phase, lowest)
                elif code == RANDOM:
                    phase = phase * splat(MULTIPLIER) + splat(INCREMENT)
                    spikes = above(level, phase >> top & lowest)
                elif code == COINCIDENCE:
                    spikes = above(level, splat(FULL if tick else FULL // 2))
                else:
                    due = (splat(FULL) - level) * splat(ticks) >> top
                    spikes = ~(above(due, splat(tick)) | above(splat(tick), due))
                stimuli[episode, tick, byte] = mask_bits(spikes)
            store(phases, at, phase)


@kernel
def decode(
    code: int,
    responses: Bytes,
    running: Flags,
    pool: int,
    full_rate: float,
    actions: Values,
    opposed: bool,
) -> None:
    """If pools are ``opposed``, a motor has one that drives it forward and then one for reverse."""
    for episode in range(len(running)):
        spikes = responses[episode]
        for motor in range(actions.shape[1] * running[episode]):
            first = pool * motor * (1 + opposed)
            strength = _strength(code, spikes, first, pool, full_rate)
            if opposed:
                strength -= _strength(code, spikes, first + pool, pool, full_rate)
            actions[episode, motor] = min(max(strength, -1.0), 1.0)


@inlined
def _strength(code: int, spikes: Bytes, first: int, pool: int, full_rate: float) -> float:
    ticks, total, peak, earliness = len(spikes), 0, 0, 0
    for tick in range(ticks):
        count = 0
        for neuron in range(first, first + pool):
            count += signed(spikes[tick, unsigned(neuron >> 3)]) >> (neuron & 7) & 1
        total, peak = total + count, max(peak, count)
        earliness += total > 0
    if code == RATE:
        return total / (full_rate * ticks * pool)
    return peak / pool if code == COINCIDENCE else earliness / ticks
