"""The spiking core's tick, compiled. It goes by events, and updates a group of neurons at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import inlined, kernel, signed, subroutine, unsigned
from ...base.octets import (
    OCTET,
    Octet,
    above,
    bits_mask,
    choose,
    least,
    load,
    load_bytes,
    mask_bits,
    most,
    splat,
    store,
    store_bytes,
)
from ...hdl.fabrics.spiking import OLDEST
from ..backend import Bytes

Whole = NDArray[np.int32]

# The places of a group's constants. KEPT masks what a reset keeps, and potentials stop at FLOOR.
THRESHOLD, BIAS, LEAK, DECAY, REFRACTORY, KEPT, FLOOR, CONSTANTS = range(0, 8 * OCTET, OCTET)

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
# For each byte, the places of its set bits, and how many those are.
PLACES = np.argsort(1 - _BITS, axis=1, kind="stable").astype(np.int32).ravel()
_COUNTS = _BITS.sum(axis=1, dtype=np.uint8)


class Sizes(NamedTuple):
    inputs: int
    neurons: int
    queue: int
    highest: int
    decay_bits: int
    largest_weight: int
    stdp: bool


class Wiring(NamedTuple):
    """Flat, for each network: (sources, padded neurons), (groups, CONSTANTS), and the STDP window.

    ``windows`` is (networks, 2, OLDEST + 1): the rise and the fall at each age.
    """

    weights: NDArray[np.int8]
    constants: Whole
    windows: Whole


class State(NamedTuple):
    """Flat, for each episode. Neurons are padded to whole groups, and ``fired`` has a bit each."""

    potential: Whole
    rest: Whole
    fired: Bytes
    turn: Whole
    age: Whole
    ages: Whole
    learnt: NDArray[np.int8]


@kernel
def run_ticks(
    sizes: Sizes,
    wiring: Wiring,
    state: State,
    owners: NDArray[np.intp],
    running: NDArray[np.bool_],
    stimuli: Bytes,
    responses: Bytes,
    places: Whole,
    events: Whole,
) -> None:
    """``events`` is room for twice the sources, and two octets more."""
    groups, sources = (sizes.neurons + OCTET - 1) // OCTET, sizes.inputs + sizes.neurons
    padded = OCTET * groups
    for episode in range(len(owners)):
        network = owners[episode]
        for tick in range(stimuli.shape[1] * running[episode]):
            count = 0
            for first in range(0, sizes.inputs, 8):
                spikes = signed(stimuli[episode, tick, first >> 3])
                spikes &= (1 << min(8, sizes.inputs - first)) - 1
                count = enqueue(events, count, places, spikes, first)
            for group in range(groups):
                spikes = signed(state.fired[unsigned(episode * groups + group)])
                count = enqueue(events, count, places, spikes, sizes.inputs + OCTET * group)
            dropped = max(0, count - sizes.queue)
            if dropped:
                state.turn[episode] = _arbitrate(events, count, sizes.queue, state.turn[episode])
                count = sizes.queue
            for group in range(groups):
                column = network * sources * padded + OCTET * group
                constants = (network * groups + group) * CONSTANTS
                total = load(wiring.constants, constants + BIAS)
                if sizes.stdp:
                    own = episode * sources * padded + OCTET * group
                    for event in range(count):
                        row = events[event] * padded
                        total = total + _learnt_weights(wiring, column + row, state, own + row)
                else:
                    for event in range(count):
                        row = events[unsigned(event)] * padded
                        total = total + load_bytes(wiring.weights, column + row)
                at = episode * groups + group
                fired = _update(sizes, wiring.constants, constants, state, OCTET * at, total)
                state.fired[unsigned(at)] = responses[episode, tick, group] = fired
            if dropped:
                dropped <<= sizes.neurons & 7
                for byte in range(sizes.neurons >> 3, responses.shape[2]):
                    responses[episode, tick, byte] |= dropped & 0xFF
                    dropped >>= 8
            if sizes.stdp:
                _learn(sizes, wiring, network, state, episode, events, count)


@inlined
def enqueue(events: Whole, count: int, places: Whole, spikes: int, first: int) -> int:
    store(events, count, load(places, OCTET * spikes) + splat(first))
    return count + signed(_COUNTS[unsigned(spikes)])


@subroutine
def _arbitrate(events: Whole, count: int, queue: int, turn: int) -> int:
    """Move the events that are taken to the front, and return the first that is dropped."""
    start = 0
    for event in range(count):
        events[count + event] = events[event]
        start += events[event] < turn
    for event in range(queue + 1):
        events[event] = events[start + event]
    return signed(events[queue])


@inlined
def _update(sizes: Sizes, constants: Whole, own: int, state: State, at: int, total: Octet) -> int:
    zero, before, rest = splat(0), load(state.potential, at), load(state.rest, at)
    threshold, leak = load(constants, own + THRESHOLD), load(constants, own + LEAK)
    potential = most(least(before + total, splat(sizes.highest)), load(constants, own + FLOOR))
    rests, is_below = above(rest, zero), above(threshold, potential)
    kept = potential - (potential * load(constants, own + DECAY) >> splat(sizes.decay_bits))
    kept = kept - most(least(kept, leak), zero - leak)
    after = choose(is_below, kept, potential - threshold & load(constants, own + KEPT))
    fires = ~(rests | is_below)
    store(state.potential, at, choose(rests, before, after))
    store(state.rest, at, rest + rests | fires & load(constants, own + REFRACTORY))
    return signed(mask_bits(fires))


@inlined
def _learnt_weights(wiring: Wiring, place: int, state: State, own: int) -> Octet:
    configured = load_bytes(wiring.weights, place)
    return configured ^ load_bytes(state.learnt, own) & above(configured, splat(0))


@inlined
def _aged(age: int) -> int:
    return age + 1 if 0 < age < OLDEST else 0


@subroutine
def _learn(
    sizes: Sizes,
    wiring: Wiring,
    network: int,
    state: State,
    episode: int,
    events: Whole,
    count: int,
) -> None:
    groups, sources = (sizes.neurons + OCTET - 1) // OCTET, sizes.inputs + sizes.neurons
    padded, ages, zero = OCTET * groups, state.ages[episode * sources :], splat(0)
    for source in range(sources):
        ages[source] = _aged(ages[source])
    for event in range(count):
        ages[events[event]] = 1
    for group in range(groups):
        at = episode * padded + OCTET * group
        for lane in range(OCTET):
            state.age[at + lane] = _aged(state.age[at + lane])
            events[lane] = wiring.windows[network, 1, state.age[at + lane]]
        fired, fall = bits_mask(state.fired[episode * groups + group]), load(events, 0)
        for source in range(sources):
            if ages[source] == 1 or mask_bits(fired):
                place = (network * sources + source) * padded + OCTET * group
                own = (episode * sources + source) * padded + OCTET * group
                rise = splat(wiring.windows[network, 0, ages[source]]) & fired
                weights = _learnt_weights(wiring, place, state, own) + rise
                weights = weights - (fall & splat(-signed(ages[source] == 1)))
                weights = most(least(weights, splat(sizes.largest_weight)), zero)
                configured, before = (
                    load_bytes(wiring.weights, place),
                    load_bytes(state.learnt, own),
                )
                after = choose(above(configured, zero), weights ^ configured, before)
                store_bytes(state.learnt, own, after)
        store(state.age, at, choose(fired, splat(1), load(state.age, at)))
