"""The regret of a recorded run of `PrimalOptimism`, and the repaired Theorem 2's bound on it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mislib import inputs
from mislib.drivers.history import History
from mislib.methods.primal_optimism import PrimalOptimism
from mislib.vector import Vector, distance


def regret(history: History, u: ArrayLike) -> Vector:
    """Σ⟨g_t, z_t − u⟩ after each round T = 1, 2, … of a recorded run of `PrimalOptimism`."""
    z = history.state.learner.z[:-1] - _comparator(history, u)
    return np.cumsum(np.vecdot(history.gradients, z))


def regret_bound(history: History, u: ArrayLike) -> Vector:
    """The bound ε + C√Q on `regret(history, u)` after each round, for u in the domain.

    Q = Σ α_t‖v_t − u‖² measures the hints, and C is logarithmic in the number of rounds. The
    chapter "The reduction" proves it.
    """
    u, state = _comparator(history, u), history.state
    method: Any = history.method
    diameter = method.domain.diameter(u.size)
    if distance(u, method.domain.project(u)) > 1e-9 * diameter:
        raise ValueError("u lies outside the domain, where the theorem says nothing")
    if not hasattr(method.base, "premise"):
        raise TypeError("the base learner needs a method premise(norm, squares, G, diameter)")
    alpha, A = state.learner.alpha[1:], state.learner.v_bar.weight
    errors = np.sum((state.hints.v - u) ** 2, axis=1)
    Q = A[0] * errors[0] + np.cumsum(alpha * errors[1:])
    Lambda = np.cumsum(alpha / A[:-1])

    epsilon = method.base.premise(0.0, 0.0, method.G, diameter)[0]
    K = epsilon / method.G + diameter * np.sqrt(np.arange(1, len(A)))
    _, psi, phi = method.base.premise(K, np.cumsum(alpha), method.G, diameter)
    C = psi / method.G + np.sqrt(phi**2 + (1 + phi) ** 2 * Lambda)
    return np.asarray(epsilon + C * np.sqrt(Q))


def _comparator(history: History, u: ArrayLike) -> Vector:
    if not isinstance(getattr(history, "method", None), PrimalOptimism):
        raise TypeError("history must come from a run of PrimalOptimism with record=True")
    u = inputs.vector(u, "u")
    if u.shape != history.solutions.shape[1:]:
        raise inputs.ShapeError(u.shape, history.solutions.shape[1:], "u")
    return u
