"""The dynamic state machine as a paced component. It takes a tick a cycle."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring

from ..link.mount import paced_ports
from .dsm import DIVIDER_BITS, FIELD_BITS, TICK_BITS, Dsm


class DsmGateware(wiring.Component):
    """The RAM's registered output is the word, so block RAM can hold it."""

    def __init__(self, dsm: Dsm) -> None:
        self._dsm = dsm
        super().__init__(paced_ports(dsm))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        dsm, asked = self._dsm, self._dsm.stimulus_layout(self.stimulus)
        state, shown = Signal(dsm.state_layout), Signal(dsm.signals)
        read, divider, clocked = self._configuration(m, shown)

        ticking, has_ticked, elapsed = Signal(), Signal(), Signal(TICK_BITS)
        pulses, word = Signal(dsm.inputs), Mux(has_ticked, read, state.word)
        present, ticks = Cat(pulses, word), asked.ticks[:TICK_BITS]
        widths = [width[:TICK_BITS] for width in asked.widths]
        counts = [
            self.response.word_select(output, FIELD_BITS)[:TICK_BITS]
            for output in range(dsm.outputs)
        ]
        m.d.comb += shown.eq(state.latches & clocked | present & ~clocked)
        m.d.sync += [has_ticked.eq(ticking), state.word.eq(word), self.ready.eq(0)]
        with m.If(ticking):
            m.d.sync += [elapsed.eq(elapsed + 1), state.phase.eq(state.phase + 1)]
            m.d.sync += pulses.eq(pulses & Cat(width != elapsed for width in widths))
            for count, is_high in zip(counts, shown[dsm.inputs :], strict=False):
                with m.If(is_high):
                    m.d.sync += count.eq(count + 1)
            with m.If(state.phase >= divider):
                m.d.sync += [state.phase.eq(0), state.latches.eq(present)]
            with m.If(elapsed == ticks):
                m.d.sync += [ticking.eq(0), self.ready.eq(1)]

        place = Signal(range(dsm.state_words))
        with m.If(self.valid):
            m.d.sync += [self.response.eq(0), place.eq(0), elapsed.eq(1), self.ready.eq(1)]
            m.d.sync += pulses.eq(Cat(width != 0 for width in widths))
            with m.If(~asked.swap & (ticks != 0)):
                m.d.sync += [ticking.eq(1), self.ready.eq(0)]
            for number in range(dsm.state_words):
                part = state.as_value()[FIELD_BITS * number : FIELD_BITS * (number + 1)]
                with m.If(asked.swap & (place == number)):
                    m.d.sync += [self.response.eq(part), part.eq(self.stimulus)]
                    m.d.sync += place.eq((number + 1) % dsm.state_words)
        with m.If(self.clear):
            m.d.sync += [state.eq(0), place.eq(0)]
        return m

    def _configuration(self, m: Module, address: Value) -> tuple[Value, Value, Value]:
        """Return the word at the last cycle's address, the divider, and what is clocked."""
        dsm, config = self._dsm, self.config
        m.submodules.ram = ram = memory.Memory(shape=8, depth=dsm.ram_bytes, init=[])
        write, read = ram.write_port(), ram.read_port()
        slot = Signal(range(8 // dsm.slot_bits))
        m.d.comb += [write.addr.eq(config.addr), write.data.eq(config.data)]
        m.d.comb += write.en.eq(config.en & (config.addr < dsm.ram_bytes))
        m.d.comb += read.addr.eq(address[len(slot) :])
        m.d.sync += slot.eq(address)
        timing = Signal(2 * FIELD_BITS)
        for byte in range(len(timing) // 8):
            with m.If(config.en & (config.addr == dsm.ram_bytes + byte)):
                m.d.sync += timing.word_select(byte, 8).eq(config.data)
        word = read.data.word_select(slot, dsm.slot_bits)[: dsm.bits]
        return word, timing[:DIVIDER_BITS], timing[FIELD_BITS:][: dsm.signals]
