"""The spiking core: integer leaky neurons, whose network is the configuration.

Sources are the inputs and then the neurons. In each tick:

1. The inputs that spike, and the neurons that fired in the last tick, ask for the event queue. It
   takes them in turn from the source ``turn``, round robin. What finds it full is dropped and
   counted, and the first of those has the next turn.
2. A neuron that rests counts ``rest`` down, and does nothing else. Any other adds its bias and the
   weights of all events to its potential, which then saturates. The least is 0, or if it may be
   ``negative``, ``-2**potential_bits``.
3. At its threshold or above, it fires, is reset to 0 or has the threshold subtracted, and rests
   for ``refractory`` ticks. Below it, it loses ``potential * decay >> decay_bits``, and then moves
   towards 0 by ``leak``.
4. With STDP, see ``plasticity_layout``.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from amaranth import Shape, signed
from amaranth.lib import data, wiring
from amaranth.utils import bits_for, ceil_log2

from ...base.errors import InputError

# Rows of weights are padded to whole groups of neurons, so a group is whole bytes of a memory.
GROUP = 8
NEURON_BITS = 64
REFRACTORY_BITS = 4
WINDOW_STEPS = 8
# An age is 1 in the tick of a spike and grows by 1 a tick. From OLDEST on comes 0: long ago.
OLDEST = 64
AGE_BITS = bits_for(OLDEST)

_RANGES = {
    "inputs": (1, 1024),
    "neurons": (1, 1024),
    "weight_bits": (1, 8),
    "potential_bits": (4, 15),
    "decay_bits": (0, 12),
    "queue": (0, 2048),
}


def _padded(fields: dict[str, Any], bits: int) -> data.StructLayout:
    spare = bits - sum(Shape.cast(shape).width for shape in fields.values())
    return data.StructLayout(fields | ({"_": spare} if spare else {}))


@dataclass(frozen=True, kw_only=True)
class SpikingCore:
    """One stimulus is one tick, or swaps one word of the state. Padding bits are ignored.

    Weights are signed, but those of one bit are masks, and each source then has a sign. Potentials
    reach ``2**potential_bits - 1``. A ``queue`` of 0 has room for every source.
    """

    kind: ClassVar[str] = "spiking"
    sequential: ClassVar[bool] = True
    paced: ClassVar[bool] = True

    inputs: int = 16
    neurons: int = 16
    weight_bits: int = 4
    potential_bits: int = 8
    decay_bits: int = 4
    queue: int = 0
    stdp: bool = False

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise InputError(f"a spiking core has {name} from {least} to {most}, not {value}")
        if self.stdp and self.masks:
            raise InputError("STDP needs weights that can change; set weight_bits to 2 or more")

    def __str__(self) -> str:
        weights = "masks" if self.masks else f"{self.weight_bits}-bit weights"
        learning = " and STDP" if self.stdp else ""
        return (
            f"a spiking core of {self.neurons} neurons with {self.inputs} inputs, "
            f"{weights}{learning}"
        )

    @property
    def sources(self) -> int:
        return self.inputs + self.neurons

    @property
    def groups(self) -> int:
        return -(-self.neurons // GROUP)

    @property
    def masks(self) -> bool:
        return self.weight_bits == 1

    @property
    def slot_bits(self) -> int:
        """The room of a weight in a row."""
        return 1 << int(ceil_log2(self.weight_bits))

    @property
    def largest_weight(self) -> int:
        return 1 if self.masks else (1 << self.weight_bits - 1) - 1

    @property
    def least_weight(self) -> int:
        return -1 if self.masks else -1 - self.largest_weight

    @property
    def highest_potential(self) -> int:
        return (1 << self.potential_bits) - 1

    @property
    def can_overflow(self) -> bool:
        return 0 < self.queue < self.sources

    def holds(self, other: "SpikingCore") -> bool:
        """Say whether every network of the other core can run on this one, spike for spike."""
        sizes = ("inputs", "neurons", "weight_bits", "decay_bits")
        learns_alike = self.stdp and self.weight_bits == other.weight_bits
        return self == other or (
            all(getattr(self, size) >= getattr(other, size) for size in sizes)
            and self.potential_bits == other.potential_bits
            and (learns_alike or not other.stdp)
            and not (other.can_overflow or 0 < self.queue < other.sources)
        )

    @cached_property
    def neuron_layout(self) -> data.StructLayout:
        fields = {
            "threshold": self.potential_bits,
            "bias": signed(self.potential_bits + 1),
            "leak": self.potential_bits,
            "decay": self.decay_bits,
            "refractory": REFRACTORY_BITS,
            "subtract": 1,
            "negative": 1,
        }
        return _padded(fields, NEURON_BITS)

    @cached_property
    def synapse_layout(self) -> data.StructLayout:
        return _padded({"weight": 1 if self.masks else signed(self.weight_bits)}, self.slot_bits)

    @cached_property
    def plasticity_layout(self) -> data.StructLayout:
        """The STDP window. A spike of age a selects step ``a - 1 >> stretch``, if there is one.

        After the neurons' update all ages grow, and the sources whose events were taken get age 1.
        Then a synapse gains ``rise`` at its source's age if its neuron has just fired, and loses
        ``fall`` at its neuron's age if its event was just taken. Last, neurons that fired get age
        1. Only synapses configured above 0 learn, and the net change stops at 0 and the largest.
        """
        steps = data.ArrayLayout(_padded({"change": self.weight_bits - 1}, 8), WINDOW_STEPS)
        return _padded({"rise": steps, "fall": steps, "stretch": 2}, 2 * steps.size + 8)

    @cached_property
    def config_layout(self) -> data.StructLayout:
        """``weights[source][neuron]``. Each part starts at a whole byte."""
        padded = GROUP * self.groups
        parts = {
            "neurons": data.ArrayLayout(self.neuron_layout, padded),
            "weights": data.ArrayLayout(
                data.ArrayLayout(self.synapse_layout, padded), self.sources
            ),
        }
        if self.masks:
            parts["inhibitory"] = data.ArrayLayout(1, -(-self.sources // 8) * 8)
        if self.stdp:
            parts["plasticity"] = self.plasticity_layout
        return data.StructLayout(parts)

    @cached_property
    def neuron_state_layout(self) -> data.StructLayout:
        fields = {"potential": signed(self.potential_bits + 1), "rest": REFRACTORY_BITS, "fired": 1}
        return data.StructLayout(fields | ({"age": AGE_BITS} if self.stdp else {}))

    @cached_property
    def state_layout(self) -> data.StructLayout:
        """Arrays of words, in the order in which they are swapped. A reset makes them all 0.

        A ``turn`` past the last source counts as 0. ``learnt`` has a word for each source and
        group: for each neuron, the bits in which the weight differs from a configured one above 0.
        """
        parts = {"neurons": data.ArrayLayout(self.neuron_state_layout, self.neurons)}
        if self.can_overflow:
            parts["turn"] = data.ArrayLayout(bits_for(self.sources - 1), 1)
        if self.stdp:
            parts["ages"] = data.ArrayLayout(AGE_BITS, self.sources)
            learnt = data.ArrayLayout(self.weight_bits - 1, GROUP)
            parts["learnt"] = data.ArrayLayout(learnt, self.sources * self.groups)
        return data.StructLayout(parts)

    @cached_property
    def state_words(self) -> int:
        return sum(part.shape.length for _, part in self.state_layout)

    @cached_property
    def word_bits(self) -> int:
        return max(int(part.width // part.shape.length) for _, part in self.state_layout)

    @cached_property
    def tick_layout(self) -> data.StructLayout:
        """The response to a tick: who fired, and how many events were dropped."""
        dropped = bits_for(self.sources) if self.can_overflow else 0
        return data.StructLayout({"fired": self.neurons, "dropped": dropped})

    @property
    def stimulus_bits(self) -> int:
        """The inputs' spikes or a word of state, from bit 0, and on top the bit that says swap."""
        return max(self.inputs, self.word_bits) + 1

    @property
    def response_bits(self) -> int:
        return max(int(self.tick_layout.size), self.word_bits)

    def component(self) -> wiring.Component:
        from .spiking_gateware import SpikingGateware

        return SpikingGateware(self)
