"""Each sensor against geometry that was worked out by hand. The robot's radius is 0.05."""

import cmath
import functools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from robot_cases import BOX, RANGE, arena_of, make, posed, robot_of

from evohw.sim.worlds.robots import Robots, Setup

ROUND = {"centre": [0, 0], "radius": 1, "shade": 0}
POST = {"centre": [1.5, 0.5], "radius": 0.1, "shade": 0.3}
WITH_POST = [{"points": BOX}, POST]
SONAR = {"kind": "sonar", "reach": 4, "rays": 1}
EYE = {"kind": "eye", "height": 0.1}
quick = settings(max_examples=30, deadline=None, derandomize=True)


def read(setup, *poses):
    return posed(setup, *poses).sense()


@functools.cache
def in_the_round():
    return make([ROUND])


def near(expected):
    return pytest.approx(np.array(expected), abs=2e-5)


def test_a_whisker_bends_at_its_length():
    setup = make(sensors=[{"kind": "whisker", "reach": 0.1, "angle": a} for a in (0, 60)])
    # The slanted one's tip is 0.15 cos 60 ahead of the centre.
    poses = [(x, 0.5, 0) for x in (1.849, 1.851, 1.924, 1.926)]
    assert read(setup, *poses).tolist() == [[0, 0], [1, 0], [1, 0], [1, 1]]


def test_a_sensor_may_be_mounted_to_one_side():
    # From (1, 0.55) it meets the post 30 degrees round from its nearest point.
    setup = make(WITH_POST, [RANGE | {"mount": 90}, RANGE])
    gaps = 0.5 - 0.1 * math.cos(math.pi / 6), 0.35
    assert read(setup, (1, 0.5, 0))[0] == near([1 - gap / 2 for gap in gaps])


def test_bumpers_feel_walls_posts_and_a_round_outline():
    bumpers = [{"kind": "bumper", "angle": angle} for angle in (0, 180)]
    bumpers.append({"kind": "bumper", "angle": 45, "view": 20})
    poses = [(1.9499, 0.2, 0), (1.9499, 0.2, -45), (1.9499, 0.2, 100), (1.949, 0.2, 0)]
    poses += [(1.3499, 0.5, 180), (1.9499, 0.0501, 45)]
    expected = [[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 0, 0], [0, 1, 0], [1, 1, 0]]
    assert read(make(WITH_POST, bumpers), *poses).tolist() == expected
    assert read(make([ROUND], bumpers), (0, 0.9499, 45), (0, 0.94, 45)).tolist() == [
        [1, 0, 1],
        [0, 0, 0],
    ]


def test_infrared_falls_with_the_square_of_the_distance():
    def share(distance):
        return (1 / distance**2 - 1 / 0.2**2) / (1 / 0.05**2 - 1 / 0.2**2)

    sensor = {"kind": "infrared", "reach": 0.2}
    setup = make(sensors=[sensor | {"rays": 1}, sensor | {"view": 180}])
    readings = read(setup, *[(1.95 - gap, 0.5, 0) for gap in (0.02, 0.08, 0.15, 0.21)])
    assert readings[:, 0] == near([1, 0.35, share(0.15), 0])
    # The outer rays are 60 degrees off, and twice as long.
    assert readings[:, 1] == near([1, (0.35 + 2 * share(0.16)) / 3, share(0.15) / 3, 0])


def test_sonar_hears_the_first_echo():
    setup = make(WITH_POST, [SONAR, SONAR | {"rays": 3, "view": 60}, SONAR | {"reach": 0.3}])
    # At 20 degrees from the normal, one ray of the three meets the wall squarely.
    slant = 0.5 / math.cos(math.radians(20)) - 0.05
    square = 0.5 - 0.05 * math.cos(math.radians(20))
    expected = [[0.35 / 4, 0.35 / 4, 1], [slant / 4, square / 4, 1]]
    assert read(setup, (1, 0.5, 0), (0.5, 0.5, 70)) == near(expected)
    assert setup.ports.ranges[0] == pytest.approx((0, 8 / 343))


@pytest.mark.parametrize(
    ("keys", "path"),
    [
        # Mirrored by the top wall at x = 1.87, it meets the end wall 20 degrees from the normal.
        ({}, 1.5 / math.cos(math.radians(20)) - 0.05),
        ({"bounces": 0}, 4),
        ({"glance": 75}, 0.5 / math.sin(math.radians(20)) - 0.05),
        ({"glance": 15, "bounces": 16}, 4),
    ],
)
def test_sonar_is_mirrored_or_lost_at_a_shallow_angle(keys, path):
    assert read(make(sensors=[SONAR | keys]), (0.5, 0.5, 20))[0] == near([path / 4])


def test_a_post_mirrors_sonar():
    # It meets the post at 45 degrees, and goes straight up to the wall.
    aside = 0.1 / math.sqrt(2)
    path = (0.45 - aside) + (0.5 - aside)
    assert read(make(WITH_POST, [SONAR]), (1, 0.5 + aside, 0))[0] == near([path / 4])


