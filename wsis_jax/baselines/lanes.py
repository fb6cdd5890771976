"""Eight float32 values as one Numba value, which LLVM maps to the CPU's vector registers.

A loop over a pixel's labels is too short for LLVM to vectorise by itself.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

WIDTH = 8
intrinsic: Any = extending.intrinsic  # its stubs count the typing context among the arguments
_VECTOR, _INDEX = ir.VectorType(ir.FloatType(), WIDTH), ir.IntType(32)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_LANES = Lanes()


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """NumPy's own arrays may start between two groups, and half of all loads would then straddle a cache line."""
    spare = np.zeros(rows * columns + WIDTH, np.float32)
    return spare[-spare.ctypes.data // 4 % WIDTH :][: rows * columns].reshape(rows, columns)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(
        builder.bitcast(context.make_array(kind)(context, builder, array).data, _VECTOR.as_pointer()), [index]
    )


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, WIDTH), order))


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The `index`th group of eight in a contiguous float32 array. Nothing is checked."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, _LANES), emit


@intrinsic
def fill(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _shuffled(builder, builder.insert_element(_VECTOR(None), values[0], _INDEX(0)), [0] * WIDTH)

    return _LANES(types.float32), emit


@intrinsic
def multiply_add(_: Any, first: Any, second: Any, third: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f32"), values)

    return _LANES(_LANES, _LANES, _LANES), emit


def _pairwise(operation: Callable[..., Any]) -> Any:
    @intrinsic
    def apply(_: Any, first: Any, second: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda context, builder, _, values: operation(builder, *values)

    return apply


def _across(operation: Callable[..., Any]) -> Any:
    """An operation over all eight lanes, with its result in each."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        [result] = values
        for bit in (1, 2, 4):
            result = operation(builder, result, _shuffled(builder, result, [lane ^ bit for lane in range(WIDTH)]))
        return result

    @intrinsic
    def apply(_: Any, lanes: Any) -> Any:
        return _LANES(_LANES), emit

    return apply


add, subtract, multiply, divide, maximum = map(
    _pairwise, (ir.IRBuilder.fadd, ir.IRBuilder.fsub, ir.IRBuilder.fmul, ir.IRBuilder.fdiv, _larger)
)
total, peak = _across(ir.IRBuilder.fadd), _across(_larger)
