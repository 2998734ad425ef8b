"""A spiking core's network as a NIR file: one layer of LIF neurons, which feeds itself."""

import io
import itertools
import logging
from collections.abc import Sequence

import numpy as np

from ...base.errors import InputError
from ...hdl.fabrics.spiking_network import Networks
from .nir_file import require_nir
from .nir_import import mean_rounding

# snnTorch knows no other step.
DT = 1e-4
# snnTorch reads an IF node as leaky, so a neuron without decay is a LIF that takes so many ticks.
_FOR_EVER = 2.0**40


def beyond_nir(networks: Networks) -> list[str]:
    """Name what these networks use that NIR cannot express."""
    can_sink = (networks.weights < 0).any(1) | (networks.bias < 0)
    used = {
        "a constant leak": networks.leak.any(),
        "a refractory time": networks.refractory.any(),
        "a reset by subtraction": networks.subtract.any(),
        "a floor at 0": (can_sink & (networks.negative == 0)).any(),
        "STDP": networks.core.stdp and (networks.rise.any() or networks.fall.any()),
        "an event queue that can overflow": networks.core.can_overflow,
    }
    return [name for name, is_used in used.items() if is_used]


def nir_bytes(networks: Networks, notes: Sequence[str] = ()) -> bytes:
    """Return the file of a batch of one. A step of ``DT`` is a tick, and all neurons are output."""
    if beyond := beyond_nir(networks):
        raise InputError(
            f"NIR cannot express {' or '.join(filter(None, [', '.join(beyond[:-1]), beyond[-1]]))}"
            "; evolve the network with `--set controller.nir=true`"
        )
    require_nir()
    import nir

    core, (decay,) = networks.core, networks.decay
    if decay.any():
        logging.getLogger("evohw").info(
            "The core rounds each decay and NIR does not, so some spikes will differ."
        )
    ticks = 1 / np.maximum(decay / 2**core.decay_bits, 1 / _FOR_EVER)
    # Halfway between two potentials, NIR's > is the core's >=, whatever the rounding of floats.
    threshold = networks.threshold[0] - 0.5
    # snnTorch needs one threshold for a layer, and an r of tau / dt.
    gain = 1 / np.abs(threshold)
    weights = np.ascontiguousarray((networks.weights[0] * gain).T)
    bias = (networks.bias[0] + mean_rounding(decay, core.decay_bits)) * gain
    zeros = np.zeros(core.neurons)
    layer = nir.LIF(ticks * DT, ticks, zeros, np.sign(threshold), zeros)
    if (feedback := weights[:, core.inputs :]).any():
        # snnTorch misreads a loop that is not a graph of its own.
        ports = {"input": nir.Input([core.neurons]), "output": nir.Output([core.neurons])}
        edges = [("input", "lif"), ("lif", "loop"), ("loop", "lif"), ("lif", "output")]
        layer = nir.NIRGraph(ports | {"lif": layer, "loop": nir.Linear(feedback)}, edges)
    # A file keeps its nodes by the alphabet, and snnTorch needs them in the order of the signals.
    nodes = {
        "input": nir.Input([core.inputs]),
        "linear": nir.Affine(weights[:, : core.inputs], bias),
    }
    nodes |= {"neurons": layer, "output": nir.Output([core.neurons])}
    metadata = {"dt": DT, "notes": "\n".join(ascii(line)[1:-1] for line in notes)}
    graph = nir.NIRGraph(nodes, list(itertools.pairwise(nodes)), metadata=metadata)
    nir.write(file := io.BytesIO(), graph)
    return file.getvalue()
