import functools
from random import Random

import numpy as np
import pytest
from analog_problems import OPAMP, band, problem_of
from hypothesis import given
from hypothesis import strategies as st

from evohw.evolve.genomes.age.alignment import align
from evohw.evolve.genomes.analog.age import Age
from evohw.evolve.genomes.analog.embryo import Embryo, Tree
from evohw.evolve.genomes.analog.palette import Palette
from evohw.evolve.genomes.analog.pruning import fingerprint, prune
from evohw.evolve.genomes.analog.schematic import Schematic
from evohw.evolve.genomes.analog.soundness import Opamp, Soundness
from evohw.sim.spice.circuit import Corner, Part
from evohw.sim.spice.flat import flatten
from evohw.sim.spice.ngspice import Ngspice

BENCH = f"""* coupled at its input
Vin source 0 AC 1
Cin source in 1u
Vcc vcc 0 5
X1 in out vcc dut
Rl out 0 1k
.model qn npn
.model mp pmos
{OPAMP}"""
KEYS = 'parts = ["R", "L", "C", "qn", "mp", "opamp"]\npart.opamp.most = 2\n'
KEYS += 'part.mp.pins = {b = "vcc"}\npart.R = {min = 1e-3, max = 1e9}\n' + band(10, "1k", min=-3)
IN, OUT, VCC = 1, 2, 3


@functools.cache
def kit():
    problem = problem_of(BENCH, KEYS)
    with Ngspice(problem.bench) as ngspice:
        flat = flatten(problem.bench, Corner(), ngspice)
    return Palette(problem, flat), Soundness(Palette(problem, flat), flat)


def passive(kind, *nodes, value=1e-3):
    return Part(kind, nodes, (value,))


@pytest.mark.parametrize("kind", [Schematic, Embryo, Age])
@given(st.integers(0, 1 << 30))
def test_genomes_express_legal_parts_and_learn_tuned_values(kind, seed):
    palette, random = kit()[0], Random(seed)
    encoding = kind(palette)
    genome, donor = encoding.sample(random), encoding.sample(random)
    for _ in range(6):
        genome = encoding.mutate(genome, random)
    circuit = encoding.express(genome := encoding.cross(genome, donor, random))
    assert all(map(palette.is_legal, circuit))
    assert all(part.nodes[3] == VCC for part in circuit if part.kind == "mp")
    pruned, origins = prune(circuit, palette)
    if all(len(own) == 1 for own in origins):
        tuned = tuple(palette.shaken(part, random, 0.1) for part in pruned)
        again = prune(encoding.express(encoding.learn(genome, pruned, origins, tuned)), palette)[0]
        # In AGE a resistor has no gene of its own, and may share its value with another.
        kept = [[p for p in each if kind is not Age or p.kind != "R"] for each in (again, tuned)]
        values = [sorted(value for part in each for value in part.values) for each in kept]
        if kind is not Age or len(again) == len(tuned):
            assert values[0] == pytest.approx(values[1], rel=1e-4)


def test_an_embryo_develops_into_the_circuit_that_its_tree_spells():
    def leaf(kind):
        return Tree("part", kind=kind, values=(1e-3,))

    tank = Tree("parallel", (leaf("L"), Tree("flip", (leaf("C"),))))
    follower = Tree("part", (Tree("end"), leaf("R"), Tree("end")), (VCC, -1, -2), "qn")
    tree = Tree("tap", (tank, Tree("parallel", (follower, Tree("cut"))), leaf("C")), (0,))
    assert prune(Embryo(kit()[0]).express(tree), kit()[0])[0] == (
        passive("L", IN, 4),
        passive("C", 4, IN),
        Part("qn", (VCC, 5, OUT)),
        passive("R", 5, 4),
        passive("C", 4, 0),
    )


def test_age_wires_like_labels_and_puts_resistors_between_similar_ones():
    a, b, c = "QWRYUIOSFGHJKLZC", "MNBVCZLKJHGFSOIU", "YYYYBBBBQQQQNNNN"
    genome = f"JUNKEXTAB{a}TEEXTAC{b}GGHHIIJJKKTE" + f"DEVAD{a}WTE{c}GGHHIIJJKKTE{b}TEZZ"
    genome += f"DEVAD{a}TE{b}TE"
    age, transistor = Age(kit()[0]), Part("qn", (IN, 4, OUT))
    pruned, origins = prune(age.express(genome), kit()[0])
    assert pruned == (transistor, passive("R", OUT, 4, value=pytest.approx(1e3)))
    taught = age.learn(genome, pruned, origins, (transistor, passive("R", OUT, 4, value=1234)))
    assert age.express(taught)[1].values == pytest.approx((1234,), rel=1e-4)


