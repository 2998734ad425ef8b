import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import confusion_matrix

import evohw
from evohw.evolve.experiments import BUILT_IN

WAVES = BUILT_IN["classify"].with_suffix(".csv")


def waves():
    """Return the built-in table: 60 cycles of each wave, of 32 samples, with noise of 0.05."""
    random, lines = np.random.default_rng(0), ["crest factor,form factor,largest step,wave"]
    for _ in range(60):
        phase = (np.arange(32) / 32 + random.random()) % 1
        shapes = {"sine": np.sin(2 * np.pi * phase), "square": np.sign(phase - 0.5)}
        shapes |= {"triangle": 4 * abs(phase - 0.5) - 1, "sawtooth": 2 * phase - 1}
        for name, shape in shapes.items():
            wave = shape + random.normal(0, 0.05, 32)
            wave /= np.sqrt((wave**2).mean())
            measures = abs(wave).max(), 1 / abs(wave).mean(), abs(wave - np.roll(wave, 1)).max()
            lines.append(",".join([*(f"{value:.3f}" for value in measures), name]))
    return "\n".join(lines) + "\n"


def save(path, values, labels):
    header = ",".join(f"x{place}" for place in range(values.shape[1])) + ",label"
    np.savetxt(path, np.column_stack([values, labels]), delimiter=",", header=header, comments="")
    return str(path)


def classify(folder, evals, jobs=1, **keys):
    settings = {f"classify.{key}": value for key, value in ({"label": "label"} | keys).items()}
    return evohw.run("classify", seed=1, jobs=jobs, evals=evals, settings=settings, run_dir=folder)


def test_the_built_in_table_is_that_of_its_recipe():
    assert WAVES.read_text() == waves()


def test_the_built_in_table_is_learnt_and_its_run_stands_alone(cli):
    Path("mine.csv").write_text(WAVES.read_text().replace(",", ";").replace(".", ","))
    run = cli("run classify --set classify.file=mine.csv --seed 1 --evals 2000 --run-dir r --json")
    assert run.json["metrics"]["held_out_rows"] == 72
    assert run.json["metrics"]["held_out_accuracy"] > 0.85
    Path("mine.csv").unlink()
    assert cli("check r --backend fast").status == 0
    assert "taken for sawtooth" in evohw.load("r").report().read_text()


def test_the_held_out_figures_are_those_of_each_row_alone(tmp_path):
    values, labels = load_wine(return_X_y=True)
    result = classify(
        tmp_path / "r",
        1500,
        file=save(tmp_path / "a.csv", values[::2], labels[::2]),
        test=save(tmp_path / "b.csv", values[1::2], labels[1::2]),
    )
    task, guesses = result.task, []
    low, high = np.transpose(task.scenario.ports.ranges)
    for row in np.clip((values[1::2] - low) / (high - low), 0, 1).astype(np.float32):
        driver = task.controller.drivers(
            task.genes(result.genome), np.zeros(1, np.intp), np.zeros(1, np.int64), None
        )
        guesses.append(driver.step(row[None], np.ones(1, bool)).argmax())
    assert result.metrics["held_out_accuracy"] == np.mean(guesses == labels[1::2]) > 0.85
    shown = json.loads((result.run / "exhibits.json").read_text())[0]["rows"]
    assert [row[1:] for row in shown] == confusion_matrix(labels[1::2], guesses).tolist()


@pytest.mark.parametrize("batch", [512, 32])
def test_neither_the_held_out_rows_nor_the_jobs_change_the_result(tmp_path, batch):
    values = np.random.default_rng(0).normal(size=(200, 2))
    labels = values[:, 0] > values[:, 1]
    file = save(tmp_path / "a.csv", values[:100], labels[:100])
    true = save(tmp_path / "b.csv", values[100:], labels[100:])
    false = save(tmp_path / "c.csv", 3 * values[100:], ~labels[100:])
    first = classify(tmp_path / "1", 600, 1, file=file, test=true, batch=batch)
    second = classify(tmp_path / "2", 600, 2, file=file, test=false, batch=batch)
    assert first.genome == second.genome
    assert second.metrics["held_out_accuracy"] < 0.3 < 0.8 < first.metrics["held_out_accuracy"]


def test_a_wide_table_of_many_classes_is_learnt(tmp_path):
    file = save(tmp_path / "a.csv", *load_digits(return_X_y=True))
    assert classify(tmp_path / "r", 4000, file=file).metrics["held_out_accuracy"] > 0.7


def test_synapses_can_be_a_second_objective(cli):
    options = "--seed 1 --evals 4000 --json --set", 'objectives.minimise=["loss","synapses"]'
    front = sorted(
        cli(f"run classify {options[0]}", options[1]).json["front"], key=lambda p: p["loss"]
    )
    assert front[0]["accuracy"] > 0.7
    assert front[-1]["synapses"] < front[0]["synapses"] / 2


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("classify.label=waves", "classify.csv:1: there is no column 'waves'"),
        ("classify.ignore=crest", "which classify.ignore names"),
        ("classify.file=absent.csv", "absent.csv: cannot be read"),
        (f"classify.test={WAVES}", "classify.test is the training file"),
    ],
)
def test_bad_input_gets_one_message(cli, setting, message):
    answer = cli("run classify --evals 100 --set", setting)
    assert (answer.status, answer.err.count("\n")) == (2, 1)
    assert message in answer.err
