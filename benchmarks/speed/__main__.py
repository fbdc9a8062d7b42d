"""Measure everything in one run, and write `benchmarks/results/speed.json` and `speed.md`."""

import json
import tempfile

from benchmarks.machine import RESULTS, describe_run
from benchmarks.speed.interfaces import NJIT_CASES
from benchmarks.speed.race import CASES
from benchmarks.speed.report import report
from benchmarks.speed.timing import XLA_FLAGS, in_process
from benchmarks.speed.workloads import NAMES

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def result(module, function, *arguments, **options):
    """What a function returns in a process of its own."""
    print(f"{module}.{function}{arguments}", flush=True)
    return in_process(module, function, *arguments, **ONE_THREAD, **options)[0]


def best_of_jax(cases):
    """For each case, JAX's best time, with its tuning and flags."""
    runs = [result("race", "jax", cases, XLA_FLAGS=flags) for flags in XLA_FLAGS]
    return [
        min([*run, flags] for run, flags in zip(case, XLA_FLAGS, strict=True))
        for case in zip(*runs, strict=True)
    ]


def cold_and_warm(function, *arguments, **options):
    """Seconds for a new process with an empty cache of compiled code, and then with a full one."""
    with tempfile.TemporaryDirectory() as cache:
        options |= {"NUMBA_CACHE_DIR": cache, "JAX_COMPILATION_CACHE_DIR": cache}
        options |= {"JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}
        runs = [in_process("fresh", function, *arguments, **options) for _ in range(3)]
    cold, *warm = (taken - (spared or 0) for spared, taken in runs)
    return cold, min(warm)


def measure():
    """The whole record."""
    cases = CASES + [case for case in NJIT_CASES if case not in CASES]
    record = describe_run("python -m benchmarks.speed", "jax", "scikit-learn")
    record |= {"cases": cases, "jax": best_of_jax(cases), "library": result("race", "library")}
    record["njit"] = list(zip(NJIT_CASES, result("interfaces", "njit_oracles"), strict=True))
    for name in ("python_loops", "against_scikit_learn", "tools"):
        record[name] = result("interfaces", name)
    record["two_threads"] = result("interfaces", "two_threads", one_core=False)

    _, tuning, flags = record["jax"][cases.index(("Algorithm 1", (20, 64)))]
    record["rate_plot_in_jax"] = cold_and_warm("rate_plot_in_jax", tuning, XLA_FLAGS=flags)
    for name in ("rate_plot", "first_result", "nothing_but_import"):
        record[name] = cold_and_warm(name)
    result("fresh", "big_study", 16, 1)  # to compile, so that the three below are alike
    sizes = [(1000, 10**5), (10_000, 10**5), (1000, 10**6)]
    record["studies"] = [[*s, *in_process("fresh", "big_study", *s, one_core=False)] for s in sizes]
    record["memory"] = {name: result("fresh", "memory", name) for name in NAMES}
    return record


text = json.dumps(measure(), indent=1)
(RESULTS / "speed.json").write_text(text + "\n")
(RESULTS / "speed.md").write_text(report(json.loads(text)), encoding="utf-8")
