"""Networks of rate neurons, compiled. Eight neurons take each operation together.

A neuron's potential becomes ``keep * potential + take * (the sum of its weighted signals)``, and
its signal is then the activation of ``potential - threshold``. ``rate_c`` has the same in C.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import inlined, kernel, unsigned
from ...base.streams import Stream, below, open_stream
from ..worlds.loop import Flags, Values
from .activation import clip, flush, logistic, tanh
from .lanes import LANES, Lanes, if_above, load, splat, store

Places = NDArray[np.intp]

ACTIVATIONS = ("tanh", "linear", "logistic", "step")
TANH, LINEAR, LOGISTIC, STEP = range(4)
FIXED, HEBBIAN, QUADRATIC = range(3)
# A plastic synapse's weight is its scale times a strength, which starts at random within a spread
# above the first. After these three come the terms of its rule.
SCALE, FIRST, SPREAD, TERMS = range(4)
WEIGHT_STREAMS, DRAWS = 0x4EBB, 1 << 24


class Shape(NamedTuple):
    """What all networks of a batch share. An episode's signals are sensors, and then columns.

    A group of ``LANES`` columns has the rows from ``starts`` on, which come from neurons from
    ``turns`` on. Each row has a source, which is a place among the signals.
    """

    layers: Places
    starts: Places
    turns: Places
    sources: Places
    motors: Places
    slope: float
    offset: float
    lowest: float
    activation: int
    substeps: int
    learning: int
    terms: int


class Batch(NamedTuple):
    """All are flat. ``neurons`` and ``rules`` are a network's, and the weights too, if fixed."""

    owners: Places
    neurons: Values
    rules: Values
    weights: Values
    strengths: Values
    signals: Values
    potentials: Values
    sensed: Values
    fresh: Values


@kernel
def begin(
    shape: Shape, batch: Batch, seeds: NDArray[np.int64], synapses: Places, stream: Stream
) -> None:
    """Each synapse draws from its own stream, so that an export can leave others out."""
    rows = len(shape.sources)
    for episode in range(len(seeds)):
        for row in range(rows):
            rule = (batch.owners[episode] * rows + row) * shape.terms * LANES
            for lane in range(LANES):
                strength = batch.rules[rule + FIRST * LANES + lane]
                spread = batch.rules[rule + SPREAD * LANES + lane]
                if spread > 0:
                    open_stream(stream, seeds[episode], WEIGHT_STREAMS, synapses[row, lane])
                    strength += spread * (np.float32(below(stream, DRAWS)) / np.float32(DRAWS))
                at = (episode * rows + row) * LANES + lane
                batch.strengths[at] = strength
                batch.weights[at] = batch.rules[rule + SCALE * LANES + lane] * strength


@kernel
def advance(shape: Shape, batch: Batch, senses: Values, running: Flags, actions: Values) -> None:
    """Episodes are the inner loop, so that the CPU overlaps their long chains of operations."""
    sensors, columns = senses.shape[1], LANES * len(shape.turns)
    slope, offset, width = np.float32(shape.slope), np.float32(shape.offset), sensors + columns
    for episode in range(len(running)):
        for sensor in range(sensors * running[episode]):
            value = clip(senses[episode, sensor] * slope + offset, shape.lowest, 1.0)
            batch.signals[unsigned(episode * width + sensor)] = value

    for layer in range(len(shape.layers) - 1):
        first, end = shape.layers[layer], shape.layers[layer + 1]
        for substep in range(shape.substeps):
            for episode in range(len(running)):
                if not running[episode]:
                    continue
                for group in range(first, end):
                    signal = _respond(shape, batch, episode, group, width, substep)
                    store(batch.fresh, LANES * group, signal)
                    if shape.learning != FIXED:
                        _learn(shape, batch, episode, group, width, signal)
                for group in range(first, end):
                    signal = load(batch.fresh, LANES * group)
                    store(batch.signals, episode * width + sensors + LANES * group, signal)

    is_signed = shape.activation < LOGISTIC
    for episode in range(len(running)):
        for motor in range(len(shape.motors) * running[episode]):
            value = batch.signals[unsigned(episode * width + shape.motors[motor])]
            actions[episode, motor] = value if is_signed else value + value - np.float32(1)


