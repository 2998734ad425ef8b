"""Networks of rate neurons, for a batch of episodes: static or in time, fixed or plastic."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..swapping import check_mask
from ..worlds.loop import Drivers, Flags, Values
from .lanes import LANES
from .rate_kernels import ACTIVATIONS, FIXED, Batch, Places, Shape, advance, begin


class Networks(NamedTuple):
    """``synapses`` is (networks, terms, links), and a fixed synapse's one term is its weight.

    ``neurons`` is (networks, 3, neurons): what each keeps, what it takes, and its threshold.
    """

    synapses: Values
    neurons: Values


@dataclass(frozen=True, kw_only=True, eq=False)
class Wiring:
    """``links`` is (sources, neurons). The sources are sensors and then neurons, motors' first.

    If it ``is_layered``, the hidden neurons step before the motors'. Otherwise all step at once.
    """

    links: Flags
    motors: int
    activation: str = "tanh"
    is_layered: bool = True
    is_centred: bool = False
    gain: float = 1.0
    substeps: int = 1
    learning: int = FIXED

    @property
    def sensors(self) -> int:
        return self.links.shape[0] - self.links.shape[1]

    @property
    def layers(self) -> list[Places]:
        neurons = np.arange(self.links.shape[1])
        layers = np.split(neurons, [self.motors] * self.is_layered)[::-1]
        return [layer for layer in layers if len(layer)]

    @cached_property
    def ends(self) -> tuple[Places, Places]:
        """The source and the neuron of each link. Links go by neuron, and then by source."""
        neurons, sources = np.nonzero(self.links.T)
        return sources, neurons

    @cached_property
    def columns(self) -> Places:
        """The neuron in each lane of each group, or -1."""
        padded = [np.pad(n, (0, -len(n) % LANES), constant_values=-1) for n in self.layers]
        return np.concatenate(padded).reshape(-1, LANES)

    @cached_property
    def places(self) -> Places:
        """Where each source is among an episode's signals."""
        lanes = np.argsort(self.columns.ravel())[-self.links.shape[1] :]
        return np.r_[: self.sensors, self.sensors + lanes]  # type: ignore[no-any-return]

    @cached_property
    def rows(self) -> tuple[Places, Places, Places]:
        """The group and the source of each row, and the link in each of its lanes, or -1."""
        numbers = np.full(np.add(self.links.shape, [0, 1]), -1)
        numbers[self.ends] = np.arange(self.links.sum())
        lanes = numbers[:, self.columns].swapaxes(0, 1)
        groups, sources = np.nonzero((lanes >= 0).any(2))
        return groups, sources, lanes[groups, sources]

    @cached_property
    def shape(self) -> Shape:
        groups, sources, _ = self.rows
        starts = np.searchsorted(groups, np.arange(len(self.columns) + 1))
        turns = [a + np.count_nonzero(sources[a:b] < self.sensors) for a, b in pairwise(starts)]
        return Shape(
            layers=np.cumsum([0, *(-(-len(layer) // LANES) for layer in self.layers)]),
            starts=starts,
            turns=np.array(turns, np.intp),
            sources=self.places[sources],
            motors=self.places[self.sensors :][: self.motors],
            slope=float(self.gain * (1 + self.is_centred)),
            offset=float(0 - self.gain * self.is_centred),
            lowest=float(-self.is_centred),
            activation=ACTIVATIONS.index(self.activation),
            substeps=self.substeps,
            learning=self.learning,
            terms=1,
        )

    def matrices(self, values: Values) -> Values:
        """Spread (..., links) over (..., sources, neurons)."""
        matrices = np.zeros((*values.shape[:-1], *self.links.shape), np.float32)
        matrices[..., *self.ends] = values
        return matrices


class RateDrivers(Drivers):
    """Every potential and signal starts at 0. The seeds are those of plastic synapses."""

    def __init__(
        self, wiring: Wiring, networks: Networks, owners: Places, seeds: NDArray[np.int64]
    ) -> None:
        count, links, self._wiring = len(owners), wiring.rows[2], wiring
        self._shape = wiring.shape._replace(terms=networks.synapses.shape[1])
        rules, is_plastic = _in_lanes(networks.synapses, links), wiring.learning != FIXED
        weights, strengths = np.zeros((2, count * links.size * is_plastic), np.float32)
        columns = wiring.columns.size
        self._batch = Batch(
            owners=np.arange(len(networks.neurons))[owners],
            neurons=_in_lanes(networks.neurons, wiring.columns),
            rules=rules,
            weights=weights if is_plastic else rules,
            strengths=strengths,
            signals=np.zeros(count * (wiring.sensors + columns), np.float32),
            potentials=np.zeros(count * columns, np.float32),
            sensed=np.zeros(count * columns, np.float32),
            fresh=np.zeros(columns, np.float32),
        )
        self._actions = np.zeros((count, wiring.motors), np.float32)
        if is_plastic:
            keys = np.broadcast_to(seeds, count).astype(np.int64)
            begin(self._shape, self._batch, keys, links, np.zeros(1, np.uint64))

    def step(self, senses: Values, running: Flags) -> Values:
        if senses.shape != (len(self._actions), self._wiring.sensors):
            raise ValueError(f"these {senses.shape} are not the values of the episodes' sensors")
        check_mask("running", running, len(senses))
        senses = np.ascontiguousarray(senses, np.float32)
        advance(self._shape, self._batch, senses, running, self._actions)
        return self._actions

    def signals(self) -> Values:
        """Return (episodes, sources), as the last step has left them."""
        return self._batch.signals.reshape(len(self._actions), -1)[:, self._wiring.places]

    def weights(self) -> Values:
        """Return (episodes, links), as they are now."""
        links = self._wiring.rows[2].ravel()
        lanes = np.argsort(links)[np.count_nonzero(links < 0) :]
        weights = self._batch.weights.reshape(-1, len(links))[:, lanes]
        return weights[self._batch.owners] if self._wiring.learning == FIXED else weights


def _in_lanes(values: Values, places: Places) -> Values:
    """Lay (networks, terms, parts) out as (networks, rows, terms, lanes), with 0 in empty lanes."""
    count, terms, parts = values.shape
    flat = np.zeros((count, terms * parts + 1), np.float32)
    flat[:, :-1] = values.reshape(count, terms * parts)
    spread = places[:, None] + parts * np.arange(terms)[:, None]
    return flat.take(np.where(places[:, None] < 0, -1, spread).ravel(), axis=1).ravel()
