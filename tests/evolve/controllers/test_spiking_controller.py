"""Genomes for the spiking core: how they are spelt, moved to a larger core, and counted."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from amaranth.lib import data
from hypothesis import given
from hypothesis import strategies as st
from spiking_reference import ReferenceCore

from evohw.evolve.controllers.anatomy import count_parts, live_synapses
from evohw.evolve.controllers.spike_settings import SpikingSettings
from evohw.evolve.controllers.spiking import SpikingController
from evohw.hdl.fabrics.spiking import SpikingCore
from evohw.hdl.fabrics.spiking_network import NEURON_FIELDS, Networks
from evohw.sim.fast import FastBackend
from evohw.sim.worlds.loop import Ports

PORTS = Ports(sensors=("a", "b", "c"), motors=("left", "right"))
EVERYTHING = dict.fromkeys(("leak", "decay", "refractory", "reset"), "evolve")
kinds = st.sampled_from(
    [
        {},
        {"weight_bits": 1},
        {"weight_bits": 3, "stdp": True, "hidden": 7},
        {"weight_bits": 8, "recurrent": False, "lines": 4, **EVERYTHING},
        {"nir": True, "code_in": "latency"},
    ]
)
seeds = st.integers(0, 1 << 32)


def controller_of(keys):
    return SpikingController(PORTS, SpikingSettings(**keys))


def actions_of(controller, genomes, core, seed):
    count, random = len(genomes), np.random.default_rng(seed)
    drivers = controller.drivers(genomes, np.arange(count), np.arange(count), FastBackend(core))
    senses = random.random((12, count, 3), np.float32)
    return np.array([drivers.step(values, np.ones(count, bool)).copy() for values in senses])


@given(st.integers(1, 8), st.integers(4, 15), st.integers(1, 11), seeds)
def test_arrays_are_the_fields_that_amaranth_reads(weight_bits, potential_bits, neurons, seed):
    widths = {"weight_bits": weight_bits, "potential_bits": potential_bits}
    core = SpikingCore(inputs=2, neurons=neurons, stdp=weight_bits > 1, **widths)
    config = np.random.default_rng(seed).bytes(core.config_layout.size // 8)
    networks = Networks.unpack(core, np.frombuffer(config, np.uint8)[None])
    for bits in (config, networks.pack().tobytes()):
        read = data.Const(core.config_layout, int.from_bytes(bits, "little"))
        for name in NEURON_FIELDS:
            assert getattr(networks, name)[0, -1] == read.neurons[neurons - 1][name]
        for source in (0, core.sources - 1):
            sign = -1 if core.masks and read.inhibitory[source] else 1
            row = [sign * read.weights[source][neuron].weight for neuron in range(neurons)]
            assert networks.weights[0, source].tolist() == row
        if core.stdp:
            assert networks.fall[0].tolist() == [step.change for step in read.plasticity.fall]
            assert networks.stretch[0] == read.plasticity.stretch


@pytest.mark.parametrize(("name", "value"), [("weights", 8), ("threshold", 256), ("bias", -257)])
def test_a_value_that_does_not_fit_is_refused_and_never_wraps(name, value):
    networks = Networks.silent(SpikingCore())
    getattr(networks, name)[0, 0] = value
    with pytest.raises(ValueError, match=f"{name} must be from"):
        networks.pack()


@given(kinds, seeds)
def test_a_stored_genome_comes_back_as_the_same_network(keys, seed):
    controller = controller_of(keys)
    stored = controller.stored(controller.encoding.sample(1, np.random.default_rng(seed))[0])
    assert controller.stored(controller.restored(stored)[0]) == stored


@given(kinds, seeds)
def test_a_network_acts_the_same_on_a_larger_core(keys, seed):
    controller = controller_of(keys)
    own, genomes = controller.fabric, controller.encoding.sample(3, np.random.default_rng(seed))
    widths = {"weight_bits": own.weight_bits if own.stdp else 8, "decay_bits": 7, "stdp": True}
    larger = SpikingCore(inputs=19, neurons=21, potential_bits=own.potential_bits, **widths)
    assert controller.runs_on(larger)
    assert (
        actions_of(controller, genomes, own, seed) == actions_of(controller, genomes, larger, seed)
    ).all()


@pytest.mark.parametrize(
    "keys",
    [{"neurons": 7}, {"inputs": 2}, {"weight_bits": 3}, {"potential_bits": 9}, {"queue": 10}],
)
def test_a_core_that_would_differ_does_not_hold_a_network(keys):
    assert controller_of({}).runs_on(SpikingCore())
    assert not controller_of({}).runs_on(SpikingCore(**keys))


@pytest.mark.parametrize("weight_bits", [1, 8])
def test_density_is_the_share_of_synapses_in_the_first_genomes(weight_bits):
    controller = controller_of({"weight_bits": weight_bits, "density": 0.2})
    networks = controller.genes.networks(controller.encoding.sample(200, np.random.default_rng(1)))
    assert (networks.weights != 0).mean() == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("gain", [1.0, 0.6])
def test_following_the_comments_of_the_verilog_gives_the_same_actions(gain):
    """The module itself is tested against the same reference."""
    ranges = np.array([(1.7e9, 1.7e9 + 50), (-2.0, 3.0), (0.0, 1.0)])
    ports = replace(PORTS, ranges=tuple(map(tuple, ranges)))
    keys = {"lines": 2, "centred": True, "pool": 2, "full_rate": 0.7, "ticks": 7, "gain": gain}
    controller, random = SpikingController(ports, SpikingSettings(**keys)), np.random.default_rng(2)
    genomes = controller.encoding.sample(1, random)
    text = controller.render(genomes[0], Path("net.v"))

    def numbers(pattern):
        return np.array(re.findall(pattern.replace("#", r"(-?\d+(?:\.\d+)?)"), text), float).T

    low, high = numbers("is 0 at # and 1 at #")
    least, most = numbers("only from # to #") if gain < 1 else (-np.inf, np.inf)
    (ticks,), (full,), sums = map(numbers, ("step is # ticks", "divided by #", "reset makes #"))
    core = ReferenceCore(controller.fabric, controller.stored(genomes[0]).configs[0])
    drivers = controller.drivers(genomes, np.zeros(1, np.intp), np.zeros(1, np.int64), None)
    seen = set()
    for shares in random.integers(-8, 72, (30, 3)) / 64:
        values = np.clip((ranges[:, 0] + shares * np.diff(ranges)[:, 0]).repeat(2), least, most)
        levels, spikes = np.rint(np.clip((values - low) / (high - low), 0, 1) * 65536) / 65536, 0
        for _ in range(int(ticks)):
            inputs, sums = np.divmod(sums + levels, 1)
            spikes += core.respond(int(inputs @ 2 ** np.arange(6))) >> np.arange(8) & 1
        motors = np.clip(spikes.reshape(2, 2, 2).sum(2) @ [1, -1] / full, -1, 1)
        actions = drivers.step(np.float32([shares.clip(0, 1)]), np.ones(1, bool))[0]
        assert actions == pytest.approx(motors)
        seen.add(tuple(motors))
    assert len(seen) > 3


def test_names_in_the_verilog_cannot_end_a_comment_or_pass_for_a_pragma():
    ports = replace(PORTS, sensors=("a\nb */", "/* synthesis translate_off */", "`include"))
    controller = SpikingController(ports, SpikingSettings())
    (genome,) = controller.encoding.sample(1, np.random.default_rng(0))
    notes = controller.render(genome, Path("net.v")).partition("module net")[0].splitlines()
    assert all(line.startswith("// ") for line in notes)
    assert not re.search(r"[`/]|synthesis|translate_", "".join(line[3:] for line in notes))


def test_a_mask_of_other_episodes_never_reaches_a_kernel(monkeypatch):
    controller = controller_of({})
    genomes = controller.encoding.sample(1, np.random.default_rng(1))
    drivers = controller.drivers(genomes, np.zeros(1, np.intp), np.zeros(1, np.int64), None)
    monkeypatch.setattr("evohw.sim.networks.codes.encode", None)
    with pytest.raises(ValueError, match="running must be"):
        drivers.step(np.zeros((1, 3), np.float32), np.ones(9, bool))


def test_parts_that_reach_no_motor_or_never_fire_are_not_counted():
    weights = np.zeros((1, 6, 5), int)
    # The input is source 0. Neuron 0 is the motor; 1 relays, 2 leads nowhere, 3 is only inhibited.
    for source, neuron, weight in [
        (0, 1, 2),
        (2, 0, -1),
        (0, 2, 1),
        (0, 3, -1),
        (4, 0, 1),
        (5, 0, 1),
    ]:
        weights[0, source, neuron] = weight
    live = live_synapses(weights, 1, np.array([[False, False, False, False, True]]))
    assert np.argwhere(live[0]).tolist() == [[0, 1], [2, 0], [5, 0]]
    assert count_parts(live, 1).tolist() == [[3, 3]]


@given(seeds)
def test_taking_the_dead_parts_away_changes_no_action(seed):
    controller, random = controller_of({}), np.random.default_rng(seed)
    networks = controller.genes.networks(controller.encoding.sample(4, random))
    networks.weights[random.random(networks.weights.shape) < 0.8] = 0
    whole = controller.genes.genomes(networks)
    networks.weights[:] = controller.live_weights(whole)
    both = (whole, controller.genes.genomes(networks))
    assert np.array_equal(*(actions_of(controller, g, controller.fabric, seed) for g in both))
