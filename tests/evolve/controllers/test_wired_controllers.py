"""NEAT's and AGE's genomes, and the networks that they make."""

import graphlib
import pickle

import numpy as np
import pytest
from c_judge import assert_c_agrees
from hypothesis import given, settings
from hypothesis import strategies as st

from evohw.base.errors import InputError
from evohw.evolve.controllers.age import AgeController, AgeSettings
from evohw.evolve.controllers.neat import NeatController, NeatSettings
from evohw.evolve.genomes.encoding import Mutation
from evohw.sim.networks.wired import UNIT, ZERO
from evohw.sim.worlds.loop import Ports

# The nodes are a, b, the bias, left and right.
PORTS, ONE = Ports(sensors=("a", "b"), motors=("left", "right")), Mutation("mixed", 1)
BUSY = {"add_neuron": 0.25, "add_link": 0.4, "toggle_link": 0.2, "growth": 24}
SEEDS = st.integers(0, 1 << 30)


def neat(**keys):
    return NeatController(PORTS, NeatSettings(**keys))


def genome_of(controller, *links):
    rows = sorted((to, source, ZERO + int(UNIT * w), int(not off)) for source, to, w, *off in links)
    return controller.encoding.from_genes(np.ravel(rows).tolist())


def links_of(row, disabled=False):
    genes = row[1 : row[0] + 1].reshape(-1, 4).tolist()
    return {(source, to): (w - ZERO) / UNIT for to, source, w, on in genes if on or disabled}


def drive(controller, genome, *senses):
    drivers = controller.drivers(genome, np.zeros(1, np.intp), np.zeros(1, np.int64), None)
    return np.array([drivers.step(np.float32([s]), np.ones(1, bool))[0].copy() for s in senses])


def evolved(controller, seed, generations=30):
    random, encoding = np.random.default_rng(seed), controller.encoding
    genomes = encoding.sample(4, random)
    for _ in range(generations):
        encoding.cross(genomes[:2], genomes[2:], random, encoding.crossovers[0], 1)
        encoding.mutate(genomes, random, ONE)
    return encoding.checked(genomes)


@settings(max_examples=20)
@given(SEEDS, st.sampled_from(["neat", "age"]))
def test_a_network_without_loops_stays_so_and_answers_in_one_step(seed, kind):
    controller = neat(recurrent=False, **BUSY)
    if kind == "age":
        controller = AgeController(PORTS, AgeSettings(recurrent=False))
    genomes = evolved(controller, seed)
    for genome, row in zip(genomes, controller.links(genomes), strict=True):
        order, values = graphlib.TopologicalSorter(), {0: 0.25, 1: 0.75, 2: 1}
        for source, target in links_of(row, disabled=True):
            order.add(target, source)
        for node in (node for node in order.static_order() if node > 2):
            terms = [w * values[source] for (source, to), w in links_of(row).items() if to == node]
            values[node] = np.tanh(sum(terms))
        wanted = [values.get(3, 0), values.get(4, 0)]
        assert drive(controller, genome[None], [0.25, 0.75])[0] == pytest.approx(wanted, abs=5e-3)


def test_a_loop_carries_the_value_of_the_step_before():
    controller = neat(centred=True)
    genome = genome_of(controller, (0, 9, 1), (9, 3, 2), (3, 9, -0.5))
    first = np.tanh(2 * np.tanh(1))
    second = np.tanh(2 * np.tanh(-1 - 0.5 * first))
    answers = drive(controller, genome, [1, 0], [0, 0])
    assert answers == pytest.approx(np.array([[first, 0], [second, 0]]), abs=1e-3)


def test_dead_parts_are_neither_counted_nor_drawn():
    controller, live = neat(), [(0, 9, 1), (9, 3, 2)]
    dead = [(1, 3, 1, "off"), (2, 4, 0), (1, 20, 1), (30, 30, 1), (30, 4, 1), (40, 4, 1)]
    whole, bare = genome_of(controller, *live, *dead), genome_of(controller, *live)
    assert controller.count(whole).tolist() == [[3, 2]]
    pictures = [controller.exhibits(genome[0], None, 0)[0].svg for genome in (whole, bare)]
    assert pictures[0] == pictures[1] and ">hidden 1<" in pictures[0] and ">b<" not in pictures[0]


def test_c_agrees_with_grown_networks_and_with_one_of_no_links():
    controller = neat(centred=True, **BUSY)
    grown = evolved(controller, 1, 60)
    grown = grown[controller.count(grown)[:, 0].argmax()]
    assert controller.count(grown[None])[0, 0] > 4
    assert_c_agrees(controller, grown)
    assert_c_agrees(controller, genome_of(controller, (0, 3, 1, "off"))[0])


