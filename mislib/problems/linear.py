"""Linear models on users' data: f(x) = mean of loss(⟨row, x⟩, target) + ridge·‖x‖²/2."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from mislib import inputs
from mislib.drivers.problem import Problem
from mislib.machinery import elementwise, expect_row, frozen_part, part, pick, pick_row
from mislib.oracles import Oracle, Sampler
from mislib.problems.losses import Absolute, Hinge, Huber, Logistic, Loss
from mislib.problems.reference import reference_minimizer
from mislib.problems.tables import as_signs, read_data
from mislib.vector import Vector, add_scaled, dot, set_scaled, zeros


def linear_model(
    features: Any,
    targets: Any,
    loss: Literal["logistic", "hinge", "absolute", "huber"] = "logistic",
    ridge: float = 0.0,
    batch: int | None = 1,
    *,
    intercept: bool = False,
    delta: float = 1.0,
    reference: bool = True,
) -> "LinearModel":
    """Minimise the mean of loss(⟨row, x⟩, target) plus ridge·‖x‖²/2, from x = 0.

    Parameters
    ----------
    features
        An array or a pandas frame, with a row for each example. It is copied, and not rescaled.
    targets
        Numbers, or for "logistic" and "hinge" labels as 0/1, −1/+1 or booleans.
    loss
        Which loss. "huber" is quadratic up to a residual of `delta`.
    ridge
        The weight of the penalty, which covers the intercept too.
    batch
        How many rows one oracle call draws, with replacement. None gives the exact gradient.
    intercept
        Append a column of ones.
    delta
        The threshold of the Huber loss.
    reference
        Find `minimum` and `minimizer` with SciPy, so that results can report gaps.
    """
    losses = {"logistic": Logistic(), "hinge": Hinge(), "absolute": Absolute()}
    losses["huber"] = Huber(inputs.positive(delta, "delta"))
    if loss not in losses:
        raise ValueError(f"loss must be one of {', '.join(map(repr, losses))}, not {loss!r}")
    X, y = read_data(features, targets)
    X = np.column_stack([X, np.ones(len(X))]) if intercept else X
    y = as_signs(y) if loss in ("logistic", "hinge") else y
    X.flags.writeable = y.flags.writeable = False
    size = 0 if batch is None else inputs.whole(batch, "batch", 1, 10**7)
    rows = Rows(X, y, losses[loss], inputs.real(ridge, "ridge", 0), size)  # type: ignore[arg-type]
    best = reference_minimizer(X, y, rows.loss, rows.ridge) if reference else None
    minimum = None if best is None else rows.value(best)
    x0 = zeros(X.shape[1])
    return LinearModel(
        rows, x0, rows.value, minimum, gradient=rows.gradient, minimizer=best, rows=rows
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearModel(Problem):
    """The `Problem` that `linear_model` returns, with the constants that theorems ask for."""

    rows: "Rows"

    @property
    def smoothness(self) -> float:
        """L, a bound on the objective's curvature, infinite for the hinge and absolute losses."""
        X = self.rows.features
        return float(
            self.rows.loss.curvature * np.linalg.norm(X, 2) ** 2 / len(X) + self.rows.ridge
        )

    def gradient_bound(self, radius: float) -> float:
        """A bound on the length of every stochastic gradient within `radius` of the origin."""
        longest = float(np.linalg.norm(self.rows.features, axis=1).max())
        return self.rows.loss.steepness * longest + self.rows.ridge * inputs.real(
            radius, "radius", 0
        )


@frozen_part
class Rows(Oracle):
    """A data set with its loss. As an oracle it draws `batch` rows, or takes all if that is 0."""

    lanes = True
    features: NDArray[np.float64]
    targets: Vector
    loss: Loss
    ridge: float
    batch: int

    @property
    def dimension(self) -> int:
        return int(self.features.shape[1])

    def value(self, x: ArrayLike) -> float:
        """The objective."""
        x = np.asarray(x, float)
        values = self.loss.rounded(self.features @ x, self.targets, 0.0)[0]
        return float(values.mean() + self.ridge * (x @ x) / 2)

    def gradient(self, x: ArrayLike) -> Vector:
        """The oracle's mean."""
        x = np.asarray(x, float)
        slopes = self.loss.rounded(self.features @ x, self.targets, 0.0)[1]
        return np.asarray(slopes @ self.features / len(slopes) + self.ridge * x)

    def begin(self, dimension: int, rng: Generator) -> Sampler:
        if self.batch == 0:
            return _FullBatch(self)
        kind = _OneRow if self.batch == 1 else _Minibatch
        return kind(self, zeros(dimension), self.features.nbytes > 2**20)


@elementwise
def _combine(_: Vector, a: float, row: Vector, b: float, x: Vector) -> Vector:
    return a * row + b * x


@part
class _OneRow:
    lanes = always_finite = True
    rows: Rows
    scratch: Vector
    far: bool  # whether the rows are too many to stay in the processor's cache

    def draw(self, x: Vector, rng: Generator) -> tuple[float, Vector]:
        """A random row, and the slope of its loss."""
        rows, place = self.rows, rng.random()
        if self.far:
            expect_row(rows.features, rng)
            expect_row(rows.targets, rng)
        row = pick_row(rows.features, place, self.scratch)
        return rows.loss.slope(dot(row, x), pick(rows.targets, place)), row

    def sample(self, x: Vector, rng: Generator, out: Vector) -> None:
        slope, row = self.draw(x, rng)
        if self.rows.ridge == 0:
            set_scaled(out, slope, row)
        else:
            _combine(out, slope, row, self.rows.ridge, x)


@part
class _Minibatch(_OneRow):
    def sample(self, x: Vector, rng: Generator, out: Vector) -> None:
        set_scaled(out, self.rows.ridge, x)
        for _ in range(self.rows.batch):
            slope, row = self.draw(x, rng)
            add_scaled(out, slope * (1 / self.rows.batch), row)


@frozen_part
class _FullBatch:
    lanes = True
    rows: Rows

    def sample(self, x: Vector, rng: Generator, out: Vector) -> None:
        rows = self.rows
        set_scaled(out, rows.ridge, x)
        for i in range(len(rows.targets)):
            slope = rows.loss.slope(dot(rows.features[i], x), rows.targets[i])
            add_scaled(out, slope / len(rows.targets), rows.features[i])
