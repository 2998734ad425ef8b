import math
import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from robot_cases import BOX, RANGE, make, one, pose

from evohw.base.errors import InputError
from evohw.sim.worlds.robots import Robots

BLOCK = [[1.4, 0.6], [1.7, 0.6], [1.7, 0.8], [1.4, 0.8], [1.4, 0.6]]
CROOKED = [
    {
        "points": [[0, 0], [2, -0.2], [1.9, 1.1], [1, 0.9], [-0.1, 1], [0, 0]],
        "stripes": [0.02, 0.2],
    },
    {"points": BLOCK, "shade": [0.2, 0.4, 0.6, 0.8]},
    {"points": [[0.5, 0.1], [0.7, 0.6], [0.4, 0.7]], "stripes": [0.001, 0.01]},
]


def sides_of(walls):
    lines = [[complex(*point) for point in wall["points"]] for wall in walls]
    return [pair for line in lines for pair in pairwise(line)]


def first_hit(origin, direction, sides):
    """Turn the plane so that the ray is the x axis. Return the distance, and the side's index."""
    hits = [(math.inf, None)]
    for index, ends in enumerate(sides):
        a, b = ((end - origin) / direction for end in ends)
        if a.imag * b.imag <= 0 and a.imag != b.imag:
            x = a.real + (b.real - a.real) * a.imag / (a.imag - b.imag)
            hits += [(x, index)] * (x >= 0)
    return min(hits)


def distance_to(point, sides):
    turned = [((point - a) / (b - a) * abs(b - a), abs(b - a)) for a, b in sides]
    return min(abs(p - min(max(p.real, 0), length)) for p, length in turned)


@pytest.mark.parametrize(
    ("wheels", "speed", "expected"),
    [
        ((1, 1), 0.1, (1.1, 0.5, 0)),
        ((-0.5, -0.5), 0.1, (0.95, 0.5, 0)),
        ((7, 7), 0.1, (1.1, 0.5, 0)),
        ((math.nan, math.nan), 0.1, (1, 0.5, 0)),
        # About the left wheel, 0.05 from the centre: a quarter turn, and then ten turns more.
        ((0, 1), 0.1 * math.pi / 2, (1.05, 0.55, 90)),
        ((0, 1), 0.1 * math.pi * 20.5, (1.05, 0.55, 90)),
        ((1, -1), 0.1 * math.pi / 4, (1, 0.5, -90)),
        ((1, 0.5), 0.1 * math.pi, (1.15, 0.35, -90)),
    ],
)
def test_a_step_is_an_exact_arc(wheels, speed, expected):
    robots = one(make(robot={"top_speed": speed}, start=[1, 0.5], heading=0))
    assert pose(robots, wheels) == pytest.approx(expected, abs=1e-9)
    assert robots.bodies["collisions"] == 0


def test_a_wall_stops_the_robot_which_can_back_away():
    robots = one(make(robot={"top_speed": 50}, start=[1, 0.5], heading=0))
    assert pose(robots, (1, 1)) == pytest.approx((1.95, 0.5, 0), abs=1e-4)
    assert robots.sense()[0] == pytest.approx([1], abs=1e-4)
    assert pose(robots, (1, 1), (-0.01, -0.01)) == pytest.approx((1.45, 0.5, 0), abs=1e-4)
    assert robots.bodies["collisions"] == 2
    assert robots.bodies["advance"] == pytest.approx([0.45], abs=1e-4)


def test_an_arc_meets_a_wall_that_its_chord_would_miss():
    # A whole circle of radius 0.15, which would end where it began.
    setup = make(robot={"top_speed": 0.4 * math.pi}, start=[1, 0.8], heading=0)
    robots = one(setup, is_fragile=True)
    assert pose(robots, (0.5, 1))[:2] == pytest.approx((1.15, 0.95), abs=1e-4)
    assert not robots.running[0]


