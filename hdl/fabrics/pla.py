"""The programmable logic array: each output is an OR of products of the inputs' literals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from numpy.typing import NDArray

from ...base.errors import InputError

Bits = NDArray[np.uint8]

MOST_PORTS, MOST_TERMS = 64, 1024


class Planes(NamedTuple):
    """Connections, for each configuration and term: to the inputs, their complements, outputs."""

    true: Bits
    complement: Bits
    sums: Bits

    def live(self) -> NDArray[np.bool_]:
        """Return the terms that can be 1, and that reach an output."""
        is_possible = (self.true | self.complement).any(2) & ~(self.true & self.complement).any(2)
        return np.asarray(is_possible & self.sums.any(2))


@dataclass(frozen=True, kw_only=True)
class Pla:
    """A term with no literal is 0, and so is an output with no term. It has no state."""

    kind: ClassVar[str] = "pla"
    sequential: ClassVar[bool] = False

    inputs: int = 8
    terms: int = 50
    outputs: int = 3

    def __post_init__(self) -> None:
        for name, most in ("inputs", MOST_PORTS), ("terms", MOST_TERMS), ("outputs", MOST_PORTS):
            if not 1 <= (value := getattr(self, name)) <= most:
                raise InputError(f"a PLA has {name} from 1 to {most}, not {value}")

    def __str__(self) -> str:
        return f"a PLA of {self.terms} terms, with {self.inputs} inputs and {self.outputs} outputs"

    @cached_property
    def config_layout(self) -> data.StructLayout:
        product = data.StructLayout({"true": self.inputs, "complement": self.inputs})
        return data.StructLayout(
            {
                "products": data.ArrayLayout(product, self.terms),
                "sums": data.ArrayLayout(self.outputs, self.terms),
            }
        )

    @property
    def stimulus_bits(self) -> int:
        return self.inputs

    @property
    def response_bits(self) -> int:
        return self.outputs

    def component(self) -> wiring.Component:
        return PlaGateware(self)

    def planes(self, configs: Bits) -> Planes:
        layout, shape = self.config_layout, (len(configs), self.terms)
        bits = np.unpackbits(configs, axis=1, count=layout.size, bitorder="little")
        products, sums = np.hsplit(bits, [layout["sums"].offset])
        literals = products.reshape(*shape, 2, self.inputs)
        return Planes(literals[:, :, 0], literals[:, :, 1], sums.reshape(*shape, self.outputs))


class PlaGateware(wiring.Component):
    """``response`` follows ``stimulus`` at once."""

    def __init__(self, pla: Pla) -> None:
        self._pla = pla
        ports = In(pla.config_layout), In(pla.inputs), Out(pla.outputs)
        super().__init__(dict(zip(("config", "stimulus", "response"), ports, strict=True)))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        terms = Signal(self._pla.terms)
        m.d.comb += terms.eq(
            Cat(
                term.as_value().any()
                & ~(term.true & ~self.stimulus | term.complement & self.stimulus).any()
                for term in self.config.products
            )
        )
        for output in range(self._pla.outputs):
            chosen = Cat(outputs[output] for outputs in self.config.sums)
            m.d.comb += self.response[output].eq((terms & chosen).any())
        return m
