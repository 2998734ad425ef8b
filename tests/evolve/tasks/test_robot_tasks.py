import json
import re
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from robot_cases import ByHand

import evohw
from evohw.base.errors import InputError
from evohw.evolve.experiment import load_experiment
from evohw.evolve.experiments import find_built_in, read_built_in
from evohw.evolve.tasks.robots.roaming import RoamingScenario

SVG = "{http://www.w3.org/2000/svg}"


def scenario(**keys):
    keys = {name.replace("__", "."): value for name, value in keys.items()}
    experiment = load_experiment(find_built_in("spiking-robot"), keys)
    return RoamingScenario(experiment.setup(), experiment.trial)


def measures(posed, rule, trials=50):
    scores = posed.score(ByHand(rule), np.zeros(trials, np.intp), np.arange(trials), 0)
    return dict(zip(posed.measures, scores.T, strict=True))


@pytest.mark.parametrize("radius", [0, 0.03, 0.08, 0.099])
def test_circling_fails_though_it_is_safe_and_fast(radius):
    posed = scenario(arena__start=[0.3, 0.2 - radius], arena__heading=0, robot__motor_noise=0)
    found = measures(posed, lambda _: [(radius - 0.0275) / (radius + 0.0275), 1], 1)
    assert found["safe"] and not found["success"]
    assert found["speed"] == pytest.approx([radius / (radius + 0.0275)])


@pytest.mark.parametrize("inner", [0, 0.3, 0.6])
def test_circling_blindly_fails_with_noise_too(inner):
    assert measures(scenario(), lambda _: [inner, 1])["success"].mean() <= 0.1


def test_a_rule_written_by_hand_succeeds_with_a_range_sensor():
    posed = scenario(robot__sensors=[{"kind": "range", "reach": 0.06, "view": 170, "rays": 9}])
    found = measures(posed, lambda near: np.where(near > 0.5, [-1, 1], [1, 1]))
    assert found["success"].mean() >= 0.9
    assert found["fitness"].mean() > 0.6
    assert not measures(posed, lambda _: [1, 1])["safe"].any()


def test_the_world_is_that_of_stored_runs_bit_for_bit():
    robots, digest = scenario(trial__seconds=20).world(np.arange(50), 0), 0
    while robots.running.any():
        senses = robots.sense()
        robots.act(np.float32([0.5, 0.8]) - senses[:, :2])
        digest = zlib.crc32(senses.tobytes() + robots.bodies["x"].tobytes(), digest)
    assert digest == 2649240519


def test_the_picture_is_to_scale_and_marks_the_collision():
    posed = scenario(arena__start=[0.3, 0.1], arena__heading=0, robot__motor_noise=0)
    svg = posed.exhibits(ByHand(lambda _: [1, 1]), 0, 0)[0].svg
    root = ElementTree.fromstring(svg)
    # 800 to the metre, within a margin of 14.
    discs = [[float(c.get(n)) for n in ("cx", "cy", "r")] for c in root.iter(f"{SVG}circle")]
    assert discs == [[254, 254, 22], [472, 254, 22]]
    assert "M472.0,254.0m-5,-5" in svg and "collisions: 1" in svg


def test_a_short_run_is_270_bits_and_repeats_on_any_jobs(tmp_path):
    keys = {"trial.seconds": 10, "noise.trials": 2, "noise.fresh": 10}
    first, second = (
        evohw.run(
            "spiking-robot", seed=3, evals=480, jobs=n, run_dir=tmp_path / str(n), settings=keys
        )
        for n in (1, 2)
    )
    assert first.metrics == second.metrics and first.metrics["speed"] > 0.1
    with np.load(tmp_path / "1/checkpoint.npz") as state:
        assert state["champion.genome"].shape == (1, 270)
    titles = [each["title"] for each in json.loads((tmp_path / "1/exhibits.json").read_text())]
    assert "The robot's path in trial 1" in titles


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (", [0, 0]]", "]", "is not closed"),
        ("margin = 0.08", "start = [0.01, 0.2]", "in a wall"),
        ("[0.6, 0.4]", "[nan, 0.4]", r"arena.walls\[0\].points"),
        ("seconds = 90", "seconds = 1e9", "from 1 to 100,000"),
        ("pixels = 16", "pixel = 16", "did you mean 'pixels'"),
        ('kind = "camera"', 'kind = "lidar"', "choices are range, whisker"),
        ("top_speed = 0.08", "top_speed = 0", "top_speed cannot be 0"),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, old, new, message):
    text, path = read_built_in("spiking-robot"), tmp_path / "mine.toml"
    path.write_text(text.replace(old, new))
    line = text[: text.index(old)].count("\n") + 1
    with pytest.raises(InputError, match=f"{re.escape(str(path))}:{line}: .*{message}"):
        evohw.run(path, run_dir=tmp_path / "run")