def test_sensors_read_what_was_worked_out_by_hand():
    sensors = [
        RANGE,
        RANGE | {"angle": 90},
        RANGE | {"angle": -30},
        RANGE | {"angle": 180, "reach": 0.4},
        RANGE | {"view": 180, "rays": 3},
        {"kind": "camera", "pixels": 4, "view": 360, "angle": 45},
        {"kind": "camera", "pixels": 4, "view": 360, "angle": 45, "filter": "laplace"},
    ]
    walls = [{"points": BOX, "shade": [0.1, 0.2, 1, 0.4]}]
    robots = one(make(walls, sensors, start=[0.5, 0.25], heading=0))
    gaps = [1.45, 0.7, 0.45, 2, 0.25 / math.sin(math.pi / 3)]
    expected = [1 - gap / 2 for gap in gaps] + [0.4, 1, 0.2, 0.1] + [0.3, 0.7, 0.35, 0.05]
    assert robots.sense()[0] == pytest.approx(expected, abs=1e-6)


def test_rays_agree_with_a_plain_ray_caster():
    sensors = [RANGE | {"angle": 40}, {"kind": "camera", "pixels": 9, "view": 270}]
    setup, sides = make(CROOKED, sensors, margin=0), sides_of(CROOKED)
    stripes = [(shade, [complex(*end) for end in ends]) for shade, ends in setup.arena.stripes()]
    robots = Robots(setup, np.arange(70), 10)
    for body, (nearness, *pixels) in zip(robots.bodies, robots.sense(), strict=True):
        centre, ahead = complex(body["x"], body["y"]), complex(body["cos"], body["sin"])
        gap = first_hit(centre, ahead * 1j ** (40 / 90), sides)[0] - 0.05
        assert nearness == pytest.approx(max(0, 1 - gap / 2), abs=1e-5)
        for pixel, angle in zip(pixels, range(120, -121, -30), strict=True):
            seen = first_hit(centre, ahead * 1j ** (angle / 90), [ends for _, ends in stripes])
            assert pixel == stripes[seen[1]][0]


def test_stripes_alternate_within_their_widths_and_cover_the_wall():
    walls = [{"points": BOX, "stripes": [0.02, 0.1]}]
    shades, ends = zip(*make(walls).arena.stripes(), strict=True)
    widths = np.array([math.dist(*pair) for pair in ends])
    assert widths.sum() == pytest.approx(6)
    assert widths.max() <= 0.1 and (widths < 0.02).sum() <= 4 and widths.std() > 0.015
    assert set(np.abs(np.diff(shades))) == {1}
    assert not np.array_equal(make(walls).arena.edges, make(walls, pattern=1).arena.edges)


@pytest.mark.parametrize("offset", [0, 900])
def test_no_ray_slips_through_a_corner(offset):
    setup = make([{"points": (np.array(BOX) + offset).tolist()}], [RANGE | {"reach": 10}])
    robots = Robots(setup, np.arange(4000), 1)
    corners = offset * (1 + 1j) + np.resize([0, 2, 2 + 1j, 1j], 4000)
    ahead = corners - robots.bodies["x"] - 1j * robots.bodies["y"]
    robots.bodies["cos"], robots.bodies["sin"] = ahead.real / abs(ahead), ahead.imag / abs(ahead)
    assert robots.sense()[:, 0] == pytest.approx(1 - (abs(ahead) - 0.05) / 10, abs=1e-5)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(-2, 2), st.floats(0.02, 0.3), st.integers(0, 1 << 62))
def test_no_speed_takes_a_robot_through_a_wall(exponent, diameter, seed):
    # A thin partition, and a solid in the left room.
    walls = [
        {"points": p}
        for p in (BOX, [[1, 0], [1.1, 1]], [[0.1, 0.1], [0.3, 0.1], [0.1, 0.3], [0.1, 0.1]])
    ]
    robot = {"top_speed": diameter * 10**exponent * 9, "diameter": diameter, "motor_noise": 0.1}
    robots = Robots(make(walls, robot=robot, start=[0.7, 0.5]), seed + np.arange(4), 25)
    random, sides = np.random.default_rng(seed), sides_of(walls)
    while robots.running.any():
        robots.act(random.uniform(-1, 1, (4, 1)) + random.normal(0, 0.1, (4, 2)) ** 3)
        for x, y in robots.bodies[["x", "y"]].tolist():
            assert 0 < x < 1 + y / 10 and 0 < y < 1
            assert not (x > 0.1 and y > 0.1 and x + y < 0.4)
            assert distance_to(complex(x, y), sides) >= diameter / 2 - 1e-9


