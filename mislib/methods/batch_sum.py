"""The sum of a minibatch, for a method that needs only its direction."""

from mislib.machinery import elementwise, part, some, where
from mislib.vector import LARGEST_SQUARE, Vector, assign, dot, set_scaled, set_unit

_SMALL_UNIT = 2.0**-128  # exact, and small enough for any number of the largest floats


@elementwise
def _add_and_square(total: Vector, c: float, g: Vector) -> tuple[Vector, Vector]:
    updated = total + c * g
    return updated, updated * updated


@part
class BatchSum:
    """`unit` times the sum so far. The unit is 1 until the sum threatens to overflow."""

    lanes = True
    total: Vector
    unit: float = 1.0

    def add(self, mean: Vector, calls: int) -> None:
        if calls > 1:
            self.make_room(dot(mean, mean))
        self.make_room(_add_and_square(self.total, self.unit * calls, mean))

    def make_room(self, square: float) -> None:
        crowded = (square > LARGEST_SQUARE) & (self.unit == 1)
        if some(crowded):
            set_scaled(self.total, where(crowded, _SMALL_UNIT, 1.0), self.total)
            self.unit = where(crowded, _SMALL_UNIT, self.unit)

    def take_direction(self, u: Vector) -> float:
        """Set u to the sum's unit vector and start afresh. Return ‖u‖: 0 for a zero sum, else 1."""
        length = set_unit(u, self.total)
        assign(self.total, 0.0)
        self.unit = 1.0
        return length
