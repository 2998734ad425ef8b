"""A robot's path in its arena, as SVG and to scale."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from ....sim.worlds.arena import Arena, is_closed
from ....sim.worlds.driving import Bodies
from ....sim.worlds.robots import Setup

_LONGER_SIDE, _LEAST_WIDTH, _MARGIN, _FOOT, _PAINT = 480, 440, 14, 46, 5
_MOST_POINTS, _MOST_CROSSES = 4000, 200
_PATH, _START, _CROSS, _EDGE = "#0072b2", "#009e73", "#d55e00", "#777"


def draw_path(setup: Setup, trail: Bodies) -> str:
    """``trail`` is one robot before each step, and after the last."""
    page, trail = _Page(setup.arena), trail[: trail["steps"][-1] + 1]
    points, last = np.column_stack([trail["x"], trail["y"]]), trail[-1]
    shown = np.concatenate([points[:: -(-len(points) // _MOST_POINTS)], points[-1:]])
    bumps = points[1:][np.diff(trail["collisions"]) > 0][:_MOST_CROSSES]
    crosses = "".join(f"M{page.at(bump)}m-5,-5l10,10m0,-10l-10,10" for bump in bumps)
    metres = np.hypot(*np.diff(points, axis=0).T).sum()
    caption = (
        f"{metres:.3g} m in {last['steps'] * setup.robot.step:g} s, from green to blue; "
        f"collisions: {last['collisions']}"
    )
    parts = [
        *page.walls(),
        f'<path d="M{page.at(shown)}" stroke="{_PATH}" stroke-width="1.2"/>',
        page.robot(trail[:1], _START),
        page.robot(trail[-1:], _PATH),
        f'<path d="{crosses}" stroke="{_CROSS}" stroke-width="2.5"/>',
        page.foot(caption),
    ]
    return page.document(parts)


class _Page:
    def __init__(self, arena: Arena) -> None:
        self._arena, self._scale = arena, _LONGER_SIDE / arena.size.max()
        self._width, self._height = np.ceil(arena.size * self._scale) + 2 * _MARGIN

    def at(self, points: ArrayLike) -> str:
        """Return points of the arena as those of the page, on which y goes down."""
        scaled = (np.reshape(points, (-1, 2)) - self._arena.corner) * self._scale + _MARGIN
        return " ".join(f"{x:.1f},{self._height - y:.1f}" for x, y in scaled)

    def walls(self) -> Iterator[str]:
        arena = self._arena
        for number, line in arena.lines.items():
            fill = "#f7f5ef" if not number else "#ccc" if is_closed(line) else "none"
            yield (
                f'<path d="M{self.at(line)}" fill="{fill}" stroke="{_EDGE}" '
                f'stroke-width="{_PAINT + 1.5}" stroke-linecap="square"/>'
            )
        strokes = dict[float, str]()
        for shade, ends in arena.stripes():
            strokes[shade] = strokes.get(shade, "") + f"M{self.at(ends)}"
        for shade, path in strokes.items():
            grey = f"{round(255 * shade):02x}" * 3
            yield f'<path d="{path}" stroke="#{grey}" stroke-width="{_PAINT}"/>'

    def robot(self, body: Bodies, colour: str) -> str:
        centre, radius = np.r_[body["x"], body["y"]], self._arena.radius
        nose = centre + radius * np.r_[body["cos"], body["sin"]]
        x, y = self.at(centre).split(",")
        return (
            f'<g stroke="{colour}" stroke-width="2"><path d="M{self.at([centre, nose])}"/>'
            f'<circle cx="{x}" cy="{y}" r="{radius * self._scale:.1f}" fill="{colour}" '
            'fill-opacity="0.15"/></g>'
        )

    def foot(self, caption: str) -> str:
        bar, y = 10.0 ** math.floor(math.log10(self._arena.size.max() / 2)), self._height + 10
        return (
            f'<path d="M{_MARGIN},{y}h{bar * self._scale:.1f}" stroke="#000" stroke-width="2"/>'
            f'<g fill="#000"><text x="{_MARGIN + bar * self._scale + 6:.1f}" y="{y + 4}">{bar:g} m'
            f'</text><text x="{_MARGIN}" y="{y + 24}">{caption}</text></g>'
        )

    def document(self, parts: list[str]) -> str:
        width, height = max(self._width, _LEAST_WIDTH), self._height + _FOOT
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
            f'viewBox="0 0 {width:g} {height:g}" fill="none" stroke-linejoin="round" '
            'font-family="sans-serif" font-size="12">'
            f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>\n'
        )
