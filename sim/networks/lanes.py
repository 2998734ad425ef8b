"""A vector of eight floats for kernels. With ``+ - * /`` it mixes with single ones.

Each lane is rounded as a single ``float32`` would be, and nothing is fused or reordered, so a
result is the same on every CPU, and in C.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ...base.blocks import call_llvm, instruction

LANES = 8

Lanes = Any

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _is_row(array: Any) -> bool:
    """It may also be a field of a record."""
    return bool((array.dtype, array.ndim, array.layout) == (types.float32, 1, "C"))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(first, [values[1]]), _VECTOR.as_pointer())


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


def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=4)


def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values), align=4)
    return context.get_dummy_value()


def _type_load(_: Any, array: Any, index: Any) -> Any:
    return (_lanes(array, types.intp), _emit_load) if _is_row(array) else None


def _type_store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    return (types.void(array, types.intp, _lanes), _emit_store) if _is_row(array) else None


load: Any = intrinsic(_type_load)
store: Any = intrinsic(_type_store)


@instruction(_lanes, types.float32)
def splat(builder: Any, value: Any) -> Any:
    return _spread(builder, value)


@instruction(_lanes, _lanes)
def root(builder: Any, lanes: Any) -> Any:
    return call_llvm(builder, f"llvm.sqrt.v{LANES}f32", _VECTOR, lanes)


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
