import itertools
import subprocess
from pathlib import Path

import numpy as np
import pytest
from c_judge import assert_c_agrees, drive_c
from support import need_tool

from evohw.evolve.controllers import CONTROLLERS
from evohw.sim.networks.c_export import CProgram, c_source, c_table
from evohw.sim.worlds.loop import Ports

PORTS = Ports(sensors=("a", "b", "c", "d", "e"), motors=("left", "right"))
CODES = zip(
    ["rate", "random", "coincidence", "latency"],
    itertools.cycle(["rate", "coincidence", "latency"]),
)


def make(kind, ports=PORTS, **keys):
    controller_type = CONTROLLERS.load(kind)
    return controller_type(ports, controller_type.Settings(**keys))


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("rate", {"hidden": 9, "leak": "evolve", "centred": True, "density": 0.3, "weight": 1.0}),
        ("rate", {"hidden": 2, "activation": "step", "bits": 5, "centred": True, "gain": 3.0}),
        ("rate", {"activation": "linear", "recurrent": False, "leak": 0.3, "weight": 0.3}),
        ("ctrnn", {"hidden": 3, "activation": "logistic", "tau": (0.5, 8.0), "density": 0.5}),
        ("hebbian", {"hidden": 2, "fixed": True, "centred": True}),
        ("hebbian", {"rules": "neuron", "activation": "tanh", "weight": 1.0}),
        ("hebbian", {"activation": "linear", "centred": True, "weight": 1.0}),
        ("learning-rule", {"hidden": 3, "rules": "synapse", "density": 0.4, "weight": 1.0}),
        ("learning-rule", {"inherit": False, "centred": True, "weight": 1.0}),
        *(
            ("srm", {"code_in": one, "code_out": other, "pool": 2, "lines": 2, "density": 0.2})
            for one, other in CODES
        ),
    ],
)
def test_c_gives_the_same_bits_as_the_model(kind, keys):
    controller = make(kind, **keys)
    genome = controller.encoding.sample(1, np.random.default_rng(3))[0]
    actions = assert_c_agrees(controller, genome, steps=200, episodes=9)
    assert np.ptp(actions[20:], axis=0).max() > 0.05


@pytest.mark.parametrize("kind", ["rate", "learning-rule", "srm"])
def test_a_network_with_no_synapse_is_clean_c_too(kind):
    controller = make(kind, Ports(sensors=("a",), motors=("x", "y"), choices=True), hidden=2)
    genome = np.zeros(controller.encoding.width, controller.encoding.dtype)
    assert not assert_c_agrees(controller, genome).any()
    assert "Neurons: 2. Synapses: 0." in controller.render(genome, Path("robot.c"))


def test_dead_parts_are_left_out():
    controller = make("rate", hidden=2, recurrent=False, thresholds=False)
    weights = np.zeros(controller.wiring.links.shape)
    weights[0, 2], weights[7, 0], weights[1, 3] = 1.25, 2.5, 3.75
    genome = weights[controller.wiring.ends]
    text = controller.render(genome, Path("robot.c"))
    assert ("1.25f" in text, "2.5f" in text, "3.75f" in text) == (True, True, False)
    assert controller.count(genome[None]).tolist() == [[3, 2]]
    assert "Neurons: 3. Synapses: 2." in text
    assert_c_agrees(controller, genome)


def test_names_stay_text_and_ranges_are_stated():
    names = ("*/ int x; /*", "line\nbreak\\", "??/", "größe")
    ports = Ports(sensors=names, motors=("#error",), ranges=((-2.4, 2.4),) * 4)
    controller = make("rate", ports)
    genome = controller.encoding.sample(1, np.random.default_rng(0))[0]
    assert_c_agrees(controller, genome)
    assert 'senses[1]: "line\\nbreak\\\\", which is 0 at -2.4 and 1 at 2.4' in controller.render(
        genome, Path("robot.h")
    )


def test_two_controllers_link_into_one_strict_c99_program(tmp_path):
    for name, kind in (("2 wheels", "hebbian"), ("int", "srm")):
        controller = make(kind)
        genome = controller.encoding.sample(1, np.random.default_rng(0))[0]
        for path in (tmp_path / f"{name}.c", tmp_path / f"{name}.h"):
            path.write_text(controller.render(genome, path))
    (tmp_path / "main.c").write_text(
        '#include "2 wheels.h"\n#include "int.h"\n'
        "int main(void) { port_2_wheels_state a; int_state b; float out[INT_MOTORS];\n"
        "const float in[INT_SENSORS] = {0}; port_2_wheels_init(&a, 1); int_init(&b, 1);\n"
        "int_step(&b, in, out); port_2_wheels_step(&a, in, out); return !(out[0] >= -1); }\n"
    )
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-o", tmp_path / "main"]
    subprocess.run([need_tool("gcc"), *flags, *tmp_path.glob("*.c")], check=True)
    subprocess.run([tmp_path / "main"], check=True)


def test_tables_hold_their_values_exactly():
    floats = np.array([1e-30, -3e38, 1 / 3, 16777216, 1e16], np.float32)
    tables = {"a": floats, "b": [-128, 128], "c": [[0, 255], [256, 2**32 - 1]], "unused": [1]}
    names = [*map("a[{}]".format, range(5)), "b[0]", "b[1]", "c[1][0]", "(float)c[1][1]"]
    step = "\n".join(f"motors[{place}] = {name};" for place, name in enumerate(names))
    program = CProgram(summary=[], step=step, tables=[c_table(*table) for table in tables.items()])
    text = c_source(program, Ports(sensors=("a",), motors=("m",) * 9), Path("robot.c"))
    actions = drive_c(text, np.zeros((1, 1, 1)), [0], 9)
    assert actions.ravel().tolist() == [*floats.tolist(), -128, 128, 256, 2**32]
