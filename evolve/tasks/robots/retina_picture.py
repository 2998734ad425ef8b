"""Where a retina looked, and what it answered, as SVG."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ....sim.worlds.retina import Eyes, Retinas

_SIDE, _GAP, _STRIP, _FOOT, _MOST_STEPS = 200, 14, 8, 34, 200
_PATH, _RIGHT, _WRONG = "#0072b2", "#009e73", "#d55e00"
_CAPTION = (
    "Blue: the retina's centre, its outline at each step, and its cells at the last.",
    "Below each picture: the answers in order, green if right and orange if wrong.",
)


def draw_gazes(gazes: list[tuple[Retinas, Eyes]], cells: int) -> str:
    """Each world makes a row of pictures. Its eyes are (episodes, steps)."""
    across, down, parts = _SIDE + _GAP, _SIDE + _STRIP + 2 * _GAP, []
    for row, (world, trails) in enumerate(gazes):
        for column, trail in enumerate(trails):
            shown = np.linspace(0, len(trail) - 1, min(len(trail), _MOST_STEPS)).round().astype(int)
            picture = "".join(_picture(trail[shown], cells, is_triangle=world.is_triangle))
            parts.append(
                f'<g transform="translate({_GAP + column * across},{_GAP + row * down})">'
                f'<svg width="{_SIDE}" height="{_SIDE}">{picture}</svg>'
                f"{_answers(world.is_right[shown, column])}</g>"
            )
    width, height = _GAP + len(gazes[0][1]) * across, len(gazes) * down + _FOOT + _GAP
    for line, text in enumerate(_CAPTION):
        parts.append(f'<text x="{_GAP}" y="{height - _FOOT + 16 * line}" fill="#000">{text}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" fill="none" font-family="sans-serif" font-size="12">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>\n'
    )


def _picture(trail: Eyes, cells: int, *, is_triangle: bool) -> Iterator[str]:
    last, top = trail[-1], 0.0 if is_triangle else 0.5
    corners = np.array([[-0.5, 0], [0.5, 0], [top, 1], [-top, 1]]) * last["size"]
    shape = _at(last["shape_x"] + corners[:, 0], last["shape_y"] + corners[:, 1])
    yield f'<rect width="{_SIDE}" height="{_SIDE}" fill="#f7f5ef" stroke="#777"/>'
    yield f'<path d="M{shape}z" fill="#aaa"/><g stroke="{_PATH}">'
    yield f'<path d="{"".join(_grid(eye, 1) for eye in trail)}" stroke-opacity="0.15"/>'
    yield f'<path d="{_grid(last, cells)}"/>'
    yield f'<path d="M{_at(trail["x"], trail["y"])}" stroke-width="2" stroke-linejoin="round"/></g>'


def _grid(eye: np.void, cells: int) -> str:
    steps = np.linspace(-0.5, 0.5, cells + 1) * eye["side"]
    xs, ys, side = eye["x"] + steps, eye["y"] + steps, eye["side"] * _SIDE
    rows = (f"M{_at(xs[:1], ys[line : line + 1])}h{side:.1f}" for line in range(cells + 1))
    columns = (f"M{_at(xs[line : line + 1], ys[-1:])}v{side:.1f}" for line in range(cells + 1))
    return "".join([*rows, *columns])


def _answers(is_right: NDArray[np.bool_]) -> str:
    width = _SIDE / len(is_right)
    return "".join(
        f'<rect x="{step * width:.1f}" y="{_SIDE + 4}" width="{width:.1f}" height="{_STRIP}" '
        f'fill="{_RIGHT if right else _WRONG}"/>'
        for step, right in enumerate(is_right)
    )


def _at(xs: NDArray[np.float64], ys: NDArray[np.float64]) -> str:
    return " ".join(f"{x * _SIDE:.1f},{(1 - y) * _SIDE:.1f}" for x, y in zip(xs, ys, strict=True))
