"""What a parity check covers, and what it finds."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

TargetKind: TypeAlias = Literal["two classes", "many classes", "regression"]

# Rounding may tip a few rows that lie on a boundary.
MIN_AGREEMENT = 0.99


@dataclass(frozen=True)
class Check:
    """One model or preparation step on one kind of data. Each kind runs kernels of its own."""

    name: str
    target: TargetKind | None = None  # None for a preparation step
    sparse: bool = False
    dtype: str = "float32"


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["agrees", "unsupported", "disagrees", "failed"]
    finding: str = ""

    @property
    def rejects(self) -> bool:
        return self.outcome in ("disagrees", "failed")


def target_kind(classes: int) -> TargetKind:
    return "regression" if not classes else "two classes" if classes == 2 else "many classes"


def agreement(found: NDArray[np.generic], expected: NDArray[np.generic], tolerance: float) -> float:
    """The share of equal values. Floats may differ by `tolerance` standard deviations."""
    if found.shape != expected.shape:
        return 0.0
    within = tolerance * expected.std() if expected.dtype.kind == "f" else 0
    return float(np.isclose(found, expected, rtol=0, atol=within).mean())
