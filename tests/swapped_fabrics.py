"""Two small swappable fabrics, one of them paced, and plain Python that says what they do.

Each vector adds its stimulus, and the configuration's byte that this selects, to one word of the
state, and turns the words round. So a lost word, byte or vector shows in later responses.
"""

from dataclasses import dataclass

import numpy as np
from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out
from support import need_tool

from evohw.hdl.link.mount import paced_ports
from evohw.hdl.link.top import LinkParams
from evohw.host.virtual.cable import SimulatedCable
from evohw.host.virtual.chip import Faults, VirtualChip

WORDS = 3
# A paced mixer takes very long over this one stimulus.
SLOW_STIMULUS, SLOW_CYCLES = 0x1234, 100_000


@dataclass(frozen=True)
class Mixer:
    config_bytes: int
    word_bits: int
    paced: bool

    kind = "mixer"
    sequential = True
    state_words = WORDS
    stimulus_bits = property(lambda self: self.word_bits + 1)
    response_bits = property(lambda self: self.word_bits + 2)
    config_layout = property(lambda self: data.ArrayLayout(8, self.config_bytes))

    def component(self):
        return _PacedMixer(self) if self.paced else _PlainMixer(self)


# The first has ports of over 64 bits, and more configuration than the buffers below hold.
PACED, PLAIN = Mixer(4096, 70, paced=True), Mixer(4, 9, paced=False)
PARAMS = LinkParams(board="ulx3s", clock_hz=12_000_000, request_buffer=2048, reply_buffer=2048)


def cable_to_mixer(fabric=PACED, latency_s=0.0, **faults):
    need_tool("verilator")
    return SimulatedCable(VirtualChip(fabric, PARAMS, Faults(**faults)), latency_s=latency_s)


def mixer_stimuli(fabric, seed, *shape):
    bits = np.random.default_rng(seed).integers(0, 2, (*shape, fabric.stimulus_bits), np.uint8)
    bits[..., -1] = 0
    return np.packbits(bits, axis=-1, bitorder="little")


def mixer_configs(fabric, count):
    """Those of a paced mixer have about half their bytes in common."""
    rng, shape = np.random.default_rng(count), (count, fabric.config_bytes)
    first, changes = rng.integers(0, 256, shape[1], np.uint8), rng.integers(1, 256, shape, np.uint8)
    return first ^ changes * (rng.random(shape) < (0.25 if fabric.paced else 1))


def _mix(m, ports, byte):
    words = [Signal(len(ports.stimulus) - 1, name=f"word{n}") for n in range(WORDS)]
    pointer, value, swap = Signal(range(WORDS)), ports.stimulus[:-1], ports.stimulus[-1]
    total = (words[0] + value + byte)[: len(value)]
    chosen = Cat(words).word_select(pointer, len(value))
    # The bits above a word are not 0, so that a host which keeps them is found out.
    m.d.comb += ports.response.eq(Cat(Mux(swap, chosen, total), 1, 1))
    return Cat(words, pointer), [
        pointer.eq(Mux(swap & (pointer != WORDS - 1), pointer + 1, 0)),
        *(
            word.eq(Mux(swap, Mux(pointer == n, value, word), turned))
            for n, (word, turned) in enumerate(zip(words, [*words[1:], total], strict=True))
        ),
    ]


class _PlainMixer(wiring.Component):
    def __init__(self, fabric):
        self._address_bits = fabric.config_bytes.bit_length() - 1
        ports = In(fabric.config_layout), In(fabric.stimulus_bits), Out(fabric.response_bits)
        super().__init__(dict(zip(("config", "stimulus", "response"), ports, strict=True)))

    def elaborate(self, platform):
        m = Module()
        m.d.sync += _mix(m, self, self.config[self.stimulus[: self._address_bits]])[1]
        return m


class _PacedMixer(wiring.Component):
    """Its response is wrong but when ready, and it hangs if it is disturbed while it works."""

    def __init__(self, fabric):
        self._fabric = fabric
        super().__init__(paced_ports(fabric))

    def elaborate(self, platform):
        m = Module()
        m.submodules.table = table = memory.Memory(
            shape=8, depth=self._fabric.config_bytes, init=[255]
        )
        write, read = table.write_port(), table.read_port()
        m.d.comb += [getattr(write, n).eq(getattr(self.config, n)) for n in ("addr", "data", "en")]
        m.d.comb += read.addr.eq(self.stimulus)
        left, hung = Signal(range(SLOW_CYCLES + 1)), Signal()
        m.d.comb += self.ready.eq((left == 1) & ~hung)
        state, changes = _mix(m, self, read.data)
        with m.If(self.ready):
            m.d.sync += changes
        with m.Else():
            m.d.comb += self.response.eq(5)
        with m.If(left != 0):
            m.d.sync += [left.eq(left - 1), hung.eq(hung | self.valid | self.clear | write.en)]
        with m.Elif(self.valid):
            m.d.sync += left.eq(
                Mux(self.stimulus == SLOW_STIMULUS, SLOW_CYCLES, 1 + self.stimulus[:2])
            )
        with m.If(self.clear):
            m.d.sync += state.eq(0)
        return m


def mixer_responses(fabric, config, stimuli):
    """Return (vectors, response bytes) from reset, for stimuli that do not swap."""
    words, shown = [0] * WORDS, b""
    for stimulus in stimuli:
        value = int.from_bytes(stimulus, "little")
        total = (words[0] + value + int(config[value % len(config)])) % (1 << fabric.word_bits)
        words = [*words[1:], total]
        shown += (3 << fabric.word_bits | total).to_bytes(-(-fabric.response_bits // 8), "little")
    return np.frombuffer(shown, np.uint8).reshape(len(stimuli), -(-fabric.response_bits // 8))
