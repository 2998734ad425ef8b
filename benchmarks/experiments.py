"""Run a control experiment on many seeds, each on one core to its first solution, and judge it.

Run: python benchmarks/experiments.py NAME FIRST_SEED LAST_SEED [KEY=VALUE...]
"""

import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import evohw
from evohw.evolve.backends import MODEL, BackendPool
from evohw.evolve.experiment import parse_setting

TRIALS = 100
# The runs draw their own trials from other keys.
_JUDGING = 0xFEE5


class Judged(NamedTuple):
    """``fresh`` has the mean of each measure on trials that the run never saw."""

    seed: int
    result: evohw.Result
    fresh: dict[str, float]
    seconds: float


def judge(task: Any, genome: Any, seed: int, trials: int = TRIALS) -> dict[str, float]:
    """Play a stored genome in a task's last stage. The task may be another run's."""
    problem = task.problem
    seeds = np.random.default_rng([seed, _JUDGING]).integers(1 << 63, size=trials).tolist()
    seeds = seeds if problem.is_noisy else [0]
    with BackendPool(MODEL, {"jobs": 1}) as model:
        rows = task.genes(genome).repeat(len(seeds), axis=0)
        scores = problem.evaluate(rows, seeds, problem.stages - 1, model)
    return dict(zip(problem.measures, scores.mean(axis=0).tolist(), strict=True))


def run_seeds(
    name: str, seeds: Iterable[int], settings: dict[str, Any] | None = None, *, first: bool = True
) -> Iterator[Judged]:
    """Each run's folder lasts until the next is asked for. Only its generations limit it."""
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            began, keys = time.process_time(), {"search.first": first, **(settings or {})}
            result = evohw.run(name, seed=seed, jobs=1, run_dir=Path(folder, "run"), settings=keys)
            seconds = time.process_time() - began
            yield Judged(seed, result, judge(result.task, result.genome, seed), seconds)


def interval(values: Sequence[float]) -> str:
    """Return a mean with its 95% bootstrap interval."""
    low = high = mean = np.mean(values)
    if np.ptp(values):
        found = stats.bootstrap((values,), np.mean, method="percentile", rng=0)
        low, high = found.confidence_interval
    return f"{mean:.3g} ({low:.3g} to {high:.3g})"


def main(name: str, first: str, last: str, *keys: str) -> None:
    runs = []
    for run in run_seeds(name, range(int(first), int(last) + 1), dict(map(parse_setting, keys))):
        outcome = run.result.outcome
        figures = ", ".join(f"{measure} {value:.3g}" for measure, value in run.fresh.items())
        verdict = "solved" if outcome.solved else "NOT solved"
        spent = f"{outcome.generations} generations, {run.seconds:.1f} CPU s"
        print(f"{run.seed}: {verdict}, {spent}; fresh: {figures}", flush=True)
        runs.append((outcome.solved, outcome.generations, run.seconds))
    solved, generations, seconds = np.transpose(runs)
    print(f"{solved.sum():.0f} of {len(runs)} solved")
    for what, values in (("generations", generations), ("CPU seconds", seconds)):
        print(f"{what}: median {np.median(values):.3g}, most {values.max():.3g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
