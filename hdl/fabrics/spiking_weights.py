"""The spiking core's weights in block RAM, and their sums over a tick's events."""

from typing import Any

from amaranth import Module, Mux, Shape, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..link.mount import config_port
from .spiking import GROUP, SpikingCore
from .spiking_queue import queue_room, visit_layout
from .spiking_storage import config_memory, delayed


def lanes(core: SpikingCore) -> int:
    """Return how many neurons a group has at most."""
    return min(GROUP, core.neurons)


def sums_layout(core: SpikingCore) -> data.ArrayLayout:
    """Wide enough for a full queue at the largest weight of either sign."""
    events = queue_room(core)
    reach = range(events * core.least_weight, events * core.largest_weight + 1)
    return data.ArrayLayout(Shape.cast(reach), lanes(core))


def row_layout(core: SpikingCore) -> data.ArrayLayout:
    return data.ArrayLayout(core.synapse_layout, GROUP)


def learnt_layout(core: SpikingCore) -> data.ArrayLayout:
    return data.ArrayLayout(core.weight_bits - 1, GROUP)


class WeightStore(wiring.Component):
    """A cycle after a visit, ``configured`` is its word, and ``learnt`` must be so too.

    A cycle after the end of a walk that is not learning, ``summed`` says that ``sums`` are in.
    """

    def __init__(self, core: SpikingCore) -> None:
        self._core = core
        super().__init__(
            {
                "config": In(config_port(core)),
                "visit": In(visit_layout(core)),
                "configured": Out(row_layout(core)),
                "learnt": In(learnt_layout(core)),
                "sums": Out(sums_layout(core)),
                "summed": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, visit = self._core, self.visit
        row = config_memory(m, core, "weights", self.config, bits=row_layout(core).size)
        m.d.comb += [row.addr.eq(visit.word), self.configured.eq(row.data)]
        weights = [self.configured[lane].weight for lane in range(lanes(core))]
        if core.masks:
            signs = config_memory(m, core, "inhibitory", self.config, bits=8)
            m.d.comb += signs.addr.eq(visit.source[3:])
            inhibitory = Signal()
            m.d.comb += inhibitory.eq(signs.data.bit_select(delayed(m, visit.source[:3]), 1))
            weights = [Mux(mask, Mux(inhibitory, -1, 1), 0) for mask in weights]
        elif core.stdp:
            weights = [Mux(w > 0, w ^ self.learnt[lane], w) for lane, w in enumerate(weights)]

        adding = delayed(m, visit.valid & ~visit.learning)
        m.d.comb += self.summed.eq(delayed(m, visit.end & ~visit.learning))
        with m.If(self.summed):
            m.d.sync += self.sums.eq(0)
        with m.Elif(adding):
            m.d.sync += [self.sums[at].eq(self.sums[at] + w) for at, w in enumerate(weights)]
        return m
