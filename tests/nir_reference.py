"""NIR's equations in Euler steps, node by node, and graphs to try them on."""

import nir
import numpy as np

from evohw.sim.networks import nir_file, nir_hdf5


def simulate(graph, spikes, dt, order):
    """Nodes step in this order, so one that comes later is heard as it was in the last step."""
    said, potentials, outputs = {}, {}, []
    for given in spikes.astype(float):
        for name in order:
            node = graph.nodes[name]
            heard = [said[a] for a, b in graph.edges if b == name and a in said]
            current = sum(heard) if heard else np.zeros(node.input_type["input"]).ravel()
            if isinstance(node, nir.Input):
                current = given
            elif isinstance(node, nir.Affine | nir.Linear):
                current = node.weight @ current + getattr(node, "bias", 0)
            elif isinstance(node, nir.Scale):
                current = node.scale * current
            elif isinstance(node, nir.IF | nir.LIF):
                v, slope = potentials.get(name, node.v_reset), node.r * current
                if isinstance(node, nir.LIF):
                    slope = (node.v_leak - v + slope) / node.tau
                current = (v + dt * slope > node.v_threshold).astype(float)
                potentials[name] = np.where(current, node.v_reset, v + dt * slope)
            said[name] = current
        outputs.append(said["output"])
    return np.array(outputs) == 1


def chain(*nodes, more=None, edges=()):
    """Return a graph whose nodes are called input, 0, 1, ... and output, in that order."""
    named = {"input": nir.Input(nodes[0].input_type["input"].copy())} if nodes else {}
    named |= {str(place): node for place, node in enumerate(nodes)}
    named["output"] = nir.Output(np.array(nodes[-1].output_type["output"]))
    links = [*zip(named, list(named)[1:], strict=False), *edges]
    return nir.NIRGraph(named | (more or {}), links, type_check=False)


def integrators(size, threshold):
    return nir.IF(np.ones(size), np.full(size, float(threshold)))


def leaky(random, size):
    tau, rest, reset = random.uniform([[3], [-0.2], [-0.3]], [[20], [0.2], [0.1]], (3, size))
    return nir.LIF(tau * 1e-3, tau, rest, random.uniform(0.8, 1.5, size), reset)


def whole(random, outputs, inputs):
    return nir.Affine(
        random.integers(-4, 8, (outputs, inputs)) * 1.0, random.integers(-1, 3, outputs) * 1.0
    )


def read_in_process(monkeypatch):
    """Sound files need no process of their own, which takes longer than all else."""
    monkeypatch.setattr(nir_file, "read_tree", lambda content: nir_hdf5._Reader()(content))
