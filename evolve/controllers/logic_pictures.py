"""Pictures of the live parts of a PLA and of a dynamic state machine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...hdl.fabrics.dsm import TICKS_A_SECOND, Dsm, Machines
from ...hdl.fabrics.pla import Planes
from ...hdl.netlist.writers.svg import text_width
from ..exhibits import Drawing, Exhibit, Table
from .canvas import BLUE, FONT, GREY, INK, MARGIN, RED, svg_document, svg_text

_WIDEST, _ROW, _TRACK, _LATCH, _MOST_WORDS_LISTED = 720, 16, 34, 76, 64


def draw_planes(inputs: list[str], outputs: list[str], planes: Planes) -> Exhibit:
    """A column for each live term, which crosses the inputs that are read, and then the outputs."""
    live = planes.live()[0]
    true, complement, sums = (part[0, live].T == 1 for part in planes)
    read = np.flatnonzero((true | complement).any(1))
    names = [*(inputs[at] for at in read), *outputs]
    left, pitch = text_width(names, FONT) + 2 * MARGIN, min(_ROW, _WIDEST / max(1, live.sum()))
    xs = left + pitch * (np.arange(live.sum()) + 1)
    ys = MARGIN + _ROW * (np.arange(len(names)) + 0.5 + (np.arange(len(names)) >= len(read)))
    right, bottom = left + pitch * (len(xs) + 1), ys[-1] + _ROW / 2
    wires = [f"M{left} {y}H{right:.1f}" for y in ys] + [f"M{x:.1f} {MARGIN}V{bottom}" for x in xs]
    parts = [_path("".join(wires), "#d8dde4")]
    parts += [svg_text(name, left - 5, y, "end") for name, y in zip(names, ys, strict=True)]
    for marks, rows, colour in (true[read], ys, BLUE), (complement[read], ys, RED):
        parts.append(_dots(xs, rows, marks, colour, pitch))
    parts.append(_dots(xs, ys[len(read) :], sums, INK, pitch))
    key = (
        f"Each column is one of the {len(xs)} live terms. It is 1 if its blue inputs are 1 and "
        "its red ones 0. It then sets the outputs that have a black dot"
    )
    return Drawing("The PLA", svg_document(parts, right + MARGIN, bottom + MARGIN, key))


def draw_machine(dsm: Dsm, names: list[str], machine: Machines) -> Exhibit:
    """Inputs enter the RAM from the left, and each bit that is read goes back round beneath it."""
    is_read, live = machine.reads(dsm)[0].any(0), np.flatnonzero(machine.live(dsm)[0])
    inputs, bits = live[live < dsm.inputs], live[live >= dsm.inputs]
    fed_back = bits[is_read[bits]]
    start = text_width([names[at] for at in inputs], FONT) + 2 * MARGIN
    west = start + _LATCH + 50 + 12 * len(fed_back)
    east, floor = west + 110, MARGIN + _TRACK * max(len(inputs) + len(fed_back), len(bits))
    end = east + _LATCH + 60 + 12 * len(fed_back)
    parts, latches = [_box("RAM", west, MARGIN, east - west, floor - MARGIN)], []
    for row, at in enumerate(inputs):
        y = MARGIN + _TRACK * (row + 0.5)
        parts += [svg_text(names[at], start - 5, y, "end"), _arrow(f"M{start} {y}H{west}", west, y)]
        latches.append((at, start + 15, y))
    for row, at in enumerate(bits):
        y = MARGIN + _TRACK * (row + 0.5)
        parts += [_arrow(f"M{east} {y}H{end}", end, y), svg_text(names[at], end + 5, y, "start")]
        latches.append((at, east + 15, y))
        if is_read[at]:
            # The lowest bit takes the innermost loop, so that loops do not cross.
            loop = int((fed_back > at).sum())
            x, back = east + _LATCH + 35 + 12 * loop, floor - _TRACK * (loop + 0.5)
            way = f"M{x} {y}V{floor + 12 * (loop + 1)}H{west - 20 - 12 * loop}V{back}H{west}"
            parts += [_arrow(way, west, back), f'<circle cx="{x}" cy="{y}" r="3" fill="{INK}"/>']
    latches = [latch for latch in latches if machine.clocked[0] >> latch[0] & 1]
    parts += [_box("latch", x, y - 11, _LATCH, 22) for _, x, y in latches]
    key = "No signal is clocked"
    if latches:
        key = f"The latches are clocked at {TICKS_A_SECOND / (machine.divider[0] + 1):.4g} Hz"
    width = end + text_width([names[at] for at in bits], FONT) + 2 * MARGIN
    svg = svg_document(parts, width, floor + 12 * len(fed_back) + MARGIN, key)
    return Drawing("The state machine", svg)


def list_ram(dsm: Dsm, names: list[str], machine: Machines) -> list[Exhibit]:
    """Return the live part of the RAM, unless it is too long to read."""
    is_read = machine.reads(dsm)[0].any(0)
    read, bits = np.flatnonzero(is_read), np.flatnonzero(machine.live(dsm)[0, dsm.inputs :])
    words = machine.table(0, is_read)[:, None]
    rows = np.hstack([np.arange(len(words))[:, None] >> np.arange(len(read)), words >> bits]) & 1
    header = [*(names[at] for at in read), *(f"next {names[dsm.inputs + bit]}" for bit in bits)]
    return [Table("The RAM", header, rows.tolist())] if len(rows) <= _MOST_WORDS_LISTED else []


def draw_pulses(names: list[str], lines: NDArray[Any]) -> Exhibit:
    """``lines`` is (ticks, names). A column of the picture has the mean of its ticks."""
    left, starts = text_width(names, FONT) + 2 * MARGIN, np.arange(_WIDEST) * len(lines) // _WIDEST
    ticks = np.maximum(1, np.diff([*starts, len(lines)]))
    parts = []
    for row, shares in enumerate(np.add.reduceat(lines.T, starts, axis=1, dtype=int) / ticks):
        base = MARGIN + _TRACK * (row + 0.75)
        outline = "".join(f"V{base - 22 * share:.0f}h1" for share in shares)
        parts.append(f'<path d="M{left} {base:.0f}{outline}V{base:.0f}z" fill="{BLUE}"/>')
        parts.append(_path(f"M{left} {base:.0f}h{_WIDEST}", GREY))
        parts.append(svg_text(names[row], left - 5, base - 10, "end"))
    key = (
        f"The first {len(lines) / TICKS_A_SECOND:g} s. What is too quick to draw shows as its mean"
    )
    size = left + _WIDEST + MARGIN, _TRACK * len(names) + 2 * MARGIN
    return Drawing("Pulses", svg_document(parts, *size, key))


def _path(way: str, colour: str, style: str = "") -> str:
    return f'<path d="{way}" fill="none" stroke="{colour}" {style}/>'


def _dots(xs: Any, ys: Any, marks: NDArray[np.bool_], colour: str, pitch: float) -> str:
    way = "".join(f"M{xs[column]:.1f} {ys[row]}h0" for row, column in np.argwhere(marks))
    return _path(way, colour, f'stroke-width="{0.6 * pitch:.1f}" stroke-linecap="round"')


def _arrow(way: str, x: float, y: float) -> str:
    return f'{_path(way, INK)}<path d="M{x} {y}l-8 -4v8z" fill="{INK}"/>'


def _box(name: str, x: float, y: float, width: float, height: float) -> str:
    frame = f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="#fff" stroke="{INK}"/>'
    return frame + svg_text(name, x + width / 2, y + height / 2, "middle")
