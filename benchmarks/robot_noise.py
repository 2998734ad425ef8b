"""Evolve with different noise, and test in a second simulated world that stands for the real one.

Run: python benchmarks/robot_noise.py FIRST_SEED LAST_SEED
"""

import sys
from typing import Any

import numpy as np
from experiments import interval, judge, run_seeds

from evohw.evolve.experiment import load_experiment
from evohw.evolve.experiments import find_built_in
from evohw.evolve.plugins import Plugins
from evohw.evolve.tasks.robots.general import GeneralTask

NOISE, GENERATIONS = 0.05, 30
# Where each infrared sensor of a Khepera looks, and where it is on the rim.
INFRARED = (90, 70), (45, 45), (0, 15), (0, -15), (-45, -45), (-90, -70), (180, -160), (180, 160)
VARIATION = {"gain": 0.2, "offset": 0.05, "motors": 0.05, "size": 0.1}
ARMS: dict[str, dict[str, Any]] = {
    "right": {},
    "none": {"robot.noise_scale": 0},
    "doubled": {"robot.noise_scale": 2},
    "varied": {f"robot.variation.{key}": share for key, share in VARIATION.items()},
}


def world(reward: str, seed: int | None = None) -> dict[str, Any]:
    """Return the simulator's keys. A seed gives a robot whose errors last through all trials."""
    random = np.random.default_rng(seed or 0)

    def off(most: float) -> float:
        return 0.0 if seed is None else random.uniform(-most, most)

    sensors = [
        {"kind": "infrared", "angle": angle + off(5), "mount": mount, "reach": 0.07 + off(0.01)}
        for angle, mount in INFRARED
    ]
    if reward == "seek":
        sensors += [{"kind": "light", "angle": angle + off(5), "view": 240} for angle in (60, -60)]
    return {
        "trial.reward": reward,
        "arena.lamps": [{"centre": [0.8, 0.2], "power": 1 + off(0.2)}],
        "robot.sensors": [sensor | {"noise": NOISE} for sensor in sensors],
        "robot.motor_noise": NOISE,
        "robot.top_speed": 0.12 * (1 + off(0.1)),
        "robot.axle": 0.052 * (1 + off(0.05)),
        **{f"robot.variation.{key}": 0 for key in VARIATION},
        "budget.generations": GENERATIONS,
    }


def real_task(reward: str, seed: int) -> GeneralTask:
    experiment = load_experiment(find_built_in("robot"), world(reward, seed))
    return GeneralTask(experiment, Plugins(), None)


def main(first: str, last: str) -> None:
    seeds, real = range(int(first), int(last) + 1), {}
    print("| task | noise | success where it evolved | in the second world | less `right`'s |")
    for reward in ("avoid", "seek"):
        for arm, keys in ARMS.items():
            own, second = [], []
            for run in run_seeds("robot", seeds, world(reward) | keys, first=False):
                own.append(100 * run.fresh["success"])
                found = judge(real_task(reward, run.seed), run.result.genome, run.seed)
                second.append(100 * found["success"])
            real[arm] = np.array(second)
            figures = map(interval, (own, real[arm], real[arm] - real["right"]))
            print(f"| {reward} | {arm} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
