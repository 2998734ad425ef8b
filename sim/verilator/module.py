"""Simulating a circuit's own Verilog, rather than a fabric that is configured as it."""

import numpy as np

from ...hdl.netlist.design import Design
from ...hdl.netlist.writers.verilog_ports import PortBit, Shell
from ..backend import Bytes, byte_length
from .build import TOP_MODULE
from .harness import open_harness

MODULE = "under_test"


def simulate_module(design: Design, verilog: str, stimuli: Bytes) -> Bytes:
    """Return the responses of the Verilog of a design that has no registers, named ``MODULE``."""
    shell = Shell(design)
    places = {bit: f"vector_in[{at}]" for at, bit in enumerate(shell.inputs)}
    places |= {bit: f"response[{at}]" for at, bit in enumerate(shell.outputs)}
    connections = (
        ", ".join(places[PortBit(port.name, index)] for index in reversed(port.indices))
        for port in shell.ports
    )
    bench = f"""
module {TOP_MODULE}(
  input download, input step, input rst, input configuration,
  input [{len(shell.inputs) - 1}:0] vector_in, output [{len(shell.outputs) - 1}:0] response
);
  {shell.module} circuit({", ".join("{" + bits + "}" for bits in connections)});
endmodule
{verilog}"""
    responses = np.zeros((1, len(stimuli), byte_length(len(shell.outputs))), np.uint8)
    harness = open_harness("the circuit's Verilog", bench, lambda: bench)
    harness(np.zeros((1, 1), np.uint8), np.ascontiguousarray(stimuli), responses)
    return responses[0]  # type: ignore[no-any-return]
