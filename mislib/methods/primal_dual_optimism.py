"""Both kinds of optimism at once: a conversion around `PrimalDual`."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from mislib import inputs
from mislib.domains import Region
from mislib.learners import PrimalDual, compiled_learner
from mislib.machinery import part
from mislib.methods.hints import read_hint
from mislib.methods.primal_optimism import OptimisticState, PrimalOptimism
from mislib.methods.protocol import State
from mislib.vector import Vector, distance, set_scaled, zeros


@dataclass(frozen=True)
class PrimalDualOptimism(PrimalOptimism):
    """`PrimalOptimism` that also takes hints about the gradients.

    Its regret grows with Σ‖g_t − h_t‖²‖v_t − u‖², so a round is free if either hint is right. Its
    stepper takes `tell(g, hint=v, gradient_hint=h)`, where h predicts the *next* gradient. The
    first gradient's hint is zero. The chapter "Both kinds of optimism at once" proves the bound.

    Parameters
    ----------
    domain, conversion, hints
        As for `PrimalOptimism`.
    G
        A bound on the length of every gradient and gradient hint. A longer one is an error.
    base
        The unconstrained learner. It is started twice, for gradients of length 2G: once in the
        problem's dimension, and once in dimension 1 to learn how far to trust the gradient hints.
    gradient_hints
        The gradient hint when `tell` gives none: "last" for the gradient just told, or None for
        zero. The last gradient predicts the next only if the noise is small.
    """

    gradient_hints: Literal["last"] | None = "last"

    def __post_init__(self) -> None:
        super().__post_init__()
        source = self.gradient_hints
        if not (isinstance(source, str | None) and source in ("last", None)):
            raise ValueError(f"gradient_hints must be 'last' or None, not {source!r}")

    def wrap(self, region: Region, v0: Vector, diameter: float) -> Any:
        """A fresh online learner around two copies of the base learner."""
        base, scalar = (
            compiled_learner(self.base.start(dimension, 2 * self.G, diameter), dimension)
            for dimension in (v0.size, 1)
        )
        return PrimalDual.around(base, scalar, region, v0, self.G)

    def begin(self, x0: Vector, rng: Generator) -> State:
        """The state of `PrimalOptimism`, with a source of gradient hints."""
        echo = float(self.gradient_hints == "last")
        gradient_hints = GradientHints(echo, zeros(x0.size), np.zeros(1, np.int64))
        return PrimalDualState(**vars(super().begin(x0, rng)), gradient_hints=gradient_hints)

    def advise(
        self,
        state: Any,
        /,
        hint: ArrayLike | None = None,
        gradient_hint: ArrayLike | None = None,
        **others: ArrayLike,
    ) -> None:
        """Check both hints, and store neither until both have passed."""
        h = None if gradient_hint is None else self._checked(gradient_hint, state.y)
        super().advise(state, hint, **others)
        if h is not None:
            state.gradient_hints.give(h)

    def _checked(self, gradient_hint: ArrayLike, like: Vector) -> Vector:
        h = read_hint(gradient_hint, like, "the gradient hint")
        if (length := distance(h, 0.0)) > self.G * (1 + inputs.LENGTH_SLACK):
            raise ValueError(
                f"the gradient hint has length {length:.10g}, more than G = {self.G:.10g}: "
                "scale it down to length G, which brings it closer to every gradient"
            )
        return h


@part
class GradientHints:
    """The latest gradient hint `h`. Unless one is given, it is `echo` times the last gradient."""

    lanes = True
    echo: float
    h: Vector
    given: NDArray[np.int64]  # an array, so that Python can raise the flag

    def give(self, h: Vector) -> None:
        """From Python: use this hint for the gradient after the one about to be told."""
        self.h[:], self.given[0] = h, 1

    def next(self, g: Vector) -> Vector:
        """The hint for the gradient after g."""
        if self.given[0]:
            self.given[0] = 0
        else:
            set_scaled(self.h, self.echo, g)
        return self.h


@part
class PrimalDualState(OptimisticState):
    """As `OptimisticState`. After t calls, `learner.h` is h_{t+1}."""

    learner: PrimalDual  # type: ignore[assignment]
    gradient_hints: GradientHints = field(kw_only=True)

    def tell(self, g: Vector) -> None:
        """Receive one finite gradient."""
        next_h = self.gradient_hints.next(g)
        self.learner.tell(g, self.close_round(), next_h)
        self.open_round()
