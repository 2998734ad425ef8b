"""What the tasks share in which a whole batch of lives, each with a seed, is lived at once."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...settings import GenomeSettings
from ..definition import definition_of
from ..function import FunctionProblem


class LivesProblem(FunctionProblem):
    """``live`` is a batched task of genomes and their seeds, which returns a row for each."""

    def __init__(self, live: Callable[..., Any], genome: GenomeSettings) -> None:
        definition = definition_of(live)
        assert definition
        super().__init__(definition, {}, genome, is_foreign=False)
        self.is_noisy = True

    def supplied_names(self) -> Iterable[str]:
        return list(self.taken)[:2]

    def score(self, rows: NDArray[Any], seeds: list[int], stage: int) -> NDArray[np.float64]:
        scores = self.definition.function(self.encoding.express(rows), np.array(seeds, np.int64))
        return np.asarray(scores, np.float64)
