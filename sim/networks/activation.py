"""Activations of plain arithmetic, for kernels. They take a ``float32``, or ``Lanes`` of them.

``c_export`` has the same in C, and the two must round alike.
"""

import numpy as np

from ...base.kernel import inlined
from .lanes import Lanes, if_above

_HALF, _TINY = np.float32(0.5), np.float32(2.0**-36)
# Lambert's continued fraction, cut after seven terms. It passes 1 just short of 5.
_N0, _N1, _N2, _D1, _D2, _D3 = np.array([135135, 17325, 378, 62370, 3150, 28], np.float32)


@inlined
def clip(value: Lanes, low: float, high: float) -> Lanes:
    """What is not a number becomes ``low``."""
    value = if_above(value, low, value, low)
    return if_above(high, value, value, high)


@inlined
def flush(value: Lanes) -> Lanes:
    """Round what is under 1e-18 to 0. Denormals are slow, and not every CPU has them."""
    return value + _TINY - _TINY


@inlined
def tanh(value: Lanes) -> Lanes:
    """Within 1e-4 of the true one."""
    value = clip(value, -5.0, 5.0)
    square = value * value
    odd = value * (((square + _N2) * square + _N1) * square + _N0)
    return clip(odd / (((_D3 * square + _D2) * square + _D1) * square + _N0), -1.0, 1.0)


@inlined
def logistic(value: Lanes) -> Lanes:
    return _HALF + _HALF * tanh(_HALF * value)
