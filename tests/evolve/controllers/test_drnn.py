from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evohw.base.errors import InputError
from evohw.evolve.controllers.drnn import VetoController, VetoSettings
from evohw.evolve.genomes.encoding import Mutation
from evohw.sim.worlds.loop import Ports

from ...c_judge import assert_c_agrees, drive_model

WHEELS = Ports(sensors=("a", "b", "c"), motors=("left", "right"))
CHOICES = Ports(sensors=("a", "b"), motors=("x", "y", "z"), choices=True)
# The sources of a network for WHEELS, after its sensors.
CONSTANT, NODE = 3, 4


def make(ports=WHEELS, **keys):
    return VetoController(ports, VetoSettings(**keys))


def spell(controller, *links):
    """A link is its target, source, whether it vetoes, delay and level."""
    shape = controller.encoding.shape
    sources = shape.inputs + shape.nodes
    symbols = [
        (((target * sources + source) * 2 + veto) * shape.delays + delay - 1) * 64 + level
        for target, source, veto, delay, level in links
    ]
    return controller.encoding.from_genes(sorted(symbols))[0]


def grown(controller, count, seed=0, edits=15):
    random = np.random.default_rng(seed)
    genomes = controller.encoding.sample(count, random)
    controller.encoding.mutate(genomes, random, Mutation("mixed", edits))
    return genomes


def plainly(controller, genome, senses):
    """Run every node, dead or not, with all its past in a list."""
    keys, shape = controller.settings, controller.encoding.shape
    links = list(zip(*controller.encoding.fields(genome[1 : genome[0] + 1]), strict=True))
    past, nodes = [[0] * (shape.inputs + shape.nodes)] * keys.most_delay, [0] * shape.nodes
    for readings in senses:
        for _ in range(keys.ticks):
            past.append([*readings, *[1] * keys.constant, *nodes])
            totals = [0] * shape.nodes
            for target, source, veto, delay, level in links:
                signal = past[-1 - delay][source]
                if not veto:
                    totals[target] += signal * (level + 1) / 8
                elif signal > (level + 0.5) / 64:
                    totals[target] = -np.inf
            nodes = np.clip(np.array(totals) / 2, 0, 1).tolist()
        yield nodes[0] - nodes[1], nodes[2] - nodes[3]


@pytest.mark.parametrize("keys", [{}, {"constant": False, "most_delay": 4, "ticks": 1}])
def test_a_batch_acts_as_each_whole_network_does_in_plain_python(keys):
    controller = make(noise=0, notches=0, **keys)
    genomes, owners = grown(controller, 12), np.arange(12).repeat(2)
    senses = np.random.default_rng(1).random((10, 24, 3), np.float32)
    drivers = controller.drivers(genomes, owners, owners, None)
    actions = np.array([drivers.step(values, np.ones(24, bool)).copy() for values in senses])
    expected = [list(plainly(controller, genomes[o], senses[:, e])) for e, o in enumerate(owners)]
    np.testing.assert_allclose(actions.swapaxes(0, 1), expected, atol=1e-4)
    assert (controller.count(genomes)[:, 1] < genomes[:, 0]).any()
    assert actions.std() > 0.2


def test_unit_links_give_five_speeds_and_a_veto_comes_late_by_its_delay():
    controller = make(noise=0, ticks=1, strength=1, veto=0.75)
    genome = spell(controller, (0, 0, 0, 1, 9), (0, 0, 0, 1, 9), (1, 1, 0, 1, 9), (0, 2, 1, 3, 9))
    a, b, c = (
        [0.2, 0.3, 0.8, 0, 1, 1, 1, 1],
        [0, 0, 0, 1, 0, 0, 0, 0],
        [0, 0, 0.75, 0, 0.8, 0, 0, 0],
    )
    actions = drive_model(controller, genome, np.array([a, b, c]).T[:, None], [0])
    assert actions[:, 0, 0].tolist() == [0, 0.5, 1, -0.5, 1, 1, 0, 1]


def test_noise_is_uniform_and_depends_on_the_episodes_seed_alone():
    controller = make(CHOICES, strength=1)
    genome, senses = spell(controller, (0, 2, 0, 1, 0)), np.zeros((2000, 3, 2))
    outputs = drive_model(controller, genome, senses, [5, 6, 5])[..., 0]
    assert (outputs[:, 0] == outputs[:, 2]).all()
    assert abs(np.corrcoef(outputs[:, 0], outputs[:, 1])[0, 1]) < 0.1
    quartiles = np.quantile(2 * outputs - 1, [0, 0.25, 0.5, 0.75, 1])
    np.testing.assert_allclose(quartiles, [-0.1, -0.05, 0, 0.05, 0.1], atol=0.005)


