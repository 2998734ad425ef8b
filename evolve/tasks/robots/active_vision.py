"""The task ``active-vision``: move a small retina so as to tell a triangle from a square."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, field
from numpy.typing import NDArray

from ....base.errors import InputError
from ....sim.worlds.loop import play
from ....sim.worlds.retina import Retinas, RetinaSettings, Size
from ...exhibits import Drawing, Exhibit
from ...settings import Fraction, ObjectiveSettings, Section
from ..control.scenario import Entrants, Owners, Scenario, Seeds
from ..control.settings import ControlExperiment
from ..control.task import ControlTask
from .retina_picture import draw_gazes

_TRIALS_SHOWN = 3


class TrialSettings(Section, frozen=True):
    """Each shape is shown for ``steps``. After those for ``looking``, so many must be ``right``."""

    steps: Annotated[int, Meta(ge=1, le=10_000)] = 50
    looking: Annotated[int, Meta(ge=0)] = 20
    right: Fraction = 0.9
    sizes: tuple[Size, Size] = (0.1, 0.4)


class VisionExperiment(ControlExperiment, frozen=True, kw_only=True):
    retina: RetinaSettings = field(default_factory=RetinaSettings)
    trial: TrialSettings = field(default_factory=TrialSettings)


class VisionScenario(Scenario):
    """A trial shows both shapes, each to a fresh controller, so no fixed answer ever succeeds."""

    measures = ("fitness", "success", "accuracy")
    objectives = ObjectiveSettings(
        maximise=["fitness", "success"], combine="priority", goals={"success": 0.95}
    )
    defaults: Mapping[str, Mapping[str, Any]] = {
        "noise": {"trials": 4},
        "search": {"kind": "ga", "tournament": 5, "crossover": "uniform"},
        "controller": {"kind": "rate", "recurrent": False, "weight": 8.0},
    }

    def __init__(self, retina: RetinaSettings, asked: TrialSettings) -> None:
        if asked.looking >= asked.steps:
            raise InputError(
                f"trial.looking leaves no step to answer in; make it less than {asked.steps}"
            )
        self.ports, self._retina, self._asked = retina.ports(), retina, asked

    def score(
        self, entrants: Entrants, owners: Owners, seeds: Seeds, stage: int
    ) -> NDArray[np.float64]:
        worlds = self._worlds(seeds)
        for world in worlds:
            play(world, entrants.drivers(owners, seeds))
        is_right = np.array([world.is_right for world in worlds])
        late = is_right[:, self._asked.looking :].mean(axis=1)
        is_success = (late >= self._asked.right).all(axis=0)
        # Answers alone are soonest improved by guessing from the shape's area, without a look.
        outline = np.mean([world.eyes["outline"] for world in worlds], axis=0) / self._asked.steps
        fitness = is_right.mean(axis=(0, 1)) * outline
        return np.column_stack([fitness, is_success, late.mean(axis=0)])

    def exhibits(self, entrant: Entrants, seed: int, stage: int) -> list[Exhibit]:
        seeds, gazes = np.int64(seed) ^ np.arange(_TRIALS_SHOWN), []
        for world in self._worlds(seeds):
            drivers, moments = entrant.drivers(np.zeros(len(seeds), np.intp), seeds), []
            while world.running.any():
                moments.append(world.eyes.copy())
                world.act(drivers.step(world.sense(), world.running))
            gazes.append((world, np.stack(moments, axis=1)))
        return [Drawing("The retina's path", draw_gazes(gazes, self._retina.cells))]

    def _worlds(self, seeds: Seeds) -> list[Retinas]:
        sizes, steps = self._asked.sizes, self._asked.steps
        return [Retinas(self._retina, sizes, seeds, steps, is_triangle=it) for it in (True, False)]


class VisionTask(ControlTask):
    Settings = VisionExperiment
    experiment: VisionExperiment

    def pose(self) -> VisionScenario:
        return VisionScenario(self.experiment.retina, self.experiment.trial)
