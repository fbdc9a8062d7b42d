"""The unit of work in a study: one competitor, on a few seeds."""

import itertools
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mislib import inputs
from mislib.drivers.guards import check_method
from mislib.drivers.loop import Loop, Report, begin
from mislib.drivers.problem import Problem
from mislib.drivers.runs import draws_means, start_run
from mislib.machinery import LANES, MAX_LANE_DIMENSION, fits_lanes, fits_threads
from mislib.methods.protocol import Method
from mislib.vector import Vector

#: Beyond this dimension a study keeps no final points, so that its memory stays small.
MAX_KEPT_DIMENSION = 100_000
_FEWEST_IN_LANES = 4  # below this, idle lanes cost more than they save
_EVALUATING = threading.Lock()  # a user's value(x) need not be safe for threads

Entrant = Method | Callable[[int], Method]


class Leg(NamedTuple):
    """One run from x0, read at these call counts."""

    method: Method
    calls: tuple[int, ...]


class Outcome(NamedTuple):
    """A seed's value at each checkpoint and its final point, or else its error."""

    seed: int
    values: Vector | None = None
    answer: Vector | None = None
    error: str | None = None


def failed(seed: int, error: BaseException) -> Outcome:
    """The outcome of a seed that raised."""
    return Outcome(seed, error=f"{type(error).__name__}: {error}")


@dataclass(frozen=True)
class Competitor:
    """A method on a problem. One that is tuned to its budget has a leg for each checkpoint."""

    problem: Problem
    legs: tuple[Leg, ...]
    in_lanes: bool
    on_threads: bool

    @staticmethod
    def of(problem: Problem, entrant: Entrant, calls: Sequence[int]) -> "Competitor":
        """Check every setting now, before any run."""
        tuned = callable(entrant) and not isinstance(entrant, Method | type)
        methods = [entrant(count) if tuned else entrant for count in calls]  # type: ignore[operator]
        legs, in_lanes, on_threads = [], problem.x0.size <= MAX_LANE_DIMENSION, True
        for _, group in itertools.groupby(zip(methods, calls, strict=True), lambda pair: pair[0]):
            same, counts = zip(*group, strict=True)
            check_method(same[0], counts[-1])
            legs.append(Leg(same[0], counts))
            run, by_means = begin(problem, same[0], 0), draws_means(problem, same[0])
            in_lanes &= fits_lanes(run) and not by_means
            on_threads &= fits_threads(run) and not by_means
        return Competitor(problem, tuple(legs), in_lanes, on_threads)

    @property
    def cost(self) -> int:
        """Oracle calls for one seed."""
        return sum(leg.calls[-1] for leg in self.legs)

    def batches(self, seeds: Sequence[int]) -> Iterable[Sequence[int]]:
        """The seeds, in the groups in which they run."""
        size = LANES if self.in_lanes and len(seeds) >= _FEWEST_IN_LANES else 1
        return (seeds[start : start + size] for start in range(0, len(seeds), size))

    def attempt(self, seeds: Sequence[int], report: Report = lambda _: None) -> list[Outcome]:
        """Run one group. If it fails, each seed runs alone, which gives the same bits."""
        try:
            return self.run(seeds, report)
        except inputs.ShapeError:  # a fault of the set-up, not of a seed
            raise
        except Exception as error:
            if len(seeds) == 1:
                return [failed(seeds[0], error)]
        return [outcome for seed in seeds for outcome in self.attempt([seed], report)]

    def run(self, seeds: Sequence[int], report: Report = lambda _: None) -> list[Outcome]:
        """Run one group, and raise its errors."""
        count, values = len(seeds), []
        for method, calls in self.legs:
            if count == 1:
                run = start_run(self.problem, method, seeds[0])
            else:
                run = Loop(self.problem, method, [*seeds, *[seeds[0]] * (LANES - count)])
            for checkpoint in calls:
                run.advance_to(checkpoint, lambda done: report(done * count))
                answers = run.answers()[:count]
                values.append(self._values(answers, checkpoint))
        kept = answers.copy() if answers.shape[1] <= MAX_KEPT_DIMENSION else np.empty((count, 0))
        return [Outcome(*row) for row in zip(seeds, np.transpose(values), kept, strict=True)]

    def _values(self, answers: Vector, checkpoint: int) -> Vector:
        with _EVALUATING:
            values: Vector = self.problem.values(answers)
        if not np.isfinite(values).all():
            raise FloatingPointError(f"value(x) is not finite after call {checkpoint}")
        return values