def test_pings_are_lost_as_often_as_was_set():
    setup = make(sensors=[SONAR | {"dropout": 0.1}], robot={"noise_scale": 2})
    assert (read(setup, *[(1, 0.5, 0)] * 3000) == 1).mean() == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize(
    ("height", "x", "expected"),
    [
        # The rows look 15 and 5 degrees down and up. At 1 m they are at -0.17, 0.01, 0.19, 0.37.
        (0.5, 0, 0.4 / 4),
        (0.3, 0, (0.4 + 1) / 4),
        (0.15, 0, (0.4 + 2) / 4),
        (0.3, 0.7, 0),
        (0.3, -0.9, (0.8 + 1) / 4),
    ],
)
def test_an_eye_sees_floor_wall_and_ceiling(height, x, expected):
    setup = make([ROUND], [EYE | {"view": 40}], height=height, floor=0.4)
    assert read(setup, (x, 0, 0))[0] == near([expected])


def test_a_round_field_drops_the_corners_of_the_grid():
    setup = make([ROUND], [EYE | {"view": 40, "round": True}], height=0.5)
    assert read(setup, (0, 0, 0))[0] == near([2 / 12])


def test_eyes_are_aimed_for_each_episode_and_tell_a_triangle_from_a_rectangle():
    shapes = {"triangle": 0.25, "rectangle": 0.75}
    size = {"width": 0.2, "height": 0.4, "bottom": 0.1}
    targets = [{"shape": shape, "centre": [2, y], **size} for shape, y in shapes.items()]
    setup = make([{"points": BOX, "shade": 0}], [EYE], targets=targets, height=1)
    # Across from each one's middle, and up. Half way up, the triangle is 0.1 wide.
    spots = np.array([(0.09, 0.02), (0.04, 0.2), (-0.06, 0.2), (0, 0.39), (0, 0.41), (0.11, 0.02)])
    azimuth = np.degrees(np.arctan(spots[:, 0]))
    elevation = np.degrees(np.arctan(spots[:, 1] / np.hypot(1, spots[:, 0])))
    for y, expected in (0.25, [1, 1, 0, 1, 0, 0]), (0.75, [1, 1, 1, 1, 0, 0]):
        robots = posed(setup, *[(1, y, 0)] * 6)
        robots.aim(np.column_stack([azimuth, elevation, np.zeros(6)])[:, None])
        assert robots.sense()[:, 0].tolist() == expected
    robots.targets["on"][0], robots.targets["y"][1], robots.targets["scale"][4:] = False, 0.5, 1.2
    assert robots.sense()[:, 0].tolist() == [0, 0, 1, 1, 1, 1]


def test_light_falls_with_distance_and_angle_and_is_shaded():
    lights = [{"kind": "light", "angle": angle} for angle in (0, 60, 120)]
    lights.append({"kind": "light", "angle": 90, "view": 360})
    lamps = [{"centre": [2, 0.5], "reach": 0.5}, {"centre": [0, 0.5], "reach": 1, "power": 0}]
    # From (1.7, 0.1) the first lamp is at its reach, and from (1, 0.5) it is behind the post.
    aimed = 1.7, 0.1, math.degrees(math.atan2(4, 3))
    robots = posed(make(WITH_POST, lights, lamps=lamps), aimed, (1, 0.5, 0), (1, 0.5, 60))
    robots.lamps["power"][2, 1] = 0.8
    assert robots.sense() == near(
        [[0.5, 0.25, 0, 0.25], [0] * 4, [0, 0.2, 0.4, 0.2 + 0.12**0.5 / 2]]
    )
    robots.lamps["shadows"][1] = False
    robots.lamps["x"][0], robots.lamps["y"][0] = 1.7 + 0.15, 0.1 + 0.2
    assert robots.sense()[:2, 0] == near([0.8, 0.2])


def test_the_floor_has_the_shade_of_the_last_patch():
    patches = [
        {"centre": [1, 0.5], "size": [0.6, 0.2], "shade": 0.2},
        {"centre": [1.3, 0.5], "radius": 0.15, "shade": 0.6},
    ]
    setup = make(sensors=[{"kind": "floor"}], patches=patches, floor=0.9)
    points = (0.71, 0.59), (0.69, 0.5), (1, 0.61), (1.2, 0.5), (1.4, 0.6), (1.41, 0.61), (1.2, 0.5)
    robots = posed(setup, *[(x, y, 0) for x, y in points])
    robots.patches["on"][-1, 1] = False
    assert robots.sense()[:, 0] == near([0.2, 0.9, 0.9, 0.6, 0.6, 0.9, 0.2])