def test_an_episode_depends_on_its_seed_alone():
    sensors = [RANGE | {"noise": 0.1}, {"kind": "camera", "noise": 0.1, "filter": "laplace"}]
    setup = make(CROOKED, sensors, {"motor_noise": 0.1})

    def play(setup, seeds):
        robots = Robots(setup, seeds, 30, is_fragile=True)
        while robots.running.any():
            robots.act(1 - robots.sense()[:, :2] / 4)
        robots.bodies["episode"] = 0
        return robots.bodies

    together = play(setup, np.arange(150))
    assert len(set(together["steps"])) > 10
    some = np.array([149, 3, 64])
    assert play(pickle.loads(pickle.dumps(setup)), some).tolist() == together[some].tolist()


def test_noise_has_the_deviation_that_was_set():
    setup = make(
        sensors=[RANGE | {"noise": 0.05}], robot={"motor_noise": 0.2}, start=[1, 0.5], heading=0
    )
    robots = Robots(setup, np.arange(5000), 1)
    readings = robots.sense()[:, 0]
    robots.act(np.full((5000, 2), 0.5))
    left, right = robots.bodies["left"], robots.bodies["right"]
    assert (readings.mean(), readings.std()) == pytest.approx((0.525, 0.05), abs=0.003)
    assert (left.mean(), right.std()) == pytest.approx((0.5, 0.1), abs=0.005)
    assert abs(np.corrcoef(left, right)[0, 1]) < 0.05


def test_starts_are_all_over_the_floor_and_keep_their_margin():
    walls = [{"points": BOX}, {"points": [[1, 0.1], [1.9, 0.1], [1.9, 0.9], [1, 0.9], [1, 0.1]]}]
    bodies = Robots(make(walls, margin=0.15), np.arange(2000), 1).bodies
    for name in "xy":
        assert (bodies[name].min(), bodies[name].max()) == pytest.approx((0.2, 0.8), abs=0.01)
    assert abs(bodies["cos"].mean()) + abs(bodies["sin"].mean()) < 0.1


def test_roaming_counts_the_cells_that_can_be_reached():
    walls = [{"points": BOX}, {"points": [[1.5, 0.5], [2, 0.5], [2, 1], [1.5, 1], [1.5, 0.5]]}]
    robots = one(make(walls, cell=0.5, start=[0.2, 0.25], heading=0))
    pose(robots, *[(1, 1)] * 10)
    assert robots.roaming() == pytest.approx([3 / 7])
    assert robots.bodies["closest"] == pytest.approx([0.2])
    assert robots.speed() == pytest.approx([10 / 1000])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"walls": [{"points": BOX[:-1]}]}, r"walls\[0\].points is the outline, and is not closed"),
        ({"walls": [{"points": [[0, 0], [1, 0], [2, 0], [0, 0]]}]}, "no room"),
        ({"walls": [{"points": [[0, 0], [0, 0], [0, 0], [0, 0]]}]}, "twice in a row"),
        ({"walls": [{"points": [[0, 0], [600, 0], [0, 400], [0, 0]]}]}, "give both in metres"),
        ({"walls": [{"points": BLOCK}, {"points": BOX}]}, "give the outline first"),
        ({"walls": [{"points": BOX * 300}]}, "over 1,024 sides"),
        ({"walls": [{"points": BOX, "shade": [0, 1]}]}, "2 shades for 4 sides"),
        ({"walls": [{"points": BOX, "shade": 0, "stripes": [1, 1]}]}, "drop one of the two"),
        ({"walls": [{"points": BOX, "stripes": [1e-4, 1e-4]}]}, "over 20,000 stripes"),
        ({"start": [0.04, 0.5]}, "in a wall"),
        ({"start": [3, 0.5]}, "outside the outline"),
        ({"walls": CROOKED, "start": [1.55, 0.7]}, "in a solid"),
        ({"margin": 0.5}, "nowhere to start"),
        ({"cell": 0.001}, "over 4,096 cells"),
        ({"robot": {"diameter": 55}}, "no room for a robot 55 m across"),
        ({"robot": {"axle": 0.2}}, "wider than the robot"),
        ({"robot": {"top_speed": 500}}, "over 1,000 times the axle"),
        ({"sensors": [{"kind": "camera", "pixels": 600}] * 2}, "over 1,024 rays"),
    ],
)
def test_bad_input_gets_one_message(keys, message):
    with pytest.raises(InputError, match=message):
        make(**keys)
