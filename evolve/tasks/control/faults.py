"""A campaign of faults: a controller meets the same trials sound, and with each fault in turn."""

import numpy as np

from ...controllers.controller import Controller
from ...exhibits import Exhibit, Plot, Series, Table, listed
from ...genomes.encoding import Genomes
from ...search.objectives import sought
from ...search.ranking import Scores
from .problem import Field, in_shares
from .scenario import Scenario

# No search draws its trials from this key.
_CAMPAIGN = 0xFA17


class Campaign:
    """``scores`` has the scenario's measures: without a fault, and then with each of ``names``.

    The worst fault is that by the scenario's first objective.
    """

    def __init__(
        self, scenario: Scenario, controller: Controller, genome: Genomes, stage: int, seed: int
    ) -> None:
        sound, self.names, genes = controller.faults(genome)
        self._trials = trials = controller.campaign if scenario.is_noisy else 1
        seeds = np.random.default_rng([seed, _CAMPAIGN]).integers(1 << 63, size=trials)
        seeds = np.tile(seeds * scenario.is_noisy, 1 + len(genes))
        cases = np.arange(1 + len(genes)).repeat(trials)

        def score(share: slice) -> Scores:
            chosen, owners = np.unique(cases[share], return_inverse=True)
            genomes, faulty = np.tile(genome, (len(chosen), 1)), np.flatnonzero(chosen)
            flipped = genes[chosen[faulty] - 1]
            genomes[faulty, flipped] = 1 - genome[flipped]
            return scenario.score(Field(sound, genomes, None), owners, seeds[share], stage)

        self.measures, self.measure = scenario.measures, sought(scenario.objectives)[0]
        scores = in_shares(score, len(cases), 1, controller.room)
        self.scores = scores.reshape(-1, trials, len(self.measures)).mean(axis=1)
        self._first = self.scores[:, self.measures.index(self.measure)]
        sign = -1 if self.measure in (scenario.objectives.minimise or ()) else 1
        self._worst = int((sign * self._first[1:]).argmin())

    def metrics(self) -> dict[str, float | None]:
        figures = self._first[0], self._first[1:].mean(), self._first[1 + self._worst]
        return dict(zip(("fault_free", "fault_mean", "fault_worst"), listed(figures), strict=True))

    def exhibits(self) -> list[Exhibit]:
        sound, faulty, count = self.scores[0], self.scores[1:], len(self.names)
        cases = {
            "none": sound,
            f"the mean of all {count:,}": faulty.mean(axis=0),
            f"the worst: {self.names[self._worst]}": faulty[self._worst],
        }
        series = [
            Series.of("with that fault", np.arange(count), self._first[1:], "points"),
            Series.of("with none", [0, count - 1], self._first[[0, 0]], "dashed"),
        ]
        return [
            Table(
                f"Stuck-at faults, each on the same {self._trials:,} trials",
                ["fault", *self.measures],
                [[name, *listed(scores)] for name, scores in cases.items()],
            ),
            Plot("Each stuck-at fault", series, "bit of the RAM", self.measure),
        ]
