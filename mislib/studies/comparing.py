"""Run several methods over many seeds."""

import contextlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mislib import inputs
from mislib.drivers.minimize import check_problem, checkpoints
from mislib.drivers.problem import Problem
from mislib.drivers.progress import progress_bar
from mislib.files import PathLike
from mislib.machinery import CORES
from mislib.studies.identity import identify
from mislib.studies.jobs import MAX_KEPT_DIMENSION, Competitor, Entrant, Outcome
from mislib.studies.scheduling import run_locally, run_on
from mislib.studies.store import open_store
from mislib.studies.study import Failure, Study
from mislib.theory import Assumption
from mislib.vector import Vector

_CHECKPOINTS = 25
_MAX_SEEDS = 10**6


def compare(
    problem: Problem,
    methods: Mapping[str, Entrant],
    budget: int,
    seeds: int | Iterable[int] = 100,
    executor: Executor | None = None,
    store: PathLike | None = None,
    *,
    at: ArrayLike | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Study:
    """Run every method on every seed, and record the objective against oracle calls.

    Seed 17 of a study is `minimize(..., seed=17)`, bit for bit, wherever it runs. A seed that
    fails is listed in `Study.failures`, with a warning; if all fail, the first error is raised.

    Parameters
    ----------
    problem
        It needs a `value`. With a `minimum`, the study has gaps too.
    methods
        Settings by name. A function `budget -> method`, such as `known.method`, is run afresh for
        each checkpoint.
    budget
        The number of oracle calls in a run.
    seeds
        How many seeds, counted from 0, or the seeds themselves.
    executor
        Any `concurrent.futures` executor, or a Dask client. Without one, compiled runs use threads
        and runs that call Python go one at a time.
    store
        A file in which to keep finished runs. The same call resumes from it, also with more seeds.
    at
        The checkpoints, to which the budget is added. By default there are up to 25, log-spaced.
    threads
        How many threads to use without an executor: all cores by default.
    progress
        Show a progress bar. By default it appears after a second, if a person is watching.
    """
    _check(problem, methods, executor)
    calls = checkpoints(inputs.whole(budget, "budget"), at, _CHECKPOINTS).tolist()
    seeds = _checked_seeds(seeds)
    threads = CORES if threads is None else inputs.whole(threads, "threads", 1)
    competitors = {
        name: Competitor.of(problem, entrant, calls) for name, entrant in methods.items()
    }

    with contextlib.ExitStack() as stack:
        kept = None
        if store is not None:
            kept = stack.enter_context(open_store(store, identify(competitors, calls)))
        done = {name: {o.seed: o for o in kept.load(name)} if kept else {} for name in methods}
        jobs = [
            (name, batch)
            for name, competitor in competitors.items()
            for batch in competitor.batches([seed for seed in seeds if seed not in done[name]])
        ]
        cost = sum(competitors[name].cost * len(batch) for name, batch in jobs)
        report = stack.enter_context(progress_bar(cost, progress))
        if executor is None:
            finished = run_locally(competitors, jobs, threads, report)
        else:
            finished = run_on(executor, competitors, jobs, report)
        for name, outcomes in stack.enter_context(contextlib.closing(finished)):
            if kept:
                kept.add(name, outcomes)
            done[name] |= {outcome.seed: outcome for outcome in outcomes}

    bounds = {name: _guarantees(methods[name], competitors[name]) for name in methods}
    study = _assemble(problem, calls, seeds, done, bounds)
    if len(study.failures) == len(methods) * len(seeds):
        next(iter(competitors.values())).run(seeds[:1])  # to raise here, with its traceback
    if study.failures:
        warnings.warn(study.failure_notice(), RuntimeWarning, stacklevel=2)
    return study


def _check(problem: Any, methods: Any, executor: Any) -> None:
    check_problem(problem)
    if problem.value is None:
        raise ValueError("compare needs the objective: build the Problem with value=f")
    if not (isinstance(methods, Mapping) and all(isinstance(name, str) for name in methods)):
        raise TypeError(f'methods must map names to methods, as in {{"SGD": ...}}, not {methods!r}')
    if not methods:
        raise ValueError("methods is empty")
    if not (executor is None or hasattr(executor, "submit")):
        raise TypeError(f"executor must be a concurrent.futures executor, not {executor!r}")


def _checked_seeds(seeds: Any) -> list[int]:
    if not np.iterable(seeds):
        return list(range(inputs.whole(seeds, "seeds", 1, _MAX_SEEDS)))
    chosen = [inputs.whole(seed, "each seed") for seed in seeds]
    if not chosen or len(set(chosen)) < len(chosen):
        raise ValueError("seeds must be one or more different seeds")
    return chosen


def _guarantees(entrant: Entrant, competitor: Competitor) -> Vector:
    """The theorem's bound at each checkpoint where the method is the theorem's, or else NaN."""
    known = getattr(entrant, "__self__", competitor.problem.assumption)
    return np.array([
        known.guarantee(count)
        if isinstance(known, Assumption) and known.method(count) == leg.method
        else np.nan
        for leg in competitor.legs
        for count in leg.calls
    ])  # fmt: skip


def _assemble(
    problem: Problem,
    calls: Sequence[int],
    seeds: Sequence[int],
    done: Mapping[str, Mapping[int, Outcome]],
    bounds: Mapping[str, Vector],
) -> Study:
    width = problem.x0.size if problem.x0.size <= MAX_KEPT_DIMENSION else 0
    values = {name: np.full((len(seeds), len(calls)), np.nan) for name in done}
    answers = {name: np.full((len(seeds), width), np.nan) for name in done}
    failures = []
    for name, outcomes in done.items():
        for row, outcome in enumerate(outcomes[seed] for seed in seeds):
            if outcome.error is None:
                values[name][row], answers[name][row] = outcome.values, outcome.answer
            else:
                failures.append(Failure(name, outcome.seed, outcome.error))
    guarantees = {name: bound for name, bound in bounds.items() if np.isfinite(bound).any()}
    answers = answers if width else {}
    return Study(
        np.array(calls), np.array(seeds), values, answers, problem.minimum, guarantees, failures
    )
