"""Spike-timing-dependent plasticity in the spiking core."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..link.mount import config_port
from .spiking import GROUP, WINDOW_STEPS, SpikingCore
from .spiking_neurons import news_layout
from .spiking_queue import visit_layout
from .spiking_rules import change_at, learn, older
from .spiking_storage import StateMemory, Wires, config_registers, delayed, word_port
from .spiking_weights import lanes, learnt_layout, row_layout


class Plasticity(wiring.Component):
    """Keeps the sources' ages, and what each weight has learnt.

    ``start`` makes every source older, one a cycle, until ``aged``. Then each that is ``taken``
    gets age 1. Once a group's ``news`` is in, a learning walk changes its weights, until ``done``.
    That must visit ``everyone`` if a neuron fired; otherwise the events are enough.
    """

    def __init__(self, core: SpikingCore) -> None:
        self._core = core
        super().__init__(
            {
                "config": In(config_port(core)),
                "age_words": In(word_port(core, "ages")),
                "learnt_words": In(word_port(core, "learnt")),
                "start": In(1),
                "aged": Out(1),
                "taken": In(1),
                "source": In(range(core.sources)),
                "news": In(news_layout(core)),
                "lane": In(range(GROUP)),
                "everyone": Out(1),
                "visit": In(visit_layout(core)),
                "configured": In(row_layout(core)),
                "learnt": Out(learnt_layout(core)),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, visit, wires = self._core, self.visit, Wires(m)
        window = config_registers(m, core, "plasticity", self.config)

        def change(side: str, age: Any) -> Any:
            steps = [window[side][step].change for step in range(WINDOW_STEPS)]
            return change_at(wires, steps, window.stretch, age)

        fired, falls = Signal(lanes(core)), Signal(learnt_layout(core))
        for unit, news in enumerate(delayed(m, self.news)):
            lane = unit if len(self.news) > 1 else delayed(m, self.lane)
            with m.If(news.valid):
                m.d.sync += [fired.bit_select(lane, 1).eq(news.fired)]
                m.d.sync += falls[lane].eq(change("fall", news.age))
        m.d.comb += [
            self.everyone.eq(fired.any()),
            self.done.eq(delayed(m, visit.end & visit.learning, 2)),
        ]
        with m.If(self.done):
            m.d.sync += [fired.eq(0), falls.eq(0)]

        age, store = self._ages(m), StateMemory(m, core, "learnt")
        m.d.comb += [store.read.addr.eq(visit.word), self.learnt.eq(store.read.data)]
        rise, taken = delayed(m, change("rise", age)), delayed(m, age == 1)
        configured, learnt = delayed(m, self.configured), delayed(m, self.learnt)
        changed = [learnt[lane] for lane in range(GROUP)]
        for lane, spiked in enumerate(fired):
            first = configured[lane].weight
            gain, loss = Mux(spiked, rise, 0), Mux(taken, falls[lane], 0)
            weight = learn(wires, core, first[:-1] ^ learnt[lane], gain, loss)
            changed[lane] = Mux(first > 0, weight ^ first, learnt[lane])[: core.weight_bits - 1]
        m.d.comb += [
            store.write.addr.eq(delayed(m, visit.word, 2)),
            store.write.data.eq(Cat(changed)),
            store.write.en.eq(delayed(m, visit.valid & visit.learning, 2)),
        ]
        store.share(self.learnt_words)
        return m

    def _ages(self, m: Module) -> Any:
        """Return the age of the source that was visited a cycle ago."""
        core, ages = self._core, StateMemory(m, self._core, "ages")
        source, sweeping = Signal(range(core.sources)), Signal()
        last = sweeping & (source == core.sources - 1)
        m.d.sync += [sweeping.eq(self.start | sweeping & ~last), self.aged.eq(last)]
        m.d.sync += source.eq(Mux(sweeping, source + 1, 0))
        m.d.comb += ages.read.addr.eq(Mux(sweeping, source, self.visit.source))
        swept = delayed(m, sweeping)
        m.d.comb += [
            ages.write.addr.eq(Mux(swept, delayed(m, source), self.source)),
            ages.write.data.eq(Mux(swept, older(Wires(m), ages.read.data), 1)),
            ages.write.en.eq(swept | self.taken),
        ]
        ages.share(self.age_words)
        return ages.read.data
