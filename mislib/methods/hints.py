"""Where `PrimalOptimism` finds its hint v_t when `tell` gives none."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from mislib import inputs
from mislib.domains import Region, project
from mislib.machinery import part
from mislib.oracles import Sampler, as_oracle
from mislib.vector import Vector, assign, clone, not_finite

_NAMED = ("query", "iterate", None)


def checked_hints(hints: Any) -> Any:
    """The argument, if it names a source of hints."""
    if not callable(hints) and not (isinstance(hints, str | None) and hints in _NAMED):
        raise ValueError(f"hints must be 'query', 'iterate', None or a function, not {hints!r}")
    return hints


def read_hint(hint: ArrayLike, like: Vector, name: str) -> Vector:
    """A copy of a finite hint that has the shape of `like`."""
    copy = np.empty_like(like)
    inputs.read_into(copy, hint, name)
    if not np.isfinite(copy).all():
        raise FloatingPointError(f"{name} contains NaN or infinity")
    return copy


@part
class _Follow:
    """Hints with the current value of a feasible vector that some other part keeps."""

    lanes = True
    source: Vector

    def write(self, y: Vector, region: Region, v: Vector) -> None:
        assign(v, self.source)


@part
class _Consult:
    sampler: Sampler
    rng: Generator

    def write(self, y: Vector, region: Region, v: Vector) -> None:
        self.sampler.sample(y, self.rng, v)
        if not_finite(v):
            raise FloatingPointError("the function given as hints returned NaN or infinity")
        project(region, v)


@part
class Hints:
    """The latest hint `v`, which is in the domain."""

    lanes = True
    default: _Follow | _Consult
    region: Region
    v: Vector
    given: NDArray[np.int64]  # an array, so that Python can raise the flag

    @staticmethod
    def of(hints: Any, region: Region, v0: Vector, y: Vector, z: Vector, rng: Generator) -> "Hints":
        """The hints for a run that keeps its query in y and its online iterate in z."""
        default: _Follow | _Consult
        if callable(hints):
            default = _Consult(as_oracle(hints, "hint function").sampler(y.size, rng), rng)
        else:
            default = _Follow(y if hints == "query" else z if hints == "iterate" else v0)
        return Hints(default, region, clone(v0), np.zeros(1, np.int64))

    def give(self, hint: ArrayLike) -> None:
        """From Python: use this hint in the next round."""
        self.v[:], self.given[0] = read_hint(hint, self.v, "the hint"), 1

    def next(self, y: Vector) -> Vector:
        """The hint for the round in which y was queried."""
        if self.given[0]:
            self.given[0] = 0
            project(self.region, self.v)
        else:
            self.default.write(y, self.region, self.v)
        return self.v
