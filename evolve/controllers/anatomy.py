"""Which parts of a network can have any effect on its motors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]


def live_synapses(weights: NDArray[Any], outputs: int, active: Flags | None = None) -> Flags:
    """``weights`` is (networks, sources, neurons): inputs, then neurons, the motors' first.

    With ``active``, only those neurons start by themselves, and the others need excitation.
    """
    links, inputs = weights != 0, weights.shape[1] - weights.shape[2]
    if active is not None:
        sources = _spread(np.pad(active, ((0, 0), (inputs, 0)), constant_values=True), weights > 0)
        links &= sources[:, :, None] & sources[:, None, inputs:]
    motors = np.broadcast_to(np.arange(weights.shape[2]) < outputs, weights.shape[::2])
    return np.asarray(links & _spread(motors, links[:, inputs:].swapaxes(1, 2))[:, None, :])


def count_parts(synapses: Flags, outputs: int) -> NDArray[np.int64]:
    """Return each network's neurons and synapses, given those that are live."""
    hidden = synapses[:, synapses.shape[1] - synapses.shape[2] + outputs :].any(2).sum(1)
    return np.column_stack([outputs + hidden, synapses.sum((1, 2))])


def _spread(reached: Flags, links: Flags) -> Flags:
    """Follow links, which lead to the last of the nodes, until nothing more is reached."""
    reached, count = reached.copy(), -1
    while count < (count := int(reached.sum())):
        reached[:, -links.shape[2] :] |= (links & reached[:, :, None]).any(1)
    return reached