@inlined
def _respond(
    shape: Shape, batch: Batch, episode: int, group: int, width: int, substep: int
) -> Lanes:
    groups, owner, place = len(shape.turns), batch.owners[unsigned(episode)], unsigned(group)
    own, constants = (episode * groups + group) * LANES, (owner * groups + group) * 3 * LANES
    weights = (owner if shape.learning == FIXED else episode) * len(shape.sources)
    first = shape.turns[place] if substep else shape.starts[place]
    total = load(batch.sensed, own) if substep else splat(np.float32(0))
    for row in range(first, shape.turns[place]):
        signal = batch.signals[unsigned(episode * width + shape.sources[unsigned(row)])]
        total = total + load(batch.weights, (weights + row) * LANES) * signal
    store(batch.sensed, own, total)
    for row in range(shape.turns[place], shape.starts[unsigned(group + 1)]):
        signal = batch.signals[unsigned(episode * width + shape.sources[unsigned(row)])]
        total = total + load(batch.weights, (weights + row) * LANES) * signal

    keep, take = load(batch.neurons, constants), load(batch.neurons, constants + LANES)
    potential = flush(keep * load(batch.potentials, own) + take * total)
    store(batch.potentials, own, potential)
    drive = potential - load(batch.neurons, constants + 2 * LANES)
    if shape.activation == TANH:
        return tanh(drive)
    if shape.activation == LOGISTIC:
        return logistic(drive)
    return clip(drive, -1.0, 1.0) if shape.activation == LINEAR else if_above(drive, 0.0, 1.0, 0.0)


@inlined
def _learn(shape: Shape, batch: Batch, episode: int, group: int, width: int, y: Lanes) -> None:
    """Hebbian rules want activities from 0 to 1, so signed signals are mapped to that."""
    rows, half, rules = len(shape.sources), np.float32(0.5), batch.rules
    if shape.learning == HEBBIAN and shape.activation < LOGISTIC:
        y = half * y + half
    for row in range(shape.starts[unsigned(group)], shape.starts[unsigned(group + 1)]):
        x = batch.signals[unsigned(episode * width + shape.sources[unsigned(row)])]
        rule = (batch.owners[unsigned(episode)] * rows + row) * shape.terms * LANES
        own, terms = (episode * rows + row) * LANES, rule + TERMS * LANES
        w = load(batch.strengths, own)
        if shape.learning == HEBBIAN:
            is_sensor = row < shape.turns[unsigned(group)]
            is_signed = shape.lowest < 0 if is_sensor else shape.activation < LOGISTIC
            w = _hebbian(rules, terms, half * x + half if is_signed else x, y, w)
        else:
            w = _quadratic(rules, terms, x, y, w)
        store(batch.strengths, own, w)
        store(batch.weights, own, load(rules, rule + SCALE * LANES) * w)


@inlined
def _hebbian(rules: Values, at: int, x: np.float32, y: Lanes, w: Lanes) -> Lanes:
    """The terms are rates: of growth by x y, of loss by (1 - x) y and x (1 - y), of covariance."""
    both = x * y
    likeness = load(rules, at + 3 * LANES) * tanh(2.0 - 4.0 * if_above(x, y, x - y, y - x))
    growth = load(rules, at) * both + if_above(likeness, 0.0, likeness, 0.0)
    loss = load(rules, at + LANES) * (y - both) + load(rules, at + 2 * LANES) * (x - both)
    loss = loss - if_above(likeness, 0.0, 0.0, likeness)
    return clip(flush(w + (1.0 - w) * growth - w * loss), 0.0, 1.0)


@inlined
def _quadratic(rules: Values, at: int, x: np.float32, y: Lanes, w: Lanes) -> Lanes:
    of_x = load(rules, at) * x + load(rules, at + LANES) * y + load(rules, at + 2 * LANES) * w
    of_y = load(rules, at + 3 * LANES) * y + load(rules, at + 4 * LANES) * w
    change = of_x * x + of_y * y + load(rules, at + 5 * LANES) * w * w
    return clip(flush(w + change), -1.0, 1.0)
