"""An exported PLA or state machine is clean Verilog, and does what the plain reference does."""

import copy
import random
import re

import numpy as np
import pytest
from netlist_judge import lint
from robot_fabric_reference import ReferenceMachine, dsm_config, pla_config, pla_response
from spiking_reference import as_rows

from evohw.hdl.fabrics.dsm import Dsm
from evohw.hdl.fabrics.dsm_export import dsm_verilog
from evohw.hdl.fabrics.pla import Pla
from evohw.hdl.fabrics.pla_export import pla_verilog
from evohw.sim.verilator.build import TOP_MODULE
from evohw.sim.verilator.harness import open_harness

TICK, RESET = 1 << 8, 1 << 9
COPYING = [address % 4 for address in range(64)]


def exported(fabric, config, name="circuit"):
    write = pla_verilog if fabric.kind == "pla" else dsm_verilog
    return write(fabric, as_rows([config], fabric.config_layout.size)[0], name, ["a\nnote"])


def cases(draw):
    yield from [(Pla(), 0), (Pla(inputs=1, terms=1, outputs=1), 0b110), (Dsm(), 0)]
    yield from ((Pla(), draw(950) & draw(950)) for _ in range(2))
    yield Dsm(internal=2), dsm_config(Dsm(internal=2), COPYING, 3, 0b100101)
    sizes = [Dsm()] * 6 + [Dsm(inputs=1, outputs=1, internal=2), Dsm(inputs=6, outputs=5)]
    for divider, dsm in enumerate(sizes):
        words = [draw(dsm.bits) for _ in range(dsm.depth)]
        yield dsm, dsm_config(dsm, words, divider, draw(dsm.signals) | (divider == 0))


def expected_outputs(fabric, config, clocks):
    if fabric.kind == "pla":
        return [pla_response(fabric, config, clock) for clock in clocks]
    outputs = []
    for clock in clocks:
        if clock & RESET:
            machine = ReferenceMachine(fabric, config)
        elif clock & TICK:
            machine.tick(clock % 2**fabric.inputs)
        # The outputs are read after the clock, so they are those of the tick to come.
        outputs.append(copy.copy(machine).tick(0) % 2**fabric.outputs)
    return outputs


def test_exports_are_clean_and_match_the_reference(tmp_path):
    draw = random.Random(3).getrandbits
    clocks = [RESET | TICK | 255, *(draw(8) | TICK * (at % 7 != 3) for at in range(200))] * 2
    designs, modules, instances = list(cases(draw)), "", ""
    for at, (fabric, config) in enumerate(designs):
        (tmp_path / f"c{at}.v").write_text(text := exported(fabric, config, f"c{at}"))
        ports = ["clk", "vector_in[9]", "vector_in[8]"] * fabric.sequential
        ports += [f"vector_in[{fabric.inputs - 1}:0]", f"response[{8 * at} +: {fabric.outputs}]"]
        modules, instances = modules + text, f"{instances}c{at} u{at}({', '.join(ports)});\n"
    assert lint(tmp_path, "-Wno-MULTITOP", *tmp_path.glob("*.v")) == ""

    bench = f"""module {TOP_MODULE}(input download, input step, input rst, input configuration,
      input [15:0] vector_in, output [{8 * len(designs) - 1}:0] response);
      reg stepped = 0; wire clk = step != stepped; always @(posedge clk) stepped <= step;
      {instances} endmodule {modules}"""
    outputs = np.zeros((len(clocks), len(designs)), np.uint8)
    harness = open_harness("the exported controllers", bench, lambda: bench)
    harness(np.zeros((1, 1), np.uint8), as_rows(clocks, 16), outputs[None])
    for at, (fabric, config) in enumerate(designs):
        assert outputs[:, at].tolist() == expected_outputs(fabric, config, clocks), at


@pytest.mark.parametrize("name", ["module", "bit0", "my net); // `x"])
def test_any_name_gives_a_module(tmp_path, name):
    (tmp_path / "any.v").write_text(exported(Dsm(), 0, name))
    assert lint(tmp_path, "-Wno-DECLFILENAME", "any.v") == ""


def test_dead_parts_leave_no_logic():
    terms = {0: (0, 0, 1), 1: (1, 1, 1), 2: (1, 0, 0), 3: (1, 4, 2)}
    text = exported(Pla(), pla_config(Pla(), terms))
    assert re.findall(r"wire (term.*);", text) == ["term3 = senses[0] & ~senses[2]"]
    dsm = Dsm(internal=2)
    text = exported(dsm, dsm_config(dsm, COPYING, 9, 0b110000))
    assert re.findall(r"reg (.*);", text) == ["bit0, bit1"]
    assert "TABLE1[{pulses[1]}]" in text
