"""A vector of eight 32-bit integers for kernels, with ``& | ^ ~ + - * >>`` on each.

A comparison gives a mask: -1 in each lane where it holds, and otherwise 0.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from .blocks import call_llvm, define_operator, instruction

OCTET = 8

Octet = Any

_INTEGER = ir.IntType(32)
_VECTOR, _BYTES = ir.VectorType(_INTEGER, OCTET), ir.VectorType(ir.IntType(8), OCTET)


class _OctetType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Octet")


_octet = _OctetType()
register_model(_OctetType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), kind.as_pointer())


@instruction(_octet, types.int32[::1], types.intp)
def load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(_address(builder, array, index, _VECTOR), align=4)


@instruction(types.void, types.int32[::1], types.intp, _octet)
def store(builder: Any, array: Any, index: Any, octet: Any) -> Any:
    return builder.store(octet, _address(builder, array, index, _VECTOR), align=4)


@instruction(_octet, types.int8[::1], types.intp)
def load_bytes(builder: Any, array: Any, index: Any) -> Any:
    return builder.sext(builder.load(_address(builder, array, index, _BYTES), align=1), _VECTOR)


@instruction(types.void, types.int8[::1], types.intp, _octet)
def store_bytes(builder: Any, array: Any, index: Any, octet: Any) -> Any:
    narrow = builder.trunc(octet, _BYTES)
    return builder.store(narrow, _address(builder, array, index, _BYTES), align=1)


@instruction(_octet, types.int64)
def splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), builder.trunc(value, _INTEGER), _INTEGER(0))
    return builder.shuffle_vector(first, first, _VECTOR(None))


@instruction(_octet, _octet, _octet)
def least(builder: Any, left: Any, right: Any) -> Any:
    return call_llvm(builder, f"llvm.smin.v{OCTET}i32", _VECTOR, left, right)


@instruction(_octet, _octet, _octet)
def most(builder: Any, left: Any, right: Any) -> Any:
    return call_llvm(builder, f"llvm.smax.v{OCTET}i32", _VECTOR, left, right)


@instruction(_octet, _octet, _octet)
def above(builder: Any, left: Any, right: Any) -> Any:
    return builder.sext(builder.icmp_signed(">", left, right), _VECTOR)


@instruction(_octet, _octet, _octet, _octet)
def choose(builder: Any, mask: Any, where_set: Any, elsewhere: Any) -> Any:
    return builder.select(builder.icmp_signed("<", mask, _VECTOR(None)), where_set, elsewhere)


@instruction(types.int64, _octet)
def mask_bits(builder: Any, mask: Any) -> Any:
    """Return a bit for each lane of a mask."""
    flags = builder.bitcast(builder.icmp_signed("<", mask, _VECTOR(None)), ir.IntType(OCTET))
    return builder.zext(flags, ir.IntType(64))


@instruction(_octet, types.int64)
def bits_mask(builder: Any, bits: Any) -> Any:
    """Undo ``mask_bits``."""
    flags = ir.VectorType(ir.IntType(1), OCTET)
    return builder.sext(builder.bitcast(builder.trunc(bits, ir.IntType(OCTET)), flags), _VECTOR)


for _name in ("and_", "or_", "xor", "add", "sub", "mul"):
    define_operator(_octet, getattr(operator, _name), _name, 2)
define_operator(_octet, operator.rshift, "ashr", 2)
define_operator(_octet, operator.invert, "not_", 1)
