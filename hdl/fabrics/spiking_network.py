"""A spiking core's configurations as plain arrays, and back."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from amaranth import Shape
from amaranth.lib import data
from numpy.typing import NDArray

from .spiking import GROUP, WINDOW_STEPS, SpikingCore

Whole = NDArray[np.int32]
NEURON_FIELDS = ("threshold", "bias", "leak", "decay", "refractory", "subtract", "negative")


def read_field(words: NDArray[np.uint64], field: data.Field) -> Whole:
    values = (words >> np.uint64(field.offset)).astype(np.int32) & (1 << field.width) - 1
    sign = Shape.cast(field.shape).signed << field.width >> 1
    return np.asarray((values ^ sign) - sign)


def place_field(values: NDArray[np.integer], field: data.Field) -> NDArray[np.uint64]:
    return np.asarray((values.astype(np.int64) & (1 << field.width) - 1) << field.offset, np.uint64)


@dataclass(frozen=True, kw_only=True, eq=False)
class Networks:
    """A batch of networks for one core. The first axis of each array is the network.

    ``weights`` is (networks, sources, neurons); with masks, a source's weights have one sign.
    A neuron's fields are (networks, neurons), and ``rise`` and ``fall`` (networks, 8).
    """

    core: SpikingCore
    weights: NDArray[np.int8]
    threshold: Whole
    bias: Whole
    leak: Whole
    decay: Whole
    refractory: Whole
    subtract: Whole
    negative: Whole
    rise: Whole
    fall: Whole
    stretch: Whole

    @classmethod
    def silent(cls, core: SpikingCore, count: int = 1) -> Self:
        """Return networks to fill in: thresholds are 1, and all else is 0."""
        shapes = dict.fromkeys(NEURON_FIELDS, (core.neurons,))
        others = {"rise": (WINDOW_STEPS,), "fall": (WINDOW_STEPS,), "stretch": ()}
        arrays = {n: np.zeros((count, *s), np.int32) for n, s in (shapes | others).items()}
        arrays["threshold"][:] = 1
        weights = np.zeros((count, core.sources, core.neurons), np.int8)
        return cls(core=core, weights=weights, **arrays)

    @classmethod
    def unpack(cls, core: SpikingCore, configs: NDArray[np.uint8]) -> Self:
        count, networks = len(configs), cls.silent(core, len(configs))
        part = {name: configs[:, place] for name, place in _places(core).items()}
        records = np.ascontiguousarray(part["neurons"]).view("<u8")[:, : core.neurons]
        for name in NEURON_FIELDS:
            getattr(networks, name)[:] = read_field(records, core.neuron_layout[name])
        spare = 8 - core.weight_bits
        slots = part["weights"][..., None] >> _slot_shifts(core) << spare
        weights = slots >> spare if core.masks else slots.view(np.int8) >> spare
        rows = weights.reshape(count, core.sources, GROUP * core.groups)
        networks.weights[:] = rows[..., : core.neurons]
        if core.masks:
            signs = np.unpackbits(part["inhibitory"], 1, core.sources, bitorder="little")
            networks.weights[signs == 1] *= -1
        if core.stdp:
            for name, place in _places(core, core.plasticity_layout).items():
                most = _STRETCH_MOST if name == "stretch" else core.largest_weight
                values = getattr(networks, name)
                values[:] = (part["plasticity"][:, place] & most).reshape(values.shape)
        return networks

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, which: slice | list[int] | NDArray[np.intp]) -> Self:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        return replace(self, **{name: array[which] for name, array in arrays.items()})

    def pack(self) -> NDArray[np.uint8]:
        """Return a backend's configurations. A value that does not fit is a ``ValueError``."""
        self._check()
        core, count, padded = self.core, len(self), GROUP * self.core.groups
        records = np.zeros((count, padded), "<u8")
        for name in NEURON_FIELDS:
            records[:, : core.neurons] |= place_field(getattr(self, name), core.neuron_layout[name])
        slots, shifts = np.zeros((count, core.sources, padded), np.uint8), _slot_shifts(core)
        slots[..., : core.neurons] = self.weights.view(np.uint8) & (1 << core.weight_bits) - 1
        flat = slots.reshape(count, core.sources * padded)
        weights = sum(flat[:, place :: len(shifts)] << shift for place, shift in enumerate(shifts))
        parts = [records.view(np.uint8), np.asarray(weights)]
        if core.masks:
            parts.append(np.packbits((self.weights < 0).any(2), axis=1, bitorder="little"))
        if core.stdp:
            parts.append(np.column_stack([self.rise, self.fall, self.stretch]).astype(np.uint8))
        return np.hstack(parts)

    def moved_to(self, core: SpikingCore) -> "Networks":
        """Return the same networks on a core that ``holds`` this one. The rest is silent."""
        own, moved = self.core, Networks.silent(core, len(self))
        sources = np.r_[: own.inputs, core.inputs : core.inputs + own.neurons]
        moved.weights[:, sources, : own.neurons] = self.weights
        for name in NEURON_FIELDS:
            getattr(moved, name)[:, : own.neurons] = getattr(self, name)
        moved.decay[:] <<= core.decay_bits - own.decay_bits
        return replace(moved, rise=self.rise, fall=self.fall, stretch=self.stretch)

    def _check(self) -> None:
        core = self.core
        change = 0, core.largest_weight * core.stdp
        ranges = {"weights": (core.least_weight, core.largest_weight), "rise": change}
        ranges |= {"fall": change, "stretch": (0, _STRETCH_MOST * core.stdp)}
        for name in NEURON_FIELDS:
            shape = Shape.cast(core.neuron_layout[name].shape)
            low = -(shape.signed << shape.width >> 1)
            ranges[name] = low, low + (1 << shape.width) - 1
        for name, (low, high) in ranges.items():
            values = getattr(self, name)
            if values.min(initial=low) < low or values.max(initial=high) > high:
                raise ValueError(f"on {core}, {name} must be from {low} to {high}")
        if core.masks and ((self.weights < 0).any(2) & (self.weights > 0).any(2)).any():
            raise ValueError("with masks, all the weights of a source must have one sign")


_STRETCH_MOST = 3


def _places(core: SpikingCore, layout: data.Layout | None = None) -> dict[str, slice]:
    """Return the bytes of each part of the configuration, or of a part of that."""
    return {
        name: slice(part.offset // 8, -(-(part.offset + part.width) // 8))
        for name, part in layout or core.config_layout
        if name != "_"
    }


def _slot_shifts(core: SpikingCore) -> NDArray[np.uint8]:
    return np.arange(0, 8, core.slot_bits, dtype=np.uint8)