@pytest.mark.parametrize(
    ("ports", "keys"), [(WHEELS, {}), (CHOICES, {"constant": False, "most_delay": 5, "noise": 0.7})]
)
def test_exported_c_draws_the_same_noise_and_acts_alike(ports, keys):
    controller = make(ports, **keys)
    genomes = grown(controller, 20, edits=30)
    genome = genomes[controller.count(genomes)[:, 0].argmax()]
    assert len(np.unique(assert_c_agrees(controller, genome, steps=100))) >= 3


def test_a_network_without_links_exports_and_is_drawn():
    controller = make(notches=0)
    assert assert_c_agrees(controller, spell(controller)).any()
    assert not controller.exhibits(spell(controller), None, 0)[1].rows


def test_the_picture_leaves_out_dead_parts_and_dashes_vetoes():
    controller = make()
    live = (5, 0, 0, 1, 7), (0, NODE + 5, 1, 2, 47), (0, NODE + 5, 0, 1, 15)
    genome = spell(controller, *live, (7, 1, 0, 1, 7), (7, NODE, 1, 1, 7), (7, NODE + 7, 0, 1, 7))
    assert controller.count(genome[None]).tolist() == [[5, 3]]
    drawing, table = controller.exhibits(genome, None, 0)
    parts = list(ElementTree.fromstring(drawing.svg))
    assert {"a", "node 1"} == {"a", "b", "node 1", "node 3"} & {part.text for part in parts}
    dashes = [part.get("stroke-dasharray") for part in parts if part.tag.endswith("path")]
    assert dashes == [None, None, "6 4"]
    assert table.rows == [
        ["node 1", "left forward", 2, None, 1],
        ["node 1", "left forward", None, 0.742, 2],
        ["a", "node 1", 1, None, 1],
    ]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 1 << 30), st.integers(0, 4), st.integers(2, 30))
def test_crossover_shares_out_the_links_and_keeps_lengths_near(seed, hidden, links):
    controller = make(most_hidden=hidden, most_links=links)
    parents = grown(controller, 40, seed).reshape(2, 20, -1)
    children = parents.copy()
    controller.encoding.cross(*children, np.random.default_rng(seed), "one-point", 1)
    assert all(map(controller.encoding.is_legal, [*parents, *children]))
    lengths = parents[..., 0]
    assert (children[..., 0] >= lengths.min(0) - 1).all()
    assert (children[..., 0] <= lengths.max(0) + 1).all()
    pooled = [np.sort(np.hstack(pair[..., 1:])) for pair in (parents, children)]
    assert np.array_equal(*pooled)
    assert not np.array_equal(np.sort(parents, 0), np.sort(children, 0))


@pytest.mark.parametrize(
    ("kind", "nodes", "links"),
    [("add-node", 1, 2), ("remove-node", -1, -3), ("add-link", 0, 1), ("strength", 0, 0)],
)
def test_mutations_add_and_remove_nodes_and_links(kind, nodes, links):
    controller = make()
    parts = (0, CONSTANT, 0, 1, 5), (6, 0, 0, 1, 5), (6, 1, 1, 1, 5), (2, NODE + 6, 0, 1, 5)
    mutants = np.tile(genome := spell(controller, *parts), (100, 1))
    controller.encoding.mutate(mutants, np.random.default_rng(0), Mutation(kind, 1))
    changes = controller.count(mutants) - controller.count(genome[None])
    assert np.median(changes, axis=0).tolist() == [nodes, links]
    assert (mutants != genome).any(axis=1).mean() > 0.95


def test_genes_out_of_order_or_range_and_a_network_past_the_limit_are_refused():
    encoding = make().encoding
    for genes in ([5, 4], [encoding.symbols], [-1]):
        with pytest.raises(ValueError, match="not the task's genomes"):
            encoding.from_genes(genes)
    with pytest.raises(InputError, match=r"lower controller\.most_hidden"):
        make(Ports(sensors=("s",) * 1024, motors=("m",)), most_hidden=256, most_delay=63)
