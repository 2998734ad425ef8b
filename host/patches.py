"""Turns configurations into the commands that send only the bytes that change."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..base.kernel import kernel
from ..hdl.link.commands import LEAP, PATCH, STRIDE_BYTES, longest_leap, longest_patch
from ..sim.backend import Bytes

_IS_PATCH, _IS_LEAP = 1 << PATCH["is_patch"].offset, 1 << LEAP["is_leap"].offset
_SKIP_AT, _MORE_AT, _STRIDES_AT = PATCH["skip"].offset, PATCH["more"].offset, LEAP["strides"].offset
_LONGEST_RUN, _MOST_STRIDES = 1 << PATCH["more"].width, (1 << LEAP["strides"].width) - 1


def encode_patches(
    held: Bytes | None, configs: Bytes, operation: bytes
) -> tuple[bytes, NDArray[np.int64]]:
    """Return, for each configuration, its patches and then the operation; and where each ends.

    ``held`` is what the board holds, if that is known.
    """
    commands = np.zeros(len(configs) * (longest_patch(configs.shape[1]) + 1), np.uint8)
    ends = np.zeros(len(configs), np.int64)
    chain = np.concatenate([~configs[:1] if held is None else held[None], configs])
    _encode(chain, operation[0], commands, ends)
    return commands[: ends[-1]].tobytes(), ends


def patch_pieces(held: Bytes | None, config: Bytes, piece_bytes: int) -> Iterator[bytes]:
    """Yield the patches for one configuration, in pieces that each start with the cursor at 0.

    A piece is about ``piece_bytes`` long, or twice the longest leap if that is more.
    """
    held, leap = ~config if held is None else held, longest_leap(len(config))
    room = max(piece_bytes, 2 * leap)
    commands, address = np.zeros(room + _LONGEST_RUN + 1, np.uint8), 0
    while address < len(config):
        address, length = _patch(held, config, address, commands, 0, room)
        if length:
            yield commands[:length].tobytes()


@kernel
def _encode(chain: Bytes, operation: int, commands: Bytes, ends: NDArray[np.int64]) -> None:
    length = 0
    for index in range(len(ends)):
        _, length = _patch(chain[index], chain[index + 1], 0, commands, length, len(commands))
        commands[length] = operation
        length += 1
        ends[index] = length


@kernel
def _patch(
    old: Bytes, new: Bytes, first: int, commands: Bytes, length: int, room: int
) -> tuple[int, int]:
    """Add patches from address ``first`` until they fill ``room``; return where both then end."""
    size, cursor = len(new), 0
    for address in range(first, size):
        if address < cursor or old[address] == new[address]:
            continue
        if length + (address - cursor) // (STRIDE_BYTES * _MOST_STRIDES) >= room:
            return address, length
        while address - cursor >= STRIDE_BYTES:
            strides = min((address - cursor) // STRIDE_BYTES, _MOST_STRIDES)
            commands[length] = _IS_LEAP | strides << _STRIDES_AT
            cursor += strides * STRIDE_BYTES
            length += 1
        more = min(_LONGEST_RUN, size - address) - 1
        while old[address + more] == new[address + more]:
            more -= 1
        commands[length] = _IS_PATCH | address - cursor << _SKIP_AT | more << _MORE_AT
        for step in range(more + 1):
            commands[length + 1 + step] = new[address + step]
        cursor, length = address + more + 1, length + more + 2
    return size, length
