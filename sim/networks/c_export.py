"""A controller as C99 that needs no library. Each kind gives only its tables and statements."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...hdl.netlist.writers.names import SIGNATURE, plain_name, quote_for_comment
from ..worlds.loop import Ports

C_FILES = (".c", ".h")
_WIDTH, _INDENT = 100, "    "

# Those of activation.py and base/streams.py. Each comes after those that it calls.
_HELPERS = (
    """
    static float clip(float x, float low, float high)
    {
        x = x > low ? x : low;
        return high > x ? x : high;
    }""",
    """
    /* Rounds what is under 1e-18 to 0, so that nothing becomes denormal. */
    static float flush(float x)
    {
        return x + 0x1p-36f - 0x1p-36f;
    }""",
    """
    /* Within 1e-4 of tanh. */
    static float soft_tanh(float value)
    {
        const float x = clip(value, -5.0f, 5.0f), q = x * x;
        const float odd = x * (((q + 378.0f) * q + 17325.0f) * q + 135135.0f);
        return clip(odd / (((28.0f * q + 3150.0f) * q + 62370.0f) * q + 135135.0f), -1.0f, 1.0f);
    }""",
    """
    static float logistic(float x)
    {
        return 0.5f + 0.5f * soft_tanh(0.5f * x);
    }""",
    """
    /* SplitMix64. */
    static uint64_t scramble(uint64_t word)
    {
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9u;
        word = (word ^ word >> 27) * 0x94D049BB133111EBu;
        return word ^ word >> 31;
    }""",
    """
    static uint64_t open_stream(uint64_t seed, uint64_t use, uint64_t part)
    {
        const uint64_t key = scramble(seed + 0x9E3779B97F4A7C15u) + use * 0x9E3779B97F4A7C15u;
        return scramble(key + part * 0x6A09E667F3BCC909u);
    }""",
    """
    /* Draws from 0 to bound - 1. */
    static uint32_t below(uint64_t *stream, uint32_t bound)
    {
        *stream += 0x9E3779B97F4A7C15u;
        return (uint32_t)((scramble(*stream) >> 32) * bound >> 32);
    }""",
)
_UNFUSED = """\
/* A fused multiply and add would round otherwise than the model does. So would -ffast-math. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif"""


@dataclass(frozen=True, kw_only=True)
class CProgram:
    """``state`` has the fields of a struct, which is zeroed, and which the bodies know as ``s``.

    ``init`` has the episode's ``seed``, and ``step`` has ``senses`` and ``motors``. Of the
    ``tables`` and ``helpers``, and the usual helpers, those that the bodies name are written.
    """

    summary: Sequence[str]
    step: str
    init: str = ""
    state: Sequence[str] = ()
    tables: Sequence[str] = ()
    helpers: Sequence[str] = ()


def c_float(value: Any) -> str:
    """Return the shortest literal that reads as this ``float32``."""
    return f"{np.float32(value)!s}f"


def c_table(name: str, values: ArrayLike, *, is_double: bool = False) -> str:
    """Declare floats as ``float``, and integers in the narrowest type that holds them."""
    table = np.asarray(values)
    if not table.size:
        table = np.zeros(np.maximum(1, table.shape), table.dtype)
    kind, literal = ("double", repr) if is_double else ("float", c_float)
    if table.dtype.kind != "f":
        low, high = int(table.min()), int(table.max())
        kind = f"{np.min_scalar_type(min(low, ~high) if low < 0 else high).name}_t"
        literal = _whole
    shape = "".join(f"[{length}]" for length in table.shape)
    return f"static const {kind} {name}{shape} = {{\n{_entries(table, literal)}\n}};"


def c_comment(lines: Sequence[str]) -> str:
    """Text of a user's must have been through ``quote_for_comment``."""
    return "\n".join(["/*", *(f" * {line}".rstrip() for line in lines), " */"])


