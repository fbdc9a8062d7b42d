"""The regret of a recorded run of either optimistic method, and the proven bound on it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mislib import inputs
from mislib.drivers.history import History
from mislib.methods.primal_dual_optimism import PrimalDualOptimism
from mislib.methods.primal_optimism import PrimalOptimism
from mislib.vector import Vector, distance


def regret(history: History, u: ArrayLike) -> Vector:
    """Σ⟨g_t, z_t − u⟩ after each round T = 1, 2, … of a recorded run.

    The method is `PrimalOptimism` or `PrimalDualOptimism`.
    """
    z = history.state.learner.z[:-1] - _comparator(history, u)
    return np.cumsum(np.vecdot(history.gradients, z))


def regret_bound(history: History, u: ArrayLike) -> Vector:
    """The bound ε + C√Q on `regret(history, u)` after each round, for u in the domain.

    Q = Σ α_t‖v_t − u‖² measures the hints, and C is logarithmic in the number of rounds. The
    chapter "The reduction" proves it for `PrimalOptimism`, where α_t ≤ ‖g_t‖², and "Both kinds of
    optimism at once" for `PrimalDualOptimism`, where α_t ≤ ‖g_t − h_t‖² and ε is doubled.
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

    constants = _primal_dual if isinstance(method, PrimalDualOptimism) else _primal
    epsilon, psi, phi = constants(method, state.learner, diameter)
    C = psi / np.sqrt(A[0]) + np.sqrt(phi**2 + (1 + phi) ** 2 * Lambda)
    return np.asarray(epsilon + C * np.sqrt(Q))


def _primal(method: Any, learner: Any, diameter: float) -> Any:
    """(ε, ψ, φ) of the repaired Theorem 2, after each round."""
    squares = np.cumsum(learner.alpha[1:])
    epsilon = method.base.premise(0.0, 0.0, method.G, diameter)[0]
    K = epsilon / method.G + diameter * np.sqrt(np.arange(1, len(squares) + 1))
    return method.base.premise(K, squares, method.G, diameter)


def _primal_dual(method: Any, learner: Any, diameter: float) -> Any:
    """(2ε, Ψ, φ): what the two learners of `PrimalDualOptimism` guarantee together."""
    G, squares = method.G, np.cumsum(np.sum(learner.g_hat[1:] ** 2, axis=1))
    epsilon = method.base.premise(0.0, 0.0, 2 * G, diameter)[0]
    K = epsilon / G + diameter * np.arange(1, len(squares) + 1)
    _, psi, phi = method.base.premise(K, squares, 2 * G, diameter)
    _, psi_y, phi_y = method.base.premise(K * phi / 2, squares, 2 * G, diameter)
    return 2 * epsilon, psi + phi * (psi_y / 2 + G * phi_y + G * phi_y**2 / 4), phi


def _comparator(history: History, u: ArrayLike) -> Vector:
    if not isinstance(getattr(history, "method", None), PrimalOptimism):
        methods = "PrimalOptimism or PrimalDualOptimism"
        raise TypeError(f"history must come from a run of {methods} with record=True")
    u = inputs.vector(u, "u")
    if u.shape != history.solutions.shape[1:]:
        raise inputs.ShapeError(u.shape, history.solutions.shape[1:], "u")
    return u
