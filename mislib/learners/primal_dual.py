"""Hints about the comparator and about the gradients at once: a learner made from two."""

import math

from mislib.conversions import Mean
from mislib.domains import Region
from mislib.learners.optimism import ROUNDING
from mislib.learners.protocol import Learner
from mislib.machinery import part, where
from mislib.vector import (
    SMALLEST_SQUARE,
    Vector,
    add_scaled,
    assign,
    clone,
    dot,
    set_scaled,
    set_sum,
    squared_distance,
    zeros,
)


@part
class PrimalDual:
    """Shift a base learner by the mean of the hints v, and step against the gradient hint h.

    A second learner, in one dimension, decides how far to step. After t rounds, `n`, `g_hat`,
    `h_hat` and `alpha` are those of round t, `loss` holds ℓ̂_t, `v_bar` holds v̄_t and A_t, and
    `case_b` is 1 if the round took case (b). `h`, `lam`, `p` and `z` are those of round t + 1.
    """

    lanes = True
    base: Learner
    scalar: Learner
    region: Region
    G: float
    v_bar: Mean
    loss: Vector
    h: Vector
    p: Vector
    z: Vector
    n: Vector
    g_hat: Vector
    h_hat: Vector
    lam: float = 0.0
    alpha: float = 0.0
    case_b: float = 0.0

    @staticmethod
    def around(
        base: Learner, scalar: Learner, region: Region, v0: Vector, G: float
    ) -> "PrimalDual":
        """The learner before its first round, for which the gradient hint is zero."""
        h, p, z, n, g_hat, h_hat = (zeros(v0.size) for _ in range(6))
        v_bar = Mean(clone(v0), 4 * G**2)
        learner = PrimalDual(base, scalar, region, G, v_bar, zeros(1), h, p, z, n, g_hat, h_hat)
        learner.play(learner.h)
        learner.lam = float(learner.lam)  # not a NumPy scalar, which a checkpoint would tell apart
        return learner

    def ask(self) -> Vector:
        """The point to play."""
        return self.z

    def tell(self, g: Vector, hint: Vector, next_h: Vector) -> None:
        """Receive g_t and v_t, and with them h_{t+1}."""
        self.correct(g)
        self.base.tell(self.g_hat)

        loss, tau = -dot(self.g_hat, self.h_hat) / self.G, self.scalar.ask()[0]
        self.loss[0] = where((tau < 0) & (loss > 0), 0.0, loss)
        self.scalar.tell(self.loss)

        self.alpha = squared_distance(self.g_hat, self.h_hat)
        self.v_bar.include(hint, self.alpha)
        self.play(next_h)

    def play(self, h: Vector) -> None:
        """Set z to the projection of p = ẑ + v̄ − λh."""
        assign(self.h, h)
        self.lam = max(self.scalar.ask()[0], 0.0) / self.G
        set_sum(self.p, self.v_bar.point, 1.0, self.base.ask())
        self.region.project_sum(self.z, self.p, -self.lam, h)
        add_scaled(self.p, -self.lam, h)

    def correct(self, g: Vector) -> None:
        """Set ĝ = g − bn and ĥ = h − cn, where n is the unit vector from p to z."""
        n = self.n
        set_sum(n, self.z, -1.0, self.p)
        square = dot(n, n)
        outside = square > ROUNDING * ROUNDING * max(dot(self.p, self.p), dot(self.z, self.z))
        r = math.sqrt(max(square, SMALLEST_SQUARE))
        set_scaled(n, where(outside, 1 / r, 0.0), n)

        b, c = max(dot(g, n), 0.0), max(dot(self.h, n), 0.0)  # case (a)
        too_far, cap = self.lam * c > r, r / max(self.lam, SMALLEST_SQUARE)  # case (b)
        set_sum(self.g_hat, g, -where(too_far, cap, b), n)
        set_sum(self.h_hat, self.h, -where(too_far, cap, c), n)
        self.case_b = where(too_far, 1.0, 0.0)
