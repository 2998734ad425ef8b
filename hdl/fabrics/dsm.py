"""The dynamic state machine: a RAM whose signals are each clocked or not, as its genes say.

Its signals are the inputs, and then the bits of the RAM's word, of which the first are the
outputs. All is synchronous to a fine time base, so no configuration can glitch or race. In a tick:

1. Each signal *shows* its latch if it is ``clocked``, and otherwise its present value.
2. The RAM is read at what the signals show. That is the word of the next tick, so unclocked
   feedback goes round once a tick.
3. If ``phase`` has reached ``divider``, the evolved clock has an edge: every latch takes its
   signal's present value, and ``phase`` is 0. Otherwise ``phase`` grows by 1.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from amaranth.lib import data, wiring
from amaranth.utils import ceil_log2
from numpy.typing import NDArray

from ...base.errors import InputError

# The time base that controllers assume. The fabric itself only counts ticks.
TICKS_A_SECOND = 10_000
TICK_BITS, DIVIDER_BITS, FIELD_BITS = 12, 13, 16
MOST_SIGNALS, WIDEST_WORD = 12, 8

Bytes = NDArray[np.uint8]


class Machines(NamedTuple):
    """Configurations: each one's words, its divider, and a bit for each signal that is clocked."""

    ram: Bytes
    divider: NDArray[np.int64]
    clocked: NDArray[np.int64]

    def reads(self, dsm: "Dsm") -> NDArray[np.bool_]:
        """Return (machines, bits, signals): on which each bit depends, if it reaches an output."""
        addresses = np.arange(dsm.depth)
        changes = [self.ram ^ self.ram[:, addresses ^ 1 << at] for at in range(dsm.signals)]
        changed = np.bitwise_or.reduce(changes, axis=2).T
        reads = changed[:, None] >> np.arange(dsm.bits)[:, None] & 1 == 1
        is_live = np.tile(np.arange(dsm.bits) < dsm.outputs, (len(reads), 1))
        for _ in range(dsm.internal):
            is_live |= (reads & is_live[..., None]).any(1)[:, dsm.inputs :]
        return np.asarray(reads & is_live[..., None])

    def live(self, dsm: "Dsm") -> NDArray[np.bool_]:
        """Return (machines, signals): the outputs, and what can reach them."""
        is_live = np.asarray(self.reads(dsm).any(1))
        is_live[:, dsm.inputs : dsm.inputs + dsm.outputs] = True
        return is_live

    def table(self, machine: int, signals: NDArray[np.bool_]) -> Bytes:
        """Return the words for each value of some signals, with all others 0."""
        others = ~signals @ (1 << np.arange(len(signals)))
        return np.asarray(self.ram[machine, np.arange(self.ram.shape[1]) & others == 0])


@dataclass(frozen=True, kw_only=True)
class Dsm:
    """A vector is a run of ticks, or swaps a word of the state. Padding bits are ignored.

    Each input is 1 for the first ticks of the run, as many as its width. The response counts the
    ticks in which each output shows 1. ``internal`` bits are fed back too, but not counted.
    """

    kind: ClassVar[str] = "dsm"
    sequential: ClassVar[bool] = True
    paced: ClassVar[bool] = True
    word_bits: ClassVar[int] = FIELD_BITS

    inputs: int = 2
    outputs: int = 2
    internal: int = 0

    def __post_init__(self) -> None:
        for name, least in ("inputs", 1), ("outputs", 1), ("internal", 0):
            if (value := getattr(self, name)) < least:
                raise InputError(f"a state machine has {name} of {least} or more, not {value}")
        if self.bits > WIDEST_WORD or self.signals > MOST_SIGNALS:
            raise InputError(
                f"a state machine has at most {WIDEST_WORD} outputs and internal bits, and "
                f"{MOST_SIGNALS} with its inputs, not {self.bits} and {self.signals}"
            )

    def __str__(self) -> str:
        return (
            f"a dynamic state machine with {self.inputs} inputs, {self.outputs} outputs and a RAM "
            f"of {self.depth} x {self.bits}"
        )

    @property
    def bits(self) -> int:
        return self.outputs + self.internal

    @property
    def signals(self) -> int:
        return self.inputs + self.bits

    @property
    def depth(self) -> int:
        return 1 << self.signals

    @property
    def slot_bits(self) -> int:
        """The room of a word, such that the RAM is whole bytes, and no word lies in two."""
        return max(2, 1 << int(ceil_log2(self.bits)))

    @property
    def ram_bytes(self) -> int:
        return self.depth * self.slot_bits // 8

    @cached_property
    def config_layout(self) -> data.StructLayout:
        ram = data.ArrayLayout(self.slot_bits, self.depth)
        return data.StructLayout({"ram": ram, "divider": FIELD_BITS, "clocked": FIELD_BITS})

    @cached_property
    def stimulus_layout(self) -> data.StructLayout:
        widths = data.ArrayLayout(FIELD_BITS, self.inputs)
        return data.StructLayout({"widths": widths, "ticks": FIELD_BITS - 1, "swap": 1})

    @cached_property
    def state_layout(self) -> data.StructLayout:
        fields = {"phase": DIVIDER_BITS, "word": self.bits, "latches": self.signals}
        return data.StructLayout(fields)

    @property
    def state_words(self) -> int:
        return -(-int(self.state_layout.size) // FIELD_BITS)

    @property
    def stimulus_bits(self) -> int:
        return int(self.stimulus_layout.size)

    @property
    def response_bits(self) -> int:
        return FIELD_BITS * self.outputs

    def component(self) -> wiring.Component:
        from .dsm_gateware import DsmGateware

        return DsmGateware(self)

    def unpack(self, configs: Bytes) -> Machines:
        slots = configs[:, : self.ram_bytes, None] >> np.arange(
            0, 8, self.slot_bits, dtype=np.uint8
        )
        ram = slots.reshape(len(configs), self.depth) & (1 << self.bits) - 1
        divider, clocked = configs[:, self.ram_bytes :].copy().view("<u2").T.astype(np.int64)
        return Machines(ram.astype(np.uint8), divider % (1 << DIVIDER_BITS), clocked % self.depth)

    def pack(self, machines: Machines) -> Bytes:
        places = np.arange(0, 8, self.slot_bits, dtype=np.uint8)
        slots = machines.ram.reshape(-1, self.ram_bytes, len(places)) << places
        timing = np.column_stack([machines.divider, machines.clocked]).astype("<u2")
        return np.hstack([slots.sum(2, np.uint8), timing.view(np.uint8)])
