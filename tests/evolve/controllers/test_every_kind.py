"""What holds for each line of ``CONTROLLERS``, whatever the world."""

import json
from pathlib import Path

import numpy as np
import pytest
from c_judge import assert_c_agrees

from evohw.evolve.controllers import CONTROLLERS
from evohw.evolve.experiment import dump_experiment, load_experiment
from evohw.evolve.genome import restore_genome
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
