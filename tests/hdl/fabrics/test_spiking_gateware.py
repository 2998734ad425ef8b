"""The spiking core at its own ports, in cores of every build."""

import random

import pytest
from amaranth.sim import Simulator
from hypothesis import example, given, settings
from hypothesis import strategies as st
from spiking_cases import as_configs, lively, network, swap
from spiking_reference import ReferenceCore

from evohw.hdl.fabrics.spiking import SpikingCore

CLEAR = "clear"


def drive(core, script, pause=lambda: 0):
    """Play configurations, clears and stimuli. Return each stimulus's response and its cycles."""
    gateware, answers, held = core.component(), [], {}

    async def pulse(context, port):
        context.set(port, 1)
        await context.tick()
        context.set(port, 0)

    async def bench(context):
        for step in script:
            if isinstance(step, bytes):
                for address, byte in enumerate(step):
                    if held.get(address, 0) != byte:
                        context.set(gateware.config.addr, address)
                        context.set(gateware.config.data, byte)
                        await pulse(context, gateware.config.en)
                held.update(enumerate(step))
            elif step == CLEAR:
                await pulse(context, gateware.clear)
            else:
                context.set(gateware.stimulus, step)
                await pulse(context, gateware.valid)
                cycles = 2
                while not context.get(gateware.ready):
                    await context.tick()
                    cycles += 1
                    assert cycles < 2000
                answers.append((context.get(gateware.response), cycles))
                await context.tick()
                context.set(gateware.stimulus, ~step)
            for _ in range(pause()):
                assert not context.get(gateware.ready)
                await context.tick()

    simulator = Simulator(gateware)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return answers


@st.composite
def cores(draw):
    weight_bits = draw(st.integers(1, 8))
    return SpikingCore(
        inputs=draw(st.integers(1, 20)),
        neurons=draw(st.integers(1, 18)),
        weight_bits=weight_bits,
        potential_bits=draw(st.integers(4, 15)),
        decay_bits=draw(st.integers(0, 12)),
        queue=draw(st.integers(0, 20)),
        stdp=weight_bits > 1 and draw(st.booleans()),
    )


@settings(max_examples=3)
@given(cores(), st.integers(0, 99))
@example(SpikingCore(), 0)
@example(SpikingCore(inputs=2, neurons=8, weight_bits=1), 1)
@example(SpikingCore(inputs=1, neurons=1, weight_bits=2, queue=1, stdp=True), 4)
@example(SpikingCore(inputs=20, neurons=17, weight_bits=3, potential_bits=4, queue=3), 2)
@example(SpikingCore(inputs=2, neurons=9, weight_bits=8, potential_bits=15, decay_bits=12), 3)
def test_ticks_swaps_clears_and_downloads_may_come_in_any_order(core, seed):
    draw = random.Random(seed)
    first, second = map(bytes, as_configs(core, [lively(core, seed), lively(core, seed + 1)]))

    def ticks(count):
        return [draw.getrandbits(core.stimulus_bits - 1) for _ in range(count)]

    def swaps(count=core.state_words + 1):
        return [swap(core, word) for word in ticks(count)]

    script = [first, *ticks(5), *swaps(), *ticks(3), *swaps(2), second, *swaps(1), *ticks(3)]
    script += [*swaps(), CLEAR, *swaps(), *ticks(2), CLEAR, CLEAR, first, *ticks(3), *swaps()]
    reference, expected = ReferenceCore(core, first), []
    for step in script:
        if isinstance(step, bytes):
            reference.configure(step)
        elif step == CLEAR:
            reference.clear()
        else:
            expected.append(reference.respond(step))
    answers = drive(core, script, lambda: draw.choice([0, 0, 0, 1, 3]))
    assert [response for response, _ in answers] == expected


@pytest.mark.parametrize("neurons", [8, 24])
def test_a_tick_takes_no_more_cycles_than_its_events_call_for(neurons):
    core, events = SpikingCore(inputs=40, neurons=neurons), [0, 2, 40]
    (silent,) = as_configs(core, [network(core, lambda *_: 0, threshold=1)])
    *ticks, swapped = drive(core, [bytes(silent), *(2**count - 1 for count in events), swap(core)])
    for count, (_, cycles) in zip(events, ticks, strict=True):
        assert cycles <= 16 + core.sources / 16 + count + core.groups * max(8, count + 1)
    assert swapped == (0, 3)


def test_the_arbiter_starts_at_any_turn():
    core = SpikingCore(inputs=40, neurons=1, queue=3)
    (silent,) = as_configs(core, [network(core, lambda *_: 0, threshold=1)])
    turns = [0, 13, 16, 31, 38, 40, 41, 48, 50, 63]
    script = [step for turn in turns for step in (swap(core), swap(core, turn), 2**40 - 1)]
    answers = drive(core, [bytes(silent), *script, swap(core), swap(core)])
    responses = [response for response, _ in answers]
    assert responses[2::3] == [37 << 1] * len(turns)
    assert responses[4::3] == [3, 16, 19, 34, 1, 3, 3, 3, 3, 3]
