import numpy as np
import pytest

from evohw.sim.worlds.poles import Poles, pole_ports

MASSES, HALVES = np.array([0.1, 0.01]), np.array([0.5, 0.05])


def slopes(state, force):
    """Lagrange's equations for rods on a cart, solved as they stand."""
    angles, rates = state[2::2], state[3::2]
    inertia = np.diag([1 + MASSES.sum(), *(4 / 3 * MASSES * HALVES**2)])
    inertia[0, 1:] = inertia[1:, 0] = MASSES * HALVES * np.cos(angles)
    levers = MASSES * HALVES * np.sin(angles)
    loads = [force + levers @ rates**2, *(9.8 * levers - 2e-6 * rates)]
    return np.ravel([state[1::2], np.linalg.solve(inertia, loads)], "F")


def test_the_motion_is_that_of_two_rods_on_a_cart():
    random = np.random.default_rng(0)
    starts, pushes = random.uniform(-0.2, 0.2, (11, 6)), random.uniform(-0.3, 0.3, (11, 1))
    world = Poles(starts, 3, pole_ports(velocities=True))
    while world.running.any():
        world.act(pushes.astype(np.float32))
    assert (world.steps == 3).all()
    for state, push, found in zip(starts, pushes, world.states, strict=True):
        for _ in range(60):
            state = state + 1e-3 * slopes(state + 5e-4 * slopes(state, 10 * push[0]), 10 * push[0])
        assert found == pytest.approx(state, abs=5e-4)


def test_an_episode_ends_at_the_end_of_the_track_or_with_a_fallen_pole():
    starts = np.zeros((4, 6))
    starts[1, :2], starts[2, 2], starts[3, 4] = (2.35, 1), 0.628, -0.628
    world = Poles(starts, 150, pole_ports(velocities=False))
    assert world.sense()[:, 0] == pytest.approx([0.5, 0.5 + 2.35 / 4.8, 0.5, 0.5])
    while world.running.any():
        world.act(np.zeros((4, 1), np.float32))
    assert world.steps.tolist() == [150, 2, 0, 0]
    assert world.unrest() == pytest.approx([0, 2.37 + 2.39 + 2, 0, 0])
