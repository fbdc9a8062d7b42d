"""Where jobs run: in this thread, on threads of our own, or on the user's executor."""

import contextlib
import functools
import queue
import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import cloudpickle

from mislib import inputs
from mislib.drivers.loop import Report
from mislib.studies.jobs import Competitor, Outcome, failed

Job = tuple[str, Sequence[int]]
Finished = Generator[tuple[str, list[Outcome]], None, None]


class _Stopped(BaseException):
    """Ends a thread's job. It is no `Exception`, which would count as a failed seed."""


def _as_they_finish(futures: Sequence[Future[Any]]) -> Iterator[Future[Any]]:
    """Like `as_completed`, but awake: a notebook's stop button cannot always end a blocked wait."""
    finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    left = len(futures)
    while left:
        with contextlib.suppress(queue.Empty):
            yield finished.get(timeout=0.1)
            left -= 1


def run_locally(
    competitors: Mapping[str, Competitor], jobs: Sequence[Job], threads: int, report: Report
) -> Finished:
    """Compiled jobs go to threads. Those that call Python then run here, one at a time."""
    threaded = [
        job for job in jobs if competitors[job[0]].on_threads and min(threads, len(jobs)) > 1
    ]
    stop = threading.Event()

    def report_or_stop(calls: int) -> None:
        if stop.is_set():
            raise _Stopped
        report(calls)

    with ThreadPoolExecutor(threads) as pool:
        try:
            futures = {
                pool.submit(competitors[name].attempt, seeds, report_or_stop): name
                for name, seeds in threaded
            }
            for future in _as_they_finish(list(futures)):
                yield futures.pop(future), future.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    for name, seeds in jobs:
        if not (threaded and competitors[name].on_threads):
            yield name, competitors[name].attempt(seeds, report)


def run_on(
    executor: Any, competitors: Mapping[str, Competitor], jobs: Sequence[Job], report: Report
) -> Finished:
    """Submit every job. If the executor loses one, its seeds count as failed."""
    if hasattr(executor, "get_executor"):  # a Dask client
        executor = executor.get_executor(pure=False)
    parcels = {name: _Parcel(competitor) for name, competitor in competitors.items()}
    futures: dict[Future[list[Outcome]], Job] = {}
    with contextlib.ExitStack() as pending:
        for name, seeds in jobs:
            future = executor.submit(_attempt, parcels[name], seeds)
            futures[future] = name, seeds
            pending.callback(future.cancel)
        for future in _as_they_finish(list(futures)):
            (name, seeds), error = futures[future], future.exception()
            if isinstance(error, inputs.ShapeError) or not isinstance(error, Exception | None):
                raise error
            report(competitors[name].cost * len(seeds))
            yield name, [failed(seed, error) for seed in seeds] if error else future.result()


class _Parcel:
    """Travels by cloudpickle, so that lambdas and notebook functions reach any worker."""

    def __init__(self, competitor: Competitor) -> None:
        self.competitor = competitor

    @functools.cached_property
    def _bytes(self) -> bytes:
        return bytes(cloudpickle.dumps(self.competitor))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self._bytes,)


@functools.lru_cache(maxsize=4)  # a worker compiles a user's @njit oracle once, not once a job
def _unpack(data: bytes) -> _Parcel:
    return _Parcel(cloudpickle.loads(data))


def _attempt(parcel: _Parcel, seeds: Sequence[int]) -> list[Outcome]:
    return parcel.competitor.attempt(seeds)
