"""A vector of eight floats for kernels. With ``+ - * /`` it mixes with single ones.

Each lane is rounded as a single ``float32`` would be, and nothing is fused or reordered, so a
result is the same on every CPU, and in C.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ...base.blocks import instruction

LANES = 8

Lanes = Any

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(builder: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), _VECTOR.as_pointer())


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _alike(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Give each operand the result's type."""
    alike = []
    for kind, value in zip(signature.args, values, strict=True):
        if kind == _lanes:
            alike.append(value)
        else:
            single = context.cast(builder, value, kind, types.float32)
            alike.append(_spread(builder, single) if signature.return_type == _lanes else single)
    return alike


@instruction(_lanes, types.float32[::1], types.intp)
def load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(_address(builder, array, index), align=4)


@instruction(types.void, types.float32[::1], types.intp, _lanes)
def store(builder: Any, array: Any, index: Any, lanes: Any) -> Any:
    return builder.store(lanes, _address(builder, array, index), align=4)


@instruction(_lanes, types.float32)
def splat(builder: Any, value: Any) -> Any:
    return _spread(builder, value)


def _emit_choice(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    left, right, then, otherwise = _alike(context, builder, signature, values)
    return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)


def _type_choice(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    kinds = left, right, then, otherwise
    return (_lanes if _lanes in kinds else types.float32)(*kinds), _emit_choice


# if_above(left, right, then, otherwise), in each lane, or of single floats.
if_above: Any = intrinsic(_type_choice)


def _define(python_operator: Any, method: str) -> None:
    def infer(context: Any) -> Any:
        return lambda left, right: _lanes if _lanes in (left, right) else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, method)(*_alike(context, builder, signature, values))

    type_callable(python_operator)(infer)
    for pair in (_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType):
        lower_builtin(python_operator, *pair)(emit)


for _name, _method in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _method)
