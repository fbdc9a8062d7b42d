"""What every driver refuses, and the words in which it does."""

from typing import Any

import numpy as np

from mislib import inputs
from mislib.machinery import frozen_part, some
from mislib.methods.protocol import Method
from mislib.vector import Vector, distance, scaled_squared_distance


@frozen_part
class Gate:
    """Admits the gradients that are finite and no longer than the method allows."""

    lanes = True
    per_limit: float  # zero if there is no limit: then only NaN and infinity leave a trace

    @staticmethod
    def of(method: Method) -> "Gate":
        """The gate for a method."""
        return Gate(1 / (method.max_gradient * (1 + inputs.LENGTH_SLACK)))

    def refuses(self, g: Vector) -> bool:
        """Whether g must not reach the method."""
        square = scaled_squared_distance(g, 0.0, self.per_limit)
        return some((square > 1) | (square != square))


def refusal(method: Method, g: Vector, call: int) -> Exception:
    """The error for a gradient that the gate refused."""
    if not np.isfinite(g).all():
        index = np.isfinite(g).argmin()
        return FloatingPointError(f"the gradient of call {call} has {g[index]} at entry {index}")
    return ValueError(
        f"the gradient of call {call} has length {distance(g, 0.0):.10g}, more than "
        f"G = {method.max_gradient:.10g}: raise G, or use TuningFree, which needs no bound"
    )


def divergence(call: int) -> Exception:
    """The error for an iterate that is no longer finite."""
    return FloatingPointError(
        f"the iterate overflowed by call {call}: the steps or the gradients are too large, "
        "or the function has no minimum"
    )


def check_method(method: Any, calls: int = 0) -> None:
    """Refuse anything but a method that is defined for this many calls."""
    if not isinstance(method, Method):
        raise TypeError(f"method must be an optimiser's settings, such as SGD(0.1), not {method!r}")
    if calls > method.max_calls:
        raise ValueError(f"{calls} calls run past the method's horizon of {method.max_calls}")
