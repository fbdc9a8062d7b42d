"""What every method provides: immutable settings, and the state of one run."""

import math
from typing import TYPE_CHECKING, Any

from numpy.random import Generator
from numpy.typing import ArrayLike

from mislib.vector import Vector

if TYPE_CHECKING:
    from mislib.drivers.stepper import Stepper


class State:
    """One run of a method. `ask` and `answer` always return the same two of its own vectors."""

    def ask(self) -> Vector:
        """The point at which the next gradient is wanted."""
        raise NotImplementedError

    def answer(self) -> Vector:
        """The solution so far."""
        return self.ask()

    def tell(self, g: Vector, /) -> None:
        """Receive one finite gradient."""
        raise NotImplementedError

    def room(self) -> int:
        """How many calls the current minibatch still needs."""
        return 1

    def tell_mean(self, mean: Vector, calls: int) -> None:
        """Receive the mean of `calls` gradients, where `calls` is at most `room()`."""
        self.tell(mean)


class Method:
    """The settings of an optimiser. Pass one to `minimize` or `compare`, or `start` it."""

    #: Whether `State.room` can exceed one.
    takes_minibatches = False

    @property
    def max_calls(self) -> float:
        """The number of oracle calls beyond which the method is not defined."""
        return math.inf

    @property
    def max_gradient(self) -> float:
        """The length of the longest gradient that the method accepts."""
        return math.inf

    def begin(self, x0: Vector, rng: Generator) -> State:
        """A fresh state at x0. `rng` is for the method's own random choices."""
        raise NotImplementedError

    def advise(self, state: Any, /, **hints: ArrayLike) -> None:
        """Check the hints given to `Stepper.tell`, and pass them to the state."""
        raise TypeError(f"{type(self).__name__} takes no {' or '.join(hints)}")

    def start(self, x0: ArrayLike, seed: int = 0, *, record: bool = False) -> "Stepper":
        """Begin at x0, for a loop of your own.

        Parameters
        ----------
        x0
            The starting point.
        seed
            For methods that make random choices themselves.
        record
            Keep the whole state after every `tell`, in `Stepper.history`.
        """
        from mislib.drivers.stepper import Stepper

        return Stepper(self, x0, seed, record=record)
