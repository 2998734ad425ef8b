"""The task ``learning-rule`` (after Chalmers, 1990): evolve how a neuron learns from a teacher."""

from typing import Annotated

import numpy as np
from msgspec import Meta, field
from numpy.typing import NDArray

from ....sim.networks.taught import PRODUCTS, teach
from ...exhibits import Exhibit, Plot, Series, Table
from ...genomes.encoding import Floats
from ...genomes.vectors import Reals
from ...settings import Experiment, Section
from ..defined import DefinedTask
from ..definition import task
from .lives import LivesProblem

_ACCURACY = 0.95


class LessonSettings(Section, frozen=True):
    inputs: Annotated[int, Meta(ge=1, le=64)] = 5
    patterns: Annotated[int, Meta(ge=2, le=1000)] = 32
    epochs: Annotated[int, Meta(ge=1, le=100)] = 10


class RuleExperiment(Experiment, frozen=True, kw_only=True):
    lessons: LessonSettings = field(default_factory=LessonSettings)


class RuleTask(DefinedTask):
    """A genome has a coefficient for each of the ``PRODUCTS``. A trial has eight new tasks."""

    Settings = RuleExperiment
    experiment: RuleExperiment

    def pose(self) -> LivesProblem:
        lessons = self.experiment.lessons

        def draw(rule: Floats) -> list[Exhibit]:
            rules, seeds, epochs = np.tile(rule, (20, 1)), np.arange(20), range(lessons.epochs + 1)
            shape = lessons.inputs, lessons.patterns
            errors = [teach(rules, seeds, *shape, count)[:, 0].mean() for count in epochs]
            rows = [list(term) for term in zip(PRODUCTS, rule.round(3).tolist(), strict=True)]
            return [
                Table("The rule: input x, output y, weight w, target t", ["term", "share"], rows),
                Plot("Learning new tasks", [Series.of("error", epochs, errors)], "epochs", "error"),
            ]

        @task(
            Reals(len(PRODUCTS), -1, 1),
            name="learning-rule",
            minimise="error",
            maximise="success",
            measures=["error", "accuracy", "success"],
            combine="priority",
            priority=["error", "success"],
            goals={"success": 0.95},
            batched=True,
            picture=draw,
        )
        def live(rules: Floats, seeds: NDArray[np.int64]) -> Floats:
            scores = teach(rules, seeds, lessons.inputs, lessons.patterns, lessons.epochs)
            return np.column_stack([scores, scores[:, 1] >= _ACCURACY])

        problem = LivesProblem(live, self.experiment.genome)
        problem.shares_trials = True
        return problem
