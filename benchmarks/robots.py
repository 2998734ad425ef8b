"""Time the robots' world against the same one in NumPy, or run `spiking-robot` on many seeds.

Run: python benchmarks/robots.py, or python benchmarks/robots.py FIRST_SEED LAST_SEED [KEY=VALUE...]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import evohw
from evohw.evolve.experiment import load_experiment, parse_setting
from evohw.evolve.experiments import find_built_in
from evohw.sim.worlds.robots import Robots, Setup

STEPS, BATCHES, WHEELS = 900, (1, 60, 1000), (0.5, 0.7)


def step_by_step(setup: Setup, body: np.void) -> None:
    """One robot, with arrays over its rays and the walls. It makes no move into a wall."""
    arena, random, camera = setup.arena, np.random.default_rng(0), setup.robot.sensors[0]
    sides, rays = arena.sides, setup.sensors[0]
    x0, y0, dx, dy, length, paint = (sides[name].copy() for name in sides.dtype.names)
    angles = np.arctan2(rays["sin"], rays["cos"])[:, None]
    x, y, heading = body["x"], body["y"], np.arctan2(body["sin"], body["cos"])
    for _ in range(STEPS):
        east, north, to_x, to_y = np.cos(heading + angles), np.sin(heading + angles), x0 - x, y0 - y
        slant = east * dy - north * dx
        far, along = (to_x * dy - to_y * dx) / slant, (to_x * north - to_y * east) / slant
        hit = np.where((far >= 0) & (along >= 0) & (along <= length), far, np.inf).argmin(axis=1)
        spots = paint[hit] + along[np.arange(len(hit)), hit]
        seen = arena.shades[np.searchsorted(arena.edges, spots)]
        seen = np.concatenate([seen[:1], seen, seen[-1:]])
        contrast = np.abs(np.convolve(seen, [-0.5, 1, -0.5], "valid"))
        np.clip(contrast + random.normal(0, camera.noise, len(hit)), 0, 1)
        left, right = WHEELS * random.normal(1, setup.robot.motor_noise, 2) * setup.stride
        turn = (right - left) / setup.axle
        chord = (left + right) / 2 * np.sinc(turn / 2 / np.pi)
        to = x + chord * np.cos(heading + turn / 2), y + chord * np.sin(heading + turn / 2)
        along = np.clip((to[0] - x0) * dx + (to[1] - y0) * dy, 0, length)
        if np.hypot(to[0] - x0 - along * dx, to[1] - y0 - along * dy).min() >= arena.radius:
            x, y = to
        heading += turn


def compiled(setup: Setup, count: int) -> None:
    robots = Robots(setup, np.arange(count), STEPS)
    actions = np.tile(np.float32(WHEELS), (count, 1))
    while robots.running.any():
        robots.sense()
        robots.act(actions)


def rate(steps: int, work, *arguments) -> float:
    times = []
    for _ in range(3):
        began = time.process_time()
        work(*arguments)
        times.append(time.process_time() - began)
    return steps / min(times)


def time_world() -> None:
    setup = load_experiment(find_built_in("spiking-robot")).setup()
    plain = rate(STEPS, step_by_step, setup, Robots(setup, np.arange(1), 1).bodies[0])
    print(f"NumPy: {plain:,.0f} steps a second")
    for count in BATCHES:
        fast = rate(STEPS * count, compiled, setup, count)
        print(f"{count} robots: {fast:,.0f} steps a second ({fast / plain:.0f}x)")


def evolve(first: str, last: str, *keys: str) -> None:
    settings = dict(map(parse_setting, keys))
    for seed in range(int(first), int(last) + 1):
        with tempfile.TemporaryDirectory() as folder:
            began, run = time.process_time(), Path(folder, "run")
            result = evohw.run("spiking-robot", seed=seed, jobs=1, run_dir=run, settings=settings)
            figures = ", ".join(f"{name} {value:.3g}" for name, value in result.metrics.items())
            seconds = time.process_time() - began
            print(f"{seed}: solved {result.solved}, {figures}, {seconds:.1f} CPU s", flush=True)


if __name__ == "__main__":
    evolve(*sys.argv[1:]) if sys.argv[1:] else time_world()
