"""Motors, batteries, several robots, variation between trials, and changes in mid-life."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from robot_cases import BOX, RANGE, ByHand, arena_of, make, one, pose, posed, robot_of

from evohw.base.errors import InputError
from evohw.sim.worlds.loop import play
from evohw.sim.worlds.robots import Robots, Setup
from evohw.sim.worlds.teams import Teams

ROUND = {"centre": [0, 0], "radius": 1}
PATCH = {"centre": [1, 0.5], "radius": 0.12}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"speeds": 5}, [-1, -1, -0.5, 0, 0.5, 1, 1, 0]),
        ({"speeds": 2}, [-1, -1, -1, 1, 1, 1, 1, 0]),
        ({"forward_only": True}, [0, 0.15, 0.25, 0.55, 0.65, 0.85, 1, 0]),
        ({"forward_only": True, "speeds": 3}, [0, 0, 0, 0.5, 0.5, 1, 1, 0]),
    ],
)
def test_motors_may_have_levels_or_go_only_forwards(keys, expected):
    robots = Robots(make(robot=keys), np.arange(8), 1)
    robots.act(np.repeat([[-3], [-0.7], [-0.5], [0.1], [0.3], [0.7], [1], [math.nan]], 2, axis=1))
    assert robots.bodies["left"] == pytest.approx(expected)


def test_a_battery_runs_flat_unless_it_is_charged():
    patches = [PATCH | {"charges": True}, PATCH | {"centre": [1, 0.2]}]
    setup = make(sensors=[{"kind": "battery"}], robot={"battery": 5}, patches=patches)
    robots = posed(setup, (0.6, 0.5, 0), (0.6, 0.2, 0), rule=lambda w: w.earn(w.senses[:, 0]))
    play(robots, ByHand(lambda _: [1, 1]))
    # The first is on the charger after its steps 3 to 5.
    assert robots.bodies[["steps", "recharges"]].tolist() == [(10, 1), (5, 0)]
    assert robots.patch_steps.tolist() == [[3, 0], [0, 3]]
    assert robots.on_patch.tolist() == [[False, False], [False, True]]
    assert robots.earned == pytest.approx([1 + 0.8 + 0.6 + 2 + 3, 3])


def test_round_walls_stop_a_robot_at_any_speed():
    setup = make([ROUND, {"centre": [0.5, 0], "radius": 0.01}], robot={"top_speed": 50})
    robots = posed(setup, (0, 0, 0), (0, 0, 90))
    robots.act(np.ones((2, 2)))
    assert np.hypot(robots.bodies["x"], robots.bodies["y"]) == pytest.approx([0.44, 0.95], abs=1e-4)
    assert robots.bodies["collisions"].tolist() == [1, 1]


def test_a_robot_stops_another_and_both_know():
    setup = Setup(arena_of(), fast=robot_of(top_speed=9), slow=robot_of(diameter=0.2))
    poses = (0.2, 0.5, 0), (0.2, 0.2, 0), (1, 0.5, 0), (1, 0.5, 0)
    robots = posed(setup, *poses, ends_on_contact=True)
    teams = Teams(robots, [ByHand(lambda _: [1, 1]), ByHand(lambda _: [0.5, 0.5])])
    robots.act(teams.step(robots.sense(), robots.running))
    assert robots.bodies["x"] == pytest.approx([0.85, 1.95, 1, 1.05], abs=1e-4)
    tallies = robots.bodies[["contacts", "collisions", "met"]].tolist()
    assert tallies == [(1, 0, 1), (0, 1, -1), (1, 0, 0), (0, 0, -1)]
    assert robots.running.tolist() == [False, True, False, True]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(-1.5, 1.5), st.floats(0, 0.3), st.integers(0, 1 << 62))
def test_robots_never_overlap_or_pass_each_other_in_a_corridor(exponent, size, seed):
    walls = [{"points": [[0, 0], [3, 0], [3, 0.135], [0, 0.135], [0, 0]]}]
    keys = {"top_speed": 10**exponent, "count": 3, "variation": {"size": size}}
    setup = make([*walls, {"centre": [1.5, 0], "radius": 0.1}], robot=keys, heading=0)
    robots, random = Robots(setup, seed + np.arange(5), 20), np.random.default_rng(seed)
    bodies = robots.bodies
    order, sides = np.argsort(bodies["x"][robots.mates]), bodies["x"] < 1.5
    while robots.running.any():
        robots.act(random.uniform(-1, 1, (15, 1)) + random.normal(0, 0.05, (15, 2)) ** 3)
        line = np.take_along_axis(bodies[robots.mates], order, axis=1)
        touch = line["radius"][:, 1:] + line["radius"][:, :-1]
        assert (np.diff(line["x"]) > 0).all() and np.array_equal(bodies["x"] < 1.5, sides)
        assert (np.hypot(np.diff(line["x"]), np.diff(line["y"])) >= touch - 1e-9).all()
        assert (np.hypot(bodies["x"] - 1.5, bodies["y"]) >= 0.1 + bodies["radius"] - 1e-9).all()
    assert bodies["collisions"].any() or bodies["contacts"].any() or exponent < -1


def test_an_arena_of_several_depends_on_its_seed_alone():
    varied = dict.fromkeys(("gain", "offset", "motors", "size", "targets"), 0.1)
    sensors = [{"kind": "infrared", "reach": 0.3, "noise": 0.1}, {"kind": "eye"}, {"kind": "light"}]
    keys = {"variation": varied, "motor_noise": 0.1, "count": 2}
    marks = {"lamps": [{}], "targets": [{"centre": [0, 1], "width": 1, "height": 1, "shade": 0}]}
    arena = arena_of([ROUND], height=[0.1, 1], **marks)
    setup = Setup(arena, a=robot_of(sensors, **keys), b=robot_of([RANGE], count=3))

    def ends(seeds):
        robots = Robots(setup, seeds, 30, rule=lambda w: w.restart(w.bodies["collisions"] % 3 > 1))
        play(robots, ByHand(lambda senses: 1 - senses[:, :2] * senses[:, 1:] / 2))
        return robots.bodies[["x", "y", "cos", "contacts", "jumps"]][robots.mates]

    together, some = ends(np.arange(40)), np.array([39, 3, 17])
    assert ends(some).tolist() == together[some].tolist()
    assert together["contacts"].any() and together["jumps"].max() > 1


def test_variation_is_drawn_once_a_trial_within_its_bounds():
    by = {"gain": 0.2, "offset": 0.05, "motors": 0.1, "targets": 0.3}
    sensors = [{"kind": "floor"}, RANGE | {"reach": 0.1}]
    target = {"centre": [0, 0.5], "width": 0.1, "height": 0.1}
    setup = make(
        sensors=sensors, robot={"variation": by}, floor=0.5, height=[4, 40], targets=[target]
    )
    robots = posed(setup, *[(1, 0.5, 0)] * 3000)
    first = robots.sense().copy()
    robots.act(np.ones((3000, 2)))
    assert np.array_equal(robots.sense(), first)
    drawn = *first.T, robots.bodies["left"], robots.bodies["wall_height"], robots.targets["scale"]
    spans = [(0.35, 0.65), (0, 0.05), (0.9, 1.1), (4, 40), (0.7, 1.3)]
    for values, (low, high) in zip(drawn, spans, strict=True):
        assert (values.min(), values.max()) == pytest.approx((low, high), abs=(high - low) / 30)
    assert abs(np.corrcoef(robots.bodies["left"], robots.bodies["right"])[0, 1]) < 0.06


def test_a_robot_of_another_size_has_its_speed_and_reach_to_scale():
    robots = posed(make(robot={"variation": {"size": 0.2}}), *[(1, 0.5, 0)] * 200)
    scale = robots.bodies["radius"] / 0.05
    assert (scale.min(), scale.max()) == pytest.approx((0.8, 1.2), abs=0.01)
    assert robots.sense()[:, 0] == pytest.approx(1 - (1 - 0.05 * scale) / (2 * scale), abs=1e-6)
    robots.act(np.ones((200, 2)))
    assert robots.bodies["x"] == pytest.approx(1 + 0.1 * scale)


@pytest.mark.parametrize("scale", [0, 2])
def test_one_scale_multiplies_all_noise(scale):
    keys = {"motor_noise": 0.05, "noise_scale": scale}
    robots = posed(make(sensors=[RANGE | {"noise": 0.03}], robot=keys), *[(1, 0.5, 0)] * 3000)
    readings = robots.sense()[:, 0].astype(float)
    robots.act(np.ones((3000, 2)))
    deviations = readings.std(), robots.bodies["left"].std()
    assert deviations == pytest.approx((0.03 * scale, 0.05 * scale), rel=0.05)


def test_starts_spread_about_a_pose_and_keep_out_of_walls():
    setup = make(start=[0.1, 0.5], spread=0.2, heading=90, swing=30)
    bodies = Robots(setup, np.arange(2000), 1).bodies
    headings = np.degrees(np.arctan2(bodies["sin"], bodies["cos"]))
    assert (headings.min(), headings.max()) == pytest.approx((60, 120), abs=0.2)
    assert np.hypot(bodies["x"] - 0.1, bodies["y"] - 0.5).max() == pytest.approx(0.2)
    assert 0.05 <= bodies["x"].min() < 0.07


def test_a_robot_that_is_put_by_a_wall_is_stopped_by_it():
    robots = one(make(start=[1, 0.5], heading=0))
    pose(robots, (0.1, 0.1))
    robots.put(0, 1.9, 0.5, 0)
    assert pose(robots, (1, 1)) == pytest.approx((1.95, 0.5, 0), abs=1e-4)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ((1.96, 0.5), r"\[1.96, 0.5\] puts the robot in a wall"),
        ((3, 0.5), "outside the outline"),
        ((math.nan, 0.5), "outside the outline"),
        ((1.05, 0.55), "in another"),
    ],
)
def test_a_given_start_is_checked(second, message):
    with pytest.raises(InputError, match=message):
        posed(make(robot={"count": 2}), (1, 0.5, 0), (*second, 0))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"walls": [{"centre": [0, 0]}]}, r"walls\[0\] has no shape"),
        ({"walls": [{"points": BOX, "radius": 1}]}, "give only one"),
        ({"walls": [ROUND | {"stripes": [0.1, 0.2]}]}, "cannot go on a circle"),
        ({"walls": [ROUND], "start": [0.7, 0.7]}, "in a wall"),
        ({"walls": [ROUND, ROUND | {"radius": 0.5}], "start": [0, 0]}, "in a solid"),
        ({"walls": [ROUND | {"radius": 0.1}, ROUND]}, "give the outline first"),
        ({"spread": 0.1}, "about arena.start"),
        ({"swing": 10}, "about arena.heading"),
        ({"lamps": [{"centre": [3, 0.5]}]}, "would light nothing"),
        ({"patches": [{}]}, "either a radius or a size"),
        ({"patches": [PATCH | {"centre": [100, 50]}]}, "outside the outline"),
        ({"patches": [PATCH | {"count": 200}] * 2}, "over 256 lamps, patches"),
        ({"targets": [{"centre": [1, 0.5], "width": 1, "height": 1}]}, "on no wall"),
        ({"sensors": [{"kind": "light"}]}, "add arena.lamps"),
        ({"sensors": [{"kind": "battery"}]}, "give robot.battery"),
        ({"sensors": [{"kind": "infrared", "near": 0.05}]}, "less than its reach"),
        ({"sensors": [{"kind": "sectors", "sees": "robot"}]}, "names no other robot"),
        ({"sensors": [{"kind": "bearing", "sees": "lmap"}], "lamps": [{}]}, "mean 'lamp'"),
        ({"robot": {"count": 2}, "start": [1, 0.5]}, "one point for 2 robots"),
        (
            {"robot": {"count": 9}, "start": [1, 0.5], "spread": 0.05},
            "arena.spread leaves one of 9",
        ),
    ],
)
def test_bad_input_gets_one_message(keys, message):
    with pytest.raises(InputError, match=message):
        one(make(**keys))


def test_kinds_of_robot_share_their_step():
    with pytest.raises(InputError, match=r"prey\.step differs from predator\.step"):
        Setup(arena_of(), predator=robot_of(), prey=robot_of(step=0.5))
