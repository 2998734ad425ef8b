"""The numbers and text of an HDF5 file. A damaged one can crash the library, so it runs apart."""

import io
from typing import Any

from ...base.errors import InputError
from ...base.serving import Failure, mark
from ...base.workers import WorkerPool

MOST_BYTES = 1 << 27
DAMAGED = "this is no NIR graph, or it is damaged; save one with nir.write"
_MOST_ITEMS, _DEEPEST, _DEADLINE_S = 4000, 32, 20


def read_tree(content: bytes) -> dict[str, Any]:
    with WorkerPool(_Reader(), 1, deadline_s=_DEADLINE_S) as pool:
        tree: dict[str, Any] | Failure = pool.call(content)
    if isinstance(tree, Failure):
        raise InputError(DAMAGED)
    return tree


class _Reader:
    """Unlike ``nir.read``, this follows no link to another file, and unpacks only so much."""

    _bytes = _items = 0

    def __call__(self, content: bytes) -> dict[str, Any] | InputError:
        import h5py

        mark(0)
        try:
            with h5py.File(io.BytesIO(content), "r") as file:
                return self._read(file, 0)
        except InputError as error:
            return error

    def _read(self, group: Any, depth: int) -> dict[str, Any]:
        import h5py

        content = {}
        for key in group:
            self._items += 1
            if self._items > _MOST_ITEMS or depth > _DEEPEST:
                raise InputError(f"the graph is over the limit of {_MOST_ITEMS} nodes and fields")
            item = group[key] if isinstance(group.get(key, getlink=True), h5py.HardLink) else None
            if isinstance(item, h5py.Group):
                content[key] = self._read(item, depth + 1)
            elif item is None or item.external or item.is_virtual:
                raise InputError(f"{key!r} is a link to data elsewhere; save it with nir.write")
            else:
                self._bytes += (item.size or 0) * max(8, item.dtype.itemsize)
                if self._bytes > MOST_BYTES:
                    raise InputError(f"the graph is over the limit of {MOST_BYTES // 8:,} numbers")
                content[key] = item[()]
        return content
