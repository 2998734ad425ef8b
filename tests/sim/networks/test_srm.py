import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evohw
from evohw.evolve.controllers import CONTROLLERS
from evohw.sim.networks.srm import Response, ResponseEpisodes
from evohw.sim.worlds.loop import Ports


def summed(weights, spikes, response):
    """The model as it is defined: a sum over the times of all spikes."""
    delay, tau, threshold, history = response
    inputs, past = spikes.shape[1], []
    fired = np.zeros((len(spikes), weights.shape[1]), bool)
    for now, arriving in enumerate(spikes):
        potentials = np.zeros(weights.shape[1])
        for age, source in ((now - then, source) for then, source in past):
            if delay <= age <= history:
                potentials += weights[source] * math.exp(-(age - delay) / tau)
            if source >= inputs and age <= history:
                potentials[source - inputs] -= math.exp(-age / tau)
        fired[now] = potentials > threshold
        past += [(now, source) for source in np.flatnonzero([*arriving, *fired[now]])]
    return fired


def played(episodes, spikes, neurons, running=None):
    running = np.ones(len(spikes), bool) if running is None else running
    responses = episodes.step(np.packbits(spikes, 2, "little"), running)
    return np.unpackbits(responses, 2, neurons, "little") == 1


RESPONSES = [
    Response(),
    Response(1, 9.0, 1.3, 1),
    Response(5, 2.5, 0.7, 5),
    Response(3, 30, 2.1, 8),
]


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(1, 17), st.integers(1, 17), st.sampled_from(RESPONSES))
def test_the_model_is_the_sum_over_spike_times(seed, inputs, neurons, response):
    random, owners = np.random.default_rng(seed), np.array([1, 0, 1])
    weights = random.integers(-1, 2, (2, inputs + neurons, neurons), np.int8)
    spikes = random.random((3, 50, inputs)) < 0.2
    episodes = ResponseEpisodes(weights, owners, response)
    fired = np.hstack([played(episodes, part, neurons) for part in np.split(spikes, [7], 1)])
    for owner, own, trains in zip(owners, spikes, fired, strict=True):
        assert np.array_equal(trains, summed(weights[owner], own, response))


def test_one_spike_by_hand_and_episodes_that_wait_or_start_again():
    # v is 1 at tick 2, then 0.78 - 0.78 and so on: the neuron's own spike cancels the rest.
    episodes = ResponseEpisodes(np.array([[[1], [0]]], np.int8), np.zeros(3, np.intp), Response())
    played(episodes, np.ones((3, 1, 1), bool), 1)
    episodes.reset(np.array([False, False, True]))
    silence = np.zeros((3, 30, 1), bool)
    first = played(episodes, silence, 1, np.array([True, False, True]))
    assert np.argwhere(first[..., 0]).tolist() == [[0, 1]]
    assert np.argwhere(played(episodes, silence, 1)[..., 0]).tolist() == [[1, 1]]


def test_the_controller_drives_counts_and_draws():
    kind, ports = CONTROLLERS.load("srm"), Ports(sensors=("eye",), motors=("wheel",))
    controller = kind(ports, kind.Settings(hidden=1))
    genomes = np.zeros((2, 3, 5), np.uint8)
    genomes[0, 0, 1] = genomes[1, 1, 1] = 1
    genomes, senses = genomes.reshape(2, -1), np.ones((2, 1), np.float32)
    drivers = controller.drivers(genomes, np.arange(2), np.arange(2), None)
    assert drivers.step(senses, np.ones(2, bool)).tolist() == [[14 / 16], [-14 / 16]]
    assert controller.count(genomes).tolist() == [[2, 1], [2, 1]]
    assert all("eye" in picture.svg for picture in controller.exhibits(genomes[0], senses, 0))
    with pytest.raises(evohw.InputError, match="no spike would arrive"):
        kind(ports, kind.Settings(delay=9, history=8))
