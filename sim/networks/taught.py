"""Single neurons that learn from a teacher by a quadratic rule. Each lane has a task of its own."""

import numpy as np
from numpy.typing import NDArray

from ...base.kernel import inlined, kernel
from ...base.streams import Stream, below, open_stream
from ..worlds.loop import Values
from .activation import clip, flush, tanh
from .lanes import LANES, Lanes, if_above, load, splat, store
from .rate_kernels import DRAWS, quadratic_change

# Of the input, the output, the weight and the target. The first six are any plastic synapse's.
PRODUCTS = ("x x", "x y", "x w", "y y", "y w", "w w", "t x", "t y", "t w", "t t")
# A weight goes from -1 to 1 and counts so many times. The rate is that of a coefficient of 1.
SCALE, RATE = 4.0, 0.1


def teach(
    rules: NDArray[np.float64], seeds: NDArray[np.int64], inputs: int, patterns: int, epochs: int
) -> NDArray[np.float64]:
    """Return each life's mean squared error and its accuracy, on its patterns, when it has learnt.

    A seed draws the patterns, and for each task a plane that parts them. Weights start at 0.
    """
    scores = np.zeros((len(rules), 2))
    terms = (RATE * rules).astype(np.float32).repeat(LANES, axis=1)
    rows = np.zeros((patterns, inputs + 1), np.float32)
    spare = [np.zeros(size * LANES, np.float32) for size in (patterns, inputs + 1, 2)]
    _teach(terms, seeds, epochs, scores, np.zeros(1, np.uint64), rows, *spare)
    return scores / (patterns * LANES)


@inlined
def _uniform(stream: Stream) -> float:
    return 2 * below(stream, DRAWS) / DRAWS - 1


@inlined
def _weighed(weights: Values, row: Values) -> Lanes:
    total = splat(np.float32(0))
    for source in range(len(row)):
        total = total + load(weights, source * LANES) * row[source]
    return total


@inlined
def _draw_tasks(stream: Stream, rows: Values, targets: Values, planes: Values) -> None:
    """The last input is a bias. The planes are left as 0, to serve as the first weights."""
    for place in range(len(planes)):
        planes[place] = _uniform(stream) * (0.5 if place >= len(planes) - LANES else 1.0)
    for pattern in range(len(rows)):
        for source in range(rows.shape[1]):
            rows[pattern, source] = _uniform(stream) if source + 1 < rows.shape[1] else 1.0
        store(targets, pattern * LANES, if_above(_weighed(planes, rows[pattern]), 0.0, 1.0, -1.0))
    for place in range(len(planes)):
        planes[place] = 0


@kernel
def _teach(
    terms: Values,
    seeds: NDArray[np.int64],
    epochs: int,
    scores: NDArray[np.float64],
    stream: Stream,
    rows: Values,
    targets: Values,
    weights: Values,
    marks: Values,
) -> None:
    for life in range(len(terms)):
        open_stream(stream, seeds[life], 0, 0)
        _draw_tasks(stream, rows, targets, weights)
        rule = terms[life]
        for epoch in range(epochs + 1):
            for pattern in range(len(rows)):
                t, y = (
                    load(targets, pattern * LANES),
                    tanh(SCALE * _weighed(weights, rows[pattern])),
                )
                if epoch == epochs:
                    store(marks, 0, 0.25 * (t - y) * (t - y))
                    store(marks, LANES, if_above(t * y, 0.0, 1.0, 0.0))
                    for place in range(2 * LANES):
                        scores[life, place // LANES] += marks[place]
                    continue
                for source in range(rows.shape[1]):
                    x, w = rows[pattern, source], load(weights, source * LANES)
                    of_t = load(rule, 6 * LANES) * x + load(rule, 7 * LANES) * y
                    of_t = of_t + load(rule, 8 * LANES) * w + load(rule, 9 * LANES) * t
                    change = quadratic_change(rule, 0, x, y, w) + of_t * t
                    store(weights, source * LANES, clip(flush(w + change), -1.0, 1.0))
