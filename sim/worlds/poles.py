"""Two poles of unequal length, hinged on one cart, by Wieland's equations (1991).

A state is the cart's place and speed, then each pole's angle and its rate, in SI units.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import inlined, kernel
from .loop import Flags, Ports, Values, World

States = NDArray[np.float64]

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
        self.states, self._length = np.array(starts, np.float64, order="C"), length
        self.steps, self.running = np.zeros(len(starts), np.int64), np.ones(len(starts), np.bool_)
        self._senses = np.zeros((len(starts), len(ports.sensors)), np.float32)
        self._recent, self._spare = np.zeros((len(starts), CALM_STEPS)), np.zeros((3, 6))
        _sense_all(self.states, self._senses)

    def sense(self) -> Values:
        return self._senses

    def act(self, actions: Values) -> None:
        books = self.steps, self.running, self._recent, self._senses
        _advance(self.states, actions, self._length, *books, self._spare)

    def unrest(self) -> NDArray[np.float64]:
        """Return how far the cart and the long pole have lately been from rest."""
        return np.asarray(self._recent.sum(axis=1))


@inlined
def _sense(state: States, senses: Values) -> None:
    for sensor in range(len(senses)):
        senses[sensor] = min(max(0.5 + state[_COLUMNS[sensor]] * (0.5 / _SPANS[sensor]), 0.0), 1.0)


@kernel
def _sense_all(states: States, senses: Values) -> None:
    for episode in range(len(states)):
        _sense(states[episode], senses[episode])


@inlined
def _pole(angle: float, rate: float, mass: float, half: float) -> tuple[float, float, float, float]:
    """Return its push on the cart, the mass that it adds, its cosine, and its own acceleration.

    The series are quicker than the library's, and within 1e-9 for a pole that has not fallen.
    """
    x = angle * angle
    sine = angle * (1 + x * (-1 / 6 + x * (1 / 120 + x * (-1 / 5040 + x * (1 / 362880)))))
    cosine = 1 + x * (-1 / 2 + x * (1 / 24 + x * (-1 / 720 + x * (1 / 40320 - x * (1 / 3628800)))))
    pull = _HINGE_FRICTION / (mass * half) * rate - _GRAVITY * sine
    push = mass * (half * rate * rate * sine + 0.75 * cosine * pull)
    return push, mass * (1 - 0.75 * cosine * cosine), cosine, pull


@inlined
def _slopes(state: States, force: float, slopes: States) -> None:
    long = _pole(state[2], state[3], _LONG[0], _LONG[1])
    short = _pole(state[4], state[5], _SHORT[0], _SHORT[1])
    cart = (force + long[0] + short[0]) / (_CART_MASS + long[1] + short[1])
    slopes[0], slopes[1], slopes[2], slopes[4] = state[1], cart, state[3], state[5]
    slopes[3] = -0.75 / _LONG[1] * (cart * long[2] + long[3])
    slopes[5] = -0.75 / _SHORT[1] * (cart * short[2] + short[3])


@inlined
def _integrate(state: States, force: float, spare: States) -> None:
    """Take one step of the classic Runge-Kutta method."""
    start, probe, slopes, step = spare[0], spare[1], spare[2], STEP_S / _SUBSTEPS
    for part in range(6):
        start[part] = probe[part] = state[part]
    for ahead, share in ((0.5, 1 / 6), (0.5, 1 / 3), (1.0, 1 / 3), (0.0, 1 / 6)):
        _slopes(probe, force, slopes)
        for part in range(6):
            probe[part] = start[part] + ahead * step * slopes[part]
            state[part] += share * step * slopes[part]


@kernel
def _advance(
    states: States,
    actions: Values,
    length: int,
    steps: NDArray[np.int64],
    running: Flags,
    recent: States,
    senses: Values,
    spare: States,
) -> None:
    for episode in range(len(states)):
        if not running[episode]:
            continue
        state = states[episode]
        for _ in range(_SUBSTEPS):
            _integrate(state, _FORCE * actions[episode, 0], spare)
        _sense(state, senses[episode])
        is_up = abs(state[0]) <= TRACK and abs(state[2]) <= FALLEN and abs(state[4]) <= FALLEN
        if is_up:
            unrest = abs(state[0]) + abs(state[1]) + abs(state[2]) + abs(state[3])
            recent[episode, steps[episode] % CALM_STEPS] = unrest
            steps[episode] += 1
        running[episode] = is_up and steps[episode] < length
