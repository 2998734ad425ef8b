"""A NIR file as plain nodes and edges. It is HDF5, of which only numbers and text are read."""

import importlib.util
import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base.errors import InputError, ToolError
from ...base.files import read_bytes

NEURONS = ("IF", "LIF")
SUPPORTED = ("Input", "Output", "Affine", "Linear", "Scale", "Flatten", *NEURONS)
# What passes its input on: Flatten, and the ports of a nested graph.
WIRE = "Flatten"
_MOST_BYTES, _MOST_ITEMS, _DEEPEST = 1 << 27, 2000, 32
_MOST_NODES = 200


def require_nir() -> None:
    if not importlib.util.find_spec("nir"):
        raise ToolError('NIR files need the package nir; `pip install "evohw[nir]"`')


@dataclass(frozen=True)
class Node:
    name: str
    kind: str
    fields: dict[str, Any]
    feeders: list[str] = field(default_factory=list)

    def numbers(self, key: str, default: float | None = None) -> NDArray[np.float64]:
        values = np.asarray(self.fields.get(key, default))
        if values.dtype.kind not in "biuf" or not values.size:
            raise self.wrong(f"has no numbers for its {key}; export the network again")
        # A tau without end is how a neuron that does not leak comes out of some exporters.
        if np.isnan(values).any() or (key not in ("tau", "r") and np.isinf(values).any()):
            raise self.wrong(f"has a {key} that is not finite; check the training")
        return values.astype(np.float64)

    def wrong(self, what: str) -> InputError:
        return InputError(f"the {self.kind} node {self.name!r} {what}")


@dataclass(frozen=True)
class Graph:
    """Nested graphs are unfolded. ``dt`` is the time step, if the file's metadata has one."""

    nodes: dict[str, Node]
    dt: float | None


def read_graph(path: Path) -> Graph:
    require_nir()
    import h5py

    content = io.BytesIO(read_bytes(path, limit_bytes=_MOST_BYTES))
    try:
        with h5py.File(content, "r") as file:
            top = _Reader(h5py).read(file, 0)["node"]
        nodes: dict[str, Node] = {}
        _unfold(top, "", nodes)
        dt = top.get("metadata", {}).get("dt")
        return Graph(nodes, float(dt) if isinstance(dt, np.floating | np.integer) else None)
    except InputError as error:
        raise InputError(str(error), path) from error
    except (
        OSError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RuntimeError,
    ) as error:
        cause = "this is no NIR graph, or it is damaged; save one with nir.write"
        raise InputError(cause, path) from error


class _Reader:
    """Unlike ``nir.read``, this follows no link to another file, and unpacks only so much."""

    def __init__(self, h5py: Any) -> None:
        self._h5py, self._bytes, self._items = h5py, 0, 0

    def read(self, group: Any, depth: int) -> dict[str, Any]:
        content = {}
        for key in group:
            self._items += 1
            if self._items > _MOST_ITEMS or depth > _DEEPEST:
                raise InputError(f"the graph is over the limit of {_MOST_ITEMS} nodes and fields")
            is_here = isinstance(group.get(key, getlink=True), self._h5py.HardLink)
            if is_here and isinstance(group[key], self._h5py.Group):
                content[key] = self.read(group[key], depth + 1)
            elif not is_here or group[key].external or group[key].is_virtual:
                raise InputError(f"{key!r} is a link to data elsewhere; save it with nir.write")
            else:
                self._bytes += (group[key].size or 0) * max(8, group[key].dtype.itemsize)
                if self._bytes > _MOST_BYTES:
                    raise InputError(f"the graph is over the limit of {_MOST_BYTES // 8:,} numbers")
                content[key] = group[key][()]
        return content


def _unfold(graph: dict[str, Any], prefix: str, nodes: dict[str, Node]) -> dict[str, list[str]]:
    """Add a graph's nodes, and return the names of its ports by their kind."""
    ports: dict[str, list[str]] = {"Input": [], "Output": []}
    nested = {}
    for key, fields in graph["nodes"].items():
        name, kind = prefix + key, fields["type"].decode()
        if kind == "NIRGraph":
            nested[name] = _unfold(fields, f"{name}.", nodes)
            continue
        if kind not in SUPPORTED:
            raise InputError(
                f"the node {name!r} is of the type {kind!r}, which a spiking core cannot run; "
                f"build the network of {', '.join(SUPPORTED)}"
            )
        if len(nodes) == _MOST_NODES:
            raise InputError(f"the graph is over the limit of {_MOST_NODES} nodes")
        if name in nodes:
            raise InputError(f"two nodes have the name {name!r}; rename one")
        ports.get(kind, []).append(name)
        nodes[name] = Node(name, WIRE if prefix and kind in ports else kind, fields)

    def end(key: bytes, port: str) -> str:
        name = prefix + key.decode()
        found = nested[name][port] if name in nested else [name]
        if len(found) != 1 or found[0] not in nodes:
            cause = f"a graph without a single {port}" if name in nested else "no node"
            raise InputError(f"an edge names {name!r}, which is {cause}; export the network again")
        return found[0]

    for source, target in graph["edges"]:
        feeder, fed = end(source, "Output"), nodes[end(target, "Input")]
        if feeder not in fed.feeders:
            fed.feeders.append(feeder)
    return ports
