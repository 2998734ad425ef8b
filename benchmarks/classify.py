"""Compare held-out accuracy with logistic regression's, on scikit-learn's tables and equal splits.

Run: python benchmarks/classify.py [TABLE ...] [--splits N] [--set KEY=VALUE ...]
"""

import argparse
import csv
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evohw
from evohw.evolve.experiment import parse_setting


def write_rows(path: Path, values: Any, labels: Any) -> str:
    with path.open("w", newline="") as file:
        header = [*(f"x{place}" for place in range(values.shape[1])), "label"]
        csv.writer(file).writerows([header, *np.column_stack([values, labels]).tolist()])
    return str(path)


def compare(table: str, seed: int, settings: dict[str, Any]) -> list[float]:
    """Return both accuracies, and the run's CPU seconds, neurons and synapses."""
    values, labels = getattr(datasets, f"load_{table}")(return_X_y=True)
    known, new, known_labels, new_labels = train_test_split(
        values, labels, test_size=0.3, stratify=labels, random_state=seed
    )
    peer = make_pipeline(StandardScaler(), LogisticRegression()).fit(known, known_labels)
    with tempfile.TemporaryDirectory() as folder:
        files = {
            "classify.file": write_rows(Path(folder, "training.csv"), known, known_labels),
            "classify.test": write_rows(Path(folder, "test.csv"), new, new_labels),
            "classify.label": "label",
        }
        began = time.process_time()
        result = evohw.run(
            "classify", seed=seed, jobs=1, settings=files | settings, run_dir=Path(folder, "run")
        )
    seconds, metrics = time.process_time() - began, result.metrics
    ours = metrics["held_out_accuracy"]
    return [ours, peer.score(new, new_labels), seconds, metrics["neurons"], metrics["synapses"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["iris", "wine", "breast_cancer"])
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--set", action="append", default=[], type=parse_setting)
    given = parser.parse_args()
    for table in given.tables:
        seeds = range(given.first_seed, given.first_seed + given.splits)
        rows = np.array([compare(table, seed, dict(given.set)) for seed in seeds])
        ours, peer, seconds, neurons, synapses = rows.mean(axis=0)
        print(
            f"{table}: {ours:.1%} (worst {rows[:, 0].min():.1%}), logistic regression {peer:.1%}; "
            f"{seconds:.1f} CPU s, {neurons:.0f} neurons, {synapses:.0f} synapses",
            flush=True,
        )


if __name__ == "__main__":
    main()
