"""Twenty-four linear models on twelve data sets that ship with scikit-learn and statsmodels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn.datasets
import statsmodels.datasets

import mislib as ml

RIDGE = 1e-3
Data = tuple[Any, Any]


@dataclass(frozen=True)
class Case:
    """One problem of the race."""

    half: str
    data: str
    features: str
    loss: str
    problem: Any


def _bundled(name: str, **options: Any) -> Data:
    return getattr(sklearn.datasets, f"load_{name}")(return_X_y=True, **options)  # type: ignore[no-any-return]


def _table(name: str, target: str) -> Data:
    frame = getattr(statsmodels.datasets, name).load_pandas().data
    return frame.drop(columns=target).to_numpy(float), frame[target].to_numpy(float)


def _is(data: Data, *classes: int) -> Data:
    return data[0], np.isin(data[1], classes)


def _halves() -> dict[str, dict[str, Data]]:
    """Boolean targets mean classification. The held-out half had no part in the design."""
    schools = statsmodels.datasets.star98.load_pandas()
    passed = 100 * schools.endog["NABOVE"] / schools.endog.sum(axis=1)
    design = {
        "breast_cancer": _is(_bundled("breast_cancer"), 1),
        "wine": _is(_bundled("wine"), 1),
        "anes96": _is(_table("anes96", "vote"), 1),
        "fair": _is(_table("fair", "affairs"), 0),
        "diabetes": _bundled("diabetes", scaled=False),
        "star98": (schools.exog.to_numpy(float), passed.to_numpy(float)),
    }
    travel = statsmodels.datasets.modechoice.load_pandas()
    held_out = {
        "digits": _is(_bundled("digits"), 5, 6, 7, 8, 9),
        "iris": _is(_bundled("iris"), 1),
        "modechoice": (travel.exog.to_numpy(float), travel.endog.to_numpy() == 1),
        "randhie": _table("randhie", "mdvis"),
        "macrodata": _table("macrodata", "unemp"),
        "elnino": _table("elnino", "DEC"),
    }
    return {"design": design, "held out": held_out}


def _standardised(values: Any) -> Any:
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)


def cases() -> Iterator[Case]:
    """Each data set twice, standardised and raw. The smooth loss goes to each form in turn."""
    for half, datasets in _halves().items():
        for turn, (name, (X, y)) in enumerate(datasets.items()):
            labels = y.dtype == bool
            losses: Any = ["logistic", "hinge"] if labels else ["huber", "absolute"]
            forms = {"standardised": (_standardised(X), y if labels else _standardised(y))}
            forms["raw"] = (X, y)
            for index, (form, data) in enumerate(forms.items()):
                loss = losses[(turn + index) % 2]
                problem = ml.problems.linear_model(*data, loss, RIDGE, intercept=True)
                yield Case(half, name, form, loss, problem)