@given(st.text("ABC", max_size=7), st.text("ABC", max_size=7))
def test_alignment_is_the_best_over_all_pairs_of_substrings(one, other):
    @functools.cache
    def prefixes(a, b):
        if not a or not b:
            return 0
        paired = prefixes(a[1:], b[1:]) + (2 if a[0] == b[0] else -1)
        return max(0, paired, prefixes(a[1:], b) - 2, prefixes(a, b[1:]) - 2)

    starts = [prefixes(one[i:], other[j:]) for i in range(len(one)) for j in range(len(other))]
    assert align(one, other)[0] == max(starts, default=0)


def port_impedances(circuit):
    matrix = np.diag([0, 1, 1, 1, *[1e-9] * 8]).astype(complex)
    for kind, (a, b), (value,) in circuit:
        ends = np.eye(12)[a] - np.eye(12)[b]
        admittance = {"R": 1e-3 / value, "L": 1e-3 / 1j / value, "C": 1.7e3j * value}[kind]
        matrix += admittance * np.outer(ends, ends)
    return np.linalg.inv(matrix[1:, 1:])[:3, :3]


_parts = st.tuples(st.sampled_from("RLC"), st.integers(0, 8), st.integers(0, 8), st.floats(1, 1.2))


@given(st.lists(_parts, max_size=14))
def test_pruning_keeps_the_response_and_leaves_nothing_dangling(drawn):
    circuit = tuple(passive(kind, a, b, value=size * 1e-5) for kind, a, b, size in drawn)
    pruned, _ = prune(circuit, kit()[0])
    assert port_impedances(pruned) == pytest.approx(port_impedances(circuit), abs=1e-5)
    pins = [node for part in pruned for node in part.nodes]
    assert all(pins.count(node) > 1 for node in pins if node > VCC)
    assert prune(pruned, kit()[0])[0] == pruned


def test_a_fingerprint_ignores_order_and_values_but_not_wiring():
    palette = kit()[0]
    one = passive("R", IN, 4), passive("C", 4, 5), Part("qn", (OUT, 5, 0))
    same = Part("qn", (OUT, 7, 0)), passive("C", 7, 6, value=5.0), passive("R", 6, IN)
    other = *one[:2], Part("qn", (5, OUT, 0))
    assert fingerprint(one, palette) == fingerprint(same, palette) != fingerprint(other, palette)


BIAS = passive("R", IN, VCC)


@pytest.mark.parametrize(
    ("circuit", "is_sound"),
    [
        ((BIAS, passive("C", IN, OUT)), True),
        ((passive("C", IN, OUT),), False),
        ((BIAS, passive("C", IN, 4), passive("C", 4, OUT)), False),
        ((BIAS, passive("L", VCC, 4), passive("L", 4, 0)), False),
        ((Part("mp", (OUT, IN, VCC, VCC), (1e-6, 1e-6)),), False),
        ((Part("qn", (VCC, IN, OUT)),), True),
        ((BIAS, Part("opamp", (IN, OUT, OUT))), True),
        ((BIAS, Part("opamp", (IN, OUT, VCC))), False),
        ((BIAS, *(Part("opamp", (IN, node, node)) for node in (OUT, 4, 5))), False),
    ],
)
def test_soundness_knows_the_bench_and_the_insides_of_subcircuits(circuit, is_sound):
    assert kit()[1].allows(circuit) == is_sound


@pytest.mark.parametrize(
    ("circuit", "feeds_back"),
    [
        ((Part("opamp", (IN, 4, OUT)), passive("R", OUT, 4)), True),
        ((Part("opamp", (4, IN, OUT)), passive("R", OUT, 4)), False),
        ((Part("opamp", (IN, 4, OUT)), passive("C", OUT, 4)), False),
        ((Part("opamp", (IN, 4, OUT)), passive("R", OUT, VCC), passive("R", VCC, 4)), False),
        ((Part("opamp", (IN, OUT, 4)), Part("opamp", (4, OUT, OUT))), True),
    ],
)
def test_an_opamp_needs_negative_feedback_at_dc(circuit, feeds_back):
    assert kit()[1].feeds_back(circuit, {"opamp": Opamp(0, 1, 2)}) == feeds_back
