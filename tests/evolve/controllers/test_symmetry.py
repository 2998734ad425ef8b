"""A network that is its own mirror image."""

import numpy as np
import pytest

from evohw import InputError
from evohw.evolve.controllers import CONTROLLERS
from evohw.sim.worlds.loop import Ports

PORTS = Ports(sensors=("left eye", "nose", "right eye"), motors=("left", "right"))


def controller_of(kind, **keys):
    made = CONTROLLERS.load(kind)
    return made(PORTS, made.Settings(**keys))


@pytest.mark.parametrize("keys", [{}, {"recurrent": False, "thresholds": False}, {"bits": 5}])
@pytest.mark.parametrize("kind", ["rate", "ctrnn"])
def test_mirrored_senses_give_mirrored_motors(kind, keys):
    keys, random = {"hidden": 4, "weight": 1.0, **keys}, np.random.default_rng(1)
    controller = controller_of(kind, mirror=[(0, 2)], **keys)
    assert 2 * controller.encoding.width == controller_of(kind, **keys).encoding.width
    both = np.zeros(2, np.intp)
    drivers = controller.drivers(controller.encoding.sample(1, random), both, both, None)
    for senses in random.random((5, 3), np.float32):
        motors = drivers.step(np.array([senses, senses[::-1]]), np.ones(2, bool))
        assert motors[0] == pytest.approx(motors[1, ::-1], abs=1e-5)
    assert motors[0, 0] != motors[0, 1]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"mirror": [(0, 3)]}, "from 0 to 2"),
        ({"mirror": [(0, 1), (1, 2)]}, "once each"),
        ({"mirror": True, "hidden": 1}, "even numbers"),
    ],
)
def test_a_network_that_has_no_image_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        controller_of("rate", **keys)
