"""An arena and a robot as users describe them, in metres, seconds and degrees.

Angles go anticlockwise: a heading from the x axis, and a sensor's from straight ahead.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Length = Annotated[float, Meta(ge=1e-4, le=1000)]
Coordinate = Annotated[float, Meta(ge=-1000, le=1000)]
Angle = Annotated[float, Meta(ge=-360, le=360)]
Opening = Annotated[float, Meta(ge=0, le=360)]
Share = Annotated[float, Meta(ge=0, le=1)]

MOST_SIDES = MOST_RAYS = 1024


class _Keys(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class Wall(_Keys, frozen=True, kw_only=True):
    """A line through ``points``, with a ``shade`` for all its sides or for each; 0 is black.

    ``stripes`` are black and white, and of random widths between these two.
    """

    points: Annotated[list[tuple[Coordinate, Coordinate]], Meta(min_length=2)]
    shade: Share | list[Share] | None = None
    stripes: tuple[Length, Length] | None = None


class ArenaSettings(_Keys, frozen=True, kw_only=True):
    """The first wall is the outline. Other walls that are closed are solid.

    With no ``start``, a robot starts anywhere with a ``margin`` between it and every wall.
    ``pattern`` seeds the stripes. Roaming is counted in squares of about ``cell``.
    """

    walls: Annotated[list[Wall], Meta(min_length=1)]
    pattern: Annotated[int, Meta(ge=0, le=1 << 60)] = 0
    start: tuple[Coordinate, Coordinate] | None = None
    heading: Angle | None = None
    margin: Annotated[float, Meta(ge=0, le=1000)] | None = None
    cell: Length | None = None


class _Sensor(_Keys, frozen=True, kw_only=True, tag_field="kind"):
    """Its rays spread evenly over the ``view``, each in the middle of its share."""

    angle: Angle = 0.0
    noise: Share = 0.0


class Range(_Sensor, frozen=True, kw_only=True, tag="range"):
    """On the rim, looking out. It reads 1 at a wall, and 0 if its rays meet none in ``reach``."""

    reach: Length
    view: Opening = 0.0
    rays: Annotated[int, Meta(ge=1, le=MOST_RAYS)] = 1


class Camera(_Sensor, frozen=True, kw_only=True, tag="camera"):
    """At the centre. Each pixel, from the left, reads the shade that its ray meets."""

    pixels: Annotated[int, Meta(ge=1, le=MOST_RAYS)] = 16
    view: Opening = 36.0
    filter: Literal["none", "laplace"] = "none"


class RobotSettings(_Keys, frozen=True, kw_only=True):
    """A disc on two wheels, ``axle`` apart, whose motors are set once in a ``step``."""

    sensors: Annotated[list[Range | Camera], Meta(min_length=1)]
    diameter: Length = 0.055
    axle: Length | None = None
    top_speed: Length = 0.08
    step: Annotated[float, Meta(ge=1e-4, le=100)] = 0.1
    motor_noise: Share = 0.0
