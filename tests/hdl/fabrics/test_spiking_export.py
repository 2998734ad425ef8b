"""An exported network is clean Verilog, and spikes as the plain reference does."""

import re

import pytest
from netlist_judge import lint, run
from spiking_cases import as_configs, blank, extremes, lively, noise, spikes
from spiking_reference import ReferenceCore

from evohw.hdl.fabrics.spiking import SpikingCore
from evohw.hdl.fabrics.spiking_export import spiking_verilog

PLAIN = SpikingCore(inputs=5, neurons=6, potential_bits=6)
CORES = [
    PLAIN,
    SpikingCore(inputs=1, neurons=1, weight_bits=2, potential_bits=4, decay_bits=12, queue=1),
    SpikingCore(inputs=9, neurons=7, weight_bits=1, decay_bits=0, queue=5),
    SpikingCore(inputs=3, neurons=3, weight_bits=5, queue=4, stdp=True),
    SpikingCore(inputs=2, neurons=3, weight_bits=8, potential_bits=15, decay_bits=12, stdp=True),
]


def networks():
    for core in CORES:
        cases = [blank(core), noise(core, 0), *(lively(core, seed) for seed in range(4))]
        for config in as_configs(core, cases + extremes(core) * (core is PLAIN)):
            yield core, config


def test_exported_networks_are_clean_and_match_the_reference(tmp_path):
    """All run side by side on the same inputs, since a build is slow."""
    ticks = spikes(SpikingCore(inputs=9, stdp=True), 1, ticks=40)
    # Each is (reset, step, spikes). A reset must win over a step, and an idle clock change nothing.
    clocks = [(1, 1, 511), *((0, at % 7 != 3, tick) for at, tick in enumerate(ticks))]
    clocks += clocks[:30]
    instances, expected = [], []
    for at, (core, config) in enumerate(networks()):
        (tmp_path / f"net{at}.v").write_text(spiking_verilog(core, config, f"net{at}"))
        ports = f".spikes(spikes[{core.inputs - 1}:0]), .fired(out[{at}][{core.neurons - 1}:0])"
        if core.can_overflow:
            ports += f", .dropped(out[{at}][{core.tick_layout.size - 1}:{core.neurons}])"
        instances.append(f"net{at} net{at}(.*, {ports});")
        reference, answers = ReferenceCore(core, config), [0]
        for reset, step, tick in clocks:
            if reset:
                reference.clear()
                answers.append(0)
            else:
                answers.append(reference.respond(tick % 2**core.inputs) if step else answers[-1])
        expected.append(answers[1:])
    files = [f"net{at}.v" for at in range(len(expected))]
    assert lint(tmp_path, "-Wno-MULTITOP", *files) == ""

    (tmp_path / "clocks.hex").write_text(
        "".join(f"{r << 10 | s << 9 | t:x}\n" for r, s, t in clocks)
    )
    (tmp_path / "bench.sv").write_text(f"""
module bench;
  reg clk = 0, reset, step;
  reg [8:0] spikes;
  reg [10:0] clocks [{len(clocks)}];
  wire [15:0] out [{len(files)}];
  {"".join(instances)}
  initial begin
    $readmemh("clocks.hex", clocks);
    foreach (clocks[at]) begin
      {{reset, step, spikes}} = clocks[at];
      #1 clk = 1;
      #1 clk = 0;
      foreach (out[net]) $display("=%0d", out[net]);
    end
  end
endmodule
""")
    quick = "OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"
    run(
        tmp_path, "verilator", "--binary", "--top", "bench", "-MAKEFLAGS", quick, "bench.sv", *files
    )
    said = list(map(int, re.findall(r"^=(\d+)$", run(tmp_path, tmp_path / "obj_dir/Vbench"), re.M)))
    for at, answers in enumerate(expected):
        assert said[at :: len(files)] == answers, files[at]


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
