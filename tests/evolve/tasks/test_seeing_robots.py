import numpy as np
import pytest

import evohw
from evohw.base.errors import InputError
from evohw.evolve.experiment import load_experiment
from evohw.evolve.experiments import find_built_in
from evohw.evolve.plugins import Plugins
from evohw.evolve.tasks import TASKS
from evohw.evolve.tasks.control.problem import Field
from evohw.sim.worlds.loop import Drivers


class ByHand(Drivers):
    """An entrant that knows where it is: its wheel speeds are a function of the world."""

    room = 1000

    def __init__(self, posed, rule):
        self._rule, self.bodies, world = rule, np.full((1, posed.body.width), 0.5), posed.world

        def watched(*given):
            self.robots = world(*given)
            return self.robots

        posed.world = watched

    def drivers(self, owners, seeds):
        return self

    def step(self, senses, running):
        return np.broadcast_to(self._rule(self.robots), (len(senses), 2))


def task(name, **keys):
    keys = {key.replace("__", "."): value for key, value in keys.items()}
    return TASKS.load(name)(load_experiment(find_built_in(name), keys), Plugins(), None)


def measures(posed, entrant, stage=0, trials=10):
    scores = posed.score(entrant, np.zeros(trials, np.intp), np.arange(trials), stage)
    return dict(zip(posed.measures, scores.mean(axis=0), strict=True))


def towards(robots, x, y):
    bodies = robots.bodies
    turn = np.angle(
        (x - bodies["x"] + 1j * (y - bodies["y"])) * (bodies["cos"] - 1j * bodies["sin"])
    )
    return np.column_stack([1 - 2 * turn, 1 + 2 * turn]).clip(-1, 1)


def test_standing_still_earns_the_gaussian_of_its_distance():
    posed = task("arena-robot", arena__start=[6, 8]).scenario
    entrant = ByHand(posed, lambda _: [0, 0])
    expected = {"fitness": np.exp(-100 / 80), "success": 0, "distance": 0.5}
    assert measures(posed, entrant) == pytest.approx(expected, abs=1e-5)
    tenths = (entrant.robots.bodies["wall_height"].reshape(10, 10) - 4) // 3.6
    assert (tenths == np.arange(10)).all()


@pytest.mark.parametrize(("lowest", "success"), [(4, 1), (7.6, 0)])
def test_failing_at_the_lowest_walls_alone_fails_every_trial(lowest, success):
    def rule(robots):
        return towards(robots, 0, 0) * (robots.bodies["wall_height"][:, None] >= lowest)

    posed = task("arena-robot").scenario
    entrant = ByHand(posed, rule)
    found = measures(posed, entrant)
    assert found["success"] == success
    assert (found["fitness"] > 0.8) if success else (found["fitness"] < 0.03)
    heights = posed.judge(entrant, 0)["success_by_height"]
    assert heights == {"4": success} | {str(height): 1 for height in range(8, 41, 4)}


@pytest.mark.parametrize(
    ("aim", "stage", "success", "mistake"),
    [
        (lambda robots: robots.targets["x"][:, 2], 2, 1, 0),
        (lambda robots: robots.targets["x"][:, 3], 2, 0, 1),
        (lambda _: 0.5, 2, 0.5, 0.5),
        (lambda _: 1.0, 1, 1, 0),
        (lambda _: 0.5, 1, 0, 0),
        (lambda _: 0.1, 0, 1, 0),
    ],
    ids=["triangle", "rectangle", "left side", "target", "beside it", "end of the wall"],
)
def test_only_the_stages_own_target_counts_wherever_it_is(aim, stage, success, mistake):
    posed = task("gantry-robot").scenario
    entrant = ByHand(posed, lambda robots: towards(robots, aim(robots), 1))
    found = measures(posed, entrant, stage)
    assert (found["success"], found["mistake"]) == (success, mistake)
    assert entrant.robots.targets["on"].sum(axis=1).tolist() == [1 + (stage == 2)] * 40


def test_the_arena_robot_evolves_and_is_lost_without_sight(tmp_path):
    keys = {"search.first": True, "noise.fresh": 20, "budget.generations": 40}
    result = evohw.run("arena-robot", seed=4, jobs=1, run_dir=tmp_path / "run", settings=keys)
    assert result.solved and min(result.metrics["success_by_height"].values()) >= 0.9
    result.write(tmp_path / "robot.c")
    assert (
        f"eye1 view is {result.metrics['body']['eye1 view']}" in (tmp_path / "robot.c").read_text()
    )
    blind = task("arena-robot", arena__floor=0, arena__ceiling=0)
    entrant = Field(blind.controller, blind.genes(result.genome), None)
    assert measures(blind.scenario, entrant)["success"] == 0


def test_the_gantry_robot_passes_three_stages_and_goes_by_shape(tmp_path):
    keys = {"search.first": True, "noise.fresh": 25, "budget.generations": 50}
    result = evohw.run("gantry-robot", seed=2, jobs=1, run_dir=tmp_path, settings=keys)
    assert result.solved and set(result.history["stage"]) == {0, 1, 2}
    shapes = {"triangle": "rectangle", "rectangle": "triangle"}
    targets = [
        {"name": name, "centre": [x, 1], "width": 0.21, "height": 0.295}
        | {"shape": shapes.get(name, "rectangle")}
        for name, x in (("wall", 0.75), ("target", 1), ("triangle", 0.5), ("rectangle", 1))
    ]
    misnamed = task("gantry-robot", arena__targets=targets)
    entrant = Field(misnamed.controller, misnamed.genes(result.genome), None)
    assert measures(misnamed.scenario, entrant, 2, 25)["mistake"] >= 0.9


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("arena-robot", {"robot__sensors": [{"kind": "bumper"}]}, "none of the kind 'eye'"),
        ("gantry-robot", {"robot__count": 2}, "for one robot"),
        ("gantry-robot", {"arena__targets": []}, "name = 'wall'"),
    ],
)
def test_a_robot_or_arena_that_does_not_fit_gets_one_message(name, keys, message):
    with pytest.raises(InputError, match=message):
        task(name, **keys)
