"""Networks of any shape, given as lists of links between named nodes.

A row holds its length and then the links, sorted by target and source. The names begin with the
sensors, a bias of 1 and the motors' neurons. Any higher name is that of a hidden neuron.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import inlined, kernel, signed, subroutine, unsigned
from ..worlds.loop import Drivers, Flags, Values
from .activation import flush, tanh
from .stepping import checked_senses

Ints = NDArray[np.int32]

TARGET, SOURCE, WEIGHT, ENABLED, FIELDS = range(5)
# A weight is stored as a whole number from 0 to twice ``ZERO``.
ZERO, UNIT = 1 << 23, 1 << 18
_INPUT, _ABSENT = -1, -2


class Wiring(NamedTuple):
    """The links that can affect a motor, in the order of their use, between numbered nodes.

    Network i has the links from ``starts[i]`` to ``starts[i + 1]``. A neuron comes after those
    that feed it, but a link that closes a loop carries the value of the step before.
    """

    starts: Ints
    sources: Ints
    targets: Ints
    weights: Values
    neurons: Ints

    @classmethod
    def of(cls, rows: Ints, sensors: int, motors: int) -> "Wiring":
        most = int(rows[:, 0].sum()) // FIELDS
        starts, ends = np.zeros(len(rows) + 1, np.int32), np.zeros((2, most), np.int32)
        wiring = cls(starts, ends[0], ends[1], np.zeros(most, np.float32), starts[1:].copy())
        _wire(rows, sensors + 1, motors, *wiring, np.zeros((5, rows.shape[1] // FIELDS), np.int32))
        return wiring


class WiredDrivers(Drivers):
    def __init__(
        self, wiring: Wiring, owners: NDArray[np.intp], sensors: int, motors: int, centred: bool
    ) -> None:
        self._links, self._centred = (np.ascontiguousarray(owners), *wiring[:4]), centred
        self.nodes = np.zeros((len(owners), sensors + 1 + wiring.neurons.max()), np.float32)
        self.nodes[:, sensors], self._sensors = 1, sensors
        self._actions = np.zeros((len(owners), motors), np.float32)

    def step(self, senses: Values, running: Flags) -> Values:
        senses = checked_senses(senses, running, len(self.nodes), self._sensors)
        _step(*self._links, self._centred, senses, running, self.nodes, self._actions)
        return self._actions


@inlined
def field(row: Ints, link: int, which: int) -> int:
    return signed(row[unsigned(1 + FIELDS * link + which)])


@inlined
def count_links(row: Ints) -> int:
    return signed(row[0]) // FIELDS


@subroutine
def find_link(row: Ints, target: int, source: int) -> int:
    """Return where a link is, or where it belongs."""
    low, high = 0, count_links(row)
    while low < high:
        middle = (low + high) // 2
        if field(row, middle, TARGET) << 32 | field(row, middle, SOURCE) < target << 32 | source:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def leads_to(row: Ints, link: int, target: int) -> bool:
    return link < count_links(row) and field(row, link, TARGET) == target


@subroutine
def _trace(row: Ints, inputs: int, origins: Ints, is_fed: Ints) -> None:
    """Find each link's source, unless no signal ever comes from it. A neuron is its first link."""
    for link in range(count_links(row)):
        source, is_fed[link], origins[link] = field(row, link, SOURCE), 0, _ABSENT
        if field(row, link, ENABLED) and field(row, link, WEIGHT) != ZERO:
            origin = _INPUT if source < inputs else find_link(row, source, 0)
            if origin == _INPUT or leads_to(row, origin, source):
                origins[link] = origin
    has_spread = True
    while has_spread:
        has_spread, first = False, 0
        for link in range(count_links(row)):
            first = first if field(row, link, TARGET) == field(row, first, TARGET) else link
            origin = origins[link]
            if not is_fed[first] and (origin == _INPUT or (origin >= 0 and is_fed[origin])):
                is_fed[first], has_spread = 1, True
    for link in range(count_links(row)):
        if origins[link] >= 0 and not is_fed[origins[link]]:
            origins[link] = _ABSENT


@kernel
def _wire(
    rows: Ints,
    inputs: int,
    motors: int,
    starts: Ints,
    sources: Ints,
    targets: Ints,
    weights: Values,
    neurons: Ints,
    spare: Ints,
) -> None:
    """Go back from each motor, depth first. A neuron is written when its sources have been met."""
    origins, numbers, path, cursors = spare[0], spare[1], spare[2], spare[3]
    written = 0
    for index in range(len(rows)):
        row, nodes = rows[index], inputs + motors
        _trace(row, inputs, origins, spare[4])
        for link in range(count_links(row)):
            numbers[link], cursors[link] = 0, link
        for motor in range(inputs, inputs + motors):
            first = find_link(row, motor, 0)
            if not leads_to(row, first, motor) or numbers[first]:
                continue
            numbers[first], path[0], depth = motor, first, 1
            while depth:
                first = signed(path[depth - 1])
                name, link = field(row, first, TARGET), signed(cursors[first])
                if leads_to(row, link, name):
                    cursors[first] += 1
                    origin = origins[link]
                    if origin >= 0 and not numbers[origin]:
                        numbers[origin] = field(row, link, SOURCE)
                        if field(row, link, SOURCE) >= inputs + motors:
                            numbers[origin], nodes = nodes, nodes + 1
                        path[depth], depth = origin, depth + 1
                    continue
                depth -= 1
                for own in range(first, link):
                    origin = origins[own]
                    if origin != _ABSENT:
                        source = field(row, own, SOURCE) if origin == _INPUT else numbers[origin]
                        sources[written], targets[written] = source, numbers[first]
                        weights[written] = (field(row, own, WEIGHT) - ZERO) / UNIT
                        written += 1
        starts[index + 1], neurons[index] = written, nodes - inputs


@kernel
def _step(
    owners: NDArray[np.intp],
    starts: Ints,
    sources: Ints,
    targets: Ints,
    weights: Values,
    centred: bool,
    senses: Values,
    running: Flags,
    nodes: Values,
    actions: Values,
) -> None:
    sensors, zero = senses.shape[1], np.float32(0)
    scale, offset = np.float32(1 + centred), np.float32(centred)
    for episode in range(len(owners)):
        if not running[episode]:
            continue
        values, owner, total = nodes[episode], owners[episode], zero
        for sensor in range(sensors):
            values[sensor] = scale * senses[episode, sensor] - offset
        end = starts[owner + 1]
        for link in range(starts[owner], end):
            total += weights[link] * values[unsigned(sources[link])]
            if link + 1 == end or targets[link + 1] != targets[link]:
                values[unsigned(targets[link])], total = flush(tanh(total)), zero
        for motor in range(actions.shape[1]):
            actions[episode, motor] = values[sensors + 1 + motor]
