"""Networks of rate neurons, compiled. Eight episodes, a block, take each operation together.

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
    """What all networks of a batch share. ``layers`` has the first neuron of each, and the end.

    A neuron has the links from its ``starts`` on, and from its ``turns`` on they come from neurons.
    """

    layers: Places
    starts: Places
    turns: Places
    sources: Places
    slope: float
    offset: float
    lowest: float
    activation: int
    substeps: int
    learning: int
    terms: int


class Batch(NamedTuple):
    """Floats are flat, with a lane for each episode of a block. Blocks may share their ``tables``.

    ``neurons`` and ``synapses`` go by table, the next four by block, and the rest is scratch.
    """

    tables: Places
    neurons: Values
    synapses: Values
    weights: Values
    strengths: Values
    signals: Values
    potentials: Values
    sensed: Values
    fresh: Values
    awake: Values


@kernel
def begin(shape: Shape, batch: Batch, seeds: NDArray[np.int64], stream: Stream) -> None:
    """Each synapse draws from its own stream, so that an export can leave others out."""
    links = len(shape.sources)
    for episode in range(len(seeds)):
        block, lane = episode // LANES, episode % LANES
        for link in range(links):
            rule = (batch.tables[block] * links + link) * shape.terms * LANES + lane
            open_stream(stream, seeds[episode], WEIGHT_STREAMS, link)
            draw = np.float32(below(stream, DRAWS)) / np.float32(DRAWS)
            strength = batch.synapses[rule + FIRST * LANES]
            strength += batch.synapses[rule + SPREAD * LANES] * draw
            own = (block * links + link) * LANES + lane
            batch.strengths[own] = strength
            batch.weights[own] = batch.synapses[rule + SCALE * LANES] * strength


@kernel
def advance(shape: Shape, batch: Batch, senses: Values, running: Flags, actions: Values) -> None:
    sensors, neurons = senses.shape[1], len(shape.turns)
    for block in range(len(batch.tables)):
        first, signals = block * LANES, block * (sensors + neurons) * LANES
        store(batch.awake, 0, splat(np.float32(0)))
        lanes, is_running = min(LANES, len(running) - first), False
        for lane in range(lanes):
            if running[unsigned(first + lane)]:
                batch.awake[lane], is_running = 1, True
                for sensor in range(sensors):
                    at = unsigned(signals + sensor * LANES + lane)
                    batch.signals[at] = senses[unsigned(first + lane), sensor]
        if not is_running:
            continue
        awake = load(batch.awake, 0)
        for at in range(signals, signals + sensors * LANES, LANES):
            value = load(batch.signals, at)
            level = clip(value * shape.slope + shape.offset, shape.lowest, 1.0)
            store(batch.signals, at, if_above(awake, 0.0, level, value))

        own = signals + sensors * LANES
        for layer in range(len(shape.layers)):
            for substep in range(shape.substeps):
                for neuron in range(shape.layers[layer, 0], shape.layers[layer, 1]):
                    signal = _respond(shape, batch, block, signals, neuron, substep, awake)
                    store(batch.fresh, neuron * LANES, signal)
                    if shape.learning != FIXED:
                        _learn(shape, batch, block, signals, neuron, signal, awake)
                for neuron in range(shape.layers[layer, 0], shape.layers[layer, 1]):
                    signal = load(batch.fresh, neuron * LANES)
                    _update(batch.signals, own + neuron * LANES, signal, awake)

        for motor in range(actions.shape[1]):
            for lane in range(lanes):
                value = batch.signals[unsigned(own + motor * LANES + lane)]
                value = value if shape.activation < LOGISTIC else value + value - np.float32(1)
                actions[unsigned(first + lane), motor] = value


@inlined
def _update(values: Values, at: int, new: Lanes, awake: Lanes) -> None:
    store(values, at, if_above(awake, 0.0, new, load(values, at)))


@inlined
def _respond(
    shape: Shape, batch: Batch, block: int, signals: int, neuron: int, substep: int, awake: Lanes
) -> Lanes:
    """The sensors hold still through the substeps, so their sum is kept."""
    table, neurons, place = batch.tables[block], len(shape.turns), unsigned(neuron)
    weights = (table if shape.learning == FIXED else block) * len(shape.sources)
    if not substep:
        links = shape.starts[place], shape.turns[place]
        total = _sum(shape, batch, signals, weights, links, splat(np.float32(0)))
        store(batch.sensed, neuron * LANES, total)
    links = shape.turns[place], shape.starts[unsigned(neuron + 1)]
    total = _sum(shape, batch, signals, weights, links, load(batch.sensed, neuron * LANES))

    own, constants = (block * neurons + neuron) * LANES, (table * neurons + neuron) * 3 * LANES
    keep, take = load(batch.neurons, constants), load(batch.neurons, constants + LANES)
    potential = flush(keep * load(batch.potentials, own) + take * total)
    _update(batch.potentials, own, potential, awake)
    drive = potential - load(batch.neurons, constants + 2 * LANES)
    if shape.activation == TANH:
        return tanh(drive)
    if shape.activation == LOGISTIC:
        return logistic(drive)
    return clip(drive, -1.0, 1.0) if shape.activation == LINEAR else if_above(drive, 0.0, 1.0, 0.0)


@inlined
def _sum(
    shape: Shape, batch: Batch, signals: int, weights: int, links: tuple[int, int], total: Lanes
) -> Lanes:
    for link in range(links[0], links[1]):
        signal = load(batch.signals, signals + shape.sources[unsigned(link)] * LANES)
        total = total + load(batch.weights, (weights + link) * LANES) * signal
    return total


@inlined
def _learn(
    shape: Shape, batch: Batch, block: int, signals: int, neuron: int, y: Lanes, awake: Lanes
) -> None:
    """Hebbian rules want activities from 0 to 1, so signed signals are mapped to that."""
    links, synapses = len(shape.sources), batch.synapses
    if shape.learning == HEBBIAN and shape.activation < LOGISTIC:
        y = 0.5 * y + 0.5
    for link in range(shape.starts[unsigned(neuron)], shape.starts[unsigned(neuron + 1)]):
        x = load(batch.signals, signals + shape.sources[unsigned(link)] * LANES)
        rule = (batch.tables[block] * links + link) * shape.terms * LANES
        own, terms = (block * links + link) * LANES, rule + TERMS * LANES
        old = load(batch.strengths, own)
        if shape.learning == HEBBIAN:
            is_sensor = link < shape.turns[unsigned(neuron)]
            is_signed = shape.lowest < 0 if is_sensor else shape.activation < LOGISTIC
            new = _hebbian(synapses, terms, 0.5 * x + 0.5 if is_signed else x, y, old)
        else:
            new = clip(flush(old + quadratic_change(synapses, terms, x, y, old)), -1.0, 1.0)
        new = if_above(awake, 0.0, new, old)
        store(batch.strengths, own, new)
        store(batch.weights, own, load(synapses, rule + SCALE * LANES) * new)


@inlined
def _hebbian(rules: Values, at: int, x: Lanes, y: Lanes, w: Lanes) -> Lanes:
    """The terms are rates: of growth by x y, of loss by (1 - x) y and x (1 - y), of covariance."""
    both = x * y
    likeness = load(rules, at + 3 * LANES) * tanh(2.0 - 4.0 * if_above(x, y, x - y, y - x))
    growth = load(rules, at) * both + if_above(likeness, 0.0, likeness, 0.0)
    loss = load(rules, at + LANES) * (y - both) + load(rules, at + 2 * LANES) * (x - both)
    loss = loss - if_above(likeness, 0.0, 0.0, likeness)
    return clip(flush(w + (1.0 - w) * growth - w * loss), 0.0, 1.0)


@inlined
def quadratic_change(rules: Values, at: int, x: Lanes, y: Lanes, w: Lanes) -> Lanes:
    of_x = load(rules, at) * x + load(rules, at + LANES) * y + load(rules, at + 2 * LANES) * w
    of_y = load(rules, at + 3 * LANES) * y + load(rules, at + 4 * LANES) * w
    return of_x * x + of_y * y + load(rules, at + 5 * LANES) * w * w
