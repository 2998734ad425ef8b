"""The controllers `pla` and `dsm`: what a genome means, and how sensors and motors are wired."""

import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
import support
from robot_fabric_reference import dsm_config, pla_config

from evohw.base.errors import InputError
from evohw.evolve.controllers.dsm import DsmController, DsmSettings
from evohw.evolve.controllers.pla import PlaController, PlaSettings
from evohw.evolve.genome import Genome
from evohw.host.virtual.backend import VirtualBackend
from evohw.sim.worlds.loop import Ports


def ports(sensors, motors, choices=False):
    names = (
        tuple(f"<{kind}{at}" for at in range(n)) for kind, n in (("s", sensors), ("m", motors))
    )
    return Ports(sensors=next(names), motors=next(names), choices=choices)


def pla(*sizes, **keys):
    return PlaController(ports(*sizes), PlaSettings(**keys))


def dsm(*sizes, **keys):
    return DsmController(ports(*sizes), DsmSettings(**keys))


def genes(controller, config):
    return controller.restored(Genome(controller.fabric, config))


def act(controller, genomes, senses):
    count = len(senses)
    drivers = controller.drivers(genomes, np.zeros(count, np.intp), np.arange(count), None)
    return drivers.step(np.array(senses, np.float32), np.ones(count, bool)).tolist()


def test_a_pla_cuts_sensors_at_levels_and_drives_each_motor_both_ways():
    controller = pla(1, 2, levels=(0.3, 0.6))
    terms = {0: (0b01, 0b10, 0b0001), 1: (0b10, 0, 0b0110), 2: (0b10, 0, 0b1000), 3: (1, 1, 15)}
    genomes = genes(controller, pla_config(controller.fabric, terms))
    assert act(controller, genomes, [[0.2], [0.5], [0.9]]) == [[0, 0], [1, 0], [-1, 0]]
    assert controller.count(genomes).tolist() == [[3, 8]]


@pytest.mark.parametrize("moves", [(), ((1, 0, 0), (0, 1, 0), (0, 0, 1))])
def test_a_plas_outputs_number_a_move_or_a_choice(moves):
    controller = pla(2, 3, not moves, moves=moves)
    genomes = genes(controller, pla_config(controller.fabric, {0: (1, 0, 1), 1: (2, 0, 2)}))
    actions = act(controller, genomes, [[0, 0], [1, 0], [0, 1], [1, 1]])
    assert actions == np.eye(3)[[0, 1, 2, 0]].tolist()


def test_first_genomes_have_the_density_of_each_plane():
    genomes = pla(8, 8, True, or_density=0.5).encoding.sample(100, np.random.default_rng(0))
    assert genomes.shape[1] == 950
    assert [genomes[:, :800].mean(), genomes[:, 800:].mean()] == pytest.approx([0.3, 0.5], abs=0.02)


def copying(controller):
    return genes(
        controller, dsm_config(controller.fabric, np.arange(controller.fabric.depth) % 4, 1)
    )


def test_a_reading_is_a_pulse_and_a_motor_follows_its_duty():
    controller = dsm(2, 2, pulse=0.1)
    actions = act(controller, copying(controller), [[0, 1], [0.5, np.nan], [7, -1]])
    np.testing.assert_allclose(actions, [[-1, 0], [-0.5, -1], [0, -1]], atol=1e-6)
    assert controller.count(copying(controller)).tolist() == [[4, 0]]


def test_sensors_without_room_share_an_input():
    controller = dsm(16, 2, pulse=0.1)
    assert controller.signal_names[1] == "max(<s2 to <s3)"
    actions = act(controller, copying(controller), np.eye(16)[[1, 2, 4]])
    np.testing.assert_allclose(actions, [[0, -1], [-1, 0], [-1, -1]], atol=1e-6)


