"""One configuration of a PLA as stand-alone Verilog: its live terms, and no more."""

from collections.abc import Iterable

import numpy as np

from .pla import Bits, Pla
from .standalone import module_text, sink


def pla_verilog(pla: Pla, config: Bits, name: str = "pla", notes: Iterable[str] = ()) -> str:
    """Return a module with the input senses and the output commands. ``notes`` become comments."""
    planes = pla.planes(config[None])
    (true, complement, sums), live = (part[0] for part in planes), np.flatnonzero(planes.live()[0])
    is_read, body = (true | complement)[live].any(0), []
    for term in live:
        literals = (
            f"{'~' * complement[term, at]}senses[{at}]"
            for at in np.flatnonzero(true[term] | complement[term])
        )
        body.append(f"wire term{term} = {' & '.join(literals)};")
    for output in range(pla.outputs):
        terms = " | ".join(f"term{term}" for term in live if sums[term, output]) or "1'b0"
        body.append(f"assign commands[{output}] = {terms};")
    body += sink([f"senses[{at}]" for at in np.flatnonzero(~is_read)])
    ports = [
        f"input wire [{pla.inputs - 1}:0] senses",
        f"output wire [{pla.outputs - 1}:0] commands",
    ]
    return module_text(name, [f"Written by evohw: a configuration of {pla}.", *notes], ports, body)
