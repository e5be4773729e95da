"""Everything that the cases of one fold share, made once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from backends import registry
from backends.interface import Request, Shape
from backends.registry import EngineSource
from bench.execute.tasks import Keep, describe
from bench.prepare import encoding
from bench.prepare.gaps import fill_categories
from bench.prepare.splits import split_rows
from bench.runs.files import StoredArray, array_key
from bench.runs.records import Fold, Prepared, TableInfo, Timed
from bench.suite.schema import Experiment, Scale
from bench.tables.table import Table
from bench.timing.clock import Clock
from bench.timing.step import Step, step_deadline
from bench.timing.warm_up import warm_up


@dataclass(frozen=True)
class PrepareJob:
    experiment: Experiment
    fold: Fold
    scale: Scale
    pca_sizes: Sequence[int]
    engines: Sequence[EngineSource]


@dataclass(frozen=True, eq=False)
class Inputs:
    """Host matrices, each as a pair: training rows, then test rows."""

    record: Prepared
    encoded: tuple[Any, Any]
    names: list[str]
    density: float
    components: tuple[NDArray[Any], NDArray[Any]] | None
    pca_failure: str | None
    y_train: NDArray[Any]  # classes are numbered from 0 with no gap, as some estimators insist
    trained_classes: NDArray[np.int32] | None  # the table's code for each of those numbers
    y_test: NDArray[Any]  # the table's own codes or values
    labels: tuple[str, ...]  # of the table's classes, by code
    positive: int | None

    @property
    def classes(self) -> int:
        return len(self.labels)


def prepare_fold(table: Table, job: PrepareJob, threads: int) -> Iterator[object]:
    """The task: keeps the Inputs, and reports their record and the true test values."""
    yield step_deadline(job.engines, job.experiment.timeout)
    train, test = split_rows(table, job.experiment, job.fold)
    features = table.features
    inputs = prepare(
        table.info, features.take(train), features.take(test), table.y[train], table.y[test], job
    )
    yield Keep(inputs)
    yield StoredArray.of(array_key(table.info.problem, job.fold, table.info.rows), inputs.y_test)
    yield inputs.record


def prepare(
    info: TableInfo,
    train: pd.DataFrame,
    test: pd.DataFrame,
    y_train: NDArray[Any],
    y_test: NDArray[Any],
    job: PrepareJob,
) -> Inputs:
    gaps = fill_categories(train, test, job.experiment, job.engines, job.fold.seed)
    has_text = bool(encoding.kinds(train)[2])
    sources = job.engines[-1:] if has_text else job.engines  # sparse data bypasses cuDF
    engine = registry.load(next(s for s in sources if encoding.STEP not in s.failures))
    note = "; ".join(filter(None, (source.failures.get(encoding.STEP) for source in sources)))

    def encode(rows: int | None = None) -> tuple[encoding.Encoding, Any, Any]:
        parts = gaps.train[:rows], gaps.test[:rows]
        learnt = encoding.learn(parts[0], job.experiment, job.scale)
        x_train, x_test = (encoding.apply(learnt, part, engine) for part in parts)
        return learnt, x_train, x_test

    if engine.frames is not pd:
        warm_up(engine, Request(encoding.STEP, info.task, {}, Shape(*train.shape)), encode)
    (learnt, x_train, x_test), seconds = Clock(engine.synchronise).time(encode)
    components, pca, variance, pca_failure = None, None, tuple[float, ...](), None
    if size := max((n for n in job.pca_sizes if n <= min(x_train.shape)), default=0):
        step = Step(job.engines, "pca", {"n_components": size}, x_train)
        try:
            components, pca, variance = _project(step, x_train, x_test)
        except (ValueError, MemoryError) as error:  # the cases without PCA can still run
            if step.engine.backend == "gpu":
                raise  # so that the next engine is tried
            pca_failure = describe(error)
    trained_classes = None
    if info.classes:
        trained_classes, y_train = np.unique(y_train, return_inverse=True)
    record = Prepared(
        problem=info.problem,
        fold=job.fold,
        rows=info.rows,
        scale=job.scale,
        train_rows=len(train),
        test_rows=len(test),
        width=x_train.shape[1],
        prepare=Timed(engine=engine.frames.__name__, seconds=seconds, note=note),
        pca=pca,
        explained_variance=variance,
        mixtures=gaps.mixtures,
        bic=gaps.bic,
        correlated=tuple(learnt.correlated),
    )
    filled_cells = x_train.nnz if sparse.issparse(x_train) else np.count_nonzero(x_train)
    return Inputs(
        record=record,
        encoded=(x_train, x_test),
        names=learnt.names() if "tree" in job.experiment.plots else [],
        density=filled_cells / max(x_train.shape[0] * x_train.shape[1], 1),
        components=components,
        pca_failure=pca_failure,
        y_train=y_train.astype(np.int32) if info.classes else y_train,
        trained_classes=trained_classes,
        y_test=y_test,
        labels=info.classes,
        positive=info.positive,
    )


def _project(
    step: Step, train: Any, test: Any
) -> tuple[tuple[NDArray[Any], NDArray[Any]], Timed, tuple[float, ...]]:
    """In float64: one-hot data has near-equal eigenvalues, which float32 would mix up."""

    def project(fitted_on: Any, other: Any) -> tuple[Any, Any, Any]:
        pca = step.estimator().fit(fitted_on)
        return pca.transform(fitted_on), pca.transform(other), pca.explained_variance_ratio_

    wide = train.astype(np.float64), test.astype(np.float64)
    step.warm_up(project, *wide)
    (z_train, z_test, variance), timed = step.time(project, *wide)
    components = z_train.astype(train.dtype), z_test.astype(train.dtype)
    return components, timed, tuple(np.nan_to_num(variance).tolist())
