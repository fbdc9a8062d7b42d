"""Stored studies resume, grow, and never mix."""

import contextlib
import dataclasses
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from catalogue import DOMAIN, X0, Descent, oracle, value
from numpy.testing import assert_allclose, assert_array_equal

import mislib as ml

HERE = Path(__file__).parent
PROBLEM = ml.Problem(oracle, X0, value, 0.0)
METHODS = {"SGD": ml.SGD(0.1), "own": ml.PrimalOptimism(DOMAIN, 3, Descent())}
BUDGET = 300


def counted(calls):
    return dataclasses.replace(PROBLEM, oracle=lambda x, rng: calls.append(1) or oracle(x, rng))


def runs_made(store, seeds, methods=METHODS):
    """The study, and how many runs it took beyond recognising the store."""
    first, second = [], []
    study = ml.compare(counted(first), methods, BUDGET, seeds, store=store)
    ml.compare(counted(second), methods, BUDGET, seeds, store=store)
    return study, (len(first) - len(second)) / BUDGET


@pytest.fixture
def store(tmp_path):
    ml.compare(PROBLEM, METHODS, BUDGET, 3, store=tmp_path / "study.db")
    return tmp_path / "study.db"


def test_more_seeds_are_added_and_fewer_are_read(store):
    fresh = ml.compare(PROBLEM, METHODS, BUDGET, 5)
    for seeds, runs in ((5, 4), (2, 0)):
        study, made = runs_made(store, seeds)
        assert made == runs
        assert_array_equal(study.gaps["own"], fresh.gaps["own"][:seeds])
        assert_array_equal(study.answers["SGD"], fresh.answers["SGD"][:seeds])


def test_a_killed_study_loses_only_the_run_in_flight(tmp_path):
    code = """if True:
        import itertools, os, sys, test_store as t
        calls = itertools.count()
        def dying(x, rng):
            return os._exit(9) if next(calls) == 4.5 * t.BUDGET else t.oracle(x, rng)
        problem = t.dataclasses.replace(t.PROBLEM, oracle=dying)
        t.ml.compare(problem, {"SGD": t.METHODS["SGD"]}, t.BUDGET, 6, store=sys.argv[1])"""
    store, methods = tmp_path / "study.db", {"SGD": METHODS["SGD"]}
    assert subprocess.call([sys.executable, "-c", code, store], cwd=HERE) == 9
    study, made = runs_made(store, 6, methods)
    assert made == 2
    assert_array_equal(study.gaps["SGD"], ml.compare(PROBLEM, methods, BUDGET, 6).gaps["SGD"])


def test_a_store_of_format_version_1_still_opens(tmp_path):
    # Three seeds. Never rewrite it: a change of format needs a migration.
    study, made = runs_made(shutil.copy(HERE / "formats" / "study-1.db", tmp_path), 3)
    assert made == 0
    assert_allclose(study.gaps["own"], ml.compare(PROBLEM, METHODS, BUDGET, 3).gaps["own"])


def changed(**fields):
    return {"problem": dataclasses.replace(PROBLEM, **fields)}


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("problem", changed(x0=X0 + 1e-6)),
        ("problem", changed(oracle=lambda x, rng: 0.999 * oracle(x, rng))),
        ("problem", changed(oracle=lambda x, rng: oracle(x, rng) * (1 if abs(x[0]) < 5 else 0.5))),
        ("problem", changed(value=lambda x: value(x) + 1e-6)),
        ("budget", {"budget": BUDGET + 1}),
        ("checkpoints", {"at": [10]}),
        ("set of methods", {"methods": {"SGD": METHODS["SGD"]}}),
        ("method 'SGD'", {"methods": METHODS | {"SGD": ml.SGD(0.2)}}),
        ("method 'own'", {"methods": METHODS | {"own": ml.PrimalOptimism(DOMAIN, 3, Descent(1))}}),
    ],
)
def test_another_study_is_refused(store, cause, change):
    before = store.read_bytes()
    with pytest.raises(ValueError, match=f"another .*{cause}"):
        ml.compare(
            **{"problem": PROBLEM, "methods": METHODS, "budget": BUDGET} | change, store=store
        )
    assert store.read_bytes() == before


def test_a_truncated_damaged_or_foreign_file_is_refused_and_kept(store, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE runs (x)")
    whole, foreign = store.read_bytes(), (tmp_path / "other.db").read_bytes()
    last = ml.minimize(PROBLEM, METHODS["SGD"], BUDGET).x
    flipped = whole.replace(last.tobytes(), (last + 1).tobytes())
    for content in (b"x", b"notes" * 999, foreign, whole[:-9], whole[:8192], whole[:50], flipped):
        store.write_bytes(content)
        with pytest.raises(ValueError, match=r"not a mislib study|damaged"):
            ml.compare(PROBLEM, METHODS, BUDGET, 5, store=store)
        assert store.read_bytes() == content


def test_an_oracle_that_ignores_its_generator_is_refused_before_any_run(tmp_path):
    own = np.random.default_rng(0)
    problem = dataclasses.replace(PROBLEM, oracle=lambda x, _: oracle(x, own))
    with pytest.raises(ValueError, match="rng argument"):
        ml.compare(problem, METHODS, BUDGET, store=tmp_path / "study.db")
    assert not list(tmp_path.iterdir())
