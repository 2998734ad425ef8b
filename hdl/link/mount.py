"""A fabric with the registers that hold its configuration and its stimulus."""

from typing import Any

from amaranth import Cat, EnableInserter, Module, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..fabrics import Fabric, is_paced
from .commands import whole_bytes


def config_port(fabric: Fabric) -> wiring.Signature:
    """Writes a byte of the configuration in each cycle in which ``en`` is set."""
    addresses = range(whole_bytes(fabric.config_layout.size))
    return wiring.Signature({"addr": Out(addresses), "data": Out(8), "en": Out(1)})


def vector_port(fabric: Fabric) -> wiring.Signature:
    """Applies a stimulus in each cycle in which ``valid`` is set; ``clear`` resets the fabric.

    A paced fabric sets ``ready`` when it answers, and is sent nothing until then.
    """
    pace = {"ready": In(1)} if is_paced(fabric) else {}
    return wiring.Signature(
        {
            "stimulus": Out(fabric.stimulus_bits),
            "valid": Out(1),
            "clear": Out(1),
            "response": In(fabric.response_bits),
            **pace,
        }
    )


def paced_ports(fabric: Fabric) -> dict[str, wiring.Member]:
    """Return the ports of a paced fabric's component.

    ``valid`` is a pulse of one cycle, and ``stimulus`` is then held until ``ready``. That is a
    pulse at least one cycle later, in which ``response`` is right. From the next cycle on the
    component is idle. Only then is it sent ``valid``, a write to ``config``, or a pulse of
    ``clear``, which resets its state and keeps its configuration. An idle one's clock may stop.
    """
    return {
        "config": In(config_port(fabric)),
        "stimulus": In(fabric.stimulus_bits),
        "valid": In(1),
        "clear": In(1),
        "ready": Out(1),
        "response": Out(fabric.response_bits),
    }


class Mount(wiring.Component):
    """A response comes ``latency`` cycles after its stimulus, and the fabric's clock then ticks.

    A combinational component that has the method ``add_stages`` is cut into a pipeline, so that
    its depth does not limit the clock. One that has ``config_memory`` may return a memory of bytes
    that it reads in place of ``config``, and which synthesis can put into lookup tables' RAM.
    """

    def __init__(
        self, fabric: Fabric, component: wiring.Component, stage_depth: int | None
    ) -> None:
        self._fabric, self._component = fabric, component
        self.latency = 1
        if stage_depth and not fabric.sequential and hasattr(component, "add_stages"):
            self.latency += component.add_stages(stage_depth)
        self._memory = component.config_memory() if hasattr(component, "config_memory") else None
        super().__init__({"config": In(config_port(fabric)), "vectors": In(vector_port(fabric))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        component, applied = self._component, Signal()
        held = [
            Signal(8, name=f"config{address}", reset_less=True)
            for address in range(whole_bytes(self._fabric.config_layout.size))
        ]
        for address, byte in enumerate(held):
            with m.If(self.config.en & (self.config.addr == address)):
                m.d.sync += byte.eq(self.config.data)
        if self._memory is not None:
            m.submodules.memory = self._memory
            write = self._memory.write_port()
            m.d.comb += [
                getattr(write, n).eq(getattr(self.config, n)) for n in ("addr", "data", "en")
            ]
        stimulus = Signal(self._fabric.stimulus_bits, reset_less=True)
        m.d.sync += [stimulus.eq(self.vectors.stimulus), applied.eq(self.vectors.valid)]
        m.d.comb += [
            Value.cast(component.config).eq(Cat(held)),
            Value.cast(component.stimulus).eq(stimulus),
            self.vectors.response.eq(component.response),
        ]
        if self._fabric.sequential:
            component = ResetInserter(self.vectors.clear)(EnableInserter(applied)(component))
        m.submodules.fabric = component
        return m


class PacedMount(wiring.Component):
    """A paced fabric holds its own configuration, so only its stimulus needs a register."""

    latency = 1

    def __init__(self, fabric: Fabric, component: wiring.Component) -> None:
        self._component = component
        super().__init__({"config": In(config_port(fabric)), "vectors": In(vector_port(fabric))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.fabric = component = self._component
        vectors = self.vectors
        wiring.connect(m, wiring.flipped(self.config), component.config)
        m.d.sync += [component.valid.eq(vectors.valid), component.clear.eq(vectors.clear)]
        m.d.comb += [vectors.ready.eq(component.ready), vectors.response.eq(component.response)]
        with m.If(vectors.valid):
            m.d.sync += Value.cast(component.stimulus).eq(vectors.stimulus)
        return m
