"""Networks of rate neurons, for a batch of episodes: static or in time, fixed or plastic."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..worlds.loop import Drivers, Flags, Values
from .lanes import LANES
from .rate_kernels import ACTIVATIONS, FIXED, Batch, Places, Shape, advance, begin
from .stepping import checked_senses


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
        return len(self.links) - len(self.links.T)

    @cached_property
    def ends(self) -> tuple[Places, Places]:
        """The source and the neuron of each link. Links go by neuron, and then by source."""
        neurons, sources = np.nonzero(self.links.T)
        return sources, neurons

    @cached_property
    def shape(self) -> Shape:
        (sources, _), neurons = self.ends, self.links.shape[1]
        starts = np.r_[0, self.links.sum(0).cumsum()]
        layers = [[self.motors, neurons], [0, self.motors]] if self.is_layered else [[0, neurons]]
        return Shape(
            layers=np.array(layers),
            starts=starts,
            turns=starts[:-1] + self.links[: self.sensors].sum(0),
            sources=np.ascontiguousarray(sources),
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
        count, self._wiring, is_plastic = len(owners), wiring, wiring.learning != FIXED
        self._shape = wiring.shape._replace(terms=networks.synapses.shape[1])
        padded = np.concatenate([owners, owners[-1:].repeat(-count % LANES)]).reshape(-1, LANES)
        # Where a genome has many episodes, as for the rows of a table, blocks share one copy of it.
        is_new = np.diff(padded, axis=0, prepend=-1).any(1)
        synapses, neurons = (
            np.ascontiguousarray(part[padded[is_new]].transpose(0, 3, 2, 1), np.float32).ravel()
            for part in networks
        )
        (sources, width), links = wiring.links.shape, len(self._shape.sources)
        weights, strengths = np.zeros((2, padded.size * links * is_plastic), np.float32)
        self._batch = Batch(
            tables=np.cumsum(is_new) - 1,
            neurons=neurons,
            synapses=synapses,
            weights=weights if is_plastic else synapses,
            strengths=strengths,
            signals=np.zeros(padded.size * sources, np.float32),
            potentials=np.zeros(padded.size * width, np.float32),
            sensed=np.zeros(LANES * width, np.float32),
            fresh=np.zeros(LANES * width, np.float32),
            awake=np.zeros(LANES, np.float32),
        )
        self._actions = np.zeros((count, wiring.motors), np.float32)
        if is_plastic:
            keys = np.broadcast_to(seeds, count).astype(np.int64)
            begin(self._shape, self._batch, keys, np.zeros(1, np.uint64))

    def step(self, senses: Values, running: Flags) -> Values:
        senses = checked_senses(senses, running, len(self._actions), self._wiring.sensors)
        advance(self._shape, self._batch, senses, running, self._actions)
        return self._actions

    def signals(self) -> Values:
        """Return (episodes, sources), as the last step has left them."""
        return self._by_episode(self._batch.signals.reshape(-1, len(self._wiring.links), LANES))

    def weights(self) -> Values:
        """Return (episodes, links), as they are now."""
        weights = self._batch.weights.reshape(-1, len(self._shape.sources), LANES)
        is_shared = self._wiring.learning == FIXED
        return self._by_episode(weights[self._batch.tables] if is_shared else weights)

    def _by_episode(self, blocks: Values) -> Values:
        return np.concatenate(list(blocks.swapaxes(1, 2)))[: len(self._actions)]
