"""Compare ways to evolve several robots: pairings for predator and prey, and kinds of team.

Run: python benchmarks/together.py pairings|hebbian|teams FIRST_SEED LAST_SEED
"""

import itertools
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from experiments import interval, run_seeds

import evohw
from evohw.evolve.backends import MODEL, BackendPool
from evohw.evolve.coevolution.contest import SIDES, every_pair
from evohw.evolve.coevolution.tournament import Tournament, fit_rise

_COMMON_BOUTS, _SETTLING, _TEAM_GENERATIONS = 50, 20, 20


class Hunt(NamedTuple):
    contest: Any
    best: Any
    master: Tournament


def hunts(seeds: range, settings: dict[str, Any]) -> Iterator[Hunt]:
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            began, run = time.process_time(), Path(folder, "run")
            result = evohw.run("predator-prey", seed=seed, jobs=1, run_dir=run, settings=settings)
            spent = f"{time.process_time() - began:.1f} CPU s"
            print(
                f"{settings} {seed}: solved {result.solved}, {result.metrics}, {spent}", flush=True
            )
            master = Tournament.restored(
                result.folder.load_checkpoint(), result.outcome.generations
            )
            yield Hunt(result.task.contest, result.task.genes(result.genome), master)


def describe(name: str, runs: list[Hunt]) -> None:
    print(f"{name}: progress {interval([run.master.progress() for run in runs])}")
    for side, who in enumerate(runs[0].contest.names):
        curves = [run.master.means(side) for run in runs]
        rise, late = ([fit_rise(curve[first:])[0] for curve in curves] for first in (0, _SETTLING))
        print(f"  {who}: rise {interval(rise)}; after generation {_SETTLING}, {interval(late)}")
    leads = [np.mean(run.master.means(0) > run.master.means(1)) for run in runs]
    print(f"  share of generations in which the predator leads: {interval(leads)}")


def pairings(seeds: range) -> None:
    """In the common tournament, each run's best meet those of all runs with another seed."""
    groups = {name: list(hunts(seeds, {"coevolution.pairing": name})) for name in ("hall", "last")}
    runs = [run for group in groups.values() for run in group]
    genomes = tuple(np.concatenate([run.best[side] for run in runs]) for side in SIDES)
    places = np.arange(len(runs))
    pairs = every_pair(places, places).repeat(_COMMON_BOUTS, axis=0)
    with BackendPool(MODEL, {"jobs": 1}) as model:
        results = runs[0].contest.play(genomes, pairs, np.arange(len(pairs)), model)
    results = results.reshape(len(runs), len(runs), -1).mean(axis=2)
    results[places[:, None] % len(seeds) == places % len(seeds)] = np.nan
    for name, group in groups.items():
        describe(name, group)
    common = np.nanmean(results, axis=1), 1 - np.nanmean(results, axis=0)
    for who, scores in zip(runs[0].contest.names, common, strict=True):
        hall, last = scores.reshape(2, -1)
        print(f"common, {who}: hall {interval(hall)}, last {interval(last)}")
        print(f"  hall less last: {interval(hall - last)}")


def hebbian(seeds: range) -> None:
    settings = {"coevolution.pairing": "last", "predator_controller.kind": "hebbian"}
    describe("Hebbian predators", list(hunts(seeds, settings)))


def teams(seeds: range) -> None:
    """Without the need to cooperate, large tokens pay nothing."""
    kinds = itertools.product((0, 1), ("clonal", "mixed"), ("team", "individual"))
    for large_pay, members, selection in kinds:
        keys = {"trial.large_pay": large_pay, "team.members": members, "team.selection": selection}
        budget = {"budget.generations": _TEAM_GENERATIONS}
        runs = list(run_seeds("foraging", seeds, keys | budget, first=False))
        pay = interval([run.result.metrics["population_pay"] for run in runs])
        best = interval([run.fresh["pay"] for run in runs])
        solved, spent = sum(r.result.solved for r in runs), max(r.seconds for r in runs)
        print(f"{keys}: population {pay}, best's clones {best}, {solved} solved, {spent:.1f} CPU s")


if __name__ == "__main__":
    comparisons = {"pairings": pairings, "hebbian": hebbian, "teams": teams}
    comparisons[sys.argv[1]](range(int(sys.argv[2]), int(sys.argv[3]) + 1))
