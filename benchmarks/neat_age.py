"""NEAT against analog genetic encoding, on two poles with no velocities.

Run: python benchmarks/neat_age.py [SEEDS]
A run that fails counts with all its evaluations.
"""

import sys

import numpy as np
from experiments import interval, run_seeds
from scipy import stats

# Each has 40,000 evaluations. AGE has no species, so it starts afresh when it is stuck.
_ENTRANTS = {
    "neat": {"search.population": 150, "budget.generations": 266},
    "age": {"search.population": 100, "budget.generations": 400, "search.patience": 15},
}


def main(seeds: str = "10") -> None:
    spent = []
    for kind, keys in _ENTRANTS.items():
        rows = []
        for run in run_seeds(
            "double-pole", range(1, int(seeds) + 1), keys | {"controller.kind": kind}
        ):
            outcome = run.result.outcome
            starts, neurons = outcome.metrics["balanced_of_625"], outcome.metrics["neurons"]
            rows.append([outcome.solved, outcome.evaluations, run.seconds, starts, neurons])
            print(kind, run.seed, *rows[-1], flush=True)
        solved, evaluations, seconds, starts, neurons = np.transpose(rows)
        share = stats.binomtest(int(solved.sum()), len(rows)).proportion_ci()
        print(f"{kind}: {solved.sum():g} of {seeds} solved ({share.low:.0%} to {share.high:.0%})")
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
