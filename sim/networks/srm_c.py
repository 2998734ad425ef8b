"""A network of spike response neurons as C. Like the model it needs doubles, or spikes differ."""

import math

import numpy as np
from numpy.typing import NDArray

from .c_export import CProgram, c_table
from .codes import Coding
from .codes_c import coded_program
from .srm import NEGLIGIBLE, Response


def response_program(coding: Coding, weights: NDArray[np.int8], response: Response) -> CProgram:
    """``weights`` is (sources, neurons). Sources that reach nothing are left out."""
    is_kept = np.asarray(weights.any(1))
    is_kept[coding.inputs :][: coding.outputs] = True
    table = weights[is_kept][:, is_kept[coding.inputs :]].T
    lines, count = np.flatnonzero(is_kept[: coding.inputs]), len(table)
    targets, sources = np.nonzero(table)
    slots, fade = response.history + 1, math.exp(-1 / response.tau)
    step = f"""
        const uint32_t now = s->now, last = (now + {slots - 1}) % {slots};
        const uint32_t due = (now + {slots - response.delay}) % {slots};
        for (uint32_t n = 0; n < {count}; n++) {{
            /* A response is added as it starts, and what is left of it is taken out as it ends. */
            double level = {fade!r} * (s->potentials[n] - s->fired[last][n]) + s->sums[due][n];
            level -= {fade ** (slots - response.delay)!r} * s->sums[now][n];
            level += {fade**slots!r} * s->fired[now][n];
            s->potentials[n] = (level < 0 ? -level : level) > {NEGLIGIBLE**2:g} ? level : 0;
            s->fired[now][n] = level > {response.threshold + NEGLIGIBLE!r};
            spikes[{len(lines)} + n] = s->fired[now][n];
        }}
        for (uint32_t n = 0; n < {count}; n++) {{
            s->sums[now][n] = 0;
            for (uint32_t k = starts[n]; k < starts[n + 1]; k++)
                s->sums[now][n] += weights[k] * spikes[sources[k]];
        }}
        s->now = (now + 1) % {slots};"""
    tick = CProgram(
        summary=[
            f"A network of spike response neurons, of which a step is {coding.ticks} ticks.",
            f"Neurons: {count}. Synapses: {len(sources)}.",
        ],
        state=[
            f"double potentials[{count}];",
            f"int16_t sums[{slots}][{count}]; /* rings, with a slot for each past tick */",
            f"uint8_t fired[{slots}][{count}];",
            "uint32_t now;",
        ],
        tables=[
            c_table("starts", np.searchsorted(targets, np.arange(count + 1))),
            c_table("sources", sources),
            c_table("weights", table[targets, sources]),
        ],
        step=step,
    )
    return coded_program(coding, lines, count, tick)
