"""A number type that holds one float for each of `LANES` runs.

Arithmetic, `abs`, `max`, `min` and `math` functions work on it as on floats. A comparison gives
a mask, which `if` refuses: choose between values with `where`, and skip work with `some`.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    overload,
    register_model,
    type_callable,
)
from numpy.typing import NDArray

from mislib.machinery.arithmetic import DOUBLE, INDEX, OPERATIONS, WORD, Emitter, spread
from mislib.machinery.compiling import INLINED

LANES = 16  # two AVX-512 registers, so that one's latency hides behind the other


class LanesType(types.Type):
    """One `element` (a float or a boolean) for each run. A scalar converts by repetition."""

    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Lanes[{element}]")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if self.unify(context, other) else None

    def unify(self, _: Any, other: Any) -> Any:
        scalars = types.Boolean if self is MASK else (types.Float, types.Integer)
        return self if isinstance(other, scalars) else None


REAL, MASK = LanesType(types.float64), LanesType(types.boolean)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        element = ir.IntType(1) if kind is MASK else DOUBLE
        super().__init__(manager, kind, ir.VectorType(element, LANES))


def _repeat(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return spread(builder, context.cast(builder, value, source, target.element), LANES)


for _scalar in (types.Float, types.Integer, types.Boolean):
    lower_cast(_scalar, LanesType)(_repeat)

_COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)
_IN_PLACE = {
    operator.add: operator.iadd,
    operator.sub: operator.isub,
    operator.mul: operator.imul,
    operator.truediv: operator.itruediv,
}


def _register(function: Any, arity: int, emit: Emitter) -> None:
    operand = MASK if function in (operator.and_, operator.or_) else REAL
    result = MASK if function in _COMPARISONS else operand

    def resolve(*kinds: Any) -> Any:
        return result(*[operand] * arity) if operand in kinds else None

    typer = (lambda x: resolve(x)) if arity == 1 else (lambda x, y: resolve(x, y))
    type_callable(function)(lambda _: typer)
    lower_builtin(function, *[LanesType] * arity)(lambda _, builder, __, xs: emit(builder, *xs))


for _function, _ufunc, _emit in OPERATIONS:
    _register(_function, _ufunc.nin, _emit)
    if _function in _IN_PLACE:
        _register(_IN_PLACE[_function], 2, _emit)


def where(condition: bool, chosen: float, otherwise: float) -> float:
    """`chosen if condition else otherwise`, separately in each run."""
    return chosen if condition else otherwise


@type_callable(where)
def _type_where(_: Any) -> Any:
    def typer(condition: Any, chosen: Any, otherwise: Any) -> Any:
        if {condition, chosen, otherwise} & {REAL, MASK}:
            return REAL(MASK, REAL, REAL)
        return types.float64(types.boolean, types.float64, types.float64)

    return typer


@lower_builtin(where, types.Any, types.Any, types.Any)
def _lower_where(_: Any, builder: Any, __: Any, operands: Any) -> Any:
    return builder.select(*operands)


def some(condition: bool) -> bool:
    """Whether the condition holds in any run. What it guards must not change the other runs."""
    return condition


@type_callable(some)
def _type_some(_: Any) -> Any:
    return lambda condition: types.boolean(MASK if condition is MASK else types.boolean)


@lower_builtin(some, types.Any)
def _lower_some(_: Any, builder: Any, signature: Any, operands: Any) -> Any:
    bits = ir.IntType(LANES if signature.args[0] is MASK else 1)
    return builder.icmp_unsigned("!=", builder.bitcast(operands[0], bits), bits(0))


def pick(values: NDArray[np.float64], fraction: float) -> float:
    """The entry that lies a `fraction` in [0, 1) of the way along `values`."""
    return float(values[int(fraction * len(values))])


def pick_row(
    rows: NDArray[np.float64],
    fraction: float,
    scratch: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Like `pick`, for a matrix. Runs in lanes gather their different rows into `scratch`."""
    return rows[int(fraction * len(rows)), :]


@intrinsic
def _gather(_: Any, array: Any, position: Any, stride: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, operands: Any) -> Any:
        data = context.make_array(array)(context, builder, operands[0]).data
        gathered = ir.VectorType(DOUBLE, LANES)(None)
        for lane in map(INDEX, range(LANES)):
            row = builder.fptosi(builder.extract_element(operands[1], lane), WORD)
            start = builder.gep(data, [builder.mul(row, operands[2])])
            entry = builder.load(builder.gep(start, [operands[3]]))
            gathered = builder.insert_element(gathered, entry, lane)
        return gathered

    return REAL(array, REAL, types.int64, types.int64), emit


@overload(pick, jit_options=INLINED, strict=False)
def _compile_pick(values: Any, fraction: Any) -> Any:
    if fraction is not REAL:
        return pick
    return lambda values, fraction: _gather(values, fraction * len(values), 1, 0)


@overload(pick_row, jit_options=INLINED, strict=False)
def _compile_pick_row(rows: Any, fraction: Any, scratch: Any) -> Any:
    def gather(rows: Any, fraction: Any, scratch: Any) -> Any:
        position = fraction * len(rows)
        for column in range(scratch.size):
            scratch[column] = _gather(rows, position, scratch.size, column)
        return scratch

    return gather if fraction is REAL else pick_row
