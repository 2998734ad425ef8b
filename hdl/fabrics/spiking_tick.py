"""The spiking core's parts, and the order in which they make a tick."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..link.commands import whole_bytes
from ..link.mount import config_port
from .spiking import GROUP, SpikingCore
from .spiking_neurons import ParallelNeurons, SerialNeurons, is_parallel, settings_bits
from .spiking_queue import EventQueue, Walk, queue_room
from .spiking_stdp import Plasticity
from .spiking_weights import WeightStore, row_layout


def memory_shapes(core: SpikingCore) -> list[tuple[int, int]]:
    """Return the width and the depth of each of the core's memories."""
    shapes = [(row_layout(core).size, core.sources * core.groups)]
    shapes.append((ceil_log2(core.sources), queue_room(core)))
    parts = ["ages", "learnt"] * core.stdp
    if core.masks:
        shapes.append((8, whole_bytes(core.sources)))
    if not is_parallel(core):
        shapes.append((8 * whole_bytes(settings_bits(core)), GROUP * core.groups))
        parts.append("neurons")
    arrays = (core.state_layout[part].shape for part in parts)
    return shapes + [(words.size // words.length, words.length) for words in arrays]


class Ticker(wiring.Component):
    """``spikes`` must hold from ``start`` to ``done``. From the next cycle, ``outcome`` is right.

    ``word_ports`` reach the parts of the state, in their order.
    """

    def __init__(self, core: SpikingCore) -> None:
        self._core, self._queue = core, EventQueue(core)
        self._neurons = (ParallelNeurons if is_parallel(core) else SerialNeurons)(core)
        self._stdp = Plasticity(core) if core.stdp else None
        self.word_ports = [self._neurons.words]
        if core.can_overflow:
            self.word_ports.append(self._queue.turn)
        if self._stdp:
            self.word_ports += [self._stdp.age_words, self._stdp.learnt_words]
        super().__init__(
            {
                "config": In(config_port(core)),
                "start": In(1),
                "spikes": In(core.inputs),
                "done": Out(1),
                "outcome": Out(core.tick_layout),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, queue, neurons, stdp = self._core, self._queue, self._neurons, self._stdp
        m.submodules.queue, m.submodules.neurons = queue, neurons
        m.submodules.walk = walk = Walk(core, queue)
        m.submodules.weights = weights = WeightStore(core)
        for part in filter(None, (neurons, weights, stdp)):
            m.d.comb += [
                getattr(part.config, n).eq(getattr(self.config, n)) for n in ("addr", "data", "en")
            ]
        m.d.comb += [
            queue.asking.eq(Cat(self.spikes, neurons.fired)),
            weights.visit.eq(walk.visit),
            neurons.sums.eq(weights.sums),
            neurons.summed.eq(weights.summed),
            self.outcome.fired.eq(neurons.fired),
            self.outcome.dropped.eq(queue.dropped),
        ]
        if not stdp:
            self._stream(m, walk)
            return m
        m.submodules.stdp = stdp
        m.d.comb += [
            stdp.taken.eq(queue.taken),
            stdp.source.eq(queue.source),
            stdp.news.eq(neurons.news),
            stdp.lane.eq(neurons.lane),
            stdp.visit.eq(walk.visit),
            stdp.configured.eq(weights.configured),
            weights.learnt.eq(stdp.learnt),
        ]
        self._alternate(m, walk, stdp)
        return m

    def _stream(self, m: Module, walk: Walk) -> None:
        """Sum a group's weights while the group before it is updated."""
        m.d.comb += [
            self._queue.start.eq(self.start),
            walk.linger.eq(Mux(walk.group == 0, 0, GROUP - 1)),
            self.done.eq(self._neurons.all_done),
        ]
        with m.If(self._queue.done):
            m.d.sync += [walk.going.eq(1), walk.group.eq(0)]
        with m.If(walk.ending):
            m.d.sync += walk.going.eq(walk.group != self._core.groups - 1)
            m.d.sync += walk.group.eq(walk.group + 1)

    def _alternate(self, m: Module, walk: Walk, stdp: Plasticity) -> None:
        """Let each group learn before the next is summed, so only one group's news is kept."""
        m.d.comb += [stdp.start.eq(self.start), self._queue.start.eq(stdp.aged)]
        m.d.comb += walk.everyone.eq(walk.learning & stdp.everyone)
        # The last neuron's news takes a cycle to come in.
        updated = Signal()
        m.d.sync += updated.eq(self._neurons.group_done)
        with m.If(self._queue.done):
            m.d.sync += [walk.going.eq(1), walk.group.eq(0)]
        with m.If(walk.ending):
            m.d.sync += walk.going.eq(0)
        with m.If(updated):
            m.d.sync += [walk.going.eq(1), walk.learning.eq(1)]
        with m.If(stdp.done):
            m.d.comb += self.done.eq(walk.group == self._core.groups - 1)
            m.d.sync += [walk.going.eq(~self.done), walk.learning.eq(0)]
            m.d.sync += walk.group.eq(walk.group + 1)
