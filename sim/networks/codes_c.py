"""The codes between values and spikes as C, around the tick of a network."""

import textwrap
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .c_export import CProgram, c_table
from .code_kernels import FULL, INCREMENT, LEVEL_BITS, MULTIPLIER
from .codes import SPIKE_STREAMS, Coding

_SPIKE = {
    "rate": f"(s->phases[i] = s->phases[i] % {FULL} + levels[i]) >= {FULL}",
    "random": (
        f"(s->phases[i] = s->phases[i] * {MULTIPLIER}u + {INCREMENT}u) >> {LEVEL_BITS} < levels[i]"
    ),
    "coincidence": f"tick == 0 && levels[i] > {FULL // 2}",
    "latency": f"({FULL} - levels[i]) * TICKS >> {LEVEL_BITS} == tick",
}
# What a pool's tally becomes in a tick in which it has so many spikes.
_TALLY = {
    "rate": "tallies[p] + count",
    "coincidence": "count > tallies[p] ? count : tallies[p]",
    "latency": "tallies[p] + (count > 0 || tallies[p] > 0)",
}


def coded_program(
    coding: Coding, lines: NDArray[np.intp], neurons: int, tick: CProgram
) -> CProgram:
    """The step of ``tick`` finds the ``spikes`` of these input lines, and appends its neurons'."""
    inputs, pools, pool = len(lines), coding.outputs // coding.pool, coding.pool
    full = {"rate": coding.full_rate * coding.ticks * pool, "coincidence": pool}
    tally = "tallies[m]" if coding.ports.choices else "tallies[2 * m]"
    strength = f"{tally} / full" + " - tallies[2 * m + 1] / full" * (not coding.ports.choices)
    read = f"""
        uint32_t levels[{inputs}];
        for (uint32_t i = 0; i < {inputs}; i++) {{
            const double level = senses[sensors[i]] * ramps[i][0] + ramps[i][1];
            levels[i] = level > {FULL} ? {FULL} : level > 0 ? (uint32_t)level : 0;
        }}"""
    encode = f"""
            for (uint32_t i = 0; i < {inputs}; i++)
                spikes[i] = {_SPIKE[coding.code_in].replace("TICKS", str(coding.ticks))};"""
    step = f"""{read * (inputs > 0)}
        const double full = {float(full.get(coding.code_out, coding.ticks))!r};
        uint16_t tallies[{pools}];
        for (uint32_t p = 0; p < {pools}; p++)
            tallies[p] = 0;
        for (uint32_t tick = 0; tick < {coding.ticks}; tick++) {{
            uint8_t spikes[{inputs + neurons}];{encode * (inputs > 0)}
{textwrap.indent(textwrap.dedent(tick.step), " " * 12)}
            for (uint32_t p = 0; p < {pools}; p++) {{
                uint16_t count = 0;
                for (uint32_t n = {pool} * p; n < {pool} * (p + 1); n++)
                    count += spikes[{inputs} + n];
                tallies[p] = {_TALLY[coding.code_out]};
            }}
        }}
        for (uint32_t m = 0; m < {len(coding.ports.motors)}; m++)
            motors[m] = clip((float)({strength}), -1.0f, 1.0f);"""
    starts = {
        "rate": f"""
            for (uint32_t i = 0; i < {inputs}; i++)
                s->phases[i] = {FULL // 2};""",
        "random": f"""
            uint64_t stream = open_stream(seed, {SPIKE_STREAMS}, 0);
            for (uint32_t i = 0, line = 0; i < {inputs}; i++)
                for (; line <= lines[i]; line++)
                    s->phases[i] = below(&stream, {1 << 31}u);""",
    }
    init = starts.get(coding.code_in, "") * (inputs > 0)
    tables = [
        c_table("lines", lines),
        c_table("sensors", lines // coding.lines),
        c_table("ramps", coding.ramps[lines], is_double=True),
    ]
    state = [*tick.state, *[f"uint32_t phases[{inputs}];"] * bool(init)]
    return replace(tick, state=state, tables=[*tables, *tick.tables], init=init, step=step)
