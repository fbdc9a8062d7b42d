"""Run the race, and write `benchmarks/results/tuning.json` and `tuning.md`."""

import json

from tqdm import tqdm

from benchmarks.machine import RESULTS, describe_run
from benchmarks.tuning import race
from benchmarks.tuning.cases import RIDGE, cases
from benchmarks.tuning.report import report

record = describe_run("python -m benchmarks.tuning", "jax", "optax") | {
    "budgets": race.BUDGETS,
    "target": race.TARGET,
    "seeds": len(race.SEEDS),
    "ridge": RIDGE,
    "problems": [race.race(case) for case in tqdm(list(cases()), unit="problem")],
}
(RESULTS / "tuning.json").write_text(json.dumps(record, indent=1) + "\n")
(RESULTS / "tuning.md").write_text(report(record), encoding="utf-8")
