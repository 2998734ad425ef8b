"""A network of ``drnn.py`` as C, which draws the same noise."""

import numpy as np

from ..worlds.loop import Ports
from .c_export import CProgram, c_float, c_table
from .drnn import NOISE_LEVELS, NOISE_STREAM, Dynamics, Wiring


def veto_program(wiring: Wiring, how: Dynamics, ports: Ports) -> CProgram:
    """``wiring`` is of one network. Its nodes are numbered without gaps, which saves memory."""
    nodes, links, sensors, mask = wiring.nodes[1:], wiring.links, len(ports.sensors), how.depth - 1
    signals = np.concatenate([np.arange(sensors + 1), nodes["signal"]])
    grain, notches = c_float(how.noise / np.float32(NOISE_LEVELS)), c_float(how.notches)
    speed = "outputs[2 * i] - outputs[2 * i + 1]" if how.nodes_a_motor == 2 else "outputs[i]"
    notched = f"(float)(int32_t)(speed * {notches} + (speed > 0 ? 0.5f : -0.5f)) / {notches}"
    return CProgram(
        summary=[
            f"A noisy recurrent network of {len(nodes)} nodes and {len(links)} links.",
            "A signal above its link's bar vetoes the node that it leads to.",
        ],
        state=[f"float past[{how.depth}][{len(signals)}];", "uint64_t stream;", "uint32_t now;"],
        tables=[
            c_table("ends", nodes["end"]),
            c_table("sources", np.searchsorted(signals, links["source"])),
            *(c_table(f"{name}s", links[name]) for name in ("delay", "weight", "bar")),
        ],
        init=f"s->stream = open_stream(seed, {NOISE_STREAM}u, 0);",
        step=f"""
            float *outputs = 0;
            for (int tick = 0; tick < {how.ticks}; tick++) {{
                int32_t link = 0;
                for (int32_t i = 0; i < {sensors}; i++)
                    s->past[s->now & {mask}][i] = senses[i];
                s->past[s->now++ & {mask}][{sensors}] = 1.0f;
                outputs = s->past[s->now & {mask}] + {sensors + 1};
                for (int32_t node = 0; node < {len(nodes)}; node++) {{
                    const int32_t drawn = (int32_t)below(&s->stream, {NOISE_LEVELS});
                    float total = {grain} * (float)(2 * drawn + 1 - {NOISE_LEVELS});
                    int is_vetoed = 0;
                    for (; link < (int32_t)ends[node]; link++) {{
                        const float *then = s->past[(s->now - delays[link]) & {mask}];
                        const float signal = then[sources[link]];
                        total += weights[link] * signal;
                        is_vetoed |= signal > bars[link];
                    }}
                    outputs[node] = is_vetoed ? 0.0f : clip(0.5f * total, 0.0f, 1.0f);
                }}
            }}
            for (int32_t i = 0; i < {len(ports.motors)}; i++) {{
                const float speed = {speed};
                motors[i] = {notched if how.notches else "speed"};
            }}""",
    )
