"""NEAT's operators, compiled. Links are never removed, so every neuron is some link's target."""

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import inlined, kernel, signed, subroutine
from ...base.streams import Stream, below, chance, open_stream
from ...sim.networks.wired import (
    ENABLED,
    FIELDS,
    SOURCE,
    TARGET,
    UNIT,
    WEIGHT,
    ZERO,
    count_links,
    field,
    find_link,
    leads_to,
)
from ...sim.worlds.noise import normal
from .encoding import Floats, Genomes
from .sequences import splice

NAMES = 1 << 30
_TRIES, _OCTAVES, _WEIGHTS_MOVED = 20, 5, 10
# What a mean difference of 1 in the shared weights counts for, beside a link that is not shared.
_WEIGHTS_COUNT = 0.4


@kernel
def mutate_rows(
    rows: Genomes,
    edits: NDArray[np.int64],
    inputs: int,
    motors: int,
    recurrent: bool,
    chances: Floats,
    step: float,
    seed: int,
    stream: Stream,
    spare: Genomes,
) -> None:
    for index in range(len(rows)):
        open_stream(stream, seed, 0, index)
        row = rows[index]
        for _ in range(edits[index]):
            roll, link = below(stream, NAMES) / NAMES, below(stream, count_links(row))
            if roll < chances[0]:
                if _add_neuron(row, link, inputs + motors, stream, spare[0]):
                    continue
            elif roll < chances[1]:
                if _add_link(row, inputs, recurrent, stream, spare):
                    continue
            elif roll < chances[2]:
                row[_at(link, ENABLED)] ^= 1
                continue
            _move_weights(row, link, step, stream)


@kernel
def cross_rows(first: Genomes, second: Genomes, seed: int, stream: Stream) -> None:
    for pair in range(len(first)):
        open_stream(stream, seed, 0, pair)
        one, other, match = first[pair], second[pair], 0
        for link in range(count_links(one)):
            match = _catch_up(other, match, _innovation(one, link))
            if _innovation(other, match) == _innovation(one, link) and below(stream, 2):
                here, there = _at(link, WEIGHT), _at(match, WEIGHT)
                one[here], other[there] = other[there], one[here]


@kernel
def group_rows(
    rows: Genomes, reach: float, founders: NDArray[np.intp], labels: NDArray[np.intp]
) -> None:
    species = 0
    for index in range(len(rows)):
        least = np.inf
        for founder in founders[:species]:
            distance = _distance(rows[index], rows[founder])
            if distance < least:
                least, labels[index] = distance, founder
        if least > reach and species < len(founders):
            labels[index] = founders[species] = index
            species += 1


@inlined
def _at(link: int, which: int) -> int:
    return 1 + FIELDS * link + which


@inlined
def _innovation(row: Genomes, link: int) -> int:
    return field(row, link, TARGET) << 32 | field(row, link, SOURCE)


@inlined
def _catch_up(row: Genomes, link: int, innovation: int) -> int:
    while link + 1 < count_links(row) and _innovation(row, link) < innovation:
        link += 1
    return link


@inlined
def _distance(one: Genomes, other: Genomes) -> float:
    shared = difference = match = 0
    for link in range(count_links(one)):
        match = _catch_up(other, match, _innovation(one, link))
        if _innovation(other, match) == _innovation(one, link):
            shared += 1
            difference += abs(field(one, link, WEIGHT) - field(other, match, WEIGHT))
    unshared = count_links(one) + count_links(other) - 2 * shared
    return unshared + _WEIGHTS_COUNT * difference / (UNIT * max(1, shared))


@subroutine
def _move_weights(row: Genomes, surely: int, step: float, stream: Stream) -> None:
    """A genome's steps are all large or all small, so that one search both leaps and tunes."""
    size = step / (1 << below(stream, _OCTAVES))
    share = min(0.8, _WEIGHTS_MOVED / count_links(row))
    for link in range(count_links(row)):
        if link == surely or chance(stream, share):
            moved = field(row, link, WEIGHT) + int(size * normal(stream))
            row[_at(link, WEIGHT)] = min(max(moved, 0), 2 * ZERO)


@subroutine
def _insert(row: Genomes, source: int, target: int, weight: int, gene: Genomes) -> bool:
    gene[SOURCE], gene[TARGET], gene[WEIGHT], gene[ENABLED] = source, target, weight, 1
    place = _at(find_link(row, target, source), 0)
    return splice(row, place, place, gene, 0, FIELDS)


@subroutine
def _add_neuron(row: Genomes, link: int, lowest: int, stream: Stream, gene: Genomes) -> bool:
    """It takes a link's place, and at first does much as the link did."""
    if not field(row, link, ENABLED) or row[0] + 2 * FIELDS >= len(row):
        return False
    source, target, resumed = field(row, link, SOURCE), field(row, link, TARGET), stream[0]
    open_stream(stream, source, target, 0)
    name = target
    while leads_to(row, find_link(row, name, 0), name):
        name = lowest + below(stream, NAMES - lowest)
    stream[0], row[_at(link, ENABLED)] = resumed, 0
    _insert(row, name, target, field(row, link, WEIGHT), gene)
    return _insert(row, source, name, ZERO + UNIT, gene)


@subroutine
def _add_link(row: Genomes, inputs: int, recurrent: bool, stream: Stream, spare: Genomes) -> bool:
    neurons, count = spare[1], 0
    for link in range(count_links(row)):
        if not count or field(row, link, TARGET) != neurons[count - 1]:
            neurons[count], count = field(row, link, TARGET), count + 1
    for _ in range(_TRIES):
        target, source = signed(neurons[below(stream, count)]), below(stream, inputs + count)
        source = source if source < inputs else signed(neurons[source - inputs])
        link = find_link(row, target, source)
        if leads_to(row, link, target) and field(row, link, SOURCE) == source:
            continue
        if recurrent or not _feeds(row, target, source, spare[0], spare[2]):
            return _insert(row, source, target, ZERO + int(UNIT * normal(stream)), spare[0])
    return False


@subroutine
def _feeds(row: Genomes, early: int, late: int, pending: Genomes, is_seen: Genomes) -> bool:
    """Disabled links count too, since they may be enabled again."""
    for link in range(count_links(row)):
        is_seen[link] = 0
    pending[0], count = late, 1
    while count:
        name, count = signed(pending[count - 1]), count - 1
        if name == early:
            return True
        link = find_link(row, name, 0)
        while leads_to(row, link, name) and not is_seen[link]:
            pending[count], is_seen[link] = field(row, link, SOURCE), 1
            count, link = count + 1, link + 1
    return False
