"""Episodes that take turns must each do what they would do alone."""

from dataclasses import replace

import numpy as np
import pytest
from cell_array_reference import random_rows, reference_responses
from support import need_tool
from swapped_fabrics import (
    PACED,
    PLAIN,
    SLOW_STIMULUS,
    cable_to_mixer,
    mixer_configs,
    mixer_responses,
    mixer_stimuli,
)
from virtual_chips import GRID, REGISTERED, cable_to, random_configs

from evohw.base.errors import InputError, ToolError
from evohw.evolve.backends import BACKENDS, BackendPool
from evohw.hdl.fabrics.cell_array import CellArray
from evohw.host.board import BoardBackend
from evohw.sim import swapping
from evohw.sim.amaranth_sim import AmaranthBackend

NAMES = ["amaranth", "verilator", "cocotb", "board"]


def open_backend(name, fabric):
    if name == "amaranth":
        return AmaranthBackend(replace(fabric, config_bytes=4))
    need_tool("verilator")
    if name == "board":
        return BoardBackend(cable_to_mixer(fabric), fabric)
    return BACKENDS.load(name)(fabric)


def play_at_random(backend, owners, seed, steps):
    """Stop, reset and disturb episodes at random, and hold every step to the plain model."""
    fabric, rng = backend.fabric, np.random.default_rng(seed)
    configs = mixer_configs(fabric, max(owners) + 1)
    episodes, pasts = backend.open_episodes(configs, np.array(owners)), [[] for _ in owners]
    for step in range(steps):
        stimuli = mixer_stimuli(fabric, [seed, step], len(owners), rng.integers(0, 4))
        running = rng.random(len(owners)) < rng.choice([0.3, 1])
        shown = episodes.step(stimuli, running)
        assert not shown[~running].any()
        for episode in np.flatnonzero(running):
            past, before = pasts[episode], len(pasts[episode])
            past += list(stimuli[episode])
            alone = mixer_responses(fabric, configs[owners[episode]], past)
            assert np.array_equal(shown[episode], alone[before:])
        episodes.reset(which := rng.random(len(owners)) < 0.05)
        pasts = [[] if again else past for again, past in zip(which, pasts, strict=True)]
        if rng.random() < 0.2:
            backend.respond(configs[-1:], mixer_stimuli(fabric, step, 2))


@pytest.mark.parametrize("fabric", [PACED, PLAIN], ids=["paced", "plain"])
@pytest.mark.parametrize("name", NAMES)
def test_episodes_and_batches_match_the_model(name, fabric):
    with open_backend(name, fabric) as backend:
        configs, stimuli = mixer_configs(backend.fabric, 2), mixer_stimuli(fabric, 1, 150)
        alone = [mixer_responses(fabric, config, stimuli) for config in configs]
        assert np.array_equal(backend.respond(configs, stimuli), alone)
        play_at_random(backend, [0, 0, 1, 2, 2], 1, 30)


@pytest.mark.parametrize("owners", [[0], [0, 0], [1, 0, 1, 2]])
@pytest.mark.parametrize("longest_log", [2, 1000])
def test_any_order_of_stops_resets_and_other_uses_is_right(monkeypatch, owners, longest_log):
    monkeypatch.setattr(swapping, "_LONGEST_LOG", longest_log)
    with open_backend("verilator", PLAIN) as backend:
        for seed in range(10):
            play_at_random(backend, owners, seed, 30)


def test_an_episode_that_runs_alone_is_not_swapped(monkeypatch):
    backend, played = AmaranthBackend(PLAIN), []
    episodes, play = backend.open_episodes(mixer_configs(PLAIN, 1), np.zeros(3, int)), backend.play
    monkeypatch.setattr(backend, "play", lambda turns: played.append(turns) or play(turns))
    for running in [0, 1, 0], [0, 1, 0], [1, 1, 1], [1, 0, 0], [1, 0, 0]:
        episodes.step(mixer_stimuli(PLAIN, 1, 3, 5), np.array(running, bool))
    assert [len(turns.stimuli) for turns in played] == [5, 5, 15 + 2 * PLAIN.state_words, 5, 5]


@pytest.mark.parametrize("name", ["fast", "amaranth", "board"])
def test_a_combinational_fabric_needs_no_swap(name):
    # The board holds a larger array than this.
    array = CellArray(inputs=3, outputs=2, rows=2, columns=3, levels_back=1)
    configs, owners = random_configs(array, 3), np.array([0, 0, 2, 1])
    stimuli = random_rows(2, 4 * 6, array.inputs).reshape(4, 6, 1)
    with BackendPool(name, {"port": cable_to(GRID)} if name == "board" else {}) as pool:
        shown = pool[array].open_episodes(configs, owners).step(stimuli, owners != 2)
    for episode, owner in enumerate(owners):
        alone = reference_responses(array, configs[[owner]], stimuli[episode])[0]
        assert np.array_equal(shown[episode], alone * (owner != 2))


def test_state_that_cannot_be_swapped_is_refused():
    with pytest.raises(InputError, match="cannot run in a closed loop, since its state"):
        AmaranthBackend(REGISTERED).open_episodes(random_configs(REGISTERED, 1), np.array([0]))


def test_wrong_arguments_are_refused():
    backend, configs = AmaranthBackend(PLAIN), mixer_configs(PLAIN, 2)
    with pytest.raises(ValueError, match="rows of the 2 configs"):
        backend.open_episodes(configs, np.array([0, 2]))
    episodes, stimuli = backend.open_episodes(configs, np.arange(2)), mixer_stimuli(PLAIN, 1, 2, 1)
    with pytest.raises(ValueError, match="running must be bool"):
        episodes.step(stimuli, np.arange(2))
    with pytest.raises(ValueError, match="swaps state"):
        episodes.step(stimuli | np.uint8([0, 2]), np.ones(2, bool))


@pytest.mark.parametrize(
    ("name", "module"),
    [("amaranth", "amaranth_sim"), ("verilator", "verilator.harness"), ("cocotb", "cocotb.bench")],
)
def test_a_simulator_gives_up_waiting_and_then_works_again(monkeypatch, name, module):
    monkeypatch.setattr(f"evohw.sim.{module}.MOST_CYCLES_A_VECTOR", 50)
    stimuli = mixer_stimuli(PACED, 1, 3)
    slow = np.frombuffer(SLOW_STIMULUS.to_bytes(stimuli.shape[1], "little"), np.uint8)
    with open_backend(name, PACED) as backend:
        configs = mixer_configs(backend.fabric, 1)
        with pytest.raises(ToolError, match="did not answer a vector within 50 cycles"):
            backend.respond(configs, slow[None])
        shown = backend.respond(configs, stimuli)[0]
    assert np.array_equal(shown, mixer_responses(PACED, configs[0], stimuli))


@pytest.mark.parametrize("name", NAMES[1:])
def test_vectors_may_take_very_long(name):
    configs, stimuli = mixer_configs(PACED, 1), mixer_stimuli(PACED, 1, 16)
    stimuli[2:-2] = list(SLOW_STIMULUS.to_bytes(stimuli.shape[1], "little"))
    with open_backend(name, PACED) as backend:
        shown = backend.respond(configs, stimuli)[0]
    assert np.array_equal(shown, mixer_responses(PACED, configs[0], stimuli))
