import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from evohw.evolve.backends import MODEL, BackendPool
from evohw.evolve.coevolution.contest import Contest, parted
from evohw.evolve.coevolution.course import CoevolutionCourse
from evohw.evolve.coevolution.pairing import draw_fixtures
from evohw.evolve.coevolution.planning import plan_sides
from evohw.evolve.coevolution.settings import CoevolutionSettings
from evohw.evolve.coevolution.tournament import Tournament
from evohw.evolve.genome import ValueGenome, restore_genome
from evohw.evolve.genomes.vectors import Bits
from evohw.evolve.plugins import Plugins
from evohw.evolve.settings import Budget, Experiment, ObjectiveSettings, SearchSettings
from evohw.evolve.tasks.problem import Problem

PAIRINGS = ["hall", "whole-hall", "last", "all", "one"]


class Player(Problem):
    measures, objectives, is_noisy = ("fitness",), ObjectiveSettings(maximise=["fitness"]), True

    def __init__(self, name, width):
        self.name, self.encoding = name, Bits(width)

    def score(self, rows, seeds, stage):
        raise AssertionError("a side is never scored alone")

    def stored(self, genome):
        return ValueGenome("bits", genome.tolist())


class MoreOnes(Contest):
    """A contest without robots, in which the larger share of ones wins."""

    problems = Player("host", 100), Player("parasite", 80)

    def play(self, genomes, pairs, seeds, backend):
        first, second = (genomes[side][pairs[:, side]].mean(axis=1) for side in (0, 1))
        return (1 + first - second) / 2


def open_course(folder, pairing, generations):
    keys, search = CoevolutionSettings(pairing=pairing, bouts=1), SearchSettings(population=30)
    experiment = replace(Experiment(seed=1), search=search, budget=Budget(generations=generations))
    plans = plan_sides(MoreOnes(), keys, experiment, Plugins())
    return CoevolutionCourse(MoreOnes(), keys, plans, folder, BackendPool(MODEL), float)


@pytest.mark.parametrize("pairing", PAIRINGS)
def test_an_arms_race_is_progress_under_every_pairing(tmp_path, pairing):
    course = open_course(tmp_path, pairing, 35)
    course.advance(10**6)
    outcome = course.conclude(is_last=True)
    assert outcome.solved and (outcome.generations, outcome.evaluations) == (35, 35 * 60)
    assert min(np.mean(part.value) for part in parted(restore_genome(outcome.genome))) > 0.75
    ciao = np.array(json.loads((tmp_path / "exhibits.json").read_text())[0]["rows"])
    assert ciao.shape == (35, 35) and ciao[-1, 0] > 0.6 and ciao[0, -1] < 0.4


def test_stopping_and_judging_do_not_change_the_course(tmp_path):
    whole, first, second = (open_course(tmp_path, "hall", 25) for _ in range(3))
    whole.advance(10**6)
    first.advance(13 * 60)
    first.conclude(is_last=True)
    second.restore(state := first.save())
    second.advance(10**6)
    np.testing.assert_equal(second.save(), whole.save())
    for name in ("side0.hall", "history", "master.results"):
        with pytest.raises(ValueError):
            open_course(tmp_path, "hall", 25).restore(state | {name: state[name][1:]})


@pytest.mark.parametrize(
    ("pairing", "expected"),
    [
        ("last", lambda met: sorted(met) == [127, 128, 129]),
        ("hall", lambda met: len(set(met)) == 3 and 100 <= min(met) < 127),
        ("whole-hall", lambda met: sorted(met) == list(range(100, 130))),
        ("all", lambda met: sorted(met) == [0, 1, 2, 3]),
        ("one", lambda met: len(met) == 1 and met[0] < 4),
    ],
)
def test_who_meets_whom(pairing, expected):
    members, hall = np.arange(4)[:, None], np.arange(100, 130)[:, None]
    keys, random = CoevolutionSettings(pairing=pairing, opponents=3), np.random.default_rng(0)
    genomes, pairs, _ = draw_fixtures(keys, (members, members), (hall, hall), 1, random)
    for side in (0, 1):
        for member in range(4):
            assert expected(
                genomes[1 - side][pairs[pairs[:, side] == member, 1 - side], 0].tolist()
            )


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 600), min_size=1, max_size=4).map(sorted))
def test_a_tournament_is_the_same_however_it_grew(lengths):
    def play(pairs, seeds):
        return seeds % 1009 / 1009

    grown = Tournament.empty()
    for length in lengths:
        grown = grown.extended(length, 2, 12345, play)
    assert min(lengths[-1], 65) <= len(grown.results) <= 128
    np.testing.assert_equal(grown, Tournament.empty().extended(lengths[-1], 2, 12345, play))


def test_cycles_luck_and_one_sided_gains_are_no_progress():
    at = np.linspace(0, 1, 100)
    lead = at[:, None] - at
    assert Tournament(100, 0.5 + 0.3 * lead).progress() == pytest.approx(0.3)
    assert Tournament(100, 0.5 + 0.5 * np.sin(30 * lead)).progress() < 0.05
    assert Tournament(100, at[:, None] + 0 * at).progress() < 0.05
    luck = np.random.default_rng(0).random((200, 12, 12))
    assert np.mean([Tournament(12, results).progress() >= 0.05 for results in luck]) < 0.02
