"""NEAT against analog genetic encoding, on two poles with no velocities.

Run: python benchmarks/neat_age.py [SEEDS]
A run that fails counts with all its evaluations. Each solution then meets the published tests.
"""

import sys

import numpy as np
from experiments import Judged, interval, run_seeds
from scipy import stats

from evohw.evolve.tasks.control.double_pole import USUAL_START
from evohw.evolve.tasks.control.problem import Field

_LONG_TEST, _FEWEST_STARTS = 100_000, 200
# Each has 40,000 evaluations. AGE has no species, so it starts afresh when it is stuck.
_ENTRANTS = {
    "neat": {"search.population": 150, "budget.generations": 266},
    "age": {"search.population": 100, "budget.generations": 400, "search.patience": 15},
}


def passes_published_tests(run: Judged) -> bool:
    task, outcome, one = run.result.task, run.result.outcome, np.zeros(1, np.intp)
    if not outcome.solved or outcome.metrics["balanced_of_625"] < _FEWEST_STARTS:
        return False
    field = Field(task.controller, task.genes(run.result.genome), None)
    world = task.scenario.balance(field, one, one, USUAL_START[None], _LONG_TEST)
    return bool(world.steps[0] == _LONG_TEST)


def main(seeds: str = "20") -> None:
    spent = []
    for kind, keys in _ENTRANTS.items():
        rows = []
        for run in run_seeds(
            "double-pole", range(1, int(seeds) + 1), keys | {"controller.kind": kind}
        ):
            outcome = run.result.outcome
            starts, neurons = outcome.metrics["balanced_of_625"], outcome.metrics["neurons"]
            passes = passes_published_tests(run)
            rows.append([outcome.solved, passes, outcome.evaluations, run.seconds, starts, neurons])
        solved, passes, evaluations, seconds, starts, neurons = np.transpose(rows)
        share = stats.binomtest(int(solved.sum()), len(rows)).proportion_ci()
        print(f"{kind}: {solved.sum():g} of {seeds} solved ({share.low:.0%} to {share.high:.0%})")
        print(f"  {passes.sum():g} also pass the published tests")
        print(
            f"  thousands of evaluations {interval(evaluations / 1000)}, CPU s {interval(seconds)}"
        )
        if solved.any():
            print(f"  solutions' starts of 625 {interval(starts[solved > 0])}")
            print(f"  solutions' neurons {interval(neurons[solved > 0])}", flush=True)
        spent.append(evaluations)
    print(f"Mann-Whitney test of the evaluations: p = {stats.mannwhitneyu(*spent).pvalue:.2g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
