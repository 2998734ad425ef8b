"""One dynamic state machine as stand-alone Verilog: its live signals, and no more."""

from collections.abc import Iterable

import numpy as np
from amaranth.utils import bits_for

from .dsm import Bytes, Dsm
from .standalone import module_text, sink

_PORTS = "input wire clk", "input wire reset", "input wire tick"


def dsm_verilog(dsm: Dsm, config: Bytes, name: str = "dsm", notes: Iterable[str] = ()) -> str:
    """Return a module with the inputs clk, reset, tick and pulses, and the output motors."""
    machines = dsm.unpack(config[None])
    reads, is_live = machines.reads(dsm)[0], machines.live(dsm)[0]
    present = [f"pulses[{at}]" for at in range(dsm.inputs)] + [f"bit{n}" for n in range(dsm.bits)]
    latched = [at for at in np.flatnonzero(is_live) if machines.clocked[0] >> at & 1]
    shown = [f"latch{at}" if at in latched else signal for at, signal in enumerate(present)]
    body, updates = list[str](), dict[str, str]()
    for bit in np.flatnonzero(is_live[dsm.inputs :]):
        column = machines.table(0, reads[bit]) >> bit & 1
        updates[f"bit{bit}"] = f"1'b{column[0]}"
        if address := [shown[at] for at in np.flatnonzero(reads[bit])[::-1]]:
            digits = "".join(map(str, column[::-1]))
            table = f"{len(column)}'h{int(digits, 2):0{-(-len(column) // 4)}x}"
            body.append(f"localparam [{len(column) - 1}:0] TABLE{bit} = {table};")
            updates[f"bit{bit}"] = f"TABLE{bit}[{{{', '.join(address)}}}]"
    updates |= {shown[at]: f"is_edge ? {present[at]} : {shown[at]}" for at in latched}
    body.append(f"reg {', '.join(updates)};")
    if latched:
        width = bits_for(divider := int(machines.divider[0]))
        body += [f"reg [{max(width, 1) - 1}:0] phase;", f"wire is_edge = phase == {divider};"]
        updates["phase"] = "is_edge ? 0 : phase + 1"
    body += [f"assign motors[{at}] = {shown[dsm.inputs + at]};" for at in range(dsm.outputs)]
    body += sink([present[at] for at in np.flatnonzero(~is_live[: dsm.inputs])])
    body += [
        "always @(posedge clk)",
        f"  if (reset) {{{', '.join(updates)}}} <= 0;",
        "  else if (tick) begin",
        *(f"    {register} <= {value};" for register, value in updates.items()),
        "  end",
    ]
    heading = [
        f"Written by evohw: a configuration of {dsm}.",
        "The reset is synchronous, and must come first. The pulses must be synchronous to clk.",
    ]
    buses = f"input wire [{dsm.inputs - 1}:0] pulses", f"output wire [{dsm.outputs - 1}:0] motors"
    return module_text(name, [*heading, *notes], [*_PORTS, *buses], body)