def test_a_bearing_is_to_the_nearest_and_through_walls():
    sensors = [{"kind": "bearing", "sees": "patch", "form": f} for f in ("quadrant", "vector")]
    patches = [{"centre": [x, 0.5], "radius": 0.01} for x in (0.1, 1.8)]
    headings = -30, 60, 150, -120
    readings = read(make(WITH_POST, sensors, patches=patches), *[(1, 0.5, h) for h in headings])
    assert readings[:, :2].tolist() == [[1, 1], [1, 0], [0, 0], [0, 1]]
    assert readings[0, 2:] == near([(1 + math.sqrt(3) / 2) / 2, 0.75])


def test_robots_see_each_other():
    sectors = {"kind": "sectors", "sees": "prey", "pixels": 3, "view": 60}
    sensors = [sectors, sectors | {"pixels": 1, "reach": 1.6}, RANGE, {"kind": "light"}]
    sensors += [{"kind": "camera", "pixels": 1}, {"kind": "infrared", "reach": 0.8, "rays": 1}]
    arena = arena_of(WITH_POST, lamps=[{"centre": [1.3, 0.5], "reach": 1}])
    setup = Setup(arena, predator=robot_of(sensors), prey=robot_of(diameter=0.2, shade=0.25))
    # At 0.5 m the prey covers 11.5 degrees each way, and the sectors end 10 and 30 from ahead.
    predators = [(0.3, 0.5, heading) for heading in (0, -21, -22, 41, 42)] + [(0.3, 0.5, 0)]
    readings = read(setup, *predators, *[(0.8, 0.5, 180)] * 5, (1.8, 0.5, 180))
    expected = [[1, 1, 1], [1, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0], [0, 0, 0]]
    assert readings[:6, :3].tolist() == expected
    infrared = (1 / 0.35**2 - 1 / 0.64) / (1 / 0.04 - 1 / 0.64)
    assert readings[0, 3:] == near([1 - 0.35 / 1.6, 1 - 0.35 / 2, 0, 0.25, infrared])
    assert readings[5, 3:] == near([0, 1 - 1.05 / 2, 0.5, 0.3, 0])
    assert readings[6, 0] == pytest.approx(1 - 0.35 / 2)


@quick
@given(st.floats(0, 0.94), st.floats(-180, 180), st.floats(-180, 180))
def test_range_in_a_round_arena_follows_the_law_of_cosines(out, angle, heading):
    place = cmath.rect(out, math.radians(angle))
    reading = read(in_the_round(), (place.real, place.imag, heading))[0, 0]
    length = (1 - reading) * 2 + 0.05
    cosine = math.cos(math.radians(heading - angle))
    assert out**2 + length**2 + 2 * out * length * cosine == pytest.approx(1, abs=1e-5)


@settings(quick, max_examples=8)
@given(st.floats(-180, 180), st.complex_numbers(max_magnitude=50))
def test_readings_do_not_change_when_the_whole_world_is_turned_and_moved(angle, shift):
    sensors = [RANGE, SONAR | {"rays": 9}, EYE, {"kind": "infrared", "reach": 0.4}]
    sensors += [{"kind": "light"}, {"kind": "sectors", "sees": "lamp", "view": 300, "reach": 2}]
    sensors += [{"kind": "bearing", "sees": "lamp", "form": "vector"}, {"kind": "camera"}]
    poses = np.random.default_rng(0).uniform((0.1, 0.1, 0), (1.3, 0.9, 360), (40, 3))

    def readings(angle, shift):
        def moved(x, y):
            point = complex(x, y) * cmath.rect(1, math.radians(angle)) + shift
            return point.real, point.imag

        box = {"points": [moved(*corner) for corner in BOX], "shade": [0.1, 0.2, 0.5, 0.8]}
        walls = [box, POST | {"centre": moved(1.5, 0.5)}]
        setup = make(walls, sensors, lamps=[{"centre": moved(1.8, 0.6)}], height=0.3)
        return read(setup, *[(*moved(x, y), heading + angle) for x, y, heading in poses])

    assert readings(angle, shift) == pytest.approx(readings(0, 0), abs=1e-4)


def test_no_sensor_disturbs_another():
    sensors = [{"kind": "camera", "pixels": 3, "filter": "laplace", "view": 200}, SONAR, EYE]
    sensors += [RANGE | {"reach": 0.2}, {"kind": "infrared", "reach": 0.1}, SONAR | {"angle": 9}]
    sensors += [{"kind": "sectors", "sees": "lamp", "view": 360}, EYE | {"angle": 90, "grid": 5}]
    sensors += [{"kind": "light"}, {"kind": "bumper"}, {"kind": "whisker", "reach": 0.3}]

    def readings(sensors):
        setup = make(WITH_POST, sensors, lamps=[{}], margin=0, height=[0.1, 0.3], floor=0.5)
        return Robots(setup, np.arange(200), 1).sense()

    assert np.array_equal(readings(sensors), np.hstack([readings([each]) for each in sensors]))
