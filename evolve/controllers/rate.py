"""Rate neurons whose weights are inherited: in steps, or in continuous time."""

import math
from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from ...base.errors import InputError
from ...sim.networks.rate import Networks
from ...sim.worlds.loop import Ports
from ..genomes.encoding import Genomes
from ..settings import Share
from .neural import NeuralController, WeightSettings
from .symmetry import Mirror

Steps = Annotated[float, Meta(ge=0.01, le=10_000)]

_SUBSTEPS_IN_A_TIME_CONSTANT, _DOUBLINGS = 10, 4


class RateSettings(WeightSettings, frozen=True):
    """``leak`` is the share of its potential that a neuron keeps for the next step."""

    leak: Share | Literal["evolve"] = 0.0
    mirror: Mirror = False


class RateController(NeuralController):
    Settings: ClassVar = RateSettings
    summary = "A network of rate neurons."

    def __init__(self, ports: Ports, settings: RateSettings) -> None:
        super().__init__(ports, settings)
        self.spell_reals(
            [(self.neurons * (settings.leak == "evolve"), 0, 1)], mirror=settings.mirror
        )

    def networks(self, genomes: Genomes) -> Networks:
        weights, thresholds, leaks = self.read_reals(genomes)
        neurons = self.constants(thresholds, leaks if leaks.shape[1] else self.settings.leak)
        return Networks(weights[:, None].astype(np.float32), neurons)


class ContinuousSettings(WeightSettings, frozen=True):
    """``tau`` has the least and the most time constant, in steps of the world."""

    tau: tuple[Steps, Steps] = (1.0, 50.0)
    substeps: Annotated[int, Meta(ge=1, le=1000)] | None = None
    mirror: Mirror = False


class ContinuousController(NeuralController):
    """Beer's equation, tau da/dt = -a + sum(w x) with y = phi(a - theta), by Euler's method."""

    Settings: ClassVar = ContinuousSettings
    summary = "A continuous-time recurrent network. Its time constants count steps of the world."

    def __init__(self, ports: Ports, settings: ContinuousSettings) -> None:
        least, most = settings.tau
        if least > most:
            raise InputError(f"controller.tau is {[least, most]}; write [least, most]")
        substeps = settings.substeps or math.ceil(_SUBSTEPS_IN_A_TIME_CONSTANT / least)
        if substeps * least < 1:
            raise InputError(
                f"a time constant of {least:g} steps is shorter than a substep; "
                f"raise it, or set controller.substeps to {math.ceil(1 / least)} or more"
            )
        settings = replace(settings, substeps=substeps)
        super().__init__(ports, settings, is_layered=False, substeps=substeps)
        self.spell_reals([(self.neurons, 0, 1)], mirror=settings.mirror)

    def networks(self, genomes: Genomes) -> Networks:
        """Time constants lie on a scale that is nearly logarithmic, and exact on every CPU."""
        weights, thresholds, shares = self.read_reals(genomes)
        least, most = self.settings.tau
        root = most / least
        for _ in range(_DOUBLINGS):
            root = math.sqrt(root)
        ratios = 1 + shares * (root - 1)
        for _ in range(_DOUBLINGS):
            ratios *= ratios
        take = 1 / (self.wiring.substeps * least * ratios)
        neurons = self.constants(thresholds, 1 - take, take)
        return Networks(weights[:, None].astype(np.float32), neurons)
