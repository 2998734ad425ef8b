"""Noisy recurrent networks of linear-threshold nodes, with normal and veto links.

After Cliff, Harvey and Husbands (1993). All nodes take each tick together.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import kernel, signed, unsigned
from ...base.streams import below, open_stream
from ..worlds.loop import Drivers, Flags, Ports, Values
from .stepping import checked_senses

# A normal link has a `bar` that no signal passes, and a veto link has no `weight`.
LINK = np.dtype([("source", "u4"), ("delay", "u4"), ("weight", "f4"), ("bar", "f4")])
# A node's links end where those of the next begin.
NODE = np.dtype([("signal", "u4"), ("end", "u4")])
NO_BAR, NOISE_LEVELS, NOISE_STREAM = 2.0, 1 << 16, 1 << 41
_ZERO, _HALF, _ONE = (np.float32(value) for value in (0, 0.5, 1))


class Dynamics(NamedTuple):
    """A row of ``signals`` has the sensors, a constant 1, and the nodes. ``depth`` rows are kept.

    ``depth`` is a power of 2. A motor has so many ``notches`` each way, or any speed for none.
    """

    signals: int
    depth: int
    ticks: int
    noise: np.float32
    notches: np.float32
    nodes_a_motor: int


class Wiring(NamedTuple):
    """Network i has the nodes after ``firsts[i]``, up to ``firsts[i + 1]``. Node 0 is nobody's."""

    firsts: NDArray[np.int64]
    nodes: NDArray[np.void]
    links: NDArray[np.void]


class VetoDrivers(Drivers):
    def __init__(
        self,
        wiring: Wiring,
        dynamics: Dynamics,
        ports: Ports,
        owners: NDArray[np.intp],
        seeds: NDArray[np.int64],
    ) -> None:
        count, motors, self._sensors = len(owners), len(ports.motors), len(ports.sensors)
        self._actions, streams = np.zeros((count, motors), np.float32), np.zeros((count, 1), "u8")
        past = np.zeros((count, dynamics.depth, dynamics.signals), np.float32)
        state = past, streams, np.zeros(count, np.int64), self._actions
        self._given = *wiring, dynamics, np.array(owners, np.intp), np.array(seeds, np.int64), state

    def step(self, senses: Values, running: Flags) -> Values:
        senses = checked_senses(senses, running, len(self._actions), self._sensors)
        _step(senses, running, *self._given)
        return self._actions


@kernel
def _step(
    senses: Values,
    running: Flags,
    firsts: NDArray[np.int64],
    nodes: NDArray[np.void],
    links: NDArray[np.void],
    how: Dynamics,
    owners: NDArray[np.intp],
    seeds: NDArray[np.int64],
    state: tuple[Values, NDArray[np.uint64], NDArray[np.int64], Values],
) -> None:
    (pasts, streams, clocks, actions), sensors, mask = state, senses.shape[1], how.depth - 1
    grain = how.noise / np.float32(NOISE_LEVELS)
    for episode in range(len(senses)):
        if not running[episode]:
            continue
        past, stream, now = pasts[episode], streams[episode], clocks[episode]
        first, last = firsts[owners[episode]], firsts[owners[episode] + 1]
        if now == 0:
            open_stream(stream, seeds[episode], NOISE_STREAM, 0)
        for _ in range(how.ticks):
            row = past[unsigned(now & mask)]
            for sensor in range(sensors):
                row[sensor] = senses[episode, sensor]
            row[sensors], now = _ONE, now + 1
            row, start = past[unsigned(now & mask)], nodes[first]["end"]
            for place in range(first + 1, last + 1):
                node, is_vetoed = nodes[unsigned(place)], False
                total = grain * np.float32(2 * below(stream, NOISE_LEVELS) + 1 - NOISE_LEVELS)
                for at in range(start, node["end"]):
                    link = links[at]
                    signal = past[unsigned((now - signed(link["delay"])) & mask), link["source"]]
                    total += link["weight"] * signal
                    is_vetoed |= signal > link["bar"]
                output, start = min(max(_HALF * total, _ZERO), _ONE), node["end"]
                row[node["signal"]] = _ZERO if is_vetoed else output
        clocks[episode], row = now, past[unsigned(now & mask)]
        for motor in range(actions.shape[1]):
            forward = sensors + 1 + how.nodes_a_motor * motor
            speed = row[forward] - row[forward + 1] if how.nodes_a_motor == 2 else row[forward]
            if how.notches:
                notch = np.int32(speed * how.notches + (_HALF if speed > 0 else -_HALF))
                speed = np.float32(notch) / how.notches
            actions[episode, motor] = speed