def test_the_clock_is_a_gray_code_on_a_log_scale():
    genomes = np.zeros((4, 52), np.uint8)
    genomes[1:, 36:38] = [[0, 1], [1, 1], [1, 0]]
    # The least, either side of the middle, and the most: 2 Hz, 100 Hz twice, and 5 kHz.
    assert (dsm(2, 2).machines(genomes).divider + 1).tolist() == [5000, 100, 100, 2]


@pytest.mark.parametrize(
    "controller", [pla(100, 2), pla(1, 1, True), dsm(2, 2), dsm(1, 1), dsm(9, 3, internal=2)]
)
def test_any_genome_is_stored_and_drawn(controller):
    random = np.random.default_rng(1)
    senses = random.random((3, len(controller.ports.sensors)), np.float32)
    for genome in [
        *controller.encoding.sample(3, random),
        np.zeros(controller.encoding.width, "u1"),
    ]:
        stored = controller.stored(genome)
        assert controller.stored(controller.restored(stored)[0]) == stored
        for exhibit in controller.exhibits(genome, senses, 0):
            assert ET.fromstring(exhibit.svg) if hasattr(exhibit, "svg") else exhibit.rows


def test_a_clock_that_no_genome_has_is_not_restored():
    controller = dsm(2, 2, clock=(10, 20))
    with pytest.raises(ValueError, match="no genome"):
        genes(controller, dsm_config(controller.fabric, [0], 5))


def test_faults_strike_their_share_of_episodes_and_every_bit():
    controller, opened = dsm(2, 2, faults=0.5), []
    controller.episodes = lambda genomes, owners, backend: opened.append(genomes[owners])
    controller.drivers(np.zeros((1, 52), "u1"), np.zeros(640, np.intp), np.arange(640), None)
    assert opened[0].sum(axis=1).max() == 1
    assert opened[0].sum(axis=0).tolist() == pytest.approx([10] * 32 + [0] * 20, rel=0.3)


@pytest.mark.parametrize("controller", [pla(3, 1, terms=4), dsm(2, 2, period=0.02, faults=0.5)])
def test_episodes_take_turns_on_the_virtual_board(controller):
    support.need_tool("verilator")
    random, owners = np.random.default_rng(4), np.array([0, 0, 1, 2, 2, 3])
    genomes = controller.encoding.sample(4, random)
    with VirtualBackend(controller.fabric) as board:
        both = [controller.drivers(genomes, owners, np.arange(6), on) for on in (board, None)]
        for _ in range(10):
            senses = random.random((6, len(controller.ports.sensors)), np.float32)
            running = random.random(6) < 0.8
            np.testing.assert_array_equal(*(drivers.step(senses, running) for drivers in both))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pla(2, 2, moves=((0, 0), (1,))), r"moves\[1\] has 1 speeds, but the task has 2"),
        (lambda: pla(2, 33), "up to 32 motors"),
        (lambda: dsm(2, 7, internal=2), "8 bits for its motors and controller.internal"),
        (lambda: dsm(2, 2, pulse=0.3), "does not end within controller.period"),
        (lambda: dsm(8, 2, campaign=100), "2,048 bits, so controller.campaign .* at most 64"),
    ],
)
def test_what_cannot_be_bridged_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    ("kind", "keys"), [(PlaController, PlaSettings), (DsmController, DsmSettings)]
)
def test_verilog_states_each_sensors_range_and_names_stay_text(kind, keys):
    wires = Ports(sensors=("a\nwire b;",), motors=("`x", "y"), choices=True, ranges=((-2.4, 3),))
    controller = kind(wires, keys())
    text = controller.render(np.zeros(controller.encoding.width, "u1"), Path("robot.v"))
    assert "// a\\nwire b; reads 0 at -2.4 and 1 at 3\n" in text
    assert "\nwire b;" not in text
    assert "`" not in text


def test_an_episode_without_noise_has_no_fault():
    genome, senses = np.zeros((1, 52), "u1"), [[0, 0]]
    assert act(dsm(2, 2, faults=1.0), genome, senses) == [[-1, -1]]
