"""The base learner of `TuningFree`: a bet on every coordinate, all paid from one purse."""

import math

from mislib.machinery import elementwise, part
from mislib.vector import SMALLEST_SQUARE, Vector, clone, dot, set_scaled, zeros

#: The first wealth, as a distance: times the longest gradient, it is in units of regret.
SEED = 1e-6
#: How much of the wealth is bet. More than one, as the queries follow the bets only halfway.
BOLDNESS = 3.0
#: This share of the longest squared gradient is added to each coordinate's sum of squares, so
#: that a coordinate that has barely stirred does not attract an enormous bet.
DAMPING = 1e-4


@elementwise
def _subtract_and_settle(pull: Vector, g: Vector, z: Vector) -> tuple[Vector, Vector]:
    return pull - g, g * z


@elementwise
def _add_squares(squares: Vector, g: Vector, x: Vector, x0: Vector) -> tuple[Vector, Vector]:
    """Also return the squared distance from x0 to x, weighted by the new sums."""
    updated = squares + g * g
    return updated, updated * (x - x0) * (x - x0)


@elementwise
def _set_fractions(_: Vector, pull: Vector, squares: Vector, least: float) -> tuple[Vector, Vector]:
    """Also return a soft count of the coordinates whose squares exceed `least`."""
    inverse = 1 / (squares + least)
    return pull * inverse, squares * inverse


@part
class PooledBettor:
    """Plays z_i ∝ wealth · pull_i / squares_i, where pull = −Σ g and squares = Σ g².

    The wealth is the winnings so far plus a stake: the distance from `x0` to `x`, a vector that
    its owner keeps moving, with each coordinate weighted by its gradients. No regret bound is
    claimed.
    """

    lanes = True
    x: Vector
    x0: Vector
    staked: float  # 1, or 0 to go without the stake
    z: Vector
    pull: Vector
    squares: Vector
    longest_square: float = SMALLEST_SQUARE
    winnings: float = 0.0
    stake: float = 0.0

    @staticmethod
    def following(x: Vector, staked: bool) -> "PooledBettor":
        """The learner before its first round, whose stake grows as x leaves its present place."""
        return PooledBettor(x, clone(x), float(staked), zeros(x.size), zeros(x.size), zeros(x.size))

    def ask(self) -> Vector:
        return self.z

    def tell(self, g: Vector) -> None:
        loss = _subtract_and_settle(self.pull, g, self.z)
        self.winnings = max(self.winnings - loss, 0.0)
        self.stake = self.staked * math.sqrt(_add_squares(self.squares, g, self.x, self.x0))
        self.longest_square = max(self.longest_square, dot(g, g))
        wealth = SEED * math.sqrt(self.longest_square) + self.stake + self.winnings

        active = _set_fractions(self.z, self.pull, self.squares, DAMPING * self.longest_square)
        set_scaled(self.z, BOLDNESS * wealth / (active + 1), self.z)
