"""Who meets whom in a generation."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..genomes.encoding import Floats
from .contest import SIDES, Pairs, Seeds, Sides, every_pair, scores_of
from .settings import CoevolutionSettings


class Fixtures(NamedTuple):
    """The ``genomes`` of a side are its population, and then any champions that the other meets."""

    genomes: Sides
    pairs: Pairs
    seeds: Seeds

    def fitness(self, side: int, results: Floats) -> Floats:
        """Return the mean score of each of a side's genomes."""
        players = self.pairs[:, side]
        return np.bincount(players, scores_of(side, results)) / np.bincount(players)


def draw_fixtures(
    settings: CoevolutionSettings, populations: Sides, halls: Sides, trials: int, random: Generator
) -> Fixtures:
    """Each meeting has so many ``trials``."""
    members = [np.arange(len(population)) for population in populations]
    if settings.pairing in ("all", "one"):
        pairs = every_pair(*members) if settings.pairing == "all" else _partners(members, random)
        genomes = populations
    else:
        genomes, pairs = _meet_champions(settings, populations, halls, random)
    pairs = pairs.repeat(trials, axis=0)
    return Fixtures(genomes, pairs, random.integers(1 << 63, size=len(pairs)))


def _meet_champions(
    settings: CoevolutionSettings, populations: Sides, halls: Sides, random: Generator
) -> tuple[Sides, Pairs]:
    genomes, meetings = [], []
    for side in SIDES:
        # Until there is a champion, the side is represented by its first genomes.
        hall = halls[side] if len(halls[side]) else populations[side][: settings.opponents]
        champions = _choose_champions(settings, len(hall), random)
        places = len(populations[side]) + np.arange(len(champions))
        genomes.append(np.concatenate([populations[side], hall[champions]]))
        members = np.arange(len(populations[1 - side]))
        meetings.append(every_pair(places, members)[:, :: -1 if side else 1])
    return (genomes[0], genomes[1]), np.concatenate(meetings)


def most_bouts(settings: CoevolutionSettings, sizes: list[int], trials: int) -> int:
    """Return about how many bouts a generation has, while the halls are small."""
    meetings = {"all": sizes[0] * sizes[1], "one": max(sizes)}
    return meetings.get(settings.pairing, sum(sizes) * settings.opponents) * trials


def _partners(members: list[NDArray[np.intp]], random: Generator) -> Pairs:
    """Some of a smaller population play twice."""
    count = max(map(len, members))
    return np.column_stack([np.resize(random.permutation(side), count) for side in members])


def _choose_champions(
    settings: CoevolutionSettings, count: int, random: Generator
) -> NDArray[np.intp]:
    """While there are too few, some are met more than once."""
    champions, wanted = np.arange(count)[::-1], settings.opponents
    if settings.pairing == "hall":
        champions = random.permutation(champions)
    return np.resize(champions, max(wanted, count) if settings.pairing == "whole-hall" else wanted)
