"""A method's settings as plain data, to store them and to tell whether two are the same."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from mislib.conversions import Anytime, LinearDecay, Polyak, ScheduleFree
from mislib.domains import Ball, Box, Simplex
from mislib.learners import CoinBetting, FreeGrad
from mislib.methods.averaged_descent import AveragedDescent
from mislib.methods.hidden_convex_descent import HiddenConvexDescent
from mislib.methods.normalized_descent import NormalizedDescent
from mislib.methods.primal_dual_optimism import PrimalDualOptimism
from mislib.methods.primal_optimism import PrimalOptimism
from mislib.methods.sgd import SGD
from mislib.methods.tuning_free import TuningFree
from mislib.schedules import PowerLaw

#: The only classes that a file can name.
_KNOWN: dict[str, type] = {
    cls.__name__: cls
    for cls in (
        *(AveragedDescent, NormalizedDescent, HiddenConvexDescent, PrimalOptimism),
        *(SGD, TuningFree),
        PrimalDualOptimism,
        *(Ball, Box, Simplex, CoinBetting, FreeGrad, PowerLaw),
        *(Polyak, Anytime, ScheduleFree, LinearDecay),
    )
}
OWN = {"own": True}


def describe(setting: Any, arrays: dict[str, np.ndarray]) -> Any:
    """JSON for a setting, with its arrays put into `arrays`. A user's own part becomes `OWN`."""
    if setting is None or isinstance(setting, int | float | str):
        return setting
    if isinstance(setting, tuple):
        return [describe(term, arrays) for term in setting]
    if isinstance(setting, np.ndarray):
        name = (
            "setting-"
            + hashlib.sha256(repr(setting.shape).encode() + setting.tobytes()).hexdigest()
        )
        arrays[name] = setting
        return {"array": name}
    cls = next((base for base in type(setting).__mro__ if base in _KNOWN.values()), None)
    if cls is None:
        return OWN
    fields = {f.name: describe(getattr(setting, f.name), arrays) for f in dataclasses.fields(cls)}
    subclass = {} if type(setting) is cls else {"subclass": OWN}
    return {"class": cls.__name__, "fields": fields, **subclass}


def holds_own_part(description: Any) -> bool:
    """Whether something in a description is known only as `OWN`."""
    return json.dumps(OWN) in json.dumps(description)


def rebuild(description: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    """The setting that `describe` described."""
    if not isinstance(description, dict):
        return description
    if OWN in (description, description.get("subclass")):
        raise ValueError("the run holds a part of your own: pass resume(path, method=...)")
    if "array" in description:
        return arrays[description["array"]]
    fields = {name: rebuild(value, arrays) for name, value in description["fields"].items()}
    return _KNOWN[description["class"]](**fields)
