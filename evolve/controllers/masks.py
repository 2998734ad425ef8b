"""The genome of signs and presence: for each neuron, its sign and then a bit for each source."""

import numpy as np
from numpy.typing import NDArray

from ..genomes.encoding import Genomes
from ..genomes.vectors import Bits


def mask_encoding(inputs: int, neurons: int, density: float) -> Bits:
    """In the first genomes each sign is as likely, and so many of the synapses are there."""
    chances = np.tile([0.5, *[density] * (inputs + neurons)], neurons)
    return Bits(len(chances), density=chances)


def mask_weights(genomes: Genomes, neurons: int) -> NDArray[np.int8]:
    """Return (networks, sources, neurons) of -1, 0 and 1. Inputs excite."""
    blocks = genomes.reshape(len(genomes), neurons, genomes.shape[1] // neurons).astype(np.int8)
    weights = blocks[..., 1:].swapaxes(1, 2).copy()
    weights[:, -neurons:] *= 1 - 2 * blocks[..., :1]
    return weights


def mask_genomes(weights: NDArray[np.int8]) -> Genomes:
    """Undo ``mask_weights``."""
    signs = (weights[:, -weights.shape[2] :] < 0).any(2, keepdims=True)
    blocks = np.concatenate([signs, weights.swapaxes(1, 2) != 0], axis=2)
    return blocks.reshape(len(weights), -1).astype(np.uint8)
