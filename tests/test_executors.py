"""A study gives the same bits wherever it runs."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numba
import pytest
from catalogue import X0, oracle, value
from dask.distributed import Client
from numpy.testing import assert_array_equal

import mislib as ml

METHODS = {"SGD": lambda budget: ml.SGD(1 / budget**0.5)}
SPAWN = multiprocessing.get_context("spawn")


def run(problem, executor=None):
    study = ml.compare(problem, METHODS, 50, seeds=20, executor=executor)
    return study.values["SGD"]


def noisy(die=lambda: None):
    """A problem made of lambdas, which `pickle` could not send."""
    return ml.Problem(lambda x, rng: die() or x - rng.random(), X0, lambda x: x @ x)


def test_threads_and_processes():
    problems = [noisy(), ml.problems.trap()]
    for executor in (ThreadPoolExecutor(2), ProcessPoolExecutor(1, SPAWN)):
        with executor:
            for problem in problems:
                assert_array_equal(run(problem, executor), run(problem))


def test_a_compiled_oracle_on_threads():
    compiled = ml.Problem(numba.njit(oracle), X0, value)
    assert_array_equal(run(compiled), run(ml.Problem(oracle, X0, value)))


def death_at(call, marker):
    """Ends the first worker process that gets this far, without any cleaning up."""
    calls, parent = [0], os.getpid()

    def die():
        calls[0] += 1
        if calls[0] == call and os.getpid() != parent and not marker.exists():
            marker.touch()
            os._exit(1)

    return die


def test_dask_workers_of_which_one_is_killed_midway(tmp_path):
    marker = tmp_path / "killed"
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    options |= {"scheduler_kwargs": {"dashboard": False}, "local_directory": str(tmp_path)}
    with Client(n_workers=2, threads_per_worker=1, **options) as client:
        assert_array_equal(run(noisy(death_at(1500, marker)), client), run(noisy()))
        assert_array_equal(run(noisy(), client.get_executor()), run(noisy()))
    assert marker.exists()


def test_a_pool_that_breaks_keeps_what_it_finished(tmp_path):
    with ProcessPoolExecutor(1, SPAWN) as pool, pytest.warns(RuntimeWarning, match="BrokenProcess"):
        values = run(noisy(death_at(1500, tmp_path / "killed")), pool)
    assert_array_equal(values[:3], run(noisy())[:3])
