"""The PLA and the dynamic state machine in plain Python, from the words of their manual."""

import numpy as np
from spiking_reference import as_number, as_rows


def bit(number, place):
    return number >> place & 1


def pla_response(pla, config, value):
    response = 0
    for term in range(pla.terms):
        literals = [
            bit(value, at) != is_complement
            for is_complement in (0, 1)
            for at in range(pla.inputs)
            if bit(config, (2 * term + is_complement) * pla.inputs + at)
        ]
        if literals and all(literals):
            response |= (config >> 2 * pla.inputs * pla.terms + pla.outputs * term) % 2**pla.outputs
    return response


def pla_config(pla, terms):
    """``terms`` has the true and complemented inputs, and the outputs, of some terms by number."""
    return sum(
        (true | complement << pla.inputs) << 2 * pla.inputs * term
        | outputs << 2 * pla.inputs * pla.terms + pla.outputs * term
        for term, (true, complement, outputs) in terms.items()
    )


def slot_of(dsm):
    return next(slot for slot in (2, 4, 8) if slot >= dsm.outputs + dsm.internal)


def dsm_config(dsm, words, divider=0, clocked=0):
    ram = sum(int(word) << slot_of(dsm) * address for address, word in enumerate(words))
    return ram | (divider | clocked << 16) << slot_of(dsm) * dsm.depth


def run(dsm, ticks, *widths):
    return sum(width << 16 * line for line, width in enumerate(widths)) | ticks << 16 * dsm.inputs


def swap(dsm, word=0):
    return run(dsm, 1 << 15, word)


class ReferenceMachine:
    def __init__(self, dsm, config):
        self.dsm, self.bits, slot = dsm, dsm.outputs + dsm.internal, slot_of(dsm)
        self.ram = [(config >> slot * at) % 2**self.bits for at in range(dsm.depth)]
        self.divider = (config >> slot * dsm.depth) % 2**13
        self.clocked = config >> slot * dsm.depth + 16
        self.phase = self.word = self.latches = self.place = 0

    def tick(self, pulses):
        """Return what the bits of the word show."""
        present, shown = pulses | self.word << self.dsm.inputs, 0
        for at in range(self.dsm.signals):
            shown += (self.latches if self.clocked >> at & 1 else present) & 1 << at
        self.word, self.phase = self.ram[shown], self.phase + 1
        if self.phase > self.divider:
            self.phase, self.latches = 0, present
        return shown >> self.dsm.inputs

    def respond(self, stimulus):
        *widths, ticks = ((stimulus >> 16 * at) % 4096 for at in range(self.dsm.inputs + 1))
        if stimulus >= swap(self.dsm):
            return self._swap(stimulus % 2**16)
        self.place = 0
        shown = [
            self.tick(sum((now < width) << line for line, width in enumerate(widths)))
            for now in range(ticks)
        ]
        return sum(
            sum(bit(word, at) for word in shown) << 16 * at for at in range(self.dsm.outputs)
        )

    def _swap(self, new):
        state = self.phase | (self.word | self.latches << self.bits) << 13
        words = [(state >> at) % 2**16 for at in range(0, 13 + self.bits + self.dsm.signals, 16)]
        old, words[self.place] = words[self.place], new
        state = sum(word << 16 * at for at, word in enumerate(words))
        self.phase, self.word = state % 2**13, (state >> 13) % 2**self.bits
        self.latches = (state >> 13 + self.bits) % 2**self.dsm.signals
        self.place = (self.place + 1) % len(words)
        return old


def reference_responses(fabric, configs, stimuli):
    def responses(config):
        values = map(as_number, stimuli)
        if fabric.kind == "pla":
            return [pla_response(fabric, config, value) for value in values]
        return list(map(ReferenceMachine(fabric, config).respond, values))

    return np.array([as_rows(responses(as_number(row)), fabric.response_bits) for row in configs])
