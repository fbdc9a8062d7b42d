"""Assumption (A2) and Theorem 4.4, without its logarithm."""

import functools
from dataclasses import dataclass

import numpy as np

from mislib import inputs
from mislib.methods.normalized_descent import NormalizedDescent
from mislib.schedules import PowerLaw
from mislib.theory.assumption import Assumption, checked_budget, first
from mislib.vector import Vector

_COUNTED = 2**17  # minibatches, which take more than 7e14 calls


@functools.lru_cache(maxsize=8)
def _calls_after(shift: float) -> Vector:
    sizes = np.ceil((np.arange(1, _COUNTED + 1) + shift) ** 2)
    return np.concatenate([[0], np.cumsum(sizes)])


@dataclass(frozen=True)
class CorrelatedGradients(Assumption):
    """(A2): f is convex and smooth, and the oracle's mean ξ(x) is at an acute angle to ∇f(x).

    Parameters
    ----------
    R
        A bound on the distance from x0 to a minimiser.
    H
        A bound on the length of the true gradients and of the oracle's outputs.
    L
        The smoothness constant of f.
    alpha
        ⟨∇f, ξ⟩ ≥ α‖∇f‖‖ξ‖ everywhere, with 0 < α ≤ 1.
    beta
        ‖ξ‖ ≥ β‖∇f‖ everywhere.
    """

    R: float
    H: float
    L: float
    alpha: float
    beta: float

    def __post_init__(self) -> None:
        names = ("R", "H", "L", "beta")
        inputs.store(self, **{name: inputs.positive(getattr(self, name), name) for name in names})
        inputs.store(self, alpha=inputs.positive(self.alpha, "alpha", 1))

    @property
    def radius(self) -> float:
        """D = 12R/α."""
        return 12 * self.R / self.alpha

    @property
    def k(self) -> float:
        """The offset k = 12/α of the theorem's schedules."""
        return 12 / self.alpha

    def method(self, budget: int, practical: bool = False) -> NormalizedDescent:
        """Algorithm 2 with the schedules of Theorem 4.4, which do not depend on the budget.

        The practical ones, B_t = t² and η_t = 2R/(α(t + 2)), have no guarantee.
        """
        checked_budget(budget)
        if practical:
            step, batch = PowerLaw(2 * self.R / self.alpha, -1, 2), PowerLaw(1, 2)
        else:
            step = PowerLaw(6 * self.radius / self.alpha, -1, self.k + 1)
            batch = PowerLaw(1, 2, self.k + 1)
        return NormalizedDescent(self.radius, step, batch)

    def calls_for(self, batches: int) -> int:
        """The oracle calls in the theorem's first so many minibatches.

        Beyond 7e14 calls it is an upper bound, too large by at most one call a minibatch.
        """
        counted = min(inputs.whole(batches, "batches", high=np.inf), _COUNTED)
        n, s = batches - counted, counted + self.k + 1
        beyond = n * (s * s + 1) + s * n * (n + 1) + n * (n + 1) * (2 * n + 1) / 6
        return int(_calls_after(self.k + 1)[counted] + beyond)

    def guarantee(self, budget: int) -> float:
        """The repaired Theorem 4.4, at T = 1 + the number of whole minibatches in the budget."""
        budget = checked_budget(budget)
        T = first(lambda batches: self.calls_for(batches) > budget)
        noise = self.R * self.H / (self.alpha**2 * self.beta)
        curvature = self.L * self.R**2 / self.alpha**4
        return (54 * noise + 2889 * curvature) / (T + self.k)
