"""Measure closed loops: steps of an episode a second, with more and more episodes in flight.

    python dev.py exec python benchmarks/episodes.py [--neurons N] [--ticks N]

Verilator is timed by this process's CPU time. The virtual board is timed by its own cycles, at
3 Mbaud and with each reply 16 ms late; the host's work there is given apart.
"""

import argparse
import statistics
import time

import numpy as np
from board import LATENCY_S, TimedCable

from evohw.hdl.fabrics.spiking import SpikingCore
from evohw.host.board import BoardBackend
from evohw.host.virtual.chip import VirtualChip
from evohw.sim.backend import byte_length
from evohw.sim.verilator import VerilatorBackend

# Episodes, and the networks that they are shared among.
FLIGHTS = [(1, 1), (16, 1), (256, 1), (256, 16)]
SEEDS, SPIKE_RATE = range(1, 4), 0.25


def steps_a_second(backend, clocks, episodes, networks, ticks, steps, seed):
    """Return the rate by each clock, for unrelated random networks, after a first step."""
    core, rng = backend.fabric, np.random.default_rng(seed)
    configs = rng.integers(0, 256, (networks, byte_length(backend.config_bits)), np.uint8)
    spikes = rng.random((steps + 1, episodes, ticks, core.stimulus_bits)) < SPIKE_RATE
    spikes[..., core.inputs :] = False
    first, *others = np.packbits(spikes, axis=-1, bitorder="little")
    flight = backend.open_episodes(configs, np.arange(episodes) * networks // episodes)
    running = np.ones(episodes, bool)
    flight.step(first, running)
    starts = [clock() for clock in clocks]
    for stimuli in others:
        flight.step(stimuli, running)
    return [episodes * steps / (clock() - at) for clock, at in zip(clocks, starts, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--neurons", type=int, default=16)
    parser.add_argument("--ticks", type=int, default=8)
    options = parser.parse_args()
    core = SpikingCore(neurons=options.neurons)
    cable = TimedCable(VirtualChip(core), latency_s=LATENCY_S)
    board_clocks = [cable.seconds, lambda: time.process_time() - cable.simulating_s]
    print(f"{core}, {options.ticks} ticks a step; medians of {len(SEEDS)} seeds")
    print("| episodes | networks | Verilator | board | the board's host alone |")
    with VerilatorBackend(core) as verilator, BoardBackend(cable) as board:
        for episodes, networks in FLIGHTS:
            flight = episodes, networks, options.ticks
            rates = [
                steps_a_second(verilator, [time.process_time], *flight, 1024 // episodes, seed)
                + steps_a_second(board, board_clocks, *flight, max(2, 64 // episodes), seed)
                for seed in SEEDS
            ]
            medians = (f"{statistics.median(rate):,.0f}" for rate in zip(*rates, strict=True))
            print(f"| {episodes} | {networks} | {' | '.join(medians)} |")


if __name__ == "__main__":
    main()
