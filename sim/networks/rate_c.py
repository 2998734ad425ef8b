"""A network of rate neurons as C. It rounds as ``rate_kernels`` does, operation by operation."""

import textwrap
from collections.abc import Sequence

import numpy as np

from ..worlds.loop import Flags
from .c_export import CProgram, c_float, c_table
from .rate import Networks, Wiring
from .rate_kernels import (
    DRAWS,
    FIRST,
    FIXED,
    HEBBIAN,
    LOGISTIC,
    SCALE,
    SPREAD,
    TERMS,
    WEIGHT_STREAMS,
)

_ACTIVATIONS = {
    "tanh": "soft_tanh(drive)",
    "linear": "clip(drive, -1.0f, 1.0f)",
    "logistic": "logistic(drive)",
    "step": "drive > 0.0f ? 1.0f : 0.0f",
}
_HEBBIAN = """
    /* x and y are the activities before and behind a synapse, and w is its strength. */
    static float learn(const float *rates, float x, float y, float w)
    {
        const float both = x * y;
        const float likeness = rates[3] * soft_tanh(2.0f - 4.0f * (x > y ? x - y : y - x));
        const float growth = rates[0] * both + (likeness > 0.0f ? likeness : 0.0f);
        const float loss = rates[1] * (y - both) + rates[2] * (x - both)
            - (likeness > 0.0f ? 0.0f : likeness);
        return clip(flush(w + (1.0f - w) * growth - w * loss), 0.0f, 1.0f);
    }"""
_QUADRATIC = """
    /* x and y are the signals before and behind a synapse, and w is its strength. */
    static float learn(const float *a, float x, float y, float w)
    {
        const float of_x = a[0] * x + a[1] * y + a[2] * w, of_y = a[3] * y + a[4] * w;
        return clip(flush(w + (of_x * x + of_y * y + a[5] * w * w)), -1.0f, 1.0f);
    }"""


def rate_program(
    wiring: Wiring, network: Networks, live: Flags, summary: Sequence[str]
) -> CProgram:
    """Write the first of some networks. ``live`` has the links that matter."""
    sensors, shape = wiring.sensors, wiring.shape
    sources, targets = wiring.ends
    is_kept = np.arange(len(wiring.links)) < sensors + wiring.motors
    is_kept[sources[live]] = True
    places, neurons = np.cumsum(is_kept) - 1, np.flatnonzero(is_kept[sensors:])
    links = np.flatnonzero(live)
    synapses, (keep, take, thresholds) = network.synapses[0][:, links], network.neurons[0]
    tables = {
        "starts": np.searchsorted(targets[links], [*neurons, len(keep)]),
        "sources": places[sources[links]],
        "weights": synapses[SCALE],
        "keep": keep[neurons],
        "take": take[neurons],
        "thresholds": thresholds[neurons],
    }
    state = [
        f"float signals[{sensors + len(neurons)}]; /* sensors, motors' neurons, hidden ones */",
        f"float potentials[{len(neurons)}];",
    ]
    is_plastic, init = wiring.learning != FIXED and len(links) > 0, ""
    if is_plastic:
        tables |= {"first": synapses[FIRST], "spread": synapses[SPREAD], "streams": links}
        tables["rules"] = synapses[TERMS:].T
        state.append(f"float strengths[{len(links)}]; /* each synapse's share of its weight */")
        init = _first_strengths(len(links), is_random=bool(synapses[SPREAD].any()))

    ramp = f"senses[i] * {c_float(shape.slope)} - {c_float(abs(shape.offset))}"
    step = [
        f"float fresh[{len(neurons)}];",
        *_loop("i", 0, sensors, [f"s->signals[i] = clip({ramp}, {c_float(shape.lowest)}, 1.0f);"]),
    ]
    for layer in shape.layers:
        first, end = np.searchsorted(neurons, layer).tolist()
        lines = _loop("n", first, end, _neuron(wiring, is_plastic=is_plastic))
        lines += _loop("n", first, end, [f"s->signals[{sensors} + n] = fresh[n];"])
        step += _loop("substep", 0, wiring.substeps, lines) if wiring.substeps > 1 else lines
    motor = "fresh[n]" if shape.activation < LOGISTIC else "2.0f * fresh[n] - 1.0f"
    step += _loop("n", 0, wiring.motors, [f"motors[n] = {motor};"])
    return CProgram(
        summary=[*summary, f"Neurons: {len(neurons)}. Synapses: {len(links)}."],
        state=state,
        tables=[c_table(name, values) for name, values in tables.items()],
        helpers=[_HEBBIAN if wiring.learning == HEBBIAN else _QUADRATIC],
        init=init,
        step="\n".join(step),
    )


def _first_strengths(count: int, *, is_random: bool) -> str:
    lines = ["s->strengths[k] = first[k];"]
    if is_random:
        lines = [
            f"uint64_t stream = open_stream(seed, {WEIGHT_STREAMS}, streams[k]);",
            f"const float draw = (float)below(&stream, {DRAWS}) / {DRAWS}.0f;",
            "s->strengths[k] = first[k] + spread[k] * draw;",
        ]
    return "\n".join(_loop("k", 0, count, lines))


def _neuron(wiring: Wiring, *, is_plastic: bool) -> list[str]:
    synapses = "for (uint32_t k = starts[n]; k < starts[n + 1]; k++)"
    lines = [
        "float sum = 0.0f;",
        synapses,
        f"    sum += weights[k]{' * s->strengths[k]' * is_plastic} * s->signals[sources[k]];",
        "s->potentials[n] = flush(keep[n] * s->potentials[n] + take[n] * sum);",
        "const float drive = s->potentials[n] - thresholds[n];",
        f"fresh[n] = {_ACTIVATIONS[wiring.activation]};",
    ]
    if not is_plastic:
        return lines
    is_hebbian, is_signed = wiring.learning == HEBBIAN, wiring.shape.activation < LOGISTIC
    x, y = "x", "0.5f * fresh[n] + 0.5f" if is_hebbian and is_signed else "fresh[n]"
    if is_hebbian and wiring.is_centred and is_signed:
        x = "0.5f * x + 0.5f"
    elif is_hebbian and (wiring.is_centred or is_signed):
        x = f"sources[k] {'>=' if is_signed else '<'} {wiring.sensors} ? 0.5f * x + 0.5f : x"
    return [
        *lines,
        f"{synapses} {{",
        "    const float x = s->signals[sources[k]];",
        f"    const float before = {x}, behind = {y};",
        "    s->strengths[k] = learn(rules[k], before, behind, s->strengths[k]);",
        "}",
    ]


def _loop(name: str, first: int, end: int, lines: list[str]) -> list[str]:
    head = f"for (uint32_t {name} = {first}; {name} < {end}; {name}++) {{"
    return [head, *(textwrap.indent(line, "    ") for line in lines), "}"] * (first < end)
