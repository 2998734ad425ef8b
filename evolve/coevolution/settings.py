"""The keys of ``[coevolution]``."""

from typing import Annotated, Literal

from msgspec import Meta

from ..settings import Section

MOST_REPLAYS = 1000


class CoevolutionSettings(Section, frozen=True):
    """In the master tournament, each two champions have so many ``bouts``.

    A run is solved if the master score of both sides has made this much ``progress``.
    """

    pairing: Literal["hall", "whole-hall", "last", "all", "one"] = "hall"
    opponents: Annotated[int, Meta(ge=1, le=1000)] = 10
    bouts: Annotated[int, Meta(ge=1, le=MOST_REPLAYS)] = 10
    progress: Annotated[float, Meta(ge=-1, le=1)] = 0.05
