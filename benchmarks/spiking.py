"""Time the spiking core's model beside Brian2, and check that every spike is the same.

    python dev.py exec python benchmarks/spiking.py --brian PYTHON [--seeds N] [--ticks N]

PYTHON has Brian2, and a C++ compiler on its path. A population is 100 networks of 32 fully
connected neurons, each with 16 inputs of its own. Times are CPU seconds on one core, the least of
three runs. Ours counts unpacking the configurations; Brian2's is its run loop alone.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from evohw.hdl.fabrics.spiking import SpikingCore
from evohw.hdl.fabrics.spiking_network import NEURON_FIELDS, Networks
from evohw.sim.backend import byte_length
from evohw.sim.fast import FastBackend

CORE, COUNT = SpikingCore(inputs=16, neurons=32), 100
# The inputs' chance of a spike in a tick, and the range of thresholds.
ACTIVITIES = {"quiet": (0.005, 40, 80), "low": (0.05, 30, 60), "high": (0.4, 4, 16)}


def random_networks(random: np.random.Generator, least: int, most: int) -> Networks:
    networks = Networks.silent(CORE, COUNT)
    networks.weights[:] = random.integers(-7, 8, networks.weights.shape)
    ranges = {"threshold": (least, most), "bias": (0, 3), "refractory": (0, 2), "decay": (0, 2)}
    for name in NEURON_FIELDS:
        values = getattr(networks, name)
        values[:] = random.integers(*ranges.get(name, (0, 1)), values.shape, endpoint=True)
    return networks


def ours(networks: Networks, inputs: np.ndarray) -> tuple[float, np.ndarray]:
    spare = 8 * byte_length(CORE.stimulus_bits) - CORE.inputs
    stimuli = np.packbits(np.pad(inputs, ((0, 0), (0, 0), (0, spare))), 2, bitorder="little")
    backend, configs, times = FastBackend(CORE), networks.pack(), []
    for _ in range(4):  # The first loads the kernel.
        start = time.process_time()
        episodes = backend.open_episodes(configs, np.arange(COUNT))
        responses = episodes.step(stimuli, np.ones(COUNT, np.bool_))
        times.append(time.process_time() - start)
    return min(times[1:]), np.unpackbits(responses, 2, CORE.neurons, "little") == 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--brian", required=True, metavar="PYTHON")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--ticks", type=int, default=3000)
    options = parser.parse_args()
    print(
        "| activity | seed | spikes an update | evohw, M/s | standalone | Cython | times | same |"
    )
    print("| --- " * 8 + "|")
    updates = COUNT * CORE.neurons * options.ticks / 1e6
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.seeds):
            for activity, (rate, *thresholds) in ACTIVITIES.items():
                random = np.random.default_rng(seed)
                networks = random_networks(random, *thresholds)
                inputs = random.random((COUNT, options.ticks, CORE.inputs), np.float32) < rate
                seconds, fired = ours(networks, inputs)
                fields = {name: getattr(networks, name) for name in ("weights", *NEURON_FIELDS)}
                sizes = {"highest": CORE.highest_potential, "decay_bits": CORE.decay_bits}
                np.savez(Path(folder, "case.npz"), inputs=inputs, fired=fired, **fields, **sizes)
                peer = [options.brian, Path(__file__).with_name("spiking_brian.py"), folder]
                runs = [
                    json.loads(subprocess.check_output([*peer, mode]).splitlines()[-1])
                    for mode in ("cpp_standalone", "cython")
                ]
                theirs = [run["seconds"] for run in runs]
                speeds = " | ".join(f"{updates / each:.0f}" for each in (seconds, *theirs))
                print(
                    f"| {activity} | {seed} | {fired.mean():.3f} | {speeds} "
                    f"| {min(theirs) / seconds:.1f} | {all(run['same'] for run in runs)} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
