"""Euclidean projections, in place."""

from typing import Protocol

import numpy as np

from mislib.machinery import Callback, elementwise, frozen_part, helper, part, some, summed, where
from mislib.vector import SMALLEST_SQUARE, Vector, assign, distance, squared_distance


class Region(Protocol):
    """A domain of a known dimension, as compiled code uses it."""

    def project(self, z: Vector, /) -> bool:
        """Replace z by the nearest point of the set. Return False only if z has not moved."""


@frozen_part
class Everywhere:
    """The whole space."""

    lanes = True

    def project(self, z: Vector) -> bool:
        return False


@elementwise
def _shrink(z: Vector, center: Vector | float, fraction: float) -> Vector:
    return np.where(fraction < 1, center + fraction * (z - center), z)


@helper
def project_on_ball(z: Vector, center: Vector | float, radius: float) -> bool:
    """Project z on a ball, and return whether it lay outside. The centre may be the number 0."""
    if not some(squared_distance(z, center) + SMALLEST_SQUARE >= radius * radius):
        return False
    length = distance(z, center)
    _shrink(z, center, where(length > radius, radius / max(length, radius), 1.0))
    return some(length > radius)


@frozen_part
class BallRegion:
    """A ball."""

    lanes = True
    radius: float
    center: Vector

    def project(self, z: Vector) -> bool:
        return project_on_ball(z, self.center, self.radius)


@elementwise
def _clip(z: Vector, lower: Vector, upper: Vector) -> tuple[Vector, Vector]:
    clipped = np.minimum(np.maximum(z, lower), upper)
    return clipped, abs(z - clipped)


@frozen_part
class BoxRegion:
    """A box."""

    lanes = True
    lower: Vector
    upper: Vector

    def project(self, z: Vector) -> bool:
        return some(_clip(z, self.lower, self.upper) > 0)


@summed
def _count_above(z: Vector, level: float) -> Vector:
    return np.where(z > level, 1.0, 0.0)


@summed
def _excess_above(z: Vector, level: float) -> Vector:
    return np.maximum(z - level, 0.0)


@elementwise
def _lower_by(z: Vector, level: float, floor: float) -> Vector:
    return np.maximum(z - level, floor)


@frozen_part
class SimplexRegion:
    """The probability simplex: lower all coordinates by one level, and stop each at zero."""

    lanes = True

    def project(self, z: Vector) -> bool:
        top = z[0]
        for i in range(z.size):
            top = max(top, z[i])
        _lower_by(z, top, -1.0)  # the level is now in [-1, 0), however large z was
        level = -1.0
        for _ in range(z.size + 1):  # Newton's method on a convex, piecewise linear excess
            count = _count_above(z, level)
            raised = level + (_excess_above(z, level) - 1) / count
            if not some(raised > level):
                break
            level = max(level, raised)
        _lower_by(z, level, 0.0)
        return True


@part
class PythonRegion:
    """A user's own domain: `project_point` projects `point` in Python."""

    point: Vector
    project_point: Callback

    def project(self, z: Vector) -> bool:
        assign(self.point, z)
        self.project_point()
        assign(z, self.point)
        return True
