"""Online-to-batch conversions: from an online learner's iterates z_t to an optimiser.

The answer x_t is the mean of z_1, …, z_t. The gradient is taken at y_t = β_t x_t + (1 − β_t) z_t,
and a conversion is a choice of β_t.
"""

import math
from typing import Any, Protocol

from mislib import inputs
from mislib.machinery import frozen_part, helper, is_part, part
from mislib.vector import Vector, set_between


@part
class Mean:
    """A weighted running mean."""

    lanes = True
    point: Vector
    weight: float

    def include(self, z: Vector, weight: float) -> None:
        """Add z to the mean. The total weight must then be positive."""
        self.weight += weight
        set_between(self.point, self.point, weight / self.weight, z)


class Conversion(Protocol):
    """A choice of β_t, good for `horizon` gradients."""

    @property
    def horizon(self) -> float:
        """The largest t for which β_t is defined."""

    def beta_at(self, t: int, /) -> float:
        """β_t."""


def checked_conversion(conversion: Any) -> None:
    """Refuse anything but a conversion."""
    if not (is_part(conversion) and hasattr(conversion, "beta_at")):
        choices = "Polyak(), Anytime(), ScheduleFree(beta) or LinearDecay(horizon)"
        raise TypeError(f"conversion must be {choices}, not {conversion!r}")


@helper
def set_query(y: Vector, beta: float, t: int, mean_before: Vector, z: Vector) -> None:
    """Set y ← β x_t + (1 − β) z_t, given x_{t−1} and z_t."""
    set_between(y, z, beta * (t - 1) / t, mean_before)


@frozen_part
class Polyak(inputs.ByValue):
    """β = 0: query the learner's own iterates, and average only the answer."""

    lanes, horizon = True, math.inf

    def beta_at(self, t: int) -> float:
        """β_t."""
        return 0.0


@frozen_part
class Anytime(inputs.ByValue):
    """β = 1: query the running mean itself (Cutkosky, 2019)."""

    lanes, horizon = True, math.inf

    def beta_at(self, t: int) -> float:
        """β_t."""
        return 1.0


@frozen_part
class ScheduleFree(inputs.ByValue):
    """A constant β in [0, 1] (Defazio et al., 2024)."""

    lanes, horizon = True, math.inf
    beta: float = 0.9

    def __post_init__(self) -> None:
        inputs.store(self, beta=inputs.real(self.beta, "beta", 0, 1))

    def beta_at(self, t: int) -> float:
        """β_t."""
        return self.beta


@frozen_part
class LinearDecay(inputs.ByValue):
    """β_t = t / horizon, so that the last query is the answer (Defazio et al., 2023).

    Running past the horizon is an error.
    """

    lanes = True
    horizon: int

    def __post_init__(self) -> None:
        inputs.store(self, horizon=inputs.whole(self.horizon, "horizon", 1))

    def beta_at(self, t: int) -> float:
        """β_t."""
        return min(t / self.horizon, 1.0)
