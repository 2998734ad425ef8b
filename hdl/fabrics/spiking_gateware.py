"""The spiking core as a paced component: it ticks, swaps words of its state, and clears them."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring

from ..link.mount import paced_ports
from .spiking import SpikingCore
from .spiking_tick import Ticker


class SpikingGateware(wiring.Component):
    """Block RAM is cleared a word a cycle, so the vector after a ``clear`` may have to wait."""

    def __init__(self, core: SpikingCore) -> None:
        self._core = core
        super().__init__(paced_ports(core))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core = self._core
        m.submodules.ticker = ticker = Ticker(core)
        wiring.connect(m, wiring.flipped(self.config), ticker.config)
        lengths = [words.shape.length for _, words in core.state_layout]
        part, index = Signal(range(len(lengths))), Signal(range(max(lengths)))
        ticking, swapping, wiping = Signal(), Signal(), Signal()
        old, swapped = Signal(core.word_bits), Signal()
        m.d.comb += ticker.spikes.eq(self.stimulus)
        m.d.comb += self.response.eq(Mux(swapped, old, ticker.outcome))
        m.d.sync += [self.ready.eq(swapping | ticker.done), swapped.eq(swapping)]

        for number, (port, length) in enumerate(zip(ticker.word_ports, lengths, strict=True)):
            chosen = swapping & (part == number)
            m.d.comb += [port.open.eq(~ticking), port.index.eq(index)]
            m.d.comb += [port.new.eq(Mux(wiping, 0, self.stimulus)), port.write.eq(wiping | chosen)]
            with m.If(chosen):
                m.d.sync += [old.eq(port.old), index.eq(index + 1)]
                with m.If(index == length - 1):
                    m.d.sync += [index.eq(0), part.eq((number + 1) % len(lengths))]

        was_asked, was_cleared = Signal(), Signal()
        asked, cleared = self.valid | was_asked, self.clear | was_cleared
        m.d.sync += [was_asked.eq(asked), was_cleared.eq(cleared), swapping.eq(0)]
        with m.If(wiping):
            # Every part is wiped at once, and a clear that comes now has nothing to add.
            m.d.sync += [index.eq(index + 1), was_cleared.eq(0)]
            with m.If(index == max(lengths) - 1):
                m.d.sync += [index.eq(0), wiping.eq(0)]
        with m.Elif(ticking):
            m.d.sync += ticking.eq(~ticker.done)
        with m.Elif(cleared & ~swapping):
            m.d.sync += [wiping.eq(1), Cat(part, index).eq(0), was_cleared.eq(0)]
        with m.Elif(asked & self.stimulus[-1]):
            m.d.sync += [swapping.eq(1), was_asked.eq(0)]
        with m.Elif(asked):
            m.d.comb += ticker.start.eq(1)
            m.d.sync += [ticking.eq(1), Cat(part, index).eq(0), was_asked.eq(0)]
        return m
