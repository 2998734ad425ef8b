"""Time the models of the PLA and the state machine, or compare machines under stuck-at faults.

Run: python benchmarks/robot_fabrics.py [FIRST_SEED LAST_SEED [SEARCH...]]
"""

import sys
import time

import numpy as np
from experiments import interval, run_seeds

from evohw.evolve.controllers import CONTROLLERS
from evohw.sim.worlds.loop import Ports

EPISODES, STEPS = 1000, 200
# The climber tries 50 mutants of its one genome a generation, with about one bit flipped in each.
CLIMBER = {"population": 1, "offspring": 50, "replacement": "plus", "crossover_rate": 0.0}
SEARCHES = {
    "evolved": {},
    "hill-climbed": {"search.kind": "steady-state"}
    | {f"search.{key}": value for key, value in CLIMBER.items()},
    "under-faults": {"controller.faults": 0.5},
}


def time_models() -> None:
    random, running = np.random.default_rng(0), np.ones(EPISODES, bool)
    for kind, sensors, motors in ("pla", 8, 8), ("dsm", 2, 2):
        ports = Ports(sensors=("",) * sensors, motors=("",) * motors, choices=True)
        controller = (make := CONTROLLERS.load(kind))(ports, make.Settings())
        genomes, each = controller.encoding.sample(EPISODES, random), np.arange(EPISODES)
        drivers = controller.drivers(genomes, each, each, None)
        senses = random.random((STEPS, EPISODES, sensors), np.float32)
        drivers.step(senses[0], running)
        began = time.process_time()
        for values in senses:
            drivers.step(values, running)
        print(f"{kind}: {EPISODES * STEPS / (time.process_time() - began):,.0f} steps a second")


def compare(first: str, last: str, *names: str) -> None:
    """Each run stops at its first solution. What a machine keeps is a share of its own fitness."""
    for name in names or SEARCHES:
        rows = []
        for run in run_seeds("dsm-robot", range(int(first), int(last) + 1), SEARCHES[name]):
            rows.append([run.result.metrics[f"fault_{k}"] for k in ("free", "mean", "worst")])
            spent = f"{run.result.outcome.generations} generations, {run.seconds:.1f} CPU s"
            found = f"solved {run.result.solved}, success {run.fresh['success']:.2f}"
            print(f"{name} {run.seed}: {found}, {spent}, {np.round(rows[-1], 3)}", flush=True)
        sound, mean, worst = np.transpose(rows)
        figures = {"sound": sound, "mean": mean, "worst": worst, "kept": mean / sound}
        print(name, *(f"{key} {interval(v)}" for key, v in figures.items()), sep="; ", flush=True)


if __name__ == "__main__":
    compare(*sys.argv[1:]) if sys.argv[1:] else time_models()
