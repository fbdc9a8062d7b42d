"""An oracle and a starting point, with whatever else is known."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mislib import inputs
from mislib.oracles import OracleLike, as_oracle
from mislib.vector import Vector


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """A function to minimise, given by its stochastic gradients.

    Parameters
    ----------
    oracle
        `oracle(x, rng)` returns a stochastic gradient at x, drawing from the
        `numpy.random.Generator`. It may be plain Python, `@numba.njit`, or built in.
    x0
        The starting point.
    value
        `value(x)` is the objective. Methods never use it; results report it.
    minimum
        The least value, so that results can report gaps.
    gradient
        `gradient(x)` is the true (sub)gradient, for `diagnose`.
    minimizer
        A point with the least value.
    assumption
        What is proven of the oracle, such as a `TransformedGradients`.
    batch_mean
        `batch_mean(x, calls, rng)` draws the mean of that many oracle calls at once. If it is
        given, methods with minibatches use it in place of the oracle.
    """

    oracle: OracleLike
    x0: Any
    value: Callable[[Vector], float] | None = None
    minimum: float | None = None
    _: KW_ONLY
    gradient: Callable[[Vector], Vector] | None = None
    minimizer: Any = None
    assumption: Any = None
    batch_mean: Callable[[Vector, int, Generator], ArrayLike] | None = None

    def __post_init__(self) -> None:
        as_oracle(self.oracle)
        inputs.store(self, x0=inputs.vector(self.x0, "x0"))
        for name in ("value", "gradient", "batch_mean"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise TypeError(f"{name} must be a function, not {getattr(self, name)!r}")
        if self.minimum is not None:
            inputs.store(self, minimum=inputs.real(self.minimum, "minimum"))
        if self.minimizer is not None:
            inputs.store(self, minimizer=inputs.vector(self.minimizer, "minimizer"))

    def __repr__(self) -> str:
        known = "" if self.assumption is None else f", assumption={self.assumption}"
        return f"Problem(dimension={self.x0.size}{known})"

    def with_oracle(self, oracle: OracleLike, assumption: Any = None) -> "Problem":
        """The same objective and start with another oracle, and nothing known of the old one."""
        known = {"gradient": self.gradient, "minimizer": self.minimizer, "assumption": assumption}
        return Problem(oracle, self.x0, self.value, self.minimum, **known)

    def values(self, points: ArrayLike) -> Any:
        """The objective at a point, or at each point along the last axis of an array."""
        if self.value is None:
            raise ValueError("this problem has no objective: build it with Problem(..., value=f)")
        array = inputs.real_array(points, "points")
        if array.shape[-1:] != self.x0.shape:
            raise inputs.ShapeError(array.shape[-1:], self.x0.shape, "each point")
        found = [self.value(x.astype(float)) for x in array.reshape(-1, self.x0.size)]
        values = np.array([inputs.real_array(y, "the result of value(x)") for y in found], float)
        if values.size != len(found):
            raise ValueError(f"value(x) must return one number, not shape {np.shape(found[0])}")
        return values.reshape(array.shape[:-1])[()]

    def gaps(self, points: ArrayLike) -> Any:
        """`values` less the minimum."""
        if self.minimum is None:
            raise ValueError("a gap needs the minimum: build the Problem with minimum=...")
        return self.values(points) - self.minimum
