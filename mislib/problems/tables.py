"""Users' features and targets, as arrays, lists or pandas objects."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mislib import inputs
from mislib.vector import Vector


def read_data(features: Any, targets: Any) -> tuple[NDArray[np.float64], Vector]:
    """A private float64 copy of both, with one row of features for each target."""
    X, y = _read(features, "features"), _read(targets, "targets")
    if y.shape[1] != 1 or len(y) != len(X):
        raise ValueError(f"features have shape {X.shape}, but targets have {np.shape(targets)}")
    if _is_pandas(features) and _is_pandas(targets) and not features.index.equals(targets.index):
        raise ValueError(
            "features and targets have different indexes: align them, or pass "
            "targets.to_numpy() to match rows by position"
        )
    return X, y[:, 0].copy()


def as_signs(labels: Vector) -> Vector:
    """Labels given as 0/1, −1/+1 or booleans, as −1/+1."""
    found = set(np.unique(labels).tolist())
    if not (found <= {0, 1} or found <= {-1, 1}):
        raise ValueError(f"labels must be 0/1, -1/+1 or booleans, but include {sorted(found)[:5]}")
    return np.where(labels > 0, 1.0, -1.0)


def _is_pandas(table: Any) -> bool:
    return hasattr(table, "iloc")


def _read(table: Any, name: str) -> NDArray[np.float64]:
    if hasattr(table, "toarray"):
        raise TypeError(f"{name} must be dense: pass {name}.toarray()")
    if _is_pandas(table):
        frame = table if table.ndim == 2 else table.to_frame()
        array = np.column_stack([_column(column, name) for _, column in frame.items()])
        rows, columns = frame.index.tolist(), frame.columns.tolist()
    else:
        array = inputs.real_array(table, name)
        array = array[:, None] if array.ndim == 1 else array
        if array.ndim != 2:
            raise ValueError(f"{name} must have a row for each example, not shape {array.shape}")
        rows, columns = range(array.shape[0]), range(array.shape[1])
    if array.size == 0:
        raise ValueError(f"{name} are empty: their shape is {array.shape}")
    if not np.isfinite(array).all():
        i, j = np.argwhere(~np.isfinite(array))[0]
        raise ValueError(f"{name} have {array[i, j]} in row {rows[i]!r}, column {columns[j]!r}")
    return np.array(array, float, order="C")


def _column(column: Any, name: str) -> Vector:
    try:
        if column.dtype.kind in "cmM":
            raise TypeError(column.dtype)
        return np.asarray(column.astype("Float64").to_numpy(float, na_value=np.nan))
    except (TypeError, ValueError) as error:
        raise TypeError(f"column {column.name!r} of the {name} is not numeric ({error})") from error
