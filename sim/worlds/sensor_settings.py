"""Sensors as users describe them. Each reading is from 0 to 1."""

from typing import Annotated, Literal

from msgspec import Meta

from .keys import Angle, Distance, Keys, Length, Name, Opening, Share

Count = Annotated[int, Meta(ge=1, le=1024)]


class _Sensor(Keys, frozen=True, kw_only=True, tag_field="kind"):
    noise: Share = 0.0

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class _Pointed(_Sensor, frozen=True, kw_only=True):
    """Its rays or pixels spread evenly over the ``view``, each in the middle of its share."""

    angle: Angle = 0.0


class OnRim(_Pointed, frozen=True, kw_only=True):
    """It sits at the angle ``mount``, or else where it looks straight out."""

    reach: Length
    view: Opening = 0.0
    rays: Count = 1
    mount: Angle | None = None


class Range(OnRim, frozen=True, kw_only=True, tag="range"):
    """It reads 1 at a wall, and 0 if its rays meet none in ``reach``."""


class Whisker(OnRim, frozen=True, kw_only=True, tag="whisker"):
    """It reads 1 if a ray meets anything in ``reach``."""


class Infrared(OnRim, frozen=True, kw_only=True, tag="infrared"):
    """Each ray's share falls with the square of its length: from 1 at ``near`` to 0 at reach."""

    reach: Length = 0.05
    view: Opening = 40.0
    rays: Count = 3
    near: Length | None = None


class Sonar(OnRim, frozen=True, kw_only=True, tag="sonar"):
    """A ray echoes where it is within ``glance`` of the normal, and is mirrored elsewhere."""

    view: Opening = 30.0
    rays: Count = 5
    glance: Annotated[float, Meta(ge=0, le=90)] = 30.0
    bounces: Annotated[int, Meta(ge=0, le=16)] = 2
    dropout: Share = 0.0


class Bumper(_Pointed, frozen=True, kw_only=True, tag="bumper"):
    view: Opening = 180.0


class Camera(_Pointed, frozen=True, kw_only=True, tag="camera"):
    """At the centre. Each pixel, from the left, reads the shade that its ray meets."""

    pixels: Count = 16
    view: Opening = 36.0
    filter: Literal["none", "laplace"] = "none"


class Eye(_Pointed, frozen=True, kw_only=True, tag="eye"):
    """A photoreceptor at the centre: the mean of a ``grid`` of azimuths and elevations."""

    elevation: Annotated[float, Meta(ge=-90, le=90)] = 0.0
    view: Opening = 30.0
    grid: Annotated[int, Meta(ge=1, le=32)] = 4
    height: Distance | None = None
    round: bool = False


class Light(_Pointed, frozen=True, kw_only=True, tag="light"):
    view: Annotated[float, Meta(ge=1, le=360)] = 180.0


class Floor(_Sensor, frozen=True, kw_only=True, tag="floor"):
    pass


class Battery(_Sensor, frozen=True, kw_only=True, tag="battery"):
    pass


class Sectors(_Pointed, frozen=True, kw_only=True, tag="sectors"):
    """Each pixel, from the left, tells if it ``sees`` a robot, patch or lamp of that name."""

    sees: Name
    pixels: Count = 5
    view: Opening = 36.0
    reach: Length | None = None


class Bearing(_Pointed, frozen=True, kw_only=True, tag="bearing"):
    """How far ahead, and how far to the left, is the nearest thing that it ``sees``."""

    sees: Name
    form: Literal["quadrant", "vector"] = "quadrant"


Sensor = (
    Range
    | Whisker
    | Infrared
    | Sonar
    | Bumper
    | Camera
    | Eye
    | Light
    | Floor
    | Battery
    | Sectors
    | Bearing
)
