"""Projected online gradient descent (Zinkevich, 2003)."""

from mislib.domains import Region
from mislib.machinery import part
from mislib.schedules import Schedule
from mislib.vector import Vector


@part
class GradientDescent:
    """z ← Π(z − η_t g)."""

    lanes = True
    region: Region
    step: Schedule
    z: Vector
    t: int = 1

    def ask(self) -> Vector:
        return self.z

    def tell(self, g: Vector) -> None:
        self.region.project_sum(self.z, self.z, -self.step.at(self.t), g)
        self.t += 1
