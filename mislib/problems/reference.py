"""The optimum of a linear model, found by SciPy and by none of the library's methods."""

import math

import numpy as np
from numpy.typing import NDArray

from mislib.problems.losses import Logistic, Loss
from mislib.vector import Vector

MAX_DIMENSION = 2000
_WIDTHS = 10.0 ** -np.arange(13)  # relative to the targets' size


def reference_minimizer(X: NDArray[np.float64], y: Vector, loss: Loss, ridge: float) -> Vector:
    """Newton's method on ever sharper roundings of the loss, in coordinates that whiten X."""
    from scipy import optimize

    if X.shape[1] > MAX_DIMENSION:
        raise ValueError(
            f"the reference optimum takes at most {MAX_DIMENSION} features, not {X.shape[1]}: "
            "pass reference=False"
        )
    basis = _whitening(X, ridge)
    Z, penalty, n = X @ basis, ridge * basis.T @ basis, len(X)

    def objective(w: Vector, width: float) -> tuple[float, Vector]:
        values, slopes, _ = loss.rounded(Z @ w, y, width)
        return values.mean() + w @ penalty @ w / 2, Z.T @ slopes / n + penalty @ w

    def hessian(w: Vector, width: float) -> NDArray[np.float64]:
        return (Z.T * loss.rounded(Z @ w, y, width)[2]) @ Z / n + penalty

    w, size = np.zeros(basis.shape[1]), float(np.abs(y).mean()) or 1.0
    options = {"gtol": 1e-12, "initial_trust_radius": size, "max_trust_radius": 1e9 * size}
    for width in [0.0] if isinstance(loss, Logistic) else size * _WIDTHS:
        if w.size:
            w = optimize.minimize(  # type: ignore[call-overload]
                objective,
                w,
                (width,),
                "trust-exact",
                True,
                hessian,
                options=options | {"maxiter": 300},
            ).x
    return basis @ w


def _whitening(X: NDArray[np.float64], ridge: float) -> NDArray[np.float64]:
    stacked = np.vstack([X / math.sqrt(len(X)), math.sqrt(ridge) * np.eye(X.shape[1])])
    lengths = np.linalg.norm(stacked, axis=0)
    lengths[lengths == 0] = 1
    _, singular, directions = np.linalg.svd(stacked / lengths, full_matrices=False)
    kept = singular > 1e-12 * singular[0]  # the objective is flat along the rest
    return np.asarray(directions[kept].T / singular[kept] / lengths[:, None])
