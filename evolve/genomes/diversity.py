"""How much the genomes of a population differ. Both measures are 0 for clones."""

import numpy as np

from .chromosomes import Embodied
from .encoding import Encoding, Genomes
from .sequences import Sequences
from .vectors import Reals

_BINS, _COMPARED, _MOST_PRODUCTS = 16, (64, 512), 1 << 23


def diversity_names(encoding: Encoding) -> list[str]:
    if isinstance(encoding, Embodied):
        return diversity_names(encoding.brain)
    return ["pair_diversity", "entropy", *["distinct"] * isinstance(encoding, Sequences)]


def measure_diversity(encoding: Encoding, genomes: Genomes) -> list[float]:
    """Return the sum of the distances of all pairs, and the sum of the entropies of all loci."""
    if isinstance(encoding, Embodied):
        return measure_diversity(encoding.brain, encoding.brains(genomes))
    count, symbols = len(genomes), genomes
    if isinstance(encoding, Reals):
        symbols = np.minimum(encoding.scaled(genomes) * _BINS, _BINS - 1).astype(np.uint8)
    elif isinstance(encoding, Sequences):
        # Past its end, a genome differs from every symbol.
        symbols = (genomes + 1) * (np.arange(encoding.width) <= genomes[:, :1])
        symbols = symbols[:, 1 : genomes[:, 0].max() + 1]
    shares = _count_symbols(symbols) / count
    entropy = float(-(shares * np.log(shares)).sum()) + 0.0
    if isinstance(encoding, Reals):
        return [_sum_euclidean(genomes), entropy]
    hamming = round((symbols.shape[1] - (shares**2).sum()) * count**2 / 2)
    distinct = [encoding.count_distinct(genomes)] if isinstance(encoding, Sequences) else []
    return [hamming, entropy, *distinct]


def _count_symbols(symbols: Genomes) -> Genomes:
    """Return how often each symbol that occurs at a locus does so, for all loci in one array."""
    if symbols.size and symbols.min() >= 0 and symbols.max() <= 1:
        ones = symbols.sum(axis=0, dtype=np.int32)
        counts = np.concatenate([ones, len(symbols) - ones])
        return np.asarray(counts[counts > 0])
    ordered = np.sort(symbols.T.astype(np.int32, order="C"))
    is_new = np.ones(ordered.shape, np.bool_)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    return np.diff(np.flatnonzero(is_new), append=ordered.size)


def _sum_euclidean(genomes: Genomes) -> float:
    """A large population's sum is estimated from evenly spaced members."""
    most = int(np.clip(np.sqrt(_MOST_PRODUCTS / genomes.shape[1]), *_COMPARED))
    some = genomes[:: -(-len(genomes) // most)] - genomes[0]
    # A matrix product would wake threads, which then spin on the cores that the search needs.
    products = np.einsum("ik,jk", some, some)
    squares = products.diagonal()
    total = np.sqrt(np.maximum(squares[:, None] + squares - 2 * products, 0)).sum() / 2
    return float(total * len(genomes) * (len(genomes) - 1) / max(1, len(some) * (len(some) - 1)))
