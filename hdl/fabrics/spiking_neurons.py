"""The spiking core's neurons: all at once in registers, or in turn from block RAM."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..link.mount import config_port
from .spiking import AGE_BITS, GROUP, NEURON_BITS, SpikingCore
from .spiking_rules import charge, decay_loss, older, settle
from .spiking_storage import (
    StateMemory,
    Wires,
    config_memory,
    config_registers,
    delayed,
    word_port,
)
from .spiking_weights import lanes, sums_layout

_LATENCY = 2
# What STDP needs of a neuron. The age has grown, but does not yet show this tick's spike.
NEWS = data.StructLayout({"valid": 1, "fired": 1, "age": AGE_BITS})


def is_parallel(core: SpikingCore) -> bool:
    """Tell whether each neuron has logic of its own. More than a group outgrow an iCE40."""
    return core.groups == 1


def news_layout(core: SpikingCore) -> data.ArrayLayout:
    return data.ArrayLayout(NEWS, lanes(core) if is_parallel(core) else 1)


def settings_bits(core: SpikingCore) -> int:
    return sum(field.width for name, field in core.neuron_layout if name != "_")


class _Neurons(wiring.Component):
    """Each ``summed`` updates the next group. ``news`` tells of its neurons from ``lane`` on.

    ``group_done`` and ``all_done`` are set in the cycle before ``fired`` shows the last of them.
    """

    def __init__(self, core: SpikingCore) -> None:
        self._core = core
        super().__init__(
            {
                "config": In(config_port(core)),
                "words": In(word_port(core, "neurons")),
                "sums": In(sums_layout(core)),
                "summed": In(1),
                "fired": Out(core.neurons),
                "news": Out(news_layout(core)),
                "lane": Out(range(GROUP)),
                "group_done": Out(1),
                "all_done": Out(1),
            }
        )

    def _update(
        self, m: Module, unit: int, neuron: Any, state: Any, drive: Value, carry: Callable[..., Any]
    ) -> Any:
        """Return the next state, two cycles later. ``carry`` keeps the inputs in step with it."""
        core, wires = self._core, Wires(m)
        potential = core.neuron_state_layout["potential"].shape
        charged = delayed(m, charge(wires, core, neuron, state.potential, drive), shape=potential)
        neuron = carry(m, neuron)
        loss = delayed(m, decay_loss(core, neuron, charged), shape=potential)
        neuron, state = carry(m, neuron), carry(m, state, _LATENCY)
        outcome = settle(wires, neuron, state, delayed(m, charged), loss)
        following, news = Signal(core.neuron_state_layout), self.news[unit]
        m.d.comb += [following[name].eq(value) for name, value in outcome._asdict().items()]
        if core.stdp:
            m.d.comb += [news.fired.eq(outcome.fired), news.age.eq(older(wires, state.age))]
            m.d.comb += following.age.eq(Mux(outcome.fired, 1, news.age))
        return following


class ParallelNeurons(_Neurons):
    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, words = self._core, self.words
        settings = config_registers(m, core, "neurons", self.config)
        states = Signal(core.state_layout["neurons"].shape)
        updating = delayed(m, self.summed, _LATENCY)
        m.d.comb += [self.group_done.eq(updating), self.all_done.eq(updating)]
        for unit in range(core.neurons):
            state = states[unit]
            following = self._update(
                m, unit, settings[unit], state, self.sums[unit], lambda m, steady, *_: steady
            )
            with m.If(updating):
                m.d.sync += state.eq(following)
            with m.Elif(words.write & (words.index == unit)):
                m.d.sync += state.eq(words.new)
            with m.If(words.index == unit):
                m.d.comb += words.old.eq(state)
            m.d.comb += [self.fired[unit].eq(state.fired), self.news[unit].valid.eq(updating)]
        return m


class SerialNeurons(_Neurons):
    """Takes a neuron a cycle, so one ``summed`` must be a group's worth of cycles after another."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core = self._core
        settings = config_memory(
            m, core, "neurons", self.config, bits=NEURON_BITS, kept=settings_bits(core)
        )
        states = StateMemory(m, core, "neurons")
        index, waiting = Signal(range(core.neurons)), Signal.like(self.sums)
        reading = self.summed | (index % GROUP != 0)
        with m.If(reading):
            m.d.sync += index.eq(Mux(index == core.neurons - 1, 0, index + 1))
        m.d.sync += waiting.eq(Mux(self.summed, self.sums, waiting.as_value() >> len(waiting[0])))

        neuron, state = Signal(core.neuron_layout), core.neuron_state_layout(states.read.data)
        following = self._update(m, 0, neuron, state, waiting[0], delayed)
        writing, written = (delayed(m, value, _LATENCY + 1) for value in (reading, index))
        write = states.write
        m.d.comb += [
            settings.addr.eq(index),
            states.read.addr.eq(index),
            neuron.eq(settings.data),
            write.addr.eq(written),
            write.data.eq(following),
            write.en.eq(writing),
            self.news[0].valid.eq(writing),
            self.lane.eq(written),
            self.all_done.eq(writing & (written == core.neurons - 1)),
            self.group_done.eq(self.all_done | writing & (self.lane == GROUP - 1)),
        ]
        states.share(self.words)
        # The arbiter and the response need all of these bits at once, so they are also registers.
        chosen = Wires(m).name("chosen", Cat(write.addr == at for at in range(core.neurons)))
        fired = core.neuron_state_layout(write.data).fired
        with m.If(write.en):
            m.d.sync += self.fired.eq(self.fired & ~chosen | Mux(fired, chosen, 0))
        return m
