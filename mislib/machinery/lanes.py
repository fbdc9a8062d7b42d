"""A number type that holds one float for each of `LANES` runs.

Arithmetic, `abs`, `max`, `min` and `math` functions work on it as on floats. A comparison gives
a mask, which `if` refuses: choose between values with `where`, and skip work with `some`.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import (
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from mislib.machinery.arithmetic import DOUBLE, OPERATIONS, Emitter, spread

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