def test_the_same_split_gets_the_same_name_in_any_lineage_and_a_new_one_the_second_time():
    controller = neat(add_neuron=1, add_link=0, toggle_link=0)
    genomes = np.vstack([genome_of(controller, (0, 3, weight)) for weight in (2, -1)])
    controller.encoding.mutate(genomes, np.random.default_rng(0), ONE)
    name = max(max(link) for link in links_of(genomes[0]))
    assert [links_of(g) for g in genomes] == [{(0, name): 1, (name, 3): w} for w in (2, -1)]
    again = genome_of(controller, (0, 3, 2), (0, name, 1, "off"), (name, 3, 2, "off"))
    controller.encoding.mutate(again := again.repeat(9, 0), np.random.default_rng(0), ONE)
    assert max(len({to for _, to in links_of(g, disabled=True)}) for g in again) == 3
    assert controller.encoding.is_legal(again)


def test_crossover_mixes_the_shared_links_and_keeps_a_parents_others():
    controller = neat()
    first = genome_of(controller, (0, 3, 1), (1, 3, 1), (2, 4, 1)).repeat(40, 0)
    second = genome_of(controller, (1, 3, 2), (2, 3, 2), (2, 4, 2), (4, 4, 2)).repeat(40, 0)
    controller.encoding.cross(first, second, np.random.default_rng(0), "aligned", 1)
    children = {tuple(links_of(child).items()) for child in first}
    assert children == {(((0, 3), 1), ((1, 3), a), ((2, 4), b)) for a in (1, 2) for b in (1, 2)}


def test_a_genome_joins_the_nearest_species_within_reach():
    controller = neat()
    shapes = [(0, 3, 1)], [(0, 3, 1), (1, 3, 1), (2, 3, 1)], [(0, 3, 4)], [(0, 3, 2), (1, 4, 1)]
    genomes = np.vstack([genome_of(controller, *links) for links in shapes])
    # They are 2, 1.2 and 1.4 from the first. The last is 1.8 from the third.
    assert controller.encoding.group(genomes, 1.5, 9).tolist() == [0, 1, 0, 0]
    assert controller.encoding.group(genomes, 1.3, 9).tolist() == [0, 1, 0, 3]
    assert controller.encoding.group(genomes, 0.1, 3).tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize(
    "genes",
    [[], [3, 0, 0], [2, 0, 0, 1], [3, 0, 0, 2], [3, -1, 0, 1], [3, 1, 0, 1, 3, 0, 0, 1], [3] * 999],
)
def test_damaged_links_are_refused(genes):
    with pytest.raises(ValueError, match="not the task's genomes"):
        neat().encoding.from_genes(genes)


def test_age_weighs_a_synapse_by_how_its_labels_align():
    controller = pickle.loads(pickle.dumps(AgeController(PORTS, AgeSettings())))
    a, b, out = "QWRYUIOSFGHJKLZC", "MNBVCZLKJHGFSOIU", "YYYYBBBBQQQQNNNN"
    # The gain's digits are 4 and 0: that share of the way from 1/4 to 8, which is 1.
    text = f"JUNKEXTA{a}TEEXTB{b}TEDEVA{out}TE{a[:8]}{b[:4]}TE{b[:5]}TEEAPAZZDEVA{a}TE{out}TE"
    genome = controller.encoding.from_genes([ord(letter) - ord("A") for letter in text])
    wanted = {(0, 3): 0.15 * 1.17**6, (1, 3): -0.15}
    assert links_of(controller.links(genome)[0]) == pytest.approx(wanted, abs=1e-4)
    assert pickle.loads(pickle.dumps(controller)).count(genome).tolist() == [[2, 2]]


@pytest.mark.parametrize("text", ["", "A", "EXTAQWRYUIOSTE", "DEVATETETEPA"])
def test_age_survives_a_genome_with_next_to_nothing_in_it(text):
    controller, random = AgeController(PORTS, AgeSettings()), np.random.default_rng(0)
    genomes = controller.encoding.from_genes([ord(c) - ord("A") for c in text]).repeat(200, 0)
    assert not drive(controller, genomes, [1, 1]).any()
    for _ in range(2):
        controller.encoding.cross(genomes[:100], genomes[100:], random, "homologous", 1)
        controller.encoding.mutate(genomes, random, ONE)
    assert controller.encoding.is_legal(genomes) and controller.count(genomes).min() >= 0


def test_settings_that_cannot_work_are_refused():
    wide = Ports(sensors=("s",) * 4000, motors=("m",) * 10)
    with pytest.raises(InputError, match=r"add up to 1\.22"):
        neat(add_neuron=0.6, add_link=0.6)
    with pytest.raises(InputError, match="40,010 links"):
        NeatController(wide, NeatSettings())
    with pytest.raises(InputError, match="pairs of terminals"):
        AgeController(wide, AgeSettings())
