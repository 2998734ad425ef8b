"""The spike codes, against trains worked out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evohw.sim.episodes import Episodes
from evohw.sim.networks.codes import CodedDrivers, Coding
from evohw.sim.worlds.loop import Ports

ONE = Ports(sensors=("eye",), motors=("wheel",))


class Scripted(Episodes):
    """Fires as the rows of text say, one a neuron."""

    def __init__(self, *trains):
        self.spikes = np.array([[mark == "|" for mark in train] for train in trains]).T

    def reset(self, which):
        raise NotImplementedError

    def step(self, stimuli, running):
        fired = np.resize(self.spikes, (*stimuli.shape[:2], self.spikes.shape[1]))
        return np.packbits(fired, axis=2, bitorder="little")


def trains(values, ticks, steps=1, seeds=(1,), **keys):
    """Return each episode's lines as text."""
    coding = Coding(ports=ONE, ticks=ticks, **keys)
    drivers = CodedDrivers(coding, Scripted(".", "."), np.array(seeds), coding.inputs + 9)
    senses, seen = np.resize(np.float32(values), (len(seeds), 1)), []
    for _ in range(steps):
        drivers.step(senses, np.ones(len(seeds), bool))
        seen.append(np.unpackbits(drivers.stimuli, axis=2, bitorder="little"))
    spikes = np.concatenate(seen, axis=1).swapaxes(1, 2)
    assert not spikes[:, coding.inputs :].any()
    return ["".join(".|"[bit] for bit in line) for line in np.vstack(spikes[:, : coding.inputs])]


@pytest.mark.parametrize(
    ("value", "keys", "expected"),
    [
        (0.25, {}, [".|...|.."]),
        (1.0, {}, ["||||||||"]),
        (7.0, {}, ["||||||||"]),
        (-1.0, {}, ["........"]),
        (np.nan, {}, ["........"]),
        (0.75, {"lines": 2}, ["||||||||", "|.|.|.|."]),
        (0.5, {"lines": 2, "centred": True}, ["........", "........"]),
        (0.25, {"lines": 2, "centred": True}, ["|.|.|.|.", "........"]),
        (0.375, {"lines": 2, "centred": True, "gain": 2}, ["|.|.|.|.", "........"]),
        (0.125, {"gain": 2}, [".|...|.."]),
        (0.7, {"lines": 3, "code_in": "coincidence"}, ["|.......", "|.......", "........"]),
        (1.0, {"code_in": "latency"}, ["|......."]),
        (0.6, {"code_in": "latency"}, ["...|...."]),
        (0.01, {"code_in": "latency"}, [".......|"]),
        (0.0, {"code_in": "latency"}, ["........"]),
    ],
)
def test_a_value_becomes_the_train_of_its_code(value, keys, expected):
    assert trains(value, 8, **keys) == expected


@given(st.floats(0, 1), st.integers(1, 9), st.integers(1, 20))
def test_a_rate_is_kept_across_steps_however_short(value, ticks, lines):
    spikes = "".join(trains(value, ticks, steps=10, lines=lines)).count("|")
    assert abs(spikes - value * lines * ticks * 10) <= 0.51


def test_random_spikes_have_the_rate_and_depend_on_their_seed_alone():
    first, second, again = trains(0.3, 1000, steps=10, seeds=(5, 6, 5), code_in="random")
    assert first == again == trains(0.3, 500, steps=20, seeds=(5,), code_in="random")[0]
    assert first.count("|") == pytest.approx(3000, abs=200)
    assert sum(a == b == "|" for a, b in zip(first, second, strict=True)) == pytest.approx(
        900, abs=120
    )
    assert sum(first[t : t + 2] == "||" for t in range(9999)) == pytest.approx(900, abs=140)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, 4 / 8 - 1 / 8),
        ({"full_rate": 0.25}, 1),
        ({"full_rate": 0.4}, 5 / 4 - 5 / 16),
        ({"code_out": "coincidence"}, 2 / 2 - 1 / 2),
        ({"code_out": "latency"}, 3 / 4 - 1 / 4),
    ],
)
def test_a_motor_is_its_forward_pool_less_its_reverse_pool(keys, expected):
    network = Scripted(".||.", "..||", "...|", "....")
    drivers = CodedDrivers(Coding(ports=ONE, ticks=4, pool=2, **keys), network, np.zeros(1, int), 1)
    assert drivers.step(np.zeros((1, 1), np.float32), np.ones(1, bool)).tolist() == [[expected]]


def test_each_choice_has_one_pool():
    ports = Ports(sensors=("x",), motors=tuple("abcdefghi"), choices=True)
    network = Scripted(*["...."] * 7, "|...", "|||.")
    drivers = CodedDrivers(Coding(ports=ports, ticks=4), network, np.zeros(1, int), 1)
    actions = drivers.step(np.zeros((1, 1), np.float32), np.ones(1, bool))
    assert actions.tolist() == [[0] * 7 + [0.25, 0.75]]
