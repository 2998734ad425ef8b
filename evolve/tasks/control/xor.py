"""The task ``xor``: say whether an odd number of the inputs are 1. Each row is one step."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, field
from numpy.typing import NDArray

from ....sim.worlds.loop import Ports, Values
from ...exhibits import Exhibit, Table
from ...settings import ObjectiveSettings, Section
from .scenario import Entrants, Owners, Scenario, Seeds
from .settings import ControlExperiment
from .task import ControlTask

PASS_MARK = 0.1


class XorSettings(Section, frozen=True):
    inputs: Annotated[int, Meta(ge=2, le=8)] = 2


class XorExperiment(ControlExperiment, frozen=True, kw_only=True):
    xor: XorSettings = field(default_factory=XorSettings)


def parity_table(inputs: int) -> tuple[Values, Values]:
    rows = (np.arange(1 << inputs)[:, None] >> np.arange(inputs) & 1).astype(np.float32)
    return rows, rows.sum(axis=1) % 2


class XorScenario(Scenario):
    """``error`` is the sum of squares over the rows, with the motor read from 0 to 1."""

    measures = ("error", "success")
    objectives = ObjectiveSettings(minimise=["error"], goals={"error": PASS_MARK})
    defaults: Mapping[str, Mapping[str, Any]] = {"controller": {"kind": "neat", "recurrent": False}}
    is_noisy, seconds, checked_trials = False, 10.0, 1

    def __init__(self, inputs: int) -> None:
        self.ports = Ports(sensors=tuple("abcdefgh"[:inputs]), motors=("odd",))
        self._rows, self._wanted = parity_table(inputs)

    def score(
        self, entrants: Entrants, owners: Owners, seeds: Seeds, stage: int
    ) -> NDArray[np.float64]:
        errors = ((self._answers(entrants, owners, seeds) - self._wanted) ** 2).sum(axis=1)
        return np.column_stack([errors, errors <= PASS_MARK])

    def exhibits(self, entrant: Entrants, seed: int, stage: int) -> list[Exhibit]:
        answers = self._answers(entrant, np.zeros(1, np.intp), np.array([seed]))[0].round(3)
        table = np.column_stack([self._rows, self._wanted]).astype(int).tolist()
        rows = [[*row, answer] for row, answer in zip(table, answers.tolist(), strict=True)]
        return [Table("The answers", [*self.ports.sensors, "wanted", "given"], rows)]

    def _answers(self, entrants: Entrants, owners: Owners, seeds: Seeds) -> NDArray[np.float64]:
        count, parts = len(self._rows), []
        step = max(1, entrants.room // count)
        for some in (slice(first, first + step) for first in range(0, len(owners), step)):
            drivers = entrants.drivers(owners[some].repeat(count), seeds[some].repeat(count))
            senses = np.tile(self._rows, (len(owners[some]), 1))
            parts.append(drivers.step(senses, np.ones(len(senses), np.bool_)))
        return (np.concatenate(parts, dtype=np.float64).reshape(-1, count) + 1) / 2


class XorTask(ControlTask):
    Settings = XorExperiment
    experiment: XorExperiment

    def pose(self) -> XorScenario:
        return XorScenario(self.experiment.xor.inputs)
