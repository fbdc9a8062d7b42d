"""Algorithm 1 of *Primal Optimism in Online Optimization*: a learner made from a learner."""

from mislib.conversions import Mean
from mislib.domains import Region
from mislib.learners.protocol import Learner
from mislib.machinery import part, where
from mislib.vector import (
    SMALLEST_SQUARE,
    Vector,
    assign,
    clone,
    dot,
    set_sum,
    zeros,
)

#: A projection that moves a point by less than this fraction of its length is only rounding.
ROUNDING = 1e-12


@part
class Optimism:
    """Shift a base learner by the weighted mean of the hints, and keep it feasible.

    After t rounds, `g_hat` and `alpha` are ĝ_t and α_t, `v_bar` holds v̄_t and A_t, and `w` and
    `z` are those of round t + 1.
    """

    lanes = True
    base: Learner
    region: Region
    v_bar: Mean
    w: Vector
    z: Vector
    g_hat: Vector
    alpha: float = 0.0
    projected: int = 0

    @staticmethod
    def around(base: Learner, region: Region, v0: Vector, alpha0: float) -> "Optimism":
        """The learner before its first round."""
        w, z = clone(v0 + base.ask()), clone(v0 + base.ask())
        projected = int(region.project(z))
        return Optimism(base, region, Mean(clone(v0), alpha0), w, z, zeros(z.size), 0.0, projected)

    def ask(self) -> Vector:
        return self.z

    def tell(self, g: Vector, hint: Vector) -> None:
        if self.projected:
            self.remove_outward_part(g)
        else:
            assign(self.g_hat, g)
        self.base.tell(self.g_hat)

        self.alpha = dot(self.g_hat, self.g_hat)
        self.v_bar.include(hint, self.alpha)

        set_sum(self.w, self.v_bar.point, 1.0, self.base.ask())
        assign(self.z, self.w)
        self.projected = self.region.project(self.z)

    def remove_outward_part(self, g: Vector) -> None:
        """Set ĝ = g − max(⟨g, n⟩, 0)·n, where n is the unit vector from w to z."""
        normal = self.g_hat
        set_sum(normal, self.z, -1.0, self.w)
        square = dot(normal, normal)
        outside = square > ROUNDING * ROUNDING * max(dot(self.w, self.w), dot(self.z, self.z))
        outward = where(outside, max(dot(g, normal), 0.0) / max(square, SMALLEST_SQUARE), 0.0)
        set_sum(self.g_hat, g, -outward, normal)
