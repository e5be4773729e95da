"""The preprocessed data that trials run on."""

import pickle
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from backends.interface import Shape
from bench.measure.raw_rows import RawRows
from bench.records.schema import Prepared
from bench.splits import Rows

# A value that fills most of a column is all but sure to be the median of this many rows.
SAMPLED_ROWS = 101


@dataclass(frozen=True, eq=False)
class Matrices:
    """On the host. Each pair holds the training rows, then the test rows."""

    encoded: tuple[Any, Any]
    shape: Shape  # of the encoded training rows
    y_train: NDArray[Any]  # classes are numbered from 0 with none left out, as some models insist
    trained_classes: NDArray[np.int32] | None  # the data set's code for each of those numbers
    labels: tuple[str, ...]  # of the data set's classes, by code
    components: tuple[NDArray[Any], NDArray[Any]] | None = None
    pca_failure: str | None = None
    weights: NDArray[np.float64] | None = None  # of the training rows, with a mean of 1

    @classmethod
    def of(cls, x_train: Any, x_test: Any, y: NDArray[Any], labels: tuple[str, ...]) -> Self:
        trained_classes, shape = None, Shape(*x_train.shape)
        if labels:
            trained_classes, y, sizes = np.unique(y, return_inverse=True, return_counts=True)
            y = y.astype(np.int32)
            shape = replace(shape, classes=len(sizes), smallest_class=int(sizes.min()))
        if isinstance(x_train, pd.DataFrame):
            return cls((x_train, x_test), replace(shape, frame=True), y, trained_classes, labels)
        (rows, width), is_sparse = x_train.shape, sparse.issparse(x_train)
        density = (x_train.nnz if is_sparse else np.count_nonzero(x_train)) / max(rows * width, 1)
        shape = replace(
            shape, sparse=is_sparse, density=density, rarest_share=rarest_share(x_train)
        )
        return cls((x_train, x_test), shape, y, trained_classes, labels)

    def divided(self, fit: Rows, validation: Rows) -> "Validation":
        """Its training rows, as a fold of their own."""

        def parts(x: Any) -> tuple[Any, Any]:
            take = x.take if isinstance(x, pd.DataFrame) else x.__getitem__
            return take(fit), take(validation)

        assert self.trained_classes is not None
        y = self.trained_classes[self.y_train]
        inner = replace(
            Matrices.of(*parts(self.encoded[0]), y[fit], self.labels),
            components=self.components and parts(self.components[0]),
            weights=weights_of(self.weights, fit),
        )
        return Validation(inner, y[validation], weights_of(self.weights, validation))


@dataclass(frozen=True, eq=False)
class Validation:
    matrices: Matrices
    truth: NDArray[Any]
    weights: NDArray[np.float64] | None


@dataclass(frozen=True, eq=False)
class PreparedFold:
    """Everything that the cases of one fold share."""

    matrices: Matrices
    record: Prepared
    y_test: NDArray[Any]  # the data set's own codes or values
    array_keys: dict[str, str]  # in the predictions file: of y_test, and any weights and clusters
    positive: int | None
    pickled_pipeline: bytes  # so that the many cases that do not use it do not pay to load it
    test_weights: NDArray[np.float64] | None = None
    validation: Validation | None = None  # where a threshold is to be learnt
    raw_rows: RawRows | None = None  # of the search's first fold

    @property
    def pipeline(self) -> Any:
        """The fitted preprocessing, up to the largest PCA size."""
        return pickle.loads(self.pickled_pipeline)


def weights_of(weights: NDArray[np.float64] | None, rows: Rows) -> NDArray[np.float64] | None:
    """With a mean of 1, so that their unit does not change a model's penalties."""
    return None if weights is None else weights[rows] / weights[rows].mean()


def rarest_share(x: Any) -> float:
    """Of the columns that vary, the least share of rows that differ from the usual value.

    That value is the median of a sample, so the answer is exact only where it is small.
    """
    rows = x.shape[0]
    sample = x[np.random.default_rng(0).integers(rows, size=SAMPLED_ROWS)]
    if sparse.issparse(x):
        usual = np.zeros(x.shape[1], x.dtype)
        common = np.flatnonzero(sample.getnnz(axis=0) > SAMPLED_ROWS // 2)
        usual[common] = np.median(sample[:, common].toarray(), axis=0)
        stored = np.bincount(x.indices, minlength=len(usual))
        unusual = np.bincount(x.indices[x.data != usual[x.indices]], minlength=len(usual))
        counts = unusual + np.where(usual == 0, 0, rows - stored)
    else:
        counts = np.count_nonzero(x != np.median(sample, axis=0), axis=0)
    return float(counts[counts > 0].min(initial=rows) / rows)
