"""A spiking core's network as a NIR file: one layer of LIF neurons, which feeds itself."""

import io
import logging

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


def nir_bytes(networks: Networks) -> bytes:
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
    # snnTorch needs one threshold and one r / tau in a layer, and Norse an r of 1.
    gain = ticks.min() / np.abs(threshold)
    weights = np.ascontiguousarray((networks.weights[0] * gain).T)
    bias = (networks.bias[0] + mean_rounding(decay, core.decay_bits)) * gain
    zeros = np.zeros(core.neurons)
    nodes = {
        "input": nir.Input(np.array([core.inputs])),
        "weights": nir.Affine(weights[:, : core.inputs], bias),
        "neurons": nir.LIF(ticks * DT, ticks / ticks.min(), zeros, np.sign(threshold), zeros),
        "output": nir.Output(np.array([core.neurons])),
    }
    edges = [("input", "weights"), ("weights", "neurons"), ("neurons", "output")]
    if weights[:, core.inputs :].any():
        nodes["feedback"] = nir.Linear(weights[:, core.inputs :])
        edges += [("neurons", "feedback"), ("feedback", "neurons")]
    nir.write(file := io.BytesIO(), nir.NIRGraph(nodes, edges, metadata={"dt": DT}))
    return file.getvalue()
