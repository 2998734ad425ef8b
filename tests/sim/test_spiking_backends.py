"""At every tick, and in every word of its state, each backend is the plain reference."""

import functools

import numpy as np
import pytest
import support
from spiking_cases import as_configs, exercise, extremes, lively, network, noise, swap
from spiking_reference import as_number, as_rows, fields, reference_responses

from evohw.hdl.fabrics.spiking import SpikingCore
from evohw.host.virtual.backend import VirtualBackend
from evohw.sim.cocotb import CocotbBackend
from evohw.sim.fast import FastBackend
from evohw.sim.verilator import VerilatorBackend

CORES = {
    "parallel": SpikingCore(
        inputs=3, neurons=5, weight_bits=5, potential_bits=6, queue=4, stdp=True
    ),
    "masks": SpikingCore(inputs=21, neurons=19, weight_bits=1, decay_bits=0),
    "learning": SpikingCore(inputs=9, neurons=11, queue=12, stdp=True),
}
# A build takes seconds, so only the model runs these. The gateware's own tests have the like.
MORE_CORES = {
    "default": SpikingCore(),
    "widest": SpikingCore(inputs=7, neurons=9, weight_bits=8, potential_bits=15, decay_bits=12),
    "least": SpikingCore(inputs=1, neurons=1, weight_bits=2, potential_bits=4, queue=1, stdp=True),
}
SIMULATORS = [
    *((VerilatorBackend, name) for name in CORES),
    (CocotbBackend, "learning"),
    (VirtualBackend, "learning"),
]
EVERY_BACKEND = [FastBackend, VerilatorBackend, CocotbBackend, VirtualBackend]


def respond(backend, core, configs, stimuli):
    if backend is not FastBackend:
        support.need_tool("verilator")
    with backend(core) as opened:
        return opened.respond(configs, stimuli)


@functools.cache
def trial(core):
    networks = [noise(core, 0), noise(core, 1), *(lively(core, seed) for seed in range(8))]
    configs, stimuli = as_configs(core, networks + extremes(core)), exercise(core, 1)
    return configs, stimuli, reference_responses(core, configs, stimuli)


@pytest.mark.parametrize(
    ("backend", "name"), [*((FastBackend, name) for name in CORES | MORE_CORES), *SIMULATORS]
)
def test_backends_match_the_reference(backend, name):
    core = (CORES | MORE_CORES)[name]
    configs, stimuli, expected = trial(core)
    np.testing.assert_array_equal(respond(backend, core, configs, stimuli), expected)


def watch(backend, core, config, ticks):
    """Return the response to each tick, and the first neuron's potential after it."""
    # A swap destroys what it reads, so each tick is the end of a run of its own.
    watched, configs = [], as_configs(core, [config])
    with backend(core) as opened:
        for end in range(1, len(ticks) + 1):
            stimuli = as_rows([*ticks[:end], swap(core)], core.stimulus_bits)
            *_, tick, word = map(as_number, opened.respond(configs, stimuli)[0])
            watched.append((tick, fields(core.neuron_state_layout, word)["potential"]))
    return watched


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_threshold_10_with_input_7_gives_the_train_of_each_reset(backend):
    core = CORES["learning"]
    networks = [
        network(core, lambda *pair: 7 * (pair == (0, 0)), threshold=10, subtract=subtract)
        for subtract in (0, 1)
    ]
    stimuli = as_rows([1] * 11 + [swap(core)], core.stimulus_bits)
    to_zero, subtracting = respond(backend, core, as_configs(core, networks), stimuli)[:, :, 0]
    # 7 14 7 14 ..., and 7 14 11 8 15 12 9 16 13 10 7. The last entry is the potential.
    assert to_zero.tolist() == [0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 7]
    assert subtracting.tolist() == [0, 1, 1, 0, 1, 1, 0, 1, 1, 1, 0, 7]


@pytest.mark.parametrize("backend", [FastBackend, VerilatorBackend])
def test_masks_give_the_classic_integer_neuron(backend):
    """It counts exciting and inhibiting spikes, fires at 5, rests a tick, and otherwise loses 1."""
    core = CORES["masks"]
    signs = {0: 1, 1: 1, 2: 1, 3: -1, 4: -1}
    config = network(
        core, lambda source, at: signs.get(source, 0) * (at == 0), threshold=5, leak=1, refractory=1
    )
    ticks = [0b111, 0b111, 0b111, 0b11000, 0b111, 0b01111, 0b100001, 0b111, 0]
    if backend is not FastBackend:
        support.need_tool("verilator")
    expected = [(0, 2), (1, 0), (0, 0), (0, 0), (0, 2), (0, 3), (0, 3), (1, 0), (0, 0)]
    assert watch(backend, core, config, ticks) == expected


@pytest.mark.parametrize("backend", [FastBackend, VerilatorBackend])
def test_a_full_queue_counts_what_it_drops_and_serves_it_first(backend):
    core = CORES["parallel"]
    # Neurons 0 to 2 never stop, and neuron 4 shows whether neuron 2's event got through.
    config = network(core, lambda *pair: int(pair == (5, 4)), threshold=1)
    for neuron in config["neurons"][:3]:
        neuron["bias"] = 1
    stimuli = as_rows([0b111] * 5, core.stimulus_bits)
    (responses,) = respond(backend, core, as_configs(core, [config]), stimuli)
    # The queue takes sources 012, 0123, 4501, 2345, and then 7012: 7 is neuron 4.
    ticks = [fields(core.tick_layout, as_number(row)) for row in responses]
    assert [(t["fired"] >> 4, t["dropped"]) for t in ticks] == [
        (0, 0),
        (0, 2),
        (1, 2),
        (1, 3),
        (0, 3),
    ]


@pytest.mark.parametrize("backend", [FastBackend, VerilatorBackend])
def test_a_spike_before_strengthens_and_one_after_weakens(backend):
    core = CORES["learning"]
    weights = {(0, 0): 2, (1, 0): 7, (2, 0): 3, (3, 0): -1}
    config = network(core, lambda *pair: weights.get(pair, 0), threshold=8)
    for step, (rise, fall) in enumerate([(4, 0), (3, 0), (1, 2)]):
        config["plasticity"]["rise"][step]["change"] = rise
        config["plasticity"]["fall"][step]["change"] = fall
    # Inputs 0 and 3 spike a tick before the neuron, input 1 with it, and input 2 two ticks after.
    stimuli = as_rows(
        [0b1001, 0b10, 0, 0b100, *[swap(core)] * core.state_words], core.stimulus_bits
    )
    (responses,) = respond(backend, core, as_configs(core, [config]), stimuli)
    learnt = responses[-core.sources * core.groups :: core.groups, 0] & 7
    assert [weights[source, 0] ^ int(learnt[source]) for source in range(4)] == [5, 7, 1, -1]
