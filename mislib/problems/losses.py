"""Losses of a prediction p against a target y.

`slope` is what the oracle uses, and is compiled. `rounded` gives the values and first two
derivatives on whole arrays, with any kink rounded off over a given width.
"""

import math
from typing import Protocol

import numpy as np

from mislib.machinery import frozen_part, where
from mislib.vector import Vector

Derivatives = tuple[Vector, Vector, Vector]


class Loss(Protocol):
    """A convex loss whose slope is at most `steepness` and curvature at most `curvature`."""

    @property
    def steepness(self) -> float:
        """A bound on |slope|."""

    @property
    def curvature(self) -> float:
        """A bound on the second derivative."""

    def slope(self, p: float, y: float, /) -> float:
        """The derivative in p."""

    def rounded(self, p: Vector, y: Vector, width: float, /) -> Derivatives:
        """Within `width` of the loss, and exact at width 0."""


def _rounded_abs(r: Vector, width: float) -> Derivatives:
    if width == 0:
        return np.abs(r), np.sign(r), np.zeros_like(r)
    length = np.hypot(r, width)
    return length, r / length, (width / length) ** 2 / length


@frozen_part
class Logistic:
    """ln(1 + exp(−yp))."""

    lanes, steepness, curvature = True, 1.0, 0.25

    def slope(self, p: float, y: float) -> float:
        return -y / (1 + math.exp(y * p))

    def rounded(self, p: Vector, y: Vector, width: float) -> Derivatives:
        wrong = np.exp(-np.logaddexp(0, y * p))
        return np.logaddexp(0, -y * p), -y * wrong, wrong * (1 - wrong)


@frozen_part
class Hinge:
    """max(1 − yp, 0)."""

    lanes, steepness, curvature = True, 1.0, math.inf

    def slope(self, p: float, y: float) -> float:
        return where(y * p < 1, -y, 0.0)

    def rounded(self, p: Vector, y: Vector, width: float) -> Derivatives:
        size, sign, bend = _rounded_abs(1 - y * p, width)
        active = (1 + sign) / 2 if width else sign > 0
        return (1 - y * p + size) / 2, -y * active, bend / 2


@frozen_part
class Absolute:
    """|p − y|."""

    lanes, steepness, curvature = True, 1.0, math.inf

    def slope(self, p: float, y: float) -> float:
        return where(p > y, 1.0, where(p < y, -1.0, 0.0))

    def rounded(self, p: Vector, y: Vector, width: float) -> Derivatives:
        return _rounded_abs(p - y, width)


@frozen_part
class Huber:
    """(p − y)²/2 up to |p − y| = `steepness`, and linear beyond."""

    lanes, curvature = True, 1.0
    steepness: float

    def slope(self, p: float, y: float) -> float:
        return min(max(p - y, -self.steepness), self.steepness)

    def rounded(self, p: Vector, y: Vector, width: float) -> Derivatives:
        reach = max(self.steepness, width)
        inner, scale = np.clip(p - y, -reach, reach), self.steepness / reach
        return (
            scale * inner * (p - y - inner / 2),
            scale * inner,
            np.where(abs(inner) < reach, scale, 0.0),
        )
