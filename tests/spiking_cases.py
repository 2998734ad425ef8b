"""Networks and stimuli that make a spiking core show its corners."""

import random

from spiking_reference import as_rows, fields, packed


def blank(core):
    """Return a configuration as nested lists and dicts, all 0."""
    return fields(core.config_layout, 0)


def as_configs(core, networks):
    return as_rows([packed(core.config_layout, n) for n in networks], core.config_layout.size)


def network(core, weight, **neuron):
    """Return a network of equal neurons. ``weight`` maps a source and a neuron to their weight."""
    config = blank(core)
    for settings in config["neurons"]:
        settings.update(neuron)
    for source, row in enumerate(config["weights"]):
        for number, synapse in enumerate(row):
            synapse["weight"] = weight(source, number)
            if core.masks and weight(source, number) < 0:
                config["inhibitory"][source] = 1
    return config


def noise(core, seed):
    """Return any bits at all, in the padding too."""
    return fields(core.config_layout, random.Random(seed).getrandbits(core.config_layout.size))


def lively(core, seed):
    """Return a random network whose neurons are neither stuck firing nor silent, as most are."""
    draw, config = random.Random(seed), noise(core, seed)
    scale = min(core.highest_potential, 3 * core.largest_weight)
    for settings in config["neurons"]:
        settings["threshold"] = draw.randint(1, scale)
        settings["bias"] = draw.randint(-scale // 6, scale // 2)
        settings["leak"] = draw.choice([0, 0, 1, scale // 4])
        settings["refractory"] = draw.choice([0, 0, 0, 1, 2, 15])
    if core.stdp:
        for step in (*config["plasticity"]["rise"], *config["plasticity"]["fall"]):
            step["change"] = draw.choice([step["change"], step["change"] // 3, 1])
        config["plasticity"]["stretch"] = seed % 4
    return config


def extremes(core):
    """Return networks that saturate each way, and ones that land exactly on the threshold."""
    top, most, least = core.highest_potential, core.largest_weight, core.least_weight

    def first_only(source, _):
        return source == 0

    return [
        network(core, lambda *_: most, threshold=top),
        network(core, lambda *_: most, threshold=1, bias=top, subtract=1),
        network(core, lambda *_: least, threshold=top, negative=1),
        network(core, lambda *_: least, threshold=0, bias=-1 - top, negative=1, leak=top),
        network(core, lambda *_: least, threshold=3, bias=1),
        network(core, lambda *_: least, threshold=3, bias=1, negative=1, decay=-1),
        network(core, first_only, threshold=3, refractory=1),
        network(core, first_only, threshold=0, subtract=1),
    ]


def spikes(core, seed, ticks=30):
    """Return the inputs of ticks: all at once for long, few, many, none, and few again."""
    draw = random.Random(seed)
    chances = [1] * ticks + [0.15] * ticks + [0.6] * ticks + [0] * 70 * core.stdp + [0.2] * ticks
    return [sum((draw.random() < p) << at for at in range(core.inputs)) for p in chances]


def swap(core, word=0):
    return 1 << core.stimulus_bits - 1 | word


def exercise(core, seed):
    """Return stimuli that show the whole state, set it to anything, and stop halfway through it."""
    draw = random.Random(seed)

    def swaps(count):
        return [swap(core, draw.getrandbits(core.stimulus_bits - 1)) for _ in range(count)]

    ticks = spikes(core, seed)
    stimuli = ticks + swaps(core.state_words)
    for count in (core.state_words + 2, core.neurons // 2, core.state_words - 1, core.state_words):
        stimuli += [draw.getrandbits(core.stimulus_bits - 1) for _ in range(2)] + swaps(count)
    # No configuration leaves a clean state for the next.
    return as_rows(stimuli + ticks[-3:], core.stimulus_bits)
