"""The registers and memories in which the spiking core's parts keep configuration and state."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..link.commands import whole_bytes
from ..link.ram import block_ram
from .spiking import SpikingCore
from .spiking_rules import Number


class Wires:
    """Builds the rules into a module."""

    def __init__(self, m: Module) -> None:
        self._m = m

    def choose(self, condition: Number, then: Number, otherwise: Number) -> Value:
        return Mux(condition, then, otherwise)

    def name(self, name: str, value: Number) -> Signal:
        wire = Signal.like(value, name=name)
        self._m.d.comb += wire.eq(value)
        return wire


def delayed(m: Module, value: Any, cycles: int = 1, *, shape: Any = None) -> Any:
    """Return a value as it was some cycles ago, in a shape that is known to hold it."""
    for _ in range(cycles):
        register = Signal(value.shape() if shape is None else shape, name="held", reset_less=True)
        m.d.sync += register.eq(value)
        value = register
    return value


def word_port(core: SpikingCore, part: str) -> wiring.Signature:
    """Reaches a part of the state between ticks, while ``open``. ``old`` takes a cycle."""
    words = core.state_layout[part].shape
    bits = words.size // words.length
    return wiring.Signature(
        {
            "open": Out(1),
            "index": Out(range(words.length)),
            "new": Out(bits),
            "write": Out(1),
            "old": In(bits),
        }
    )


class StateMemory:
    """A part of the state in block RAM. Its owner drives the ports, and then calls ``share``."""

    def __init__(self, m: Module, core: SpikingCore, part: str) -> None:
        words = core.state_layout[part].shape
        m.submodules[part] = ram = block_ram(words.size // words.length, words.length)
        self._m, self.read, self.write = m, ram.read_port(), ram.write_port()

    def share(self, port: Any) -> None:
        m, write = self._m, self.write
        m.d.comb += port.old.eq(self.read.data)
        with m.If(port.open):
            m.d.comb += [self.read.addr.eq(port.index), write.addr.eq(port.index)]
            m.d.comb += [write.data.eq(port.new), write.en.eq(port.write)]


def config_registers(m: Module, core: SpikingCore, part: str, config: Any) -> data.View:
    """Return a part of the configuration. Synthesis drops the bits that nothing reads."""
    field = core.config_layout[part]
    held = [Signal(8, name=f"{part}{at}", reset_less=True) for at in range(field.width // 8)]
    for address, byte in enumerate(held, field.offset // 8):
        with m.If(config.en & (config.addr == address)):
            m.d.sync += byte.eq(config.data)
    return field.shape(Cat(held))


def config_memory(
    m: Module, core: SpikingCore, part: str, config: Any, *, bits: int, kept: int | None = None
) -> memory.ReadPort:
    """Hold a part of the configuration as words of ``bits``, of which the lowest are ``kept``."""
    field, lanes = core.config_layout[part], whole_bytes(kept or bits)
    m.submodules[f"{part}_config"] = ram = block_ram(8 * lanes, field.width // bits)
    write, split = ram.write_port(granularity=8), exact_log2(bits // 8)
    place = Wires(m).name("place", config.addr - field.offset // 8)
    inside = config.en & (place >= 0) & (place < field.width // 8)
    m.d.comb += [
        write.addr.eq(place[split:]),
        write.data.eq(config.data.replicate(lanes)),
        write.en.eq(Cat(inside & (place[:split] == lane) for lane in range(lanes))),
    ]
    return ram.read_port()
