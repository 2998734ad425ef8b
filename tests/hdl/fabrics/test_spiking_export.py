"""An exported network is clean Verilog, and spikes as the plain reference does."""

import re

import numpy as np
import pytest
from netlist_judge import lint
from spiking_cases import as_configs, blank, extremes, lively, noise, spikes
from spiking_reference import ReferenceCore

from evohw.hdl.fabrics.spiking import SpikingCore
from evohw.hdl.fabrics.spiking_export import spiking_verilog
from evohw.sim.verilator.build import TOP_MODULE
from evohw.sim.verilator.harness import open_harness

STEP, RESET = 1 << 9, 1 << 10
PLAIN = SpikingCore(inputs=5, neurons=6, potential_bits=6)
CORES = [
    PLAIN,
    SpikingCore(inputs=1, neurons=1, weight_bits=2, potential_bits=4, decay_bits=12, queue=1),
    SpikingCore(inputs=9, neurons=7, weight_bits=1, decay_bits=0, queue=5),
    SpikingCore(inputs=3, neurons=3, weight_bits=5, queue=4, stdp=True),
    SpikingCore(inputs=2, neurons=3, weight_bits=8, potential_bits=15, decay_bits=12, stdp=True),
]


def networks():
    for seed, core in enumerate(CORES):
        cases = [blank(core), noise(core, seed), lively(core, seed), lively(core, seed + 2)]
        for config in as_configs(core, cases + extremes(core) * (core is PLAIN)):
            yield core, config


def expected_outputs(core, config, clocks):
    reference, outputs = ReferenceCore(core, config), [0]
    for clock in clocks:
        if clock & RESET:
            reference.clear()
            outputs.append(0)
        else:
            outputs.append(
                reference.respond(clock % 2**core.inputs) if clock & STEP else outputs[-1]
            )
    return outputs[1:]


def test_exported_networks_are_clean_and_match_the_reference(tmp_path):
    """All run side by side on the same inputs, since a build is slow."""
    ticks = spikes(SpikingCore(inputs=9, stdp=True), 1, ticks=40)
    # A reset must win over a step, and a clock with neither must change nothing.
    clocks = [RESET | STEP | 511, *(tick | STEP * (at % 7 != 3) for at, tick in enumerate(ticks))]
    clocks += clocks[:30]
    cases, modules, instances = list(networks()), "", ""
    for at, (core, config) in enumerate(cases):
        (tmp_path / f"net{at}.v").write_text(text := spiking_verilog(core, config, f"net{at}"))
        ports = [f"vector_in[{core.inputs - 1}:0]", f"response[{16 * at} +: {core.neurons}]"]
        if core.can_overflow:
            ports.append(f"response[{16 * at + core.neurons} +: {core.sources.bit_length()}]")
        instances += f"net{at} u{at}(clk, vector_in[10], vector_in[9], {', '.join(ports)});\n"
        modules += text
    assert lint(tmp_path, "-Wno-MULTITOP", *tmp_path.glob("*.v")) == ""

    bench = f"""module {TOP_MODULE}(input download, input step, input rst, input configuration,
      input [15:0] vector_in, output [{16 * len(cases) - 1}:0] response);
      reg stepped = 0; wire clk = step != stepped; always @(posedge clk) stepped <= step;
      {instances} endmodule {modules}"""
    vectors = np.array(clocks, "<u2").view(np.uint8).reshape(-1, 2)
    outputs = np.zeros((len(clocks), len(cases)), "<u2")
    harness = open_harness("the exported networks", bench, lambda: bench)
    harness(np.zeros((1, 1), np.uint8), vectors, outputs.view(np.uint8)[None])
    for at, (core, config) in enumerate(cases):
        assert outputs[:, at].tolist() == expected_outputs(core, config, clocks), at


@pytest.mark.parametrize("name", ["module", "fired", "n0_total", "my net); // `x", ""])
def test_any_name_gives_a_module(tmp_path, name):
    (config,) = as_configs(PLAIN, [lively(PLAIN, 1)])
    (tmp_path / "net.v").write_text(spiking_verilog(PLAIN, config, name))
    assert lint(tmp_path, "-Wno-DECLFILENAME", "net.v") == ""


def test_a_neuron_that_cannot_fire_leaves_no_logic():
    config = blank(PLAIN)
    for neuron in config["neurons"]:
        neuron["threshold"] = 5
    config["weights"][0][2]["weight"] = 3
    config["weights"][1][4]["weight"] = -3
    text = spiking_verilog(PLAIN, as_configs(PLAIN, [config])[0])
    assert re.findall(r"reg \[(\d+):0\] (\w+)_q", text) == [("2", "n2_potential")]
