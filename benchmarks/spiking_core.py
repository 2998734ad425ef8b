"""Build spiking cores for boards, and count the LUTs of exported networks.

python dev.py exec python benchmarks/spiking_core.py [BOARD:KEY=VALUE,... ...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import evohw
from evohw.hdl.fabrics.spiking import SpikingCore
from evohw.hdl.fabrics.spiking_export import spiking_verilog
from evohw.hdl.fabrics.spiking_network import Networks

BUILDS = [
    "icebreaker:neurons=8",
    "icebreaker:neurons=16",
    "icebreaker:stdp=true",
    "icebreaker:neurons=64",
    "ulx3s:neurons=256",
]


def build(choice):
    board, _, fabric = choice.partition(":")
    outcome = evohw.build_board(board, fabric=f"kind=spiking,{fabric}").outcome
    size = ", ".join(f"{used:,} of {most:,} {what}" for what, (used, most) in outcome.usage.items())
    print(f"| {board} | {fabric} | {size} | {outcome.fastest_clock_hz / 1e6:.1f} |", flush=True)


def exported_luts(inputs, neurons, seed):
    """Count for a random network with a third of its synapses, and a leak in each neuron."""
    core, random = SpikingCore(inputs=inputs, neurons=neurons), np.random.default_rng(seed)
    network = Networks.silent(core)
    shape = network.weights.shape
    network.weights[:] = random.integers(-7, 8, shape) * (random.random(shape) < 1 / 3)
    network.threshold[:] = random.integers(4, 16, neurons)
    network.bias[:], network.leak[:] = 2, 1
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "network.v").write_text(spiking_verilog(core, network.pack()[0]))
        script = "read_verilog network.v; synth_ice40 -top network; tee -o size.json stat -json"
        subprocess.run(["yosys", "-q", "-p", script], cwd=folder, check=True)
        size = json.loads(Path(folder, "size.json").read_text())
    return size["design"]["num_cells_by_type"]["SB_LUT4"]


if __name__ == "__main__":
    for choice in sys.argv[1:] or BUILDS:
        build(choice)
    for inputs, neurons in [] if sys.argv[1:] else [(8, 2), (16, 8)]:
        luts = sorted(exported_luts(inputs, neurons, seed) for seed in (1, 2, 3))
        print(f"exported, {inputs} inputs and {neurons} neurons: {luts} LUTs", flush=True)
