"""A fold's test rows as they were read, and the way from such rows to a model's answers."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.splits import Clusters, Rows

MAX_ROWS, MAX_CELLS = 10_000, 2_000_000
MIN_ROWS = 200  # however wide they are


@dataclass(frozen=True, eq=False)
class RawRows:
    """A seeded sample of the test rows, typed but not preprocessed."""

    positions: Rows  # among the test rows
    clusters: Clusters | None
    features: Mapping[str, list[str]]  # of each of the user's columns; a date has several
    # Workers map an array, so a case that does not use it never reads it.
    pickled: NDArray[np.uint8]

    @classmethod
    def of(
        cls, frame: pd.DataFrame, test: Rows, clusters: Clusters | None, columns: Mapping[str, str]
    ) -> Self:
        """`columns` has the user's column that each feature of `frame` came from."""
        count = min(len(test), MAX_ROWS, max(MAX_CELLS // frame.shape[1], MIN_ROWS))
        positions = np.sort(np.random.default_rng(0).choice(len(test), count, replace=False))
        features: dict[str, list[str]] = {}
        for name in frame.columns:
            features.setdefault(columns[name], []).append(name)
        pickled = pickle.dumps(frame.take(test[positions]).reset_index(drop=True))
        kept = None if clusters is None else clusters[positions]
        return cls(positions, kept, features, np.frombuffer(pickled, np.uint8))

    def frame(self) -> pd.DataFrame:
        return pickle.loads(self.pickled.data)


def preprocessing_for(pipeline: Any, pca: int | None) -> Any:
    """A fold's fitted pipeline, which this changes, cut to one configuration's PCA size."""
    if not pca:
        return pipeline[:-1]
    projection = pipeline["pca"]
    projection.n_components, projection.components_ = pca, projection.components_[:pca]
    return pipeline
