"""The race's record as Markdown, for the manual to include."""

from statistics import geometric_mean, median
from typing import Any

from benchmarks.machine import table

Record = dict[str, Any]
OURS = "TuningFree"


def _ratio(problems: list[Record], name: str, budget: int) -> str:
    """The geometric mean of a competitor's gap over ours, at the budget with this index."""
    ratio = geometric_mean(p["gaps"][name][budget] / p["gaps"][OURS][budget] for p in problems)
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.{1 if ratio >= 10 else 2}f}"


def _floor(problems: list[Record], budget: int) -> str:
    """The median of the floor over our gap. With the hinge loss the floor can be zero."""
    ratios = (max(p["gaps"]["Floor"][budget], 0) / p["gaps"][OURS][budget] for p in problems)
    return f"{median(ratios):.3f}"


def _by_budget(held_out: list[Record], budgets: list[int], names: list[str]) -> str:
    rows = [[name, *(_ratio(held_out, name, k) for k in range(len(budgets)))] for name in names]
    rows.append(["Floor (median)", *(_floor(held_out, k) for k in range(len(budgets)))])
    return table(["Held-out problems", *(f"{budget:,} calls" for budget in budgets)], rows)


def _by_kind(problems: list[Record], target: int, names: list[str]) -> str:
    groups = {
        f"{half.capitalize()}, {features}": [
            p for p in problems if (p["half"], p["features"]) == (half, features)
        ]
        for half in ("held out", "design")
        for features in ("standardised", "raw")
    }
    rows = ([name, *(_ratio(group, name, target) for group in groups.values())] for name in names)
    return table(["Competitor", *groups], rows)


def _by_problem(held_out: list[Record], target: int) -> str:
    def row(p: Record) -> list[str]:
        best = min(p["averaging"], key=lambda peer: p["gaps"][peer][target])
        return [
            f"{p['data']}, {p['features']}, {p['loss']}",
            f"{p['gaps'][OURS][target]:.1e}",
            f"{_ratio([p], best, target)} ({best})",
            _ratio([p], "Tuned SGD", target),
            _floor([p], target),
        ]

    header = ["Held-out problem", "Our gap", "Best untuned peer", "Tuned SGD", "Floor"]
    return table(header, map(row, held_out))


def _variations(held_out: list[Record], target: int) -> str:
    def row(name: str) -> list[str]:
        ratios = [p["variations"][name] / p["gaps"][OURS][target] for p in held_out]
        return [name, *(f"{r:.2f}" for r in (geometric_mean(ratios), min(ratios), max(ratios)))]

    header = ["Variation", "Geometric mean", "Least", "Greatest"]
    return table(header, map(row, held_out[0]["variations"]))


def report(record: Record) -> str:
    """Paragraphs and tables, with no headings."""
    problems, budgets, calls = record["problems"], record["budgets"], f"{record['target']:,} calls"
    held_out = [p for p in problems if p["half"] == "held out"]
    target = budgets.index(record["target"])
    names = [*problems[0]["averaging"], "Tuned SGD"]
    parts = [
        f"`{record['command']}` ran {len(problems)} linear models on {record['hardware']}, with "
        f"optax {record['versions']['optax']}. Each has ridge {record['ridge']}, an intercept, no "
        "domain and one row for each oracle call, and all competitors see the same rows. "
        f"`TuningFree` was designed without the data of the {len(held_out)} held-out problems.",
        "The untuned peers run at optax's defaults, with no schedule. Each is given the best of "
        "its last iterate and five polynomial averages, chosen in hindsight for each problem and "
        "budget. SGD decays linearly, from a step tuned on separate seeds for each problem and "
        "budget. The floor is the exact minimiser of the rows drawn: a yardstick, not a bound.",
        f"Gaps are means over {record['seeds']} seeds. The tables give a competitor's gap divided "
        "by that of `TuningFree`, as a geometric mean over problems. Above 1, `TuningFree` wins.",
        _by_budget(held_out, budgets, names),
        f"By kind of features, at {calls}:",
        _by_kind(problems, target, names),
        f"Problem by problem, at {calls}, against whichever peer is best there:",
        _by_problem(held_out, target),
        f"The gap of a varied run divided by that of the plain one, over the held-out problems at "
        f"{calls}:",
        _variations(held_out, target),
    ]
    return "\n\n".join(parts) + "\n"
