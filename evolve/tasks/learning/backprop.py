"""The task ``backprop``: evolve the first weights and the rate with which parity is learnt."""

from typing import Annotated

import numpy as np
from msgspec import Meta, field

from ...exhibits import Plot, Series
from ...genomes.encoding import Floats
from ...genomes.vectors import Reals
from ...settings import Experiment, Section
from ..control.xor import PASS_MARK, parity_table
from ..defined import DefinedTask
from ..definition import definition_of, task
from ..function import FunctionProblem

# A rate's gene goes from -1 to 1, like a weight's, and is its logarithm to this base.
RATE_BASE = 10.0


class BackpropSettings(Section, frozen=True):
    inputs: Annotated[int, Meta(ge=2, le=8)] = 4
    hidden: Annotated[int, Meta(ge=1, le=64)] = 6
    epochs: Annotated[int, Meta(ge=0, le=10_000)] = 10

    @property
    def genes(self) -> int:
        return (self.inputs + 2) * self.hidden + 2


class BackpropExperiment(Experiment, frozen=True, kw_only=True):
    backprop: BackpropSettings = field(default_factory=BackpropSettings)


def learning_curves(genes: Floats, settings: BackpropSettings) -> Floats:
    """Return (genomes, epochs + 1): the sum of squared errors, as gradient descent goes on.

    The genes are the hidden neurons' weights, the output's, and the rate. Biases come last in each.
    """
    rows, wanted = parity_table(settings.inputs)
    inputs, split = np.column_stack([2 * rows - 1, np.ones(len(rows))]), -settings.hidden - 2
    early = genes[:, :split].reshape(len(genes), settings.hidden, -1).copy()
    late, rates = genes[:, None, split:-1].copy(), RATE_BASE ** genes[:, -1, None, None] / len(rows)
    hidden, curves = np.ones((len(genes), settings.hidden + 1, len(rows))), []
    for _ in range(settings.epochs + 1):
        hidden[:, :-1] = np.tanh(early @ inputs.T)
        outputs = np.tanh(late @ hidden)
        misses = 2 * wanted - 1 - outputs
        curves.append((misses**2).sum(axis=(1, 2)) / 4)
        blame = rates * misses * (1 - outputs**2)
        early += (late.swapaxes(1, 2) * blame * (1 - hidden**2))[:, :-1] @ inputs
        late += blame @ hidden.swapaxes(1, 2)
    return np.transpose(curves)


class BackpropTask(DefinedTask):
    """First weights lie within 1, so that they cannot simply be the answer."""

    Settings = BackpropExperiment
    experiment: BackpropExperiment

    def pose(self) -> FunctionProblem:
        settings = self.experiment.backprop

        def draw(genes: Floats) -> Plot:
            curve = learning_curves(genes[None], settings)[0]
            return Plot(
                "One life", [Series.of("error", range(len(curve)), curve)], "epochs", "error"
            )

        @task(
            Reals(settings.genes, -1, 1),
            name="backprop",
            minimise="error",
            measures=["error", "success", "error_at_birth"],
            goal=PASS_MARK,
            batched=True,
            picture=draw,
        )
        def live(genes: Floats) -> Floats:
            curves = learning_curves(genes, settings)
            return np.column_stack([curves[:, -1], curves[:, -1] <= PASS_MARK, curves[:, 0]])

        definition = definition_of(live)
        assert definition
        return FunctionProblem(definition, {}, self.experiment.genome, is_foreign=False)
