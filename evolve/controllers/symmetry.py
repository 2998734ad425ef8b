"""Networks that are their own mirror image: each gene serves the left and the right alike."""

import numpy as np
from numpy.typing import NDArray

from ...base.errors import InputError
from ...sim.networks.rate import Wiring

Places = NDArray[np.intp]
# Whether a network is symmetric, or if it is, the sensors that are each other's image.
Mirror = bool | list[tuple[int, int]]


def first_of_twins(wiring: Wiring, mirror: Mirror, cuts: Places) -> Places:
    """Return each value's place, or its image's if that comes first.

    The values up to the first of the ``cuts`` are the links', and each further part the neurons'.
    """
    places = np.arange(cuts[-1])
    if mirror is not False:
        links, neurons = _images(wiring, [] if mirror is True else mirror)
        for number, part in enumerate(np.split(places, cuts[:-1])):
            if len(part):
                part[:] = np.minimum(part, part[neurons if number else links])
    return places


def _images(wiring: Wiring, pairs: list[tuple[int, int]]) -> tuple[Places, Places]:
    """Return the image of each link, and of each neuron. Neurons pair off in their order."""
    sensors, (sources, neurons) = wiring.sensors, wiring.links.shape
    paired = [sensor for pair in pairs for sensor in pair]
    if len(set(paired)) < len(paired) or not set(paired) <= set(range(sensors)):
        raise InputError(f"controller.mirror must name sensors from 0 to {sensors - 1}, once each")
    if wiring.motors % 2 or neurons % 2:
        raise InputError(
            "controller.mirror needs even numbers of motors and of hidden neurons; change "
            "controller.hidden, or set it to false"
        )
    others = np.arange(neurons) ^ 1
    images = np.concatenate([np.arange(sensors), sensors + others])
    images[paired] = [sensor for pair in pairs for sensor in reversed(pair)]
    starts, ends = wiring.ends
    numbers = np.zeros((sources, neurons), np.intp)
    numbers[starts, ends] = np.arange(len(starts))
    return numbers[images[starts], others[ends]], others
