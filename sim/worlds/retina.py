"""The world of active vision: a small retina that moves over a picture of one shape.

The picture is a unit square. A shape is as high as it is wide, and a triangle points up.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from ...base.kernel import Record, inlined, kernel
from ...base.streams import STREAM, below, open_stream
from .loop import Ports, Values, World
from .noise import normal

Size = Annotated[float, Meta(ge=0.001, le=1)]

# The retina's centre and side, then the middle of the shape's base, and its size. `outline` grows
# by 1 in a step in which the shape fills half of the retina, and by 0 if it fills none or all.
_REALS = "x", "y", "side", "shape_x", "shape_y", "size", "outline"
EYE = np.dtype([*((name, "f8") for name in _REALS), ("stream", *STREAM)])
Eyes = NDArray[np.void]
_OPTICS = np.dtype([(name, "f8") for name in ("pan", "zoom", "narrowest", "noise", "slant")])
_LEVELS, _WORLD_STREAM = 1 << 30, 1 << 40


class RetinaSettings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """It has ``cells`` by ``cells``, and at first covers the whole picture.

    In a step its centre moves by up to ``pan`` of its side, and its side changes by up to ``zoom``
    of itself, down to the ``narrowest``.
    """

    cells: Annotated[int, Meta(ge=1, le=32)] = 3
    pan: Annotated[float, Meta(ge=0, le=10)] = 0.25
    zoom: Annotated[float, Meta(ge=0, le=0.9)] = 0.25
    narrowest: Size = 0.05
    noise: Annotated[float, Meta(ge=0, le=1)] = 0.01

    def ports(self) -> Ports:
        """The cells go in rows from the top left. An ``answer`` over 0 says "triangle"."""
        names = (f"cell{row}_{column}" for row, column in np.ndindex(self.cells, self.cells))
        return Ports(sensors=tuple(names), motors=("pan", "tilt", "zoom", "answer"))


class Retinas(World):
    """A seed gives a shape's size and place. ``is_right`` has each step's answers."""

    def __init__(
        self,
        retina: RetinaSettings,
        sizes: tuple[float, float],
        seeds: NDArray[np.int64],
        steps: int,
        *,
        is_triangle: bool,
    ) -> None:
        count, self.is_triangle, self._step = len(seeds), is_triangle, 0
        self.eyes, self.running = np.zeros(count, EYE), np.ones(count, np.bool_)
        self.is_right = np.zeros((steps, count), np.bool_)
        self._senses = np.zeros((count, retina.cells**2), np.float32)
        self._corners = np.zeros((retina.cells + 1, retina.cells + 1))
        optics = retina.pan, retina.zoom, retina.narrowest, retina.noise, is_triangle
        self._optics = np.array([optics], (np.record, _OPTICS))[0]
        _place(self.eyes, np.array(seeds, np.int64), float(min(sizes)), float(max(sizes)))

    def sense(self) -> Values:
        _look(self.eyes, self._optics, self._corners, self._senses)
        return self._senses

    def act(self, actions: Values) -> None:
        if actions.shape != (len(self.eyes), 4):
            raise ValueError(f"each retina takes four actions, but these are {actions.shape}")
        _move(self.eyes, self._optics, np.ascontiguousarray(actions, np.float32))
        self.is_right[self._step] = (actions[:, 3] > 0) == self.is_triangle
        self._step += 1
        self.running[:] = self._step < len(self.is_right)


@inlined
def _between(eye: Record, low: float, high: float) -> float:
    return low + (high - low) * below(eye["stream"], _LEVELS) / _LEVELS


@inlined
def _within(value: float, low: float, high: float) -> float:
    return min(value, high) if value > low else low


@kernel
def _place(eyes: Eyes, seeds: NDArray[np.int64], smallest: float, largest: float) -> None:
    for episode in range(len(eyes)):
        eye = eyes[episode]
        open_stream(eye["stream"], seeds[episode], _WORLD_STREAM, 0)
        size = _between(eye, smallest, largest)
        eye["shape_x"] = _between(eye, size / 2, 1 - size / 2)
        eye["shape_y"] = _between(eye, 0.0, 1 - size)
        eye["x"], eye["y"], eye["side"], eye["size"] = 0.5, 0.5, 1.0, size


@kernel
def _look(eyes: Eyes, optics: Record, corners: NDArray[np.float64], senses: Values) -> None:
    """A cell reads the share of it that the shape covers, exactly.

    ``corners`` gets the shape's area below each corner, from its axis, in units of its size.
    """
    cells, slant, noise = len(corners) - 1, optics["slant"], optics["noise"]
    for episode in range(len(eyes)):
        eye = eyes[episode]
        left = (eye["x"] - eye["side"] / 2 - eye["shape_x"]) / eye["size"]
        top = (eye["y"] + eye["side"] / 2 - eye["shape_y"]) / eye["size"]
        pitch = eye["side"] / (cells * eye["size"])
        for row in range(cells + 1):
            up = _within(top - row * pitch, 0.0, 1.0)
            for column in range(cells + 1):
                across = _within(left + column * pitch, -0.5, 0.5)
                cut = max(abs(across) - (1 - up) / 2, 0.0)
                corners[row, column] = across * up - slant * np.copysign(cut * cut, across)
        scale = 1 / (pitch * pitch)
        seen = corners[0, cells] - corners[0, 0] - corners[cells, cells] + corners[cells, 0]
        filled = seen * scale / (cells * cells)
        eye["outline"] += 4 * filled * (1 - filled)
        for row in range(cells):
            for column in range(cells):
                upper = corners[row, column + 1] - corners[row, column]
                lower = corners[row + 1, column + 1] - corners[row + 1, column]
                value = (upper - lower) * scale + noise * normal(eye["stream"])
                senses[episode, row * cells + column] = min(max(value, 0.0), 1.0)


@kernel
def _move(eyes: Eyes, optics: Record, actions: Values) -> None:
    for episode in range(len(eyes)):
        eye = eyes[episode]
        reach = optics["pan"] * eye["side"]
        east = reach * _within(1.0 * actions[episode, 0], -1.0, 1.0)
        north = reach * _within(1.0 * actions[episode, 1], -1.0, 1.0)
        closer = optics["zoom"] * _within(1.0 * actions[episode, 2], -1.0, 1.0)
        eye["x"], eye["y"] = _within(eye["x"] + east, 0.0, 1.0), _within(eye["y"] + north, 0.0, 1.0)
        eye["side"] = _within(eye["side"] * (1 - closer), optics["narrowest"], 1.0)
