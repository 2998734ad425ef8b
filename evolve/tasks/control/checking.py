"""Judging a stored controller again: a backend against the model, and the model against the run."""

import itertools

import numpy as np

from ....sim.backend import Backend
from ...backends import MODEL, BackendPool
from ...generations.planning import Plan
from ...generations.trials import CHECKING
from ...genomes.encoding import Genomes
from ...outcome import Outcome
from .problem import ControlProblem, RecordedField

# A mean from other trials may differ from the run's by so many standard errors.
_STANDARD_ERRORS = 5


def compare_with_model(
    problem: ControlProblem, genes: Genomes, stage: int, backend: Backend | None, seed: int
) -> tuple[int, str]:
    """Play the same trials on both. Return the steps, and the first difference if there is one."""
    scenario, motors = problem.scenario, problem.scenario.ports.motors
    seeds = _seeds(problem, seed, scenario.checked_trials)
    fields = [RecordedField(problem.controller, genes, each) for each in (backend, None)]
    scores = [
        scenario.score(field, np.zeros(len(seeds), np.intp), seeds, stage) for field in fields
    ]
    shown, modelled = ([a for each in f.recordings for a in each.actions] for f in fields)
    for step, (actions, expected) in enumerate(itertools.zip_longest(shown, modelled)):
        if np.shape(actions) != np.shape(expected):
            return step, f"at step {step} the episodes end otherwise than on the model"
        for episode, motor in np.argwhere(actions != expected):
            return step, (
                f"at step {step} of episode {episode}, {motors[motor]} is "
                f"{actions[episode, motor]:g}, but the model has {expected[episode, motor]:g}"
            )
    are_alike = np.array_equal(scores[0], scores[1], equal_nan=True)
    are_alike &= np.array_equal(fields[0].tallies(), fields[1].tallies())
    return len(shown), "" if are_alike else "the same actions score otherwise than on the model"


def compare_with_run(
    plan: Plan, problem: ControlProblem, genes: Genomes, outcome: Outcome, jobs: int
) -> tuple[str, str]:
    """Return the figures of new trials in words, and how they contradict the run, if they do."""
    seeds = _seeds(problem, plan.seed + 1, plan.fresh)
    with BackendPool(MODEL, {"jobs": jobs}) as model:
        scores = problem.evaluate(
            genes.repeat(len(seeds), 0), seeds.tolist(), outcome.stage or 0, model
        )
    means, count, fault = scores.mean(axis=0), len(seeds), ""
    before = np.array([outcome.metrics.get(name) for name in problem.measures], float)
    # A rare failure may be in none of these trials, so a spread of 0 cannot be trusted.
    rare = np.maximum(abs(means), abs(before)) / count * problem.is_noisy
    slack = _STANDARD_ERRORS * (scores.std(axis=0) * np.sqrt(2 / count) + rare) + 1e-9 * abs(means)
    if plan.experiment.noise.combine == "worst":
        is_off = (before < scores.min(0) - slack - np.ptp(scores, 0)) | (
            before > scores.max(0) + slack + np.ptp(scores, 0)
        )
    else:
        is_off = ~(abs(means - before) <= slack) & ~(np.isnan(means) & np.isnan(before))
    for place in np.flatnonzero(is_off)[:1]:
        fault = f"{problem.measures[place]} is {means[place]:g}, but the run has {before[place]:g}"
    figures = ", ".join(f"{n} {value:g}" for n, value in zip(problem.measures, means, strict=True))
    return f"scores {figures}" + f" on {count:,} new trials" * problem.is_noisy, fault


def _seeds(problem: ControlProblem, seed: int, count: int) -> np.ndarray:
    if not problem.is_noisy:
        return np.zeros(1, np.int64)
    return np.random.default_rng([seed, CHECKING]).integers(1 << 63, size=count)
