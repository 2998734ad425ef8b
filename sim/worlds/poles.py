"""Two poles of unequal length, hinged on one cart, by Wieland's equations (1991).

A state is the cart's place and speed, then each pole's angle and its rate, in SI units.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import inlined, kernel, subroutine
from ..networks.lanes import LANES, Lanes, load, store
from .loop import Flags, Ports, Values, World

States = NDArray[np.floating[Any]]
Six = tuple[Lanes, ...]

STEP_S, TRACK, FALLEN = 0.02, 2.4, math.radians(36)
# The steps at the end of an episode over which its ``unrest`` is summed.
CALM_STEPS = 100
_FORCE, _GRAVITY, _CART_MASS, _HINGE_FRICTION = 10.0, 9.8, 1.0, 2e-6
# Each pole's mass, and half its length.
_LONG, _SHORT = (0.1, 0.5), (0.01, 0.05)
_SUBSTEPS = 2
# The places and then the speeds: each one's column in a state, and what a sensor spans each way.
_NAMES = ("cart", "long pole", "short pole", "cart speed", "long pole rate", "short pole rate")
_COLUMNS, _SPANS = np.array([0, 2, 4, 1, 3, 5]), np.array([TRACK, FALLEN, FALLEN, 4.0, 4.0, 8.0])


def pole_ports(*, velocities: bool) -> Ports:
    count = 6 if velocities else 3
    ranges = tuple((-span, span) for span in _SPANS[:count].tolist())
    return Ports(sensors=_NAMES[:count], motors=("push",), ranges=ranges)


class Poles(World):
    """An episode ends when a pole falls, the cart leaves the track, or it has lasted ``length``."""

    def __init__(self, starts: States, length: int, ports: Ports) -> None:
        self.states, self._length = np.array(starts, np.float32, order="C"), length
        self.steps, self.running = np.zeros(len(starts), np.int64), np.ones(len(starts), np.bool_)
        self._senses = np.zeros((len(starts), len(ports.sensors)), np.float32)
        self._recent = np.zeros((CALM_STEPS, len(starts)), np.float32)
        self._spare = np.zeros(7 * LANES, np.float32), np.zeros(len(starts), np.intp)
        _sense_all(self.states, self._senses)

    def sense(self) -> Values:
        return self._senses

    def act(self, actions: Values) -> None:
        books = self.steps, self.running, self._recent, self._senses
        _advance(self.states, actions, self._length, *books, *self._spare)

    def unrest(self) -> NDArray[np.float64]:
        """Return how far the cart and the long pole have lately been from rest.

        The order of a plain sum would depend on the size of the batch.
        """
        return np.asarray(self._recent.cumsum(axis=0, dtype=np.float64)[-1])


@inlined
def _sense(state: States, senses: Values) -> None:
    for sensor in range(len(senses)):
        senses[sensor] = min(max(0.5 + state[_COLUMNS[sensor]] * (0.5 / _SPANS[sensor]), 0.0), 1.0)


@kernel
def _sense_all(states: States, senses: Values) -> None:
    for episode in range(len(states)):
        _sense(states[episode], senses[episode])


@inlined
def _pole(angle: Lanes, rate: Lanes, mass: float, half: float) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Return its push on the cart, the mass that it adds, its cosine, and what turns it.

    The series are as exact as a ``float32``, for a pole that has not fallen.
    """
    x = angle * angle
    sine = angle * (1 + x * (-1 / 6 + x * (1 / 120 - x * (1 / 5040))))
    cosine = 1 + x * (-1 / 2 + x * (1 / 24 + x * (-1 / 720 + x * (1 / 40320))))
    pull = _HINGE_FRICTION / (mass * half) * rate - _GRAVITY * sine
    push = mass * (half * rate * rate * sine + 0.75 * cosine * pull)
    return push, mass * (1 - 0.75 * cosine * cosine), cosine, pull


@inlined
def _slopes(state: Six, force: Lanes) -> Six:
    long = _pole(state[2], state[3], _LONG[0], _LONG[1])
    short = _pole(state[4], state[5], _SHORT[0], _SHORT[1])
    cart = (force + long[0] + short[0]) / (_CART_MASS + long[1] + short[1])
    turning = -0.75 / _LONG[1] * (cart * long[2] + long[3])
    whipping = -0.75 / _SHORT[1] * (cart * short[2] + short[3])
    return state[1], cart, state[3], turning, state[5], whipping


@inlined
def _moved(state: Six, slopes: Six, time: float) -> Six:
    return (
        state[0] + time * slopes[0],
        state[1] + time * slopes[1],
        state[2] + time * slopes[2],
        state[3] + time * slopes[3],
        state[4] + time * slopes[4],
        state[5] + time * slopes[5],
    )


@subroutine
def _integrate(block: Values) -> None:
    """Take steps of the classic Runge-Kutta method. The block has states and a force, in lanes."""
    cart, long = (
        (load(block, 0), load(block, LANES)),
        (load(block, 2 * LANES), load(block, 3 * LANES)),
    )
    state = cart + long + (load(block, 4 * LANES), load(block, 5 * LANES))
    force, step = load(block, 6 * LANES), STEP_S / _SUBSTEPS
    for _ in range(_SUBSTEPS):
        start = probe = state
        for ahead, share in ((0.5, 1 / 6), (0.5, 1 / 3), (1.0, 1 / 3), (0.0, 1 / 6)):
            slopes = _slopes(probe, force)
            probe, state = _moved(start, slopes, ahead * step), _moved(state, slopes, share * step)
    for part in range(6):
        store(block, part * LANES, state[part])


@kernel
def _advance(
    states: States,
    actions: Values,
    length: int,
    steps: NDArray[np.int64],
    running: Flags,
    recent: Values,
    senses: Values,
    block: Values,
    seated: NDArray[np.intp],
) -> None:
    count = 0
    for episode in range(len(states)):
        seated[count] = episode
        count += running[episode]
    for first in range(0, count, LANES):
        for lane in range(LANES):
            episode = seated[min(first + lane, count - 1)]
            block[6 * LANES + lane] = _FORCE * actions[episode, 0]
            for part in range(6):
                block[part * LANES + lane] = states[episode, part]
        _integrate(block)
        for lane in range(min(LANES, count - first)):
            episode = seated[first + lane]
            state = states[episode]
            for part in range(6):
                state[part] = block[part * LANES + lane]
            _sense(state, senses[episode])
            is_up = abs(state[0]) <= TRACK and abs(state[2]) <= FALLEN and abs(state[4]) <= FALLEN
            if is_up:
                unrest = abs(state[0]) + abs(state[1]) + abs(state[2]) + abs(state[3])
                recent[steps[episode] % CALM_STEPS, episode] = unrest
                steps[episode] += 1
            running[episode] = is_up and steps[episode] < length
