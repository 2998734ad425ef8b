"""Scoring genomes wherever the run does that, on as many trials as their noise calls for."""

import numpy as np

from ..backends import BackendPool
from ..course import ScoringError
from ..genomes.encoding import Genomes
from ..run_folder import RunFolder, write_json
from ..search.ranking import Scores
from .cluster import ClusterScorer
from .planning import Plan
from .scoring import Fault, LocalScorer

# Each purpose has random streams of its own. The searches have 0.
SEARCHING, RESCORING, PROBING, AUDITIONING, CONFIRMING, CHECKING, PASSING = range(1, 8)
SETS_TO_PASS = 5
_GENES_AT_ONCE, _LONGEST_NAME = 1 << 24, 200
# Matrix products round by their shape, so a batched function is given the same blocks anywhere.
_BLOCKS, _LARGEST_BLOCK = 4, 256


class Trials:
    # The genomes that take part in one trial of a search.
    sharers = 1

    def __init__(self, plan: Plan, backend: BackendPool, folder: RunFolder | None) -> None:
        self._plan, self._folder = plan, folder
        kind = ClusterScorer if backend.cluster else LocalScorer
        with backend.off_the_clock():
            self._scorer = kind(plan.problem, backend, plan.deadline_s, plan.plugins.files)

    def run(
        self, genomes: Genomes, stage: int, purpose: int, generation: int, *, sets: int = 0
    ) -> Scores:
        """Return each genome's measures: on the search's trials, or on ``sets`` of fresh ones.

        Only the genomes of a search differ in the seeds of their trials.
        """
        plan = self._plan
        if not plan.is_noisy:
            return self._score(genomes, [], stage)
        count, parts = plan.fresh * sets or plan.trials, []
        random = np.random.default_rng([plan.seed, purpose, generation])
        is_each_alone = purpose <= RESCORING and not plan.problem.shares_trials
        seeds = random.integers(1 << 63, size=(len(genomes) if is_each_alone else 1, count))
        seeds = np.broadcast_to(seeds, (len(genomes), count))
        step = max(1, _GENES_AT_ONCE // (count * genomes.shape[1]))
        for some in (slice(first, first + step) for first in range(0, len(genomes), step)):
            scores = self._score(
                genomes[some].repeat(count, 0), seeds[some].ravel().tolist(), stage
            )
            parts.append(self._combine(scores, count))
        return np.concatenate(parts)

    def close(self) -> None:
        self._scorer.close()

    def _combine(self, scores: Scores, count: int) -> Scores:
        """The worst of a constraint is its trial that lies furthest outside. NaN spreads."""
        ranking, trials = self._plan.ranking, scores.reshape(-1, count, scores.shape[1])
        with np.errstate(invalid="ignore", over="ignore"):
            combined = trials.mean(axis=1)
        if self._plan.experiment.noise.combine == "worst":
            badness = np.hstack([ranking.violations(scores), ranking.costs(scores)])
            worst = badness.reshape(len(trials), count, -1).argmax(axis=1)
            for place, column in enumerate([*ranking.bounded, *ranking.columns]):
                combined[:, column] = trials[np.arange(len(trials)), worst[:, place], column]
        return np.asarray(combined)

    def _score(self, genomes: Genomes, seeds: list[int], stage: int) -> Scores:
        block = 1
        if self._plan.problem.is_batched:
            block = min(-(-len(genomes) // _BLOCKS), _LARGEST_BLOCK)
        scores = self._scorer.score(genomes, seeds, stage, block)
        if not isinstance(scores, Fault):
            return scores
        problem = self._plan.problem
        record = problem.stored(genomes[scores.place]).record()
        name = " ".join(str(record.get("hex", record.get("value"))).splitlines())
        name = name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}..."
        where = ""
        if self._folder:
            write_json(self._folder.path / "failed.json", record)
            where = " (whole in failed.json)"
        raise ScoringError(f"'{problem.name}' failed on the genome {name}{where}: {scores.cause}")
