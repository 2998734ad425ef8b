"""Time a step of each controller of rate neurons, with the sensors and motors of a Khepera.

Run: python benchmarks/controllers.py
"""

import time
import timeit

import numpy as np

from evohw.evolve.controllers import CONTROLLERS
from evohw.sim.worlds.loop import Ports

PORTS = Ports(sensors=tuple("abcdefgh"), motors=("left", "right"))
GENOMES, TRIALS, STEPS = 100, 8, 100


def nanoseconds(kind: str, hidden: int) -> float:
    controller_type, random = CONTROLLERS.load(kind), np.random.default_rng(0)
    controller = controller_type(PORTS, controller_type.Settings(hidden=hidden))
    seeds = np.arange(GENOMES * TRIALS)
    genomes = controller.encoding.sample(GENOMES, random)
    drivers = controller.drivers(genomes, seeds // TRIALS, seeds, None)
    step = random.random((len(seeds), len(PORTS.sensors)), np.float32), np.ones(len(seeds), bool)
    spent = timeit.repeat(lambda: drivers.step(*step), timer=time.process_time, number=STEPS)
    return float(1e9 * np.median(spent) / STEPS / len(seeds))


if __name__ == "__main__":
    for name in ("rate", "ctrnn", "hebbian", "learning-rule"):
        print(name, *(f"hidden {n}: {nanoseconds(name, n):.0f} ns" for n in (0, 5)), sep="; ")
