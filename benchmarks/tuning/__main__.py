"""Run the race, and write `benchmarks/results/tuning.json` and `tuning.md`."""

import json
import os
import platform
from importlib.metadata import version
from pathlib import Path

from llvmlite.binding import get_host_cpu_name
from tqdm import tqdm

from benchmarks.tuning import race
from benchmarks.tuning.cases import RIDGE, cases
from benchmarks.tuning.report import report

RESULTS = Path(__file__).parent.parent / "results"

record = {
    "command": "python -m benchmarks.tuning",
    "hardware": f"{platform.machine()} ({get_host_cpu_name()}), {os.cpu_count()} cores",
    "versions": {name: version(name) for name in ("mislib", "numba", "jax", "optax")},
    "budgets": race.BUDGETS,
    "target": race.TARGET,
    "seeds": len(race.SEEDS),
    "ridge": RIDGE,
    "problems": [race.race(case) for case in tqdm(list(cases()), unit="problem")],
}
(RESULTS / "tuning.json").write_text(json.dumps(record, indent=1) + "\n")
(RESULTS / "tuning.md").write_text(report(record), encoding="utf-8")
