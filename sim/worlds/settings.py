"""An arena and a robot as users describe them, in metres, seconds and degrees.

Angles go anticlockwise: a heading from the x axis, and a sensor's from straight ahead.
"""

from typing import Annotated, Literal

from msgspec import Meta, field

from .keys import Angle, Distance, Keys, Length, Name, Point, Share
from .sensor_settings import Sensor

Spread = Annotated[float, Meta(ge=0, le=0.5)]
# Not a tuple: msgspec 0.23 crashes on a union of that and a bounded number.
Heights = Annotated[list[Length], Meta(min_length=2, max_length=2)]


class Wall(Keys, frozen=True, kw_only=True):
    """A line through ``points``, or a circle. Its ``shade`` is for all sides or for each.

    0 is black. ``stripes`` are black and white, and of random widths between these two.
    """

    points: Annotated[list[Point], Meta(min_length=2)] | None = None
    centre: Point | None = None
    radius: Length | None = None
    shade: Share | list[Share] | None = None
    stripes: tuple[Length, Length] | None = None


class Target(Keys, frozen=True, kw_only=True):
    """A flat shape on a wall. The middle of its base is ``bottom`` above ``centre``."""

    centre: Point
    width: Length
    height: Length
    name: Name = "target"
    shape: Literal["rectangle", "triangle"] = "rectangle"
    bottom: Distance = 0.0
    shade: Share = 1.0


class Lamp(Keys, frozen=True, kw_only=True):
    """It seems half as bright at ``reach``. With no ``centre``, each trial draws one."""

    name: Name = "lamp"
    centre: Point | None = None
    power: Annotated[float, Meta(ge=0, le=1000)] = 1.0
    reach: Length = 0.3
    shadows: bool = True


class Patch(Keys, frozen=True, kw_only=True):
    """A disc or a box on the floor. With no ``centre``, each trial draws one."""

    name: Name = "patch"
    centre: Point | None = None
    radius: Length | None = None
    size: tuple[Length, Length] | None = None
    shade: Share = 0.0
    charges: bool = False
    count: Annotated[int, Meta(ge=1, le=256)] = 1


class ArenaSettings(Keys, frozen=True, kw_only=True):
    """The first wall is the outline. Other walls that are closed are solid.

    A robot starts within ``spread`` of ``start`` and ``swing`` of ``heading``, or else anywhere
    with a ``margin`` between it and every wall. ``pattern`` seeds the stripes. Roaming is counted
    in squares of about ``cell``. Each trial draws the walls' ``height``, if that is a range.
    """

    walls: Annotated[list[Wall], Meta(min_length=1)]
    targets: list[Target] = field(default_factory=list)
    lamps: list[Lamp] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    floor: Share = 1.0
    ceiling: Share = 1.0
    height: Length | Heights = 0.1
    pattern: Annotated[int, Meta(ge=0, le=1 << 60)] = 0
    start: Point | None = None
    spread: Distance = 0.0
    heading: Angle | None = None
    swing: Annotated[float, Meta(ge=0, le=180)] = 0.0
    margin: Distance | None = None
    cell: Length | None = None


class Variation(Keys, frozen=True, kw_only=True):
    """Each trial draws these evenly, up to so much more or less."""

    gain: Share = 0.0
    offset: Share = 0.0
    motors: Share = 0.0
    size: Spread = 0.0
    targets: Spread = 0.0


class RobotSettings(Keys, frozen=True, kw_only=True):
    """A disc on two wheels, ``axle`` apart, whose motors are set once in a ``step``."""

    sensors: Annotated[list[Sensor], Meta(min_length=1, max_length=1024)]
    count: Annotated[int, Meta(ge=1, le=64)] = 1
    diameter: Length = 0.055
    axle: Length | None = None
    shade: Share = 0.0
    top_speed: Length = 0.08
    speeds: Annotated[int, Meta(ge=2, le=65536)] | None = None
    forward_only: bool = False
    step: Annotated[float, Meta(ge=1e-4, le=100)] = 0.1
    battery: Annotated[float, Meta(gt=0, le=1e7)] | None = None
    motor_noise: Share = 0.0
    noise_scale: Annotated[float, Meta(ge=0, le=10)] = 1.0
    variation: Variation = field(default_factory=Variation)
