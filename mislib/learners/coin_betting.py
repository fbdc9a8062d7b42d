"""Coin betting (Cutkosky and Orabona, 2018): bet on the length, and learn the direction."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mislib.domains import project_on_ball
from mislib.learners.wealth import Endowed
from mislib.machinery import part
from mislib.vector import SMALLEST_SQUARE, Vector, dot, set_scaled, zeros

#: ln(1 + x) ≤ x − GAMMA·x²/2 for x in (−1, 2].
GAMMA = (2 - math.log(3)) / 2


@dataclass(frozen=True)
class CoinBetting(Endowed):
    """A parameter-free base learner that bets a fraction of its wealth along a learned direction.

    Parameters
    ----------
    wealth
        The starting wealth ε, which is the regret against the origin. None means G·diameter/2.
    """

    def start(self, dimension: int, G: float, diameter: float) -> "CoinBettor":
        """A fresh learner for gradients of norm at most G."""
        return CoinBettor(1 / G, self.epsilon(G, diameter), zeros(dimension), zeros(dimension))

    def premise(self, norm: Any, squares: Any, G: float, diameter: float) -> tuple[float, Any, Any]:
        """(ε, ψ, φ) with regret ≤ ε + ‖u‖(ψ + φ√(G² + squares)) for every ‖u‖ ≤ `norm`.

        `squares` is the sum of the squared norms of the gradients so far.
        """
        epsilon, n = self.epsilon(G, diameter), squares / G**2
        spread = (4 + 2 * np.sqrt(n)) * math.exp(GAMMA / 8) * (1 + 4 * n) ** (1 / (2 * GAMMA))
        log = np.log(np.maximum(math.e, norm * G * spread / epsilon))
        return epsilon, 4 * G * log, 2 * np.sqrt(log) + 2 * math.sqrt(2)


@part
class CoinBettor:
    """One run of `CoinBetting`. It plays z = fraction · wealth · direction / G."""

    lanes = True
    per_G: float
    wealth: float
    z: Vector
    direction: Vector
    fraction: float = 0.0
    curvature: float = 1.0
    squares: float = 0.0

    def ask(self) -> Vector:
        return self.z

    def tell(self, g: Vector) -> None:
        # The length: settle the bet, then take an online Newton step on the log-wealth.
        coin = dot(g, self.direction) * self.per_G
        growth = 1 - self.fraction * coin
        self.wealth *= growth
        slope = coin / growth
        self.curvature += slope * slope
        self.fraction = min(max(self.fraction - slope / (GAMMA * self.curvature), -0.5), 0.5)

        # The direction: adaptive gradient descent on the unit ball.
        self.squares += dot(g, g)
        step = math.sqrt(2 / max(self.squares, SMALLEST_SQUARE))
        project_on_ball(self.direction, self.direction, -step, g, 0.0, 1.0)

        set_scaled(self.z, self.fraction * self.wealth * self.per_G, self.direction)
