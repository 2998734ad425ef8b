"""The PLA's compiled model. A term is three words, and only live terms are looked at."""

import numpy as np
from numpy.typing import NDArray

from ...base.blocks import Words
from ...base.kernel import kernel, unsigned
from ...hdl.fabrics.pla import Pla
from ..backend import Bytes
from ..episodes import Episodes
from ..swapping import blank_responses, check_mask
from .episodic import EpisodicModel

Indices = NDArray[np.int64]


@kernel
def _look_up(
    terms: Words, counts: Indices, owners: Indices, running: NDArray[np.bool_], values: Words
) -> None:
    """Replace each of the (episodes, vectors) ``values`` with its response."""
    for episode in range(len(values)):
        owner = owners[episode]
        cared, wanted, sums = terms[owner, 0], terms[owner, 1], terms[owner, 2]
        for vector in range(values.shape[1]):
            value, response = values[episode, vector], unsigned(0)
            for term in range(counts[owner] * running[episode]):
                response |= sums[term] * unsigned(value & cared[term] == wanted[term])
            values[episode, vector] = response


def _words(rows: Bytes) -> Words:
    padded = np.zeros((*rows.shape[:-1], 8), np.uint8)
    padded[..., : rows.shape[-1]] = rows
    return padded.view(np.uint64).reshape(rows.shape[:-1])


class PlaModel(EpisodicModel):
    fabric: Pla

    def _episodes(self, configs: Bytes, owners: Indices) -> Episodes:
        return _PlaEpisodes(self, configs, owners)


class _PlaEpisodes(Episodes):
    def __init__(self, model: PlaModel, configs: Bytes, owners: Indices) -> None:
        self._model, self._owners = model, owners
        planes = model.fabric.planes(configs)
        live, parts = planes.live(), (planes.true | planes.complement, planes.true, planes.sums)
        terms = np.stack([_words(np.packbits(part, 2, "little")) for part in parts], axis=1)
        live_first = np.argsort(~live, axis=1, kind="stable")[:, None]
        self._terms = np.ascontiguousarray(np.take_along_axis(terms, live_first, axis=2))
        self._counts = live.sum(1)

    def reset(self, which: NDArray[np.bool_]) -> None:
        check_mask("which", which, len(self._owners))

    def step(self, stimuli: Bytes, running: NDArray[np.bool_]) -> Bytes:
        responses = blank_responses(self._model, stimuli, running, len(self._owners))
        values = _words(stimuli)
        _look_up(self._terms, self._counts, self._owners, running, values)
        responses[:] = values[..., None].view(np.uint8)[..., : responses.shape[2]]
        return responses
