"""The spiking core in plain Python, from the words of its specification."""

import numpy as np
from amaranth.lib import data


def fields(layout, bits):
    """Return packed bits as nested dicts, lists and whole numbers."""
    if isinstance(layout, data.Layout):
        parts = {
            key: fields(part.shape, bits >> part.offset & (1 << part.width) - 1)
            for key, part in layout
        }
        return list(parts.values()) if isinstance(layout, data.ArrayLayout) else parts
    if getattr(layout, "signed", False) and bits >> layout.width - 1:
        return bits - (1 << layout.width)
    return bits


def packed(layout, values):
    if isinstance(layout, data.Layout):
        return sum(
            packed(part.shape, values[key]) % (1 << part.width) << part.offset
            for key, part in layout
        )
    return int(values)


def as_number(row):
    return int.from_bytes(bytes(row), "little")


def as_rows(numbers, bits):
    size = -(-bits // 8)
    return np.array([list(number.to_bytes(size, "little")) for number in numbers], np.uint8)


def grown(age):
    return age + 1 if 0 < age < 64 else 0


class ReferenceCore:
    def __init__(self, core, config):
        self.core = core
        self.places = [(n, at) for n, part in core.state_layout for at in range(part.shape.length)]
        self.configure(config)
        self.clear()

    def configure(self, config):
        self.config = fields(self.core.config_layout, as_number(config))

    def clear(self):
        self.state, self.pointer = fields(self.core.state_layout, 0), 0

    def respond(self, stimulus):
        if stimulus >> self.core.stimulus_bits - 1:
            return self.swap(stimulus)
        fired, dropped = self.tick([stimulus >> at & 1 for at in range(self.core.inputs)])
        return sum(bit << at for at, bit in enumerate(fired)) + (dropped << len(fired))

    def swap(self, bits):
        name, at = self.places[self.pointer]
        self.pointer = (self.pointer + 1) % len(self.places)
        word = self.core.state_layout[name].shape[at]
        old = packed(word.shape, self.state[name][at])
        self.state[name][at] = fields(word.shape, bits % (1 << word.width))
        return old

    def weight(self, source, neuron):
        weight = self.config["weights"][source][neuron]["weight"]
        if self.core.masks and self.config["inhibitory"][source]:
            return -weight
        if self.core.stdp and weight > 0:
            return weight ^ self._learnt(source, neuron)[neuron % 8]
        return weight

    def tick(self, spikes):
        """Return who fired, and how many events were dropped."""
        self.pointer, neurons = 0, self.state["neurons"]
        events, dropped = self._arbitrate([*spikes, *(neuron["fired"] for neuron in neurons)])
        for number, neuron in enumerate(neurons):
            drive = sum(self.weight(source, number) for source in events)
            self._update(neuron, self.config["neurons"][number], drive)
        if self.core.stdp:
            self._learn(events)
        return [neuron["fired"] for neuron in neurons], dropped

    def _arbitrate(self, asking):
        (turn,) = self.state.get("turn", [0])
        sources = list(range(len(asking)))
        line = [source for source in sources[turn:] + sources[:turn] if asking[source]]
        room = self.core.queue or len(asking)
        if line[room:]:
            self.state["turn"] = [line[room]]
        return line[:room], len(line[room:])

    def _update(self, neuron, settings, drive):
        neuron["fired"] = 0
        if neuron["rest"]:
            neuron["rest"] -= 1
            return
        span = 2**self.core.potential_bits
        v = neuron["potential"] + settings["bias"] + drive
        v = max(-span if settings["negative"] else 0, min(v, span - 1))
        if v >= settings["threshold"]:
            v = v - settings["threshold"] if settings["subtract"] else 0
            neuron["fired"], neuron["rest"] = 1, settings["refractory"]
        else:
            v -= v * settings["decay"] // 2**self.core.decay_bits
            v = max(v - settings["leak"], 0) if v > 0 else min(v + settings["leak"], 0)
        neuron["potential"] = v

    def _learnt(self, source, neuron):
        return self.state["learnt"][source * self.core.groups + neuron // 8]

    def _change(self, side, age):
        window = self.config["plasticity"]
        step = (age - 1) // 2 ** window["stretch"]
        return window[side][step]["change"] if 0 <= step < 8 else 0

    def _learn(self, events):
        ages = [1 if s in events else grown(age) for s, age in enumerate(self.state["ages"])]
        self.state["ages"] = ages
        for number, neuron in enumerate(self.state["neurons"]):
            neuron["age"] = grown(neuron["age"])
            for source in range(len(ages)) if neuron["fired"] else events:
                if (first := self.config["weights"][source][number]["weight"]) <= 0:
                    continue
                weight = self.weight(source, number)
                if neuron["fired"]:
                    weight += self._change("rise", ages[source])
                if source in events:
                    weight -= self._change("fall", neuron["age"])
                weight = max(0, min(weight, 2 ** (self.core.weight_bits - 1) - 1))
                self._learnt(source, number)[number % 8] = weight ^ first
            if neuron["fired"]:
                neuron["age"] = 1


def reference_responses(core, configs, stimuli):
    """Return what ``Backend.respond`` must."""
    numbers = [as_number(row) for row in stimuli]
    return np.array(
        [
            as_rows(map(ReferenceCore(core, config).respond, numbers), core.response_bits)
            for config in configs
        ]
    )
