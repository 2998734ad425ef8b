"""What holds for each line of ``CONTROLLERS``, whatever the world."""

import json
from pathlib import Path

import numpy as np
import pytest
from c_judge import assert_c_agrees

from evohw.base.errors import InputError
from evohw.evolve.controllers import CONTROLLERS
from evohw.evolve.experiment import dump_experiment, load_experiment
from evohw.evolve.genome import restore_genome
from evohw.evolve.genomes.encoding import Mutation
from evohw.evolve.opening import choose_experiment, open_task

WORLDS = {
    "spiking-robot": {"trial.seconds": 6},
    # What a run would learn from the environment by random play is given, as that is slow.
    "gym": {"gym.ranges": [[-2.4, 2.4], [-2, 2], [-0.2, 0.2], [-2, 2]], "gym.steps": 30},
}


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("kind", CONTROLLERS)
def test_it_drives_is_stored_and_restored_and_exports(kind, world, tmp_path):
    experiment, plugins = choose_experiment(world, {"controller.kind": kind, **WORLDS[world]}, ())
    task = open_task(experiment, plugins)
    genomes = task.problem.encoding.sample(12, np.random.default_rng(0))
    scores = task.problem.score(genomes, [5] * len(genomes), 0)
    driving = scores[:, : len(task.scenario.measures)]
    assert np.isfinite(scores).all()
    assert len(np.unique(driving, axis=0)) > 1

    (path := tmp_path / "experiment.toml").write_text(dump_experiment(task.experiment))
    again, best = open_task(load_experiment(path), plugins), driving[:, 0].argmax()
    stored = restore_genome(json.loads(json.dumps(task.problem.stored(genomes[best]).record())))
    genome = again.genes(stored)
    assert np.array_equal(again.problem.score(genome, [5], 0)[0], scores[best])

    if task.controller.fabric:
        assert "endmodule" in again.render(stored, [Path("robot.v")])[0]
    else:
        assert_c_agrees(again.controller, genome[0])


def opened(world, kind, **keys):
    return open_task(*choose_experiment(world, {"controller.kind": kind, **keys}, ()))


@pytest.mark.parametrize("world", ["arena-robot", "double-pole", "homing", "pla-robot"])
def test_a_tasks_defaults_refuse_no_kind(world):
    for kind in CONTROLLERS:
        task = opened(world, kind)
        task.check_search("fast", boards=0, cluster=False)
        assert task.experiment.controller["kind"] == kind


def test_a_rate_for_each_locus_is_not_taken_for_a_whole_genome():
    assert opened("spiking-robot", "rate").problem.search_defaults["ga"]["rate"] == 0.01
    assert "rate" not in opened("spiking-robot", "drnn").problem.search_defaults["ga"]


@pytest.mark.parametrize("kind", CONTROLLERS)
def test_it_keeps_its_body_and_its_source_describes_the_robot(kind):
    task = opened("arena-robot", kind)
    genome = task.problem.encoding.sample(1, np.random.default_rng(0))[0]
    stored = restore_genome(json.loads(json.dumps(task.problem.stored(genome).record())))
    assert task.problem.stored(task.genes(stored)[0]) == stored
    assert np.array_equal(task.genes(stored)[0, -2:], genome[-2:])
    text = task.render(stored, [Path("robot.v" if task.controller.fabric else "robot.c")])[0]
    assert "// It evolved with a step of 1 s" in text
    assert "// Its body: eye0 angle is " in text


@pytest.mark.parametrize("damage", [lambda g: g[0].clear(), lambda g: g[1].insert(0, 10**400)])
def test_a_damaged_brain_or_body_is_refused(damage):
    task = opened("arena-robot", "rate")
    stored = task.problem.stored(task.problem.encoding.sample(1, np.random.default_rng(0))[0])
    damage(stored.genes)
    with pytest.raises(InputError, match="not one of 'arena-robot'"):
        task.genes(stored)


def test_a_list_that_is_refused_is_told_why():
    with pytest.raises(InputError, match=r"expected float >= 0.01 - at controller.tau\[0\]"):
        opened("xor", "ctrnn", **{"controller.tau": [0, 2]})


def test_the_room_for_links_is_stored_with_the_run():
    assert opened("xor", "drnn").experiment.controller["most_links"] == 56


def test_a_genome_without_weights_can_be_pruned():
    encoding = opened("xor", "learning-rule", **{"controller.inherit": False}).problem.encoding
    genomes = encoding.sample(50, random := np.random.default_rng(0))
    encoding.mutate(genomes, random, Mutation("pruning", 0.1))
    assert genomes.any(axis=0).all()
