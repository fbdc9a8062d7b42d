"""What a learner is, and how one written in plain Python joins compiled code."""

from typing import Any, Protocol

import numpy as np

from mislib import inputs
from mislib.machinery import Callback, is_part, part
from mislib.vector import Vector, assign, zeros


class Learner(Protocol):
    """One run of an online learner."""

    def ask(self) -> Vector:
        """The point to play. Asking changes nothing."""

    def tell(self, g: Vector, /) -> None:
        """Receive the gradient for that point."""


class BaseLearner(Protocol):
    """The settings of an unconstrained learner, for `PrimalOptimism` to wrap.

    For `regret_bound` it also needs `premise`, as `CoinBetting` has.
    """

    def start(self, dimension: int, G: float, diameter: float, /) -> Learner:
        """A fresh learner for gradients of norm at most G, and a comparator within `diameter`."""


def checked_base(base: Any) -> None:
    """Refuse anything but the settings of a base learner."""
    if isinstance(base, type) or not hasattr(base, "start"):
        choices = "CoinBetting(), FreeGrad() or an object with start(dimension, G, diameter)"
        raise TypeError(f"base must be {choices}, not {base!r}")


@part
class _PythonLearner:
    z: Vector
    g: Vector
    update: Callback

    def ask(self) -> Vector:
        return self.z

    def tell(self, g: Vector) -> None:
        assign(self.g, g)
        self.update()


def compiled_learner(learner: Learner, dimension: int) -> Learner:
    """The learner itself if it is a part, or else a part that calls it in Python."""
    if is_part(learner):
        if (point := learner.ask()).shape != (dimension,):
            raise inputs.ShapeError(point.shape, (dimension,), "the base learner's point")
        if point.dtype != float or not point.flags.c_contiguous:
            raise TypeError("a compiled base learner's point must be a contiguous float64 array")
        return learner
    z, g = zeros(dimension), zeros(dimension)

    def read() -> None:
        inputs.read_into(z, learner.ask(), "the base learner's point")
        if not np.isfinite(z).all():
            raise FloatingPointError("the base learner's point is not finite")

    def update() -> None:
        learner.tell(g.copy())
        read()

    read()
    adapter: Any = _PythonLearner(z, g, Callback(update))
    adapter.learner = learner  # not a field: checkpoints and histories see it, compiled code not
    return adapter  # type: ignore[no-any-return]
