"""Holds the test vectors, plays them to the fabric, and counts the wrong bits."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..fabrics import Fabric
from .commands import row_bytes, score_bits, whole_bytes
from .mount import vector_port
from .ram import block_ram


def _count_ones(bits: Value) -> Value:
    half = len(bits) // 2
    return _count_ones(bits[:half]) + _count_ones(bits[half:]) if half else bits


class _Player(wiring.Component):
    """``start`` plays vectors 0 to ``last``, and abandons any earlier run.

    ``responses`` shows each answer for a cycle, and ``busy`` follows ``start`` until the last.
    ``store`` writes byte ``lane`` of vector ``row``.
    """

    def __init__(self, fabric: Fabric, vectors: int) -> None:
        self._fabric, self._depth = fabric, vectors
        store = {
            "row": Out(range(vectors)),
            "lane": Out(range(row_bytes(fabric, scored=True))),
            "data": Out(8),
            "en": Out(1),
        }
        super().__init__(
            {
                "store": In(wiring.Signature(store)),
                "last": In(range(vectors)),
                "start": In(1),
                "from_reset": In(1),
                "play": In(1),
                "busy": Out(1),
                "errors": Out(score_bits(fabric, vectors)),
                "responses": Out(stream.Signature(fabric.response_bits, always_ready=True)),
                "vectors": Out(vector_port(fabric)),
            }
        )

    def _table(self, m: Module, first_lane: int, bits: int, row: Value) -> Value:
        """Return one field of the vector that ``row`` named a cycle ago."""
        parts = []
        for lane, bit in enumerate(range(0, bits, 8), first_lane):
            table = block_ram(min(8, bits - bit), self._depth)
            m.submodules[f"lane{lane}"] = table
            write, read = table.write_port(), table.read_port()
            m.d.comb += [
                write.addr.eq(self.store.row),
                write.data.eq(self.store.data),
                write.en.eq(self.store.en & (self.store.lane == lane)),
                read.addr.eq(row),
            ]
            parts.append(read.data)
        return Cat(parts)


class Scorer(_Player):
    """Plays a vector in each cycle in which ``play`` is set.

    ``errors`` only rises, and is final once ``busy`` has fallen.
    """

    def __init__(self, fabric: Fabric, vectors: int, latency: int) -> None:
        self._latency = latency
        super().__init__(fabric, vectors)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        fabric, playing = self._fabric, Signal()
        played, judged = Signal(range(self._depth)), Signal(range(self._depth))
        stimulus_bytes, response_bytes = map(
            whole_bytes, (fabric.stimulus_bits, fabric.response_bits)
        )
        stimulus = self._table(m, 0, fabric.stimulus_bits, played)
        expected = self._table(m, stimulus_bytes, fabric.response_bits, judged)
        care = self._table(m, stimulus_bytes + response_bytes, fabric.response_bits, judged)

        # A vector is read, passes the mount, and has its response held, compared and added.
        in_flight = Signal(self._latency + 3)
        issued = playing & self.play
        answering, answered, compared = in_flight[-3:]
        wrong = Signal(fabric.response_bits, reset_less=True)
        m.d.comb += [
            self.vectors.stimulus.eq(stimulus),
            self.vectors.valid.eq(in_flight[0] & ~self.start),
            self.vectors.clear.eq(self.start & self.from_reset),
            self.responses.valid.eq(answered),
            self.busy.eq(playing | in_flight.any()),
        ]
        m.d.sync += [
            in_flight.eq(Cat(issued, in_flight)),
            wrong.eq((self.responses.payload ^ expected) & care),
        ]
        with m.If(issued):
            m.d.sync += [played.eq(played + 1), playing.eq(played != self.last)]
        with m.If(answering):
            m.d.sync += [self.responses.payload.eq(self.vectors.response), judged.eq(judged + 1)]
        with m.If(compared):
            m.d.sync += self.errors.eq(self.errors + _count_ones(wrong))
        with m.If(self.start):
            m.d.sync += [playing.eq(1), played.eq(0), judged.eq(0)]
            m.d.sync += [in_flight.eq(0), self.errors.eq(0)]
        return m


class PacedPlayer(_Player):
    """Plays a vector for each pulse of ``play``, which must wait for the answer to the last.

    It keeps no score: a paced fabric needs the block RAM that the targets would take.
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        played, playing, read = Signal(range(self._depth)), Signal(), Signal()
        # A vector that a host abandons still runs its course.
        awaited = Signal(reset_less=True)
        m.d.sync += awaited.eq(read | awaited & ~self.vectors.ready)
        m.d.comb += [
            self.vectors.stimulus.eq(self._table(m, 0, self._fabric.stimulus_bits, played)),
            self.vectors.valid.eq(read),
            self.vectors.clear.eq(self.start & self.from_reset),
            self.busy.eq(playing | read | awaited),
        ]
        m.d.sync += [read.eq(playing & self.play), self.responses.valid.eq(self.vectors.ready)]
        with m.If(playing & self.play):
            m.d.sync += [played.eq(played + 1), playing.eq(played != self.last)]
        with m.If(self.vectors.ready):
            m.d.sync += self.responses.payload.eq(self.vectors.response)
        with m.If(self.start):
            m.d.sync += [playing.eq(1), played.eq(0)]
        return m
