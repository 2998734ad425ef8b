"""The keys of ``[controller]`` for networks that spike."""

from typing import Annotated, Literal

from msgspec import Meta

from ...base.errors import InputError
from ...sim.networks.codes import Coding
from ...sim.worlds.loop import Ports
from ..settings import Fraction, Section

EVOLVE = "evolve"
Constant = Annotated[int, Meta(ge=-(1 << 15), le=1 << 15)] | Literal["evolve"] | None


class CodedSettings(Section, frozen=True):
    """``density`` is that of the first genomes' synapses, and ``hidden`` neurons drive no motor.

    See ``Coding`` for the others.
    """

    density: Fraction = 0.5
    hidden: Annotated[int, Meta(ge=0, le=1024)] = 4
    ticks: Annotated[int, Meta(ge=1, le=1000)] = 16
    code_in: Literal["rate", "random", "coincidence", "latency"] = "rate"
    code_out: Literal["rate", "coincidence", "latency"] = "rate"
    lines: Annotated[int, Meta(ge=1, le=64)] = 1
    centred: bool = False
    pool: Annotated[int, Meta(ge=1, le=64)] = 1
    full_rate: Fraction = 1.0
    gain: Annotated[float, Meta(gt=0, le=100)] = 1.0

    def coding(self, ports: Ports) -> Coding:
        if self.centred and self.lines % 2:
            raise InputError(
                "controller.lines must be an even number while they are centred; "
                "change it, or set controller.centred=false"
            )
        keys = {name: getattr(self, name) for name in CodedSettings.__struct_fields__[2:]}
        return Coding(ports=ports, **keys)


class SpikingSettings(CodedSettings, frozen=True):
    """A neuron's constant is a number for all alike, or evolves for each.

    Unless it is ``recurrent``, inputs reach every neuron, and only hidden ones reach the motors'.
    """

    density: Fraction | None = None  # type: ignore[assignment]
    weight_bits: Annotated[int, Meta(ge=1, le=8)] = 4
    potential_bits: Annotated[int, Meta(ge=4, le=15)] | None = None
    decay_bits: Annotated[int, Meta(ge=0, le=12)] = 4
    queue: Annotated[int, Meta(ge=0, le=2048)] = 0
    stdp: bool = False
    nir: bool = False
    recurrent: bool = True
    threshold: Constant = None
    bias: Constant = None
    leak: Constant = None
    decay: Constant = None
    refractory: Constant = None
    reset: Literal["zero", "subtract", "evolve"] | None = None
    negative: bool | None = None
