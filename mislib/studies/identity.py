"""How a store recognises its study again, without keeping any code."""

import contextlib
import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mislib import inputs
from mislib.drivers import settings
from mislib.drivers.minimize import minimize
from mislib.drivers.problem import Problem
from mislib.drivers.seeding import oracle_rng
from mislib.studies.jobs import Competitor
from mislib.vector import Vector

_PROBE_CALLS = 200
_PROBE_SCALES = (0.0, 0.01, 1.0, 100.0)
#: Exact text, and lists of numbers that another processor may round differently.
Identity = dict[str, tuple[str, list[list[float]]]]


def identify(competitors: Mapping[str, Competitor], calls: Sequence[int]) -> Identity:
    """What must be the same for stored runs to belong to this study."""
    problem = next(iter(competitors.values())).problem
    facts = [problem.x0.size, problem.minimum is None, problem.batch_mean is None]
    identity: Identity = {
        "problem": (json.dumps(facts), _probe_problem(problem)),
        "budget or set of checkpoints": (json.dumps(list(calls)), []),
        "set of methods": (json.dumps(sorted(competitors)), []),
    }
    if not same(identity["problem"], (json.dumps(facts), _probe_problem(problem))):
        raise ValueError(
            "a store needs repeatable runs, but the same seed gave different results: let the "
            "oracle draw only from its rng argument, and keep value(x) free of randomness"
        )
    for name, competitor in competitors.items():
        legs = [[settings.describe(leg.method, {}), leg.calls] for leg in competitor.legs]
        probes = _probe_method(competitor) if settings.holds_own_part(legs) else []
        identity[f"method {name!r}"] = json.dumps(legs), probes
    return identity


def same(a: Sequence[Any], b: Sequence[Any]) -> bool:
    """Whether two entries of an identity agree."""
    shapes = [[len(numbers) for numbers in entry[1]] for entry in (a, b)]
    return (a[0], shapes[0]) == (b[0], shapes[1]) and all(
        np.allclose(x, y, 1e-10, 1e-13 * np.abs(x).max(initial=0))
        for x, y in zip(a[1], b[1], strict=True)
    )


def _probe_problem(problem: Problem) -> list[list[float]]:
    x0, rng = problem.x0, oracle_rng(0)
    probes = [_digest(x0), [problem.minimum or 0.0]]
    for scale in _PROBE_SCALES:
        x = x0 + scale * rng.uniform(-1, 1, x0.size)
        probes.append(_observe(problem.values, x))
        probes += [_observe(problem.oracle, x.copy(), rng) for _ in range(4)]
    return probes


def _probe_method(competitor: Competitor) -> list[list[float]]:
    """A user's own part has no settings to compare, so compare how its runs begin."""

    def opening(method: Any, calls: Sequence[int]) -> Vector:
        budget = min(calls[-1], _PROBE_CALLS)
        return minimize(competitor.problem, method, budget, progress=False).trace.x

    return [_observe(opening, *leg) for leg in competitor.legs]


def _observe(function: Callable[..., Any], *arguments: Any) -> list[float]:
    # A probe may fall where the function is undefined. That too is part of its identity.
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        return _digest(inputs.real_array(function(*arguments), "a probe").astype(float).ravel())
    return []


def _digest(vector: Vector) -> list[float]:
    """The vector if it is short, or else a few random projections of it."""
    if vector.size > 64:
        rng = oracle_rng(1)
        vector = np.array([vector @ rng.uniform(-1, 1, vector.size) for _ in range(4)])
    return vector.tolist() if np.isfinite(vector).all() else []