def c_source(program: CProgram, ports: Ports, path: Path) -> str:
    """Return the header if the path ends in ``.h``, or else the whole, which needs no header."""
    name = plain_name(path.stem)
    init = f"void {name}_init({name}_state *s, uint64_t seed)"
    step = f"void {name}_step({name}_state *s, const float *senses, float *motors)"
    prefix, fields = name.upper(), _body("\n".join(program.state) or "char unused;")
    parts = [
        c_comment([f"{SIGNATURE}.", *program.summary, "", *_manual(name, ports)]),
        f"#ifndef EVOHW_{prefix}_H\n#define EVOHW_{prefix}_H\n\n#include <stdint.h>",
        f"#define {prefix}_SENSORS {len(ports.sensors)}\n"
        f"#define {prefix}_MOTORS {len(ports.motors)}",
        f"typedef struct {{\n{fields}\n}} {name}_state;",
        '#ifdef __cplusplus\nextern "C" {\n#endif',
        f"{init};\n{step};",
        "#ifdef __cplusplus\n}\n#endif\n#endif",
    ]
    if path.suffix.lower() == ".c":
        # Through a volatile pointer, as a compiler would otherwise call memset.
        clear = (
            "for (uint32_t i = 0; i < sizeof *s; i++)\n    ((volatile unsigned char *)s)[i] = 0;"
        )
        starting = _body(clear, program.init, given=["seed"])
        stepping = _body(program.step, given=["s", "senses", "motors"])
        offered = [*program.tables, *_HELPERS, *program.helpers]
        parts += [_UNFUSED, *_needed(offered, starting + stepping)]
        parts += [f"{init}\n{{\n{starting}\n}}", f"{step}\n{{\n{stepping}\n}}"]
    return "\n\n".join(parts) + "\n"


def _manual(name: str, ports: Ports) -> list[str]:
    lines = [
        f"Call {name}_init once, and then {name}_step in each step of the world.",
        "The seed matters only to a controller that draws random numbers.",
        "",
        "Each sensor reads from 0 to 1:",
    ]
    for place, sensor in enumerate(ports.sensors):
        unit = ""
        if ports.ranges:
            unit = ", which is 0 at {:.12g} and 1 at {:.12g}".format(*ports.ranges[place])
        lines.append(f"  senses[{place}]: {quote_for_comment(sensor)}{unit}")
    taken = ". Take the strongest, and of equals the first" * ports.choices
    lines.append(f"Each motor goes from -1 to 1{taken}:")
    return lines + [f"  motors[{n}]: {quote_for_comment(m)}" for n, m in enumerate(ports.motors)]


def _entries(table: NDArray[Any], literal: Callable[[Any], str]) -> str:
    if table.ndim > 1:
        rows = [_entries(row, literal) for row in table]
        closed = (f"{{\n{row}\n}}," if "\n" in row else f"{{{row.strip(' ,')}}}," for row in rows)
        return textwrap.indent("\n".join(closed), _INDENT)
    words = " ".join(f"{literal(value)}," for value in table.tolist())
    return textwrap.indent(textwrap.fill(words, _WIDTH - 12, break_on_hyphens=False), _INDENT)


def _whole(value: Any) -> str:
    return f"{int(value)}{'u' * (value >= 1 << 31)}"


def _words(code: str) -> set[str]:
    """Return the names in some code, other than those of fields."""
    return set(re.findall(r"\w+", re.sub(r"/\*.*?\*/|->\w+", " ", code, flags=re.DOTALL)))


def _body(*texts: str, given: Sequence[str] = ()) -> str:
    lines = [line for text in texts for line in textwrap.dedent(text).splitlines() if line.strip()]
    used = _words("\n".join(lines))
    lines += [f"(void){name};" for name in given if name not in used]
    return textwrap.indent("\n".join(lines), _INDENT)


def _needed(declarations: Sequence[str], code: str) -> list[str]:
    """Leave out what nothing names, as compilers warn of it."""
    used, kept = _words(code), list[str]()
    for text in reversed(declarations):
        declared = re.search(r"static [^(\[=]*?(\w+) ?[(\[=]", text)
        if not declared or declared[1] in used:
            kept.insert(0, textwrap.dedent(text).strip())
            used |= _words(text)
    return kept
