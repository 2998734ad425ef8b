"""Rate neurons whose synapses learn within each life, by rules that evolve."""

from typing import ClassVar, Literal

import numpy as np

from ...sim.networks.rate import Networks
from ...sim.networks.rate_kernels import FIRST, HEBBIAN, QUADRATIC, SCALE, SPREAD, TERMS
from ...sim.worlds.loop import Ports
from ..genomes.encoding import Genomes
from ..genomes.vectors import Bits
from ..genomes.weights import signed_shares
from .neural import Activation, NeuralController, NeuralSettings, WeightSettings

# A life starts with strengths of up to this.
_SMALL = 0.1
_FIELD_BITS, _COEFFICIENTS = 5, 6
# The kernel's terms in each rule: Hebb's, the postsynaptic, the presynaptic, and covariance.
_RULES = np.array([[1, 0, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1]])
_RATES = np.array([0, 0.3, 0.6, 0.9])


class HebbianSettings(NeuralSettings, frozen=True):
    """Each synapse has its own ``rules``, or shares its neuron's. Some may be ``fixed``."""

    activation: Activation = "logistic"
    rules: Literal["synapse", "neuron"] = "synapse"
    fixed: bool = False


class HebbianController(NeuralController):
    """A field of the genome is a sign, two bits of rule and two of rate. Thresholds follow them.

    With ``fixed`` a field has a sixth bit. If that is set, the four are a strength instead.
    """

    Settings: ClassVar = HebbianSettings
    summary = "A network whose weights start small and random, and follow Hebbian rules."
    is_noisy = True

    def __init__(self, ports: Ports, settings: HebbianSettings) -> None:
        super().__init__(ports, settings, learning=HEBBIAN)
        self._fields = self.targets if settings.rules == "neuron" else np.arange(len(self.targets))
        self._bits = _FIELD_BITS + settings.fixed
        self._end = self._bits * int(self._fields[-1] + 1)
        self.suit_search(genes := self._end + _FIELD_BITS * self.neurons * settings.thresholds)
        self.encoding = Bits(genes)
        self._synapses = _synapses_by_field(self._bits, settings.weight)

    def networks(self, genomes: Genomes) -> Networks:
        thresholds = signed_shares(genomes[:, self._end :].reshape(len(genomes), -1, _FIELD_BITS))
        fields = genomes[:, : self._end].reshape(len(genomes), -1, self._bits)
        numbers = fields @ (1 << np.arange(self._bits))
        synapses = self._synapses[numbers[:, self._fields]].swapaxes(1, 2)
        return Networks(synapses, self.constants(self.settings.weight * thresholds))


def _synapses_by_field(bits: int, weight: float) -> Genomes:
    fields = np.arange(1 << bits)[:, None] >> np.arange(bits) & 1
    rules, rates = fields[:, 1:3] @ [2, 1], fields[:, 3:5] @ [2, 1]
    synapses = np.zeros((len(fields), TERMS + _RULES.shape[1]), np.float32)
    synapses[:, SCALE], synapses[:, SPREAD] = weight * (1 - 2 * fields[:, 0]), _SMALL
    synapses[:, TERMS:] = _RULES[rules] * _RATES[rates, None]
    is_fixed = fields[:, _FIELD_BITS:].any(1)
    synapses[is_fixed] = 0
    synapses[is_fixed, FIRST] = 1
    synapses[is_fixed, SCALE] = weight * signed_shares(fields[is_fixed, :_FIELD_BITS])
    return synapses


class RuleSettings(WeightSettings, frozen=True):
    """Unless they ``inherit`` their first weights, lives start with small random ones."""

    rules: Literal["network", "neuron", "synapse"] = "network"
    inherit: bool = True


class RuleController(NeuralController):
    """dw = rate (a1 x x + a2 x y + a3 x w + a4 y y + a5 y w + a6 w w), with w from -1 to 1."""

    Settings: ClassVar = RuleSettings
    summary = "A network whose weights follow an evolved learning rule."

    def __init__(self, ports: Ports, settings: RuleSettings) -> None:
        super().__init__(ports, settings, learning=QUADRATIC)
        shared = {"network": 0 * self.targets, "neuron": self.targets}
        self._rules = shared.get(settings.rules, np.arange(len(self.targets)))
        self.is_noisy, count = not settings.inherit, int(self._rules[-1] + 1)
        self.spell_reals([(count * _COEFFICIENTS, -1, 1), (count, 0, 1)], weights=settings.inherit)

    def networks(self, genomes: Genomes) -> Networks:
        weights, thresholds, coefficients, rates = self.read_reals(genomes)
        # Most rules wipe out what is inherited, so slow ones get most of the gene's range.
        rates = rates * rates
        rules = coefficients.reshape(*rates.shape, _COEFFICIENTS) * (rates * rates)[..., None]
        synapses = np.zeros((len(genomes), TERMS + _COEFFICIENTS, len(self._rules)), np.float32)
        synapses[:, SCALE] = self.settings.weight
        synapses[:, TERMS:] = rules[:, self._rules].swapaxes(1, 2)
        if self.settings.inherit:
            synapses[:, SCALE] *= weights != 0
            synapses[:, FIRST] = weights / self.settings.weight
        else:
            synapses[:, FIRST], synapses[:, SPREAD] = -_SMALL, 2 * _SMALL
        return Networks(synapses, self.constants(thresholds))
