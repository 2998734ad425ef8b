"""The kinds of value that describe an arena or a robot, in metres, seconds and degrees."""

from typing import Annotated

from msgspec import Meta, Struct

Length = Annotated[float, Meta(ge=1e-4, le=1000)]
Distance = Annotated[float, Meta(ge=0, le=1000)]
Coordinate = Annotated[float, Meta(ge=-1000, le=1000)]
Point = tuple[Coordinate, Coordinate]
Angle = Annotated[float, Meta(ge=-360, le=360)]
Opening = Annotated[float, Meta(ge=0, le=360)]
Share = Annotated[float, Meta(ge=0, le=1)]
Name = Annotated[str, Meta(min_length=1, max_length=40)]


class Keys(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass
