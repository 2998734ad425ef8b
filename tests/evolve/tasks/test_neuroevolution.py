"""The experiments xor, double-pole, baldwin, learning-rule and backprop."""

import json

import numpy as np
import pytest
from c_judge import drive_c

import evohw
from evohw.evolve.opening import choose_experiment, open_task
from evohw.evolve.tasks.control.double_pole import PoleScenario
from evohw.evolve.tasks.learning.backprop import BackpropSettings, learning_curves
from evohw.sim.networks.taught import PRODUCTS, teach

HEBB = 1.0 * np.equal(PRODUCTS, "t x")
DELTA = HEBB - np.equal(PRODUCTS, "x y")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("keys", ["", "--set controller.kind=age --set search.patience=15"])
def test_xor_is_solved_and_its_c_computes_it(cli, tmp_path, keys):
    assert cli(f"run xor --seed 3 --jobs 1 --run-dir run -o robot.c {keys}").status == 0
    rows = np.float32([[[0, 0], [0, 1], [1, 0], [1, 1]]])
    motors = drive_c((tmp_path / "robot.c").read_text(), rows, np.arange(4), 1)
    assert (((motors.ravel() + 1) / 2 - [0, 1, 1, 0]) ** 2).sum() <= 0.1
    assert cli("check run").status == 0


def test_xor_needs_a_hidden_neuron():
    keys = {"controller.add_neuron": 0, "budget.generations": 40}
    assert evohw.run("xor", seed=1, jobs=1, settings=keys).outcome.metrics["error"] > 0.6


def test_two_poles_are_balanced_without_velocities(cli, tmp_path):
    assert cli("run double-pole --seed 7 --jobs 1 --run-dir run").status == 0
    metrics = json.loads((tmp_path / "run" / "result.json").read_text())["metrics"]
    assert metrics["steps"] == 1000 and metrics["balanced_of_625"] >= 200


def test_a_champion_that_fails_the_long_tests_has_not_solved_it(monkeypatch):
    monkeypatch.setattr(PoleScenario, "endures", lambda scenario, entrant: False)
    outcome = evohw.run("double-pole", seed=7, jobs=1, evals=4650).outcome
    assert not outcome.solved and outcome.metrics["balanced_of_625"] >= 200


@pytest.mark.parametrize(
    "keys",
    [{}, {"islands.count": 2, "islands.interval": 2}, {"controller.kind": "age"}],
    ids=["neat", "islands", "age"],
)
def test_a_noisy_run_is_the_same_on_two_cores_and_when_resumed(cli, tmp_path, keys):
    keys = {"search.population": 70, "noise.fresh": 5, "search.first": "false"} | keys
    words = "run double-pole --seed 1 " + " ".join(f"--set {k}={v}" for k, v in keys.items())
    cli(f"{words} --evals 800 --jobs 1 --run-dir whole")
    cli(f"{words} --evals 300 --jobs 2 --run-dir parts")
    cli("resume parts --evals 800 --jobs 2")
    whole, parts = (np.load(tmp_path / name / "checkpoint.npz") for name in ("whole", "parts"))
    with whole, parts:
        assert whole["island0.generation"] > 5
        assert all(np.array_equal(whole[n], parts[n]) for n in whole if n.startswith("island"))


def test_guessing_finds_the_needle_as_often_as_chance_has_it():
    keys = {"baldwin.genes": 4, "baldwin.guesses": 3}
    problem = open_task(*choose_experiment("baldwin", keys, ())).problem
    every = np.int32(np.indices([3] * 4).reshape(4, -1).T)
    scores = problem.score(every, [1 << 62] * len(every), 0)
    (needle,) = every[(scores[:, 2:] == 0).all(axis=1)]
    assert scores[:, 0].max() == 4 and (scores[scores[:, 3] > 0, 0] == 1).all()
    needle[:2], seeds = 2, np.random.default_rng(0).integers(1 << 63, size=20_000).tolist()
    fitness, success = problem.score(np.tile(needle, (len(seeds), 1)), seeds, 0).mean(axis=0)[:2]
    assert success == pytest.approx(1 - 0.75**3, abs=0.015)
    assert fitness == pytest.approx(1 + 0.25 * (3 + 0.75 * 2 + 0.75**2), abs=0.04)


def test_only_learners_find_the_needle_and_then_need_to_learn_less(cli, tmp_path):
    def open_genes(name, keys=""):
        status = cli(f"run baldwin --seed 1 --run-dir {name} {keys}").status
        with np.load(tmp_path / name / "checkpoint.npz") as state:
            return status, (state["island0.genomes"] == 2).mean()

    status, share = open_genes("darwin")
    assert status == 0 and 0.05 < share < 0.3
    assert open_genes("lamarck", "--set search.kind=lamarck") == (0, 0)
    assert open_genes("rigid", "--set baldwin.learning=false")[0] != 0


def test_the_delta_rule_learns_what_hebbs_does_not_and_no_rule_learns_nothing():
    delta, hebb, none = (
        teach(np.tile(rule, (30, 1)), np.arange(30), 5, 32, 10).mean(axis=0)
        for rule in (DELTA / 2, HEBB / 10, 0 * HEBB)
    )
    assert delta[1] > 0.97 > 0.9 > hebb[1] > 0.7
    assert none.tolist() == [0.25, 0]


def test_the_evolved_rule_is_near_the_delta_rule(cli):
    assert cli("run learning-rule --seed 1 --run-dir run").status == 0
    rule = np.array(evohw.load("run").genome.value)
    assert rule @ DELTA / np.linalg.norm(rule) / np.linalg.norm(DELTA) > 0.9


def test_an_epoch_of_backpropagation_goes_down_the_gradient():
    at_birth, after = (BackpropSettings(epochs=count) for count in (0, 1))
    genes = np.random.default_rng(0).uniform(-1, 1, at_birth.genes)
    nudges = 1e-6 * np.eye(len(genes))
    above, below = (learning_curves(genes + way * nudges, at_birth)[:, 0] for way in (1, -1))
    # The error is a quarter of the sum of squares, and the descent is on half their mean.
    moved = genes - 10 ** genes[-1] * (above - below) / 2e-6 * 2 / 16
    wanted = learning_curves(moved[None], at_birth)[0, 0]
    assert learning_curves(genes[None], after)[0, 1] == pytest.approx(wanted, rel=1e-6)


def test_evolved_first_weights_are_wrong_at_birth_and_right_after_ten_epochs(cli):
    assert cli("run backprop --seed 1 --run-dir run").status == 0
    metrics = evohw.load("run").outcome.metrics
    assert metrics["error"] <= 0.1 and metrics["error_at_birth"] > 1
