"""How an estimator takes a weight for each training row."""

import inspect
from typing import Any

from backends.one_hot_targets import OneHotTargets


def weight_argument(estimator: Any) -> str | None:
    """The keyword of its `fit`; None if it has none."""
    if isinstance(estimator, OneHotTargets):
        return weight_argument(estimator.regressor)
    if steps := getattr(estimator, "steps", None):
        name, last = steps[-1]
        return (inner := weight_argument(last)) and f"{name}__{inner}"
    parameters = inspect.signature(estimator.fit).parameters
    return "sample_weight" if "sample_weight" in parameters else None
