"""The drivers of an arena with several kinds of robot."""

from collections.abc import Sequence

import numpy as np

from .loop import Drivers, Flags, Values
from .robots import Robots


class Teams(Drivers):
    """Joins one ``Drivers`` for the rows of each kind."""

    def __init__(self, robots: Robots, drivers: Sequence[Drivers]) -> None:
        widths = [len(kind.ports.sensors) for kind in robots.setup.kinds]
        self._teams = list(zip(drivers, robots.rows, widths, strict=True))
        self._actions = np.zeros((len(robots.bodies), 2), np.float32)

    def step(self, senses: Values, running: Flags) -> Values:
        for drivers, rows, width in self._teams:
            own = np.ascontiguousarray(senses[rows, :width])
            self._actions[rows] = drivers.step(own, running[rows])
        return self._actions
