"""Compiles an exported controller as strictly as GCC can, and drives it beside the model."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from support import need_tool

# GNU mode on this very CPU is where GCC would fuse a multiply and an add, unless the file forbids.
STRICT = "-std=gnu99 -Wall -Wextra -pedantic -Werror -O2 -march=native"
ALONE = "-shared -fPIC -nostdlib -fno-stack-protector -Wl,--no-undefined"
DRIVER = """
void drive(long steps, long episodes, const uint64_t *seeds, const float *senses, float *motors)
{
    static robot_state state;
    for (long e = 0; e < episodes; e++) {
        robot_init(&state, seeds[e]);
        for (long at = e; at < steps * episodes; at += episodes)
            robot_step(&state, senses + at * ROBOT_SENSORS, motors + at * ROBOT_MOTORS);
    }
}
"""


def drive_c(text, senses, seeds, motors):
    """The text is that of a ``robot.c``, and senses are (steps, episodes, sensors)."""
    senses, seeds = np.ascontiguousarray(senses, np.float32), np.array(seeds, np.int64)
    actions = np.full((*senses.shape[:2], motors), np.nan, np.float32)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "robot.c").write_text(text + DRIVER, encoding="ascii")
        command = [need_tool("gcc"), *STRICT.split(), *ALONE.split(), "robot.c", "-o", "robot.so"]
        built = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        assert built.returncode == 0, built.stderr
        arrays = (array.ctypes.data_as(ctypes.c_void_p) for array in (seeds, senses, actions))
        ctypes.CDLL(f"{folder}/robot.so").drive(*map(ctypes.c_long, senses.shape[:2]), *arrays)
    return actions


def drive_model(controller, genome, senses, seeds):
    seeds, running = np.array(seeds, np.int64), np.ones(len(seeds), np.bool_)
    drivers = controller.drivers(genome[None], np.zeros(len(seeds), np.intp), seeds, None)
    senses = np.ascontiguousarray(senses, np.float32)
    return np.array([drivers.step(values, running).copy() for values in senses])


def assert_c_agrees(controller, genome, steps=40, episodes=3, tolerance=0):
    """Return the actions, so that a test can see that they are not trivial."""
    random, ports = np.random.default_rng(steps), controller.ports
    senses = random.uniform(-0.2, 1.2, (steps, episodes, len(ports.sensors))).clip(0, 1)
    seeds = random.integers(1 << 63, size=episodes)
    expected = drive_model(controller, genome, senses, seeds)
    actions = drive_c(controller.render(genome, Path("robot.c")), senses, seeds, len(ports.motors))
    np.testing.assert_allclose(actions, expected, rtol=0, atol=tolerance, equal_nan=False)
    return actions
