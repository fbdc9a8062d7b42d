"""Algorithm 1 of *Descent with Misaligned Gradients*."""

from dataclasses import dataclass

from numpy.random import Generator

from mislib import inputs
from mislib.conversions import Mean
from mislib.domains import BallRegion
from mislib.learners import GradientDescent
from mislib.machinery import part
from mislib.methods.protocol import Method, State
from mislib.schedules import PowerLaw
from mislib.vector import Vector, clone


@dataclass(frozen=True)
class AveragedDescent(Method):
    """Algorithm 1: projected gradient descent that takes its gradients at the running mean.

    `TransformedGradients.method` chooses both settings as Theorem 3.2 does.

    Parameters
    ----------
    radius
        D, the radius of the ball around x0 in which the iterates stay.
    step
        The step size η.
    """

    radius: float
    step: float

    def __post_init__(self) -> None:
        radius, step = inputs.positive(self.radius, "radius"), inputs.positive(self.step, "step")
        inputs.store(self, radius=radius, step=step)

    def begin(self, x0: Vector, rng: Generator) -> State:
        learner = GradientDescent(BallRegion(self.radius, x0), PowerLaw(self.step), clone(x0))
        return AveragedState(learner, Mean(clone(x0), 1.0))


@part
class AveragedState(State):
    """After t calls, `learner.z` is z_{t+1} and `mean.point` is x_{t+1}."""

    lanes = True
    learner: GradientDescent
    mean: Mean

    def ask(self) -> Vector:
        return self.mean.point

    def tell(self, h: Vector) -> None:
        self.learner.tell(h)  # line 4: z ← Π_D(z − ηh)
        self.mean.include(self.learner.ask(), 1.0)  # line 8: x ← the mean of all z so far
