"""An arena's lamps, patches and targets: things that are not solid, and that a task may change."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base.errors import InputError, suggest
from .arena import Arena
from .placing import shares_of, survey
from .scene import MARK, MOST_MARKS, Indices, Rows
from .settings import Lamp, Patch, Target

_PLACES, _SIZES = 1, 2
# How far from a wall a point may be and count as on it, as a share of the arena's size.
_ON_WALL = 2e-3
_PATCH_SURVEY = 33


class Marks:
    """``names`` gains theirs. ``groups`` has the slice of the lamps, patches and targets."""

    def __init__(self, arena: Arena, names: list[str]) -> None:
        self._arena, self._names, settings = arena, names, arena.settings
        lamps, patches = len(settings.lamps), sum(patch.count for patch in settings.patches)
        if (count := lamps + patches + len(settings.targets)) > MOST_MARKS:
            raise InputError(f"arena has over {MOST_MARKS} lamps, patches and targets; give fewer")
        self.groups = {
            "lamps": slice(0, lamps),
            "patches": slice(lamps, lamps + patches),
            "targets": slice(lamps + patches, count),
        }
        arena.scene["first_patch"], arena.scene["first_target"] = lamps, lamps + patches
        self.usual = np.zeros(count, MARK)
        for mark, (thing, own) in zip(self.usual, self._list(), strict=True):
            if thing.name not in names:
                names.append(thing.name)
            mark["x"], mark["y"] = thing.centre or (np.nan, np.nan)
            mark["name"] = names.index(thing.name)
            for field, value in ({"on": True, "power": 1, "scale": 1} | own).items():
                mark[field] = value

    def drawn(self, seeds: NDArray[np.int64], variation: float) -> Rows:
        """Return the marks of each episode, whose targets' sizes vary by so much."""
        marks, spots = np.tile(self.usual, (len(seeds), 1)), self._arena.spots
        if len(loose := np.flatnonzero(np.isnan(self.usual["x"]))):
            chosen = (shares_of(seeds, _PLACES, len(loose)) * len(spots)).astype(np.intp)
            marks["x"][:, loose], marks["y"][:, loose] = spots[chosen, 0], spots[chosen, 1]
        if variation:
            scales = marks["scale"][:, self.groups["targets"]]
            scales += variation * (2 * shares_of(seeds, _SIZES, scales.shape[1]) - 1)
        return marks

    def named(self, group: str, name: str | None) -> Indices:
        names = [self._names[number] for number in self.usual["name"][self.groups[group]]]
        if not names:
            called = f", with name = '{name}'" if name else ""
            raise InputError(f"arena.{group} has none, and the task needs one; add it{called}")
        if name and name not in names:
            remedy = suggest(name, dict.fromkeys(names))
            raise InputError(f"arena.{group} has no '{name}', which the task needs; {remedy}")
        return np.flatnonzero([name in (None, each) for each in names])

    def is_in_reach(self, number: int) -> bool:
        """Return whether a robot's centre can be on this patch. It can if that is drawn anew."""
        arena, patch = self._arena, self.usual[self.groups["patches"]][number]
        if np.isnan(patch["x"]):
            return True
        centre, is_box = np.r_[patch["x"], patch["y"]], bool(patch["width"])
        half = np.r_[patch["width"], patch["height"]] / 2 if is_box else patch["radius"]
        # The arena's own survey may miss a small patch, and the patch's a small arena.
        steps = np.argwhere(np.ones((_PATCH_SURVEY,) * 2)) / (_PATCH_SURVEY // 2) - 1
        steps = np.r_[steps[arena.room(centre + half * steps) >= 0], (arena.places - centre) / half]
        return bool((np.linalg.norm(steps, np.inf if is_box else 2, axis=1) <= 1).any())

    def _list(self) -> Iterator[tuple[Lamp | Patch | Target, dict[str, Any]]]:
        arena, settings = self._arena, self._arena.settings
        for number, lamp in enumerate(settings.lamps):
            if lamp.centre and lamp.shadows and self._locate(lamp.centre) == "out":
                raise InputError(
                    f"arena.lamps[{number}].centre is outside the outline or in a solid, and would "
                    "light nothing; move it, or set its shadows = false"
                )
            yield lamp, {"power": lamp.power, "reach": lamp.reach, "shadows": lamp.shadows}
        for number, patch in enumerate(settings.patches):
            key, (width, height) = f"arena.patches[{number}]", patch.size or (0.0, 0.0)
            if bool(patch.size) == bool(patch.radius):
                raise InputError(f"{key} needs one shape; give either a radius or a size")
            radius = patch.radius or max(width, height) / 2
            half = np.array(patch.size or (2 * radius,) * 2) / 2 + arena.size / 2
            if patch.centre and (abs(patch.centre - arena.corner - arena.size / 2) > half).any():
                raise InputError(f"{key}.centre puts the patch outside the outline; move it")
            own = {"radius": radius, "width": width, "height": height, "shade": patch.shade}
            yield from [(patch, own | {"charges": patch.charges})] * patch.count
        for number, target in enumerate(settings.targets):
            if self._locate(target.centre) != "wall":
                raise InputError(f"arena.targets[{number}].centre is on no wall; move it onto one")
            own = {name: getattr(target, name) for name in ("width", "height", "bottom", "shade")}
            yield target, own | {"is_triangle": target.shape == "triangle"}

    def _locate(self, point: tuple[float, float]) -> str:
        points, distance = np.array([point], np.float64), np.zeros(1)
        survey(self._arena.scenes, points, distance)
        if abs(distance[0]) <= _ON_WALL * self._arena.size.max():
            return "wall"
        return "floor" if self._arena.room(points)[0] > -np.inf else "out"
