"""Refusal of data that a model cannot use."""

import math

from backends.cupy_engine.estimator import Csr, DeviceArray


def require_finite(total: float) -> None:
    """`total` is a sum over the data, which any NaN or infinity in it spoils."""
    if not math.isfinite(total):
        raise ValueError("the data holds NaN, infinity or values too large to work with")


def require_columns(x: DeviceArray | Csr, columns: int) -> None:
    if x.shape[1] != columns:
        raise ValueError(f"the model was fitted on {columns} columns, not {x.shape[1]}")
