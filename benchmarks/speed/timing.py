"""Clocks, and fresh processes."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
#: XLA's defaults, and the flags that make it emit a whole `scan` as one kernel.
XLA_FLAGS = (
    "",
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1099511627776"
    " --xla_cpu_experimental_ynn_fusion_type=",
)


def seconds(function, *arguments, clock=time.perf_counter):
    """How long one call takes."""
    start = clock()
    function(*arguments)
    return clock() - start


def per_unit(run, duration=0.2, clock=time.process_time):
    """Seconds for each unit of `run(units)`: the best of three runs long enough to time."""
    run(1)
    units = 1
    while (taken := seconds(run, units, clock=clock)) < duration / 2:
        units = int(units * min(max(2, duration / (taken + 1e-9)), 20))
    return min(taken, *(seconds(run, units, clock=clock) for _ in range(2))) / units


def in_process(module, function, *arguments, one_core=True, **environment):
    """Call a function of a module here in a new process. Return its result and the wall time."""
    pin = "os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})" if one_core else "pass"
    code = (
        f"import os, json; {pin}; from benchmarks.speed.{module} import {function};"
        f"print(json.dumps({function}(*{arguments!r})))"
    )
    start = time.perf_counter()
    output = subprocess.check_output(
        [sys.executable, "-c", code], cwd=ROOT, env=os.environ | environment
    )
    return json.loads(output.splitlines()[-1]), time.perf_counter() - start
