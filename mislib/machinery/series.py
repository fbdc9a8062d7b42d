"""Many parts of one type, which compiled code visits in a loop, so that it compiles only one."""

from collections.abc import Iterable, Sequence
from typing import Any

from numba import types
from numba.extending import intrinsic

from mislib.machinery.arithmetic import WORD
from mislib.machinery.memory import Packed
from mislib.machinery.parts import PartType, part


def by_type(parts: Iterable[Any]) -> list[list[Any]]:
    """The parts, in groups that compiled code sees as one type."""
    groups: dict[PartType, list[Any]] = {}
    for member in parts:
        groups.setdefault(Packed(member).kind, []).append(member)
    return list(groups.values())


def series(parts: Sequence[Any]) -> Any:
    """One of those groups as a single part, in whose memory they lie end to end."""
    half = len(parts) // 2
    return _Halves(series(parts[:half]), series(parts[half:])) if half else parts[0]


@part
class _Halves:
    lanes = True
    first: Any
    second: Any


@intrinsic
def _nth(_: Any, whole: PartType, __: Any) -> Any:
    member = whole
    while member.cls is _Halves:
        member = member.fields["first"]

    def emit(_: Any, builder: Any, __: Any, operands: Any) -> Any:
        return builder.gep(operands[0], [builder.mul(operands[1], WORD(member.words))])

    return member(whole, types.int64), emit


#: `nth(series, i)` is its part number i, in compiled code.
nth: Any = _nth
