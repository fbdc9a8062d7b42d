"""Floating-point operations as LLVM instructions, on doubles or SIMD vectors of any width."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

DOUBLE, WORD, INDEX = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
Emitter = Callable[..., Any]


def width_of(value: Any) -> int:
    """How many numbers an LLVM value holds."""
    return getattr(value.type, "count", 1)


def shuffle(builder: Any, vector: Any, positions: Any) -> Any:
    """The entries of a vector at these positions."""
    mask = [int(position) for position in positions]
    return builder.shuffle_vector(vector, vector, ir.VectorType(INDEX, len(mask))(mask))


def spread(builder: Any, value: Any, width: int) -> Any:
    """Repeat a scalar until it fills a vector of this width."""
    if isinstance(value.type, ir.VectorType) or width == 1:
        return value
    single = builder.insert_element(ir.VectorType(value.type, 1)(None), value, INDEX(0))
    return shuffle(builder, single, [0] * width)


def _call(name: str) -> Emitter:
    def emit(builder: Any, x: Any) -> Any:
        suffix = f"v{x.type.count}f64" if isinstance(x.type, ir.VectorType) else "f64"
        kind = ir.FunctionType(x.type, [x.type])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
        return builder.call(function, [x])

    return emit


def _compare(symbol: str) -> Emitter:
    if symbol == "!=":  # true of NaN, as in Python
        return lambda builder, x, y: builder.fcmp_unordered(symbol, x, y)
    return lambda builder, x, y: builder.fcmp_ordered(symbol, x, y)


def _choose(symbol: str) -> Emitter:
    return lambda builder, x, y: builder.select(builder.fcmp_ordered(symbol, y, x), y, x)


#: Each operation under its name for numbers and its name for arrays.
OPERATIONS: list[tuple[Any, Any, Emitter]] = [
    (operator.add, np.add, ir.IRBuilder.fadd),
    (operator.sub, np.subtract, ir.IRBuilder.fsub),
    (operator.mul, np.multiply, ir.IRBuilder.fmul),
    (operator.truediv, np.divide, ir.IRBuilder.fdiv),
    (operator.neg, np.negative, ir.IRBuilder.fneg),
    (operator.and_, np.bitwise_and, ir.IRBuilder.and_),
    (operator.or_, np.bitwise_or, ir.IRBuilder.or_),
    (operator.lt, np.less, _compare("<")),
    (operator.le, np.less_equal, _compare("<=")),
    (operator.gt, np.greater, _compare(">")),
    (operator.ge, np.greater_equal, _compare(">=")),
    (operator.eq, np.equal, _compare("==")),
    (operator.ne, np.not_equal, _compare("!=")),
    (max, np.maximum, _choose(">")),
    (min, np.minimum, _choose("<")),
    (abs, np.absolute, _call("fabs")),
    (math.floor, np.floor, _call("floor")),
    (math.sqrt, np.sqrt, _call("sqrt")),
    (math.exp, np.exp, _call("exp")),
    (math.log, np.log, _call("log")),
    (math.sin, np.sin, _call("sin")),
    (math.cos, np.cos, _call("cos")),
]
_UFUNCS = {ufunc: emit for _, ufunc, emit in OPERATIONS} | {np.where: ir.IRBuilder.select}


class Traced(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands in for an array in a NumPy formula, and emits the formula's instructions."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    def __array_ufunc__(self, ufunc: Any, _: Any, *operands: Any, **__: Any) -> "Traced":
        values = [x.value if isinstance(x, Traced) else DOUBLE(float(x)) for x in operands]
        width = max(map(width_of, values))
        values = [spread(self.builder, value, width) for value in values]
        return Traced(self.builder, _UFUNCS[ufunc](self.builder, *values))

    def __array_function__(self, function: Any, _: Any, operands: Any, __: Any) -> "Traced":
        return self.__array_ufunc__(function, None, *operands)
