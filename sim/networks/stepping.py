"""The check on what a step of any network is given, since kernels check no bounds."""

import numpy as np

from ..swapping import check_mask
from ..worlds.loop import Flags, Values


def checked_senses(senses: Values, running: Flags, episodes: int, sensors: int) -> Values:
    """Return the senses as kernels take them."""
    if senses.shape != (episodes, sensors):
        raise ValueError(f"these {senses.shape} are not the values of the episodes' sensors")
    check_mask("running", running, episodes)
    return np.ascontiguousarray(senses, np.float32)
