"""The arithmetic of a spiking neuron and its synapses, for the gateware and for exported Verilog.

A number is whatever its ``Logic`` builds from: an Amaranth value, or a Verilog expression. None
has a fixed width, so nothing wraps.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from .spiking import OLDEST, SpikingCore

Number = Any


class Logic(Protocol):
    def choose(self, condition: Number, then: Number, otherwise: Number) -> Number: ...

    def name(self, name: str, value: Number) -> Number:
        """Return the value as a wire."""


class Outcome(NamedTuple):
    potential: Number
    rest: Number
    fired: Number


def _clamped(logic: Logic, value: Number, least: Number, most: Number) -> Number:
    return logic.choose(value > most, most, logic.choose(value < least, least, value))


def charge(
    logic: Logic, core: SpikingCore, neuron: Any, potential: Number, drive: Number
) -> Number:
    """Return the potential with the bias and the events' weights."""
    total = logic.name("total", potential + neuron.bias + drive)
    least = logic.choose(neuron.negative, -1 - core.highest_potential, 0)
    return _clamped(logic, total, least, core.highest_potential)


def decay_loss(core: SpikingCore, neuron: Any, charged: Number) -> Number:
    return charged * neuron.decay >> core.decay_bits


def settle(logic: Logic, neuron: Any, state: Any, charged: Number, loss: Number) -> Outcome:
    """Return what follows ``state``, for a neuron that was charged so far."""
    choose = logic.choose
    resting = logic.name("resting", state.rest > 0)
    excess = logic.name("excess", charged - neuron.threshold)
    fires = logic.name("fires", choose(resting, False, excess >= 0))
    reset = choose(neuron.subtract, excess, 0)
    leaked = _towards_zero(logic, logic.name("decayed", charged - loss), neuron.leak)
    return Outcome(
        potential=choose(resting, state.potential, choose(fires, reset, leaked)),
        rest=choose(resting, state.rest - 1, choose(fires, neuron.refractory, 0)),
        fired=fires,
    )


def _towards_zero(logic: Logic, value: Number, step: Number) -> Number:
    if isinstance(step, int) and step == 0:
        return value
    lower, higher = logic.name("lower", value - step), logic.name("higher", value + step)
    return logic.choose(lower >= 0, lower, logic.choose(higher < 0, higher, 0))


def older(logic: Logic, age: Number) -> Number:
    return logic.choose(age >= OLDEST, 0, logic.choose(age > 0, age + 1, 0))


def change_at(logic: Logic, steps: Sequence[Number], stretch: Number, age: Number) -> Number:
    """Return the step of an STDP window that an age selects, or 0."""
    place, change = logic.name("step", age - 1 >> stretch), 0
    for number, step in reversed(list(enumerate(steps))):
        change = logic.choose(place == number, step, change)
    return change


def learn(logic: Logic, core: SpikingCore, weight: Number, rise: Number, fall: Number) -> Number:
    return _clamped(logic, logic.name("moved", weight + rise - fall), 0, core.largest_weight)
