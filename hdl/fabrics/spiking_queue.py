"""Spikes as address events: a round-robin arbiter, its queue, and the walks along that."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..link.ram import block_ram
from .spiking import SpikingCore
from .spiking_storage import Wires, delayed, word_port

# The arbiter looks at 16 sources at a time, so its depth does not grow with the core.
_BLOCK_BITS = 4


def queue_room(core: SpikingCore) -> int:
    return core.queue if core.can_overflow else core.sources


class EventQueue(wiring.Component):
    """After ``start`` it serves one source a cycle; ``asking`` must hold until ``done``.

    ``taken`` is set as the event of ``source`` enters the queue. ``event`` is the address that
    stood at ``place`` a cycle ago: reading removes nothing, as each group needs every event.
    """

    def __init__(self, core: SpikingCore) -> None:
        self._core, sources = core, range(core.sources)
        ports = {
            "start": In(1),
            "asking": In(core.sources),
            "done": Out(1),
            "taken": Out(1),
            "source": Out(sources),
            "length": Out(range(queue_room(core) + 1)),
            "dropped": Out(core.tick_layout["dropped"].width),
            "place": In(range(queue_room(core))),
            "event": Out(sources),
        }
        super().__init__(
            ports | ({"turn": In(word_port(core, "turn"))} if core.can_overflow else {})
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, turn = self._core, Signal(range(self._core.sources))
        served = self._arbitrate(m, Mux(turn < core.sources, turn, 0))
        m.submodules.events = events = block_ram(len(self.source), queue_room(core))
        write, read = events.write_port(), events.read_port()
        full = (self.length == core.queue) & core.can_overflow
        m.d.comb += [self.taken.eq(served & ~full), read.addr.eq(self.place)]
        m.d.comb += [write.addr.eq(self.length), write.data.eq(self.source)]
        m.d.comb += [write.en.eq(self.taken), self.event.eq(read.data)]
        with m.If(self.start):
            m.d.sync += [self.length.eq(0), self.dropped.eq(0)]
        with m.Elif(self.taken):
            m.d.sync += self.length.eq(self.length + 1)
        if core.can_overflow:
            with m.If(served & full):
                m.d.sync += self.dropped.eq(self.dropped + 1)
                with m.If(self.dropped == 0):
                    m.d.sync += turn.eq(self.source)
            with m.If(self.turn.write):
                m.d.sync += turn.eq(self.turn.new)
            m.d.comb += self.turn.old.eq(turn)
        return m

    def _arbitrate(self, m: Module, first: Value) -> Value:
        """Drive ``source`` and ``done``, and return whether that source asks."""
        core = self._core
        bits = min(_BLOCK_BITS, ceil_log2(core.sources))
        blocks = -(-core.sources >> bits)
        # The first block is seen twice: from the turn on, and at the end up to the turn.
        looks = blocks + core.can_overflow
        busy, left, offset = Signal(), Signal(range(looks + 1)), Signal(bits)
        pending, block, upcoming = Signal(1 << bits), Signal(range(blocks)), Signal(range(blocks))
        others = Wires(m).name("others", pending & (pending - 1)[: len(pending)])
        seen = self.asking.word_select(upcoming, len(pending))
        if core.can_overflow:
            onwards = Cat(offset <= place for place in range(len(pending)))
            seen = Mux(left == looks, seen & onwards, Mux(left == 1, seen & ~onwards, seen))

        m.d.comb += self.source.eq(Cat(_lowest(pending), block))
        m.d.sync += pending.eq(others)
        with m.If(self.start):
            m.d.sync += [busy.eq(1), left.eq(looks), Cat(offset, upcoming).eq(first)]
        with m.Elif(busy & (others == 0)):
            with m.If(left == 0):
                m.d.comb += self.done.eq(1)
                m.d.sync += busy.eq(0)
            with m.Else():
                m.d.sync += [pending.eq(seen), block.eq(upcoming), left.eq(left - 1)]
                m.d.sync += upcoming.eq(Mux(upcoming == blocks - 1, 0, upcoming + 1))
        return pending.any()


def _lowest(bits: Value) -> Value:
    """Return the place of the lowest 1 among a power of two of bits."""
    if len(bits) == 1:
        return Const(0, 0)
    low, high = bits[: len(bits) // 2], bits[len(bits) // 2 :]
    places = _lowest(low), _lowest(high)
    return Cat(Mux(low.any(), *places)[: len(places[0])], ~low.any())


def visit_layout(core: SpikingCore) -> data.StructLayout:
    """A step of a walk: to the ``word`` of a source's weights for a group, or to its ``end``."""
    word = range(core.sources * core.groups)
    fields = {"valid": 1, "end": 1, "learning": 1, "source": range(core.sources), "word": word}
    return data.StructLayout(fields)


class Walk(wiring.Component):
    """While ``going``, visits a group's weights for each event, or with ``everyone`` each source.

    It then sets ``ending``, though not in its first ``linger`` cycles, and starts again. A
    ``visit`` comes two cycles after the inputs that it follows from.
    """

    def __init__(self, core: SpikingCore, queue: EventQueue) -> None:
        self._core, self._queue = core, queue
        super().__init__(
            {
                "going": In(1),
                "group": In(range(core.groups)),
                "learning": In(1),
                "everyone": In(1),
                "linger": In(3),
                "ending": Out(1),
                "visit": Out(visit_layout(core)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, queue, visit = self._core, self._queue, self.visit
        place = Signal(range(max(core.sources + 1, 1 << len(self.linger))))
        more = Wires(m).name("more", place < Mux(self.everyone, core.sources, queue.length))
        m.d.comb += [
            queue.place.eq(place),
            self.ending.eq(self.going & ~more & (place >= self.linger)),
        ]
        m.d.sync += place.eq(Mux(self.going & ~self.ending, place + 1, 0))
        source = Mux(delayed(m, self.everyone), delayed(m, place), queue.event)
        m.d.sync += [
            visit.valid.eq(delayed(m, self.going & more)),
            visit.end.eq(delayed(m, self.ending)),
            visit.learning.eq(delayed(m, self.learning)),
            visit.source.eq(source),
            visit.word.eq(source * core.groups + delayed(m, self.group)),
        ]
        return m
