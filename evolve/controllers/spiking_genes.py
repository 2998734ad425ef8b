"""How a genome spells a network for the spiking core."""

import numpy as np

from ...base.errors import InputError
from ...hdl.fabrics.spiking import REFRACTORY_BITS, WINDOW_STEPS, SpikingCore
from ...hdl.fabrics.spiking_network import NEURON_FIELDS, Networks
from ..genomes.encoding import Encoding, Genomes
from ..genomes.weights import Weights
from .masks import mask_encoding, mask_genomes, mask_weights
from .spike_settings import EVOLVE, SpikingSettings

_USUAL = {"threshold": EVOLVE, "bias": EVOLVE, "leak": 0, "decay": 0, "refractory": 0}
_USUAL |= {"reset": "subtract", "negative": False, "potential_bits": 8, "density": 1.0}
_WITH_MASKS = {"threshold": 5, "bias": 0, "leak": 1, "refractory": 1, "reset": "zero"}
_WITH_MASKS |= {"density": 0.5}
_WITHIN_NIR = {"leak": 0, "decay": 0, "refractory": 0, "reset": "zero", "negative": True}
_WITHIN_NIR |= {"potential_bits": 15, "stdp": False, "queue": 0}
# Genes are rounded, and so each whole number gets the same share of a range.
_NEARLY_HALF = 0.499


def usual_keys(settings: SpikingSettings) -> dict[str, object]:
    """Return a value for each key that is left open."""
    for name, value in _WITHIN_NIR.items():
        if settings.nir and getattr(settings, name) not in (None, value):
            raise InputError(f"controller.{name} is {value!r} in NIR; drop it, or controller.nir")
    usual = _USUAL | (_WITH_MASKS if settings.weight_bits == 1 else {})
    usual |= _WITHIN_NIR if settings.nir else {}
    return {name: value for name, value in usual.items() if getattr(settings, name) is None}


class NetworkGenes:
    """With weights: for each neuron its weights and the constants that evolve, then the window."""

    def __init__(self, core: SpikingCore, settings: SpikingSettings, outputs: int) -> None:
        self._core, self._fixed, self._evolving = core, {}, {}
        given = {name: getattr(settings, name, None) for name in NEURON_FIELDS}
        given["subtract"] = {"zero": 0, "subtract": 1}.get(str(settings.reset), EVOLVE)
        for name, (legal, useful) in _ranges(core).items():
            key = f"controller.{'reset' if name == 'subtract' else name}"
            if given[name] == EVOLVE and core.masks:
                raise InputError(f"{key} cannot evolve with masks; fix it, or raise weight_bits")
            if given[name] == EVOLVE:
                self._evolving[name] = max(legal[0], useful[0]), min(legal[1], useful[1])
            elif given[name] in range(legal[0], legal[1] + 1):
                self._fixed[name] = given[name]
            else:
                raise InputError(f"{key} must be from {legal[0]} to {legal[1]} on this core")
        self._links = np.ones((core.neurons, core.sources), np.bool_)
        if not settings.recurrent:
            self._links[:, core.inputs :] = False
            self._links[:outputs, core.inputs + outputs :] = True
        self._loci = np.pad(self._links, ((0, 0), (0, len(self._evolving))), constant_values=True)
        assert settings.density
        self.encoding = self._encoding(settings.density)

    def networks(self, genomes: Genomes) -> Networks:
        core, networks = self._core, Networks.silent(self._core, len(genomes))
        for name, value in self._fixed.items():
            getattr(networks, name)[:] = value
        if core.masks:
            networks.weights[:] = mask_weights(genomes, core.neurons) * self._links.T
            return networks
        genes, window = np.hsplit(np.rint(genomes), [self._loci.sum()])
        blocks = np.zeros((len(genomes), *self._loci.shape), np.int32)
        blocks[:, self._loci] = genes
        networks.weights[:] = blocks[..., : core.sources].swapaxes(1, 2)
        for place, name in enumerate(self._evolving, core.sources):
            getattr(networks, name)[:] = blocks[..., place]
        if core.stdp:
            networks.rise[:], networks.fall[:] = np.hsplit(window[:, :-1], 2)
            networks.stretch[:] = window[:, -1]
        return networks

    def genomes(self, networks: Networks) -> Genomes:
        """Undo ``networks``. A gene out of its range is a ``ValueError``."""
        if self._core.masks:
            genomes = mask_genomes(networks.weights)
        else:
            constants = [getattr(networks, name)[..., None] for name in self._evolving]
            blocks = np.concatenate([networks.weights.swapaxes(1, 2), *constants], axis=2)
            window = [networks.rise, networks.fall, networks.stretch] * self._core.stdp
            genomes = np.column_stack([blocks[:, self._loci], *window])
        return self.encoding.checked(genomes)

    def _encoding(self, density: float) -> Encoding:
        core = self._core
        if core.masks:
            return mask_encoding(core.inputs, core.neurons, density)
        block = [(core.least_weight, core.largest_weight, source) for source in range(core.sources)]
        block += [(low, high, -1) for low, high in self._evolving.values()]
        window = [(0, max(1, core.largest_weight // 4), -1)] * 2 * WINDOW_STEPS + [(0, 3, -1)]
        loci = np.broadcast_to(block, (core.neurons, len(block), 3))[self._loci]
        low, high, sources = np.vstack([loci, *window * core.stdp]).T
        return Weights(low - _NEARLY_HALF, high + _NEARLY_HALF, sources, density)


def _ranges(core: SpikingCore) -> dict[str, tuple[tuple[int, int], tuple[int, int]]]:
    """Return each constant's legal range, and the part of it in which it evolves."""
    top, weight, decays = core.highest_potential, core.largest_weight, (1 << core.decay_bits) - 1
    return {
        "threshold": ((0, top), (1, 4 * weight)),
        "bias": ((~top, top), (-weight, weight)),
        "leak": ((0, top), (0, weight)),
        "decay": ((0, decays), (0, decays // 2)),
        "refractory": ((0, (1 << REFRACTORY_BITS) - 1), (0, 3)),
        "subtract": ((0, 1), (0, 1)),
        "negative": ((0, 1), (0, 1)),
    }
