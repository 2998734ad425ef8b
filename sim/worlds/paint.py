"""The shades of an arena's straight walls, as one strip of stripes."""

import math

import numpy as np

from ...base.errors import InputError
from .loop import Values
from .scene import MOST_STRIPES, Floats, Rows
from .settings import ArenaSettings, Wall

# Keeps a ray that rounds past the end of a side from reading the next one's paint.
_GUTTER = 1e-4


def paint_sides(settings: ArenaSettings, sides: Rows, span: float) -> tuple[Floats, Values]:
    """Give each side its place on the strip. Return where each stripe ends, and its shade."""
    gutter = _GUTTER * max(sides["length"].sum(), span)
    sides["paint"] = np.cumsum(sides["length"] + 2 * gutter) - sides["length"]
    edges, shades, unpainted = list[float](), list[float](), iter(sides)
    for number, wall in enumerate(settings.walls):
        random = np.random.default_rng([settings.pattern, number])
        low, high = sorted(wall.stripes or (0.0, 0.0))
        for shade, side in zip(_shades_of(wall, number), unpainted, strict=False):
            reached = random.uniform(low, high) if wall.stripes else math.inf
            while wall.stripes and reached < side["length"]:
                edges.append(side["paint"] + reached)
                shades.append(len(shades) % 2)
                reached += random.uniform(low, high)
                if len(edges) > MOST_STRIPES:
                    raise InputError(
                        f"arena.walls[{number}].stripes makes over {MOST_STRIPES:,} stripes; "
                        "make them wider"
                    )
            edges.append(side["paint"] + side["length"] + gutter)
            shades.append(len(shades) % 2 if wall.stripes else shade)
    return np.array(edges or [1.0]), np.array(shades, np.float32)


def _shades_of(wall: Wall, number: int) -> list[float]:
    if not wall.points:
        return []
    sides, key = len(wall.points) - 1, f"arena.walls[{number}].shade"
    if wall.stripes and wall.shade is not None:
        raise InputError(f"{key} would be hidden by the wall's stripes; drop one of the two")
    if not isinstance(wall.shade, list):
        return [1.0 if wall.shade is None else wall.shade] * sides
    if len(wall.shade) != sides:
        raise InputError(f"{key} has {len(wall.shade)} shades for {sides} sides; give one a side")
    return wall.shade
