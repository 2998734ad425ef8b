"""The keys that every control task takes."""

from typing import Any

from msgspec import field

from ...settings import Experiment


class ControlExperiment(Experiment, frozen=True, kw_only=True):
    """``controller`` has a ``kind``, and the keys of that kind."""

    controller: dict[str, Any] = field(default_factory=dict)
