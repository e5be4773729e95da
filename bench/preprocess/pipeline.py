"""Preprocessing as a scikit-learn Pipeline, and the task that fits one for a fold."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from backends.engines import EngineSpec, load_engine
from backends.interface import Request, Shape
from backends.models import STEPS
from bench.dataset.folds import search_folds, split_rows, test_clusters, validation_rows
from bench.dataset.table import Table, feature_names, sample_positions
from bench.errors import describe
from bench.measure.clock import Clock
from bench.measure.matrices import Matrices, PreparedFold, Validation, weights_of
from bench.measure.raw_rows import RawRows
from bench.measure.step import step_deadline
from bench.measure.warm_up import warm_up
from bench.preprocess.encoding import Encoder, MatrixEncoder
from bench.preprocess.frames import FrameEncoder
from bench.preprocess.imputing import CategoryImputer, ModeImputer
from bench.preprocess.pca import ExactPCA, Projection
from bench.records.schema import ENOUGH_TEST_ROWS, ColumnUse, DatasetInfo, Fold, Prepared, Timed
from bench.records.store import StoredArray
from bench.splits import Rows
from bench.suite.schema import FRAME_ENCODINGS, Experiment, Preprocessing
from bench.workers.tasks import Keep

VALIDATION_SHARE = 0.25
MAX_VALIDATING_ROWS = 10_000
MIN_RARE_ROWS = 500


@dataclass(frozen=True)
class PrepareJob:
    experiment: Experiment
    fold: Fold
    settings: Preprocessing
    pca_sizes: Sequence[int]
    engines: Sequence[EngineSpec]


def build_pipeline(
    settings: Preprocessing,
    pca: int | None,
    columns: Sequence[ColumnUse],
    engines: Sequence[EngineSpec],
    seed: int,
) -> Pipeline:
    """An unfitted one, for the features that a data set makes of `columns`.

    With no `engines` its steps are not timed, and need only scikit-learn and pandas.
    """
    imputer: Any = "passthrough"
    projection: Any = "passthrough"
    if settings.missing in ("impute", "mixture", "drop"):
        size = settings.mixture_components if settings.missing == "mixture" else 0
        imputer = CategoryImputer(size, engines, seed) if engines else ModeImputer(size, seed)
    if pca:
        projection = Projection(pca, engines) if engines else ExactPCA(pca)
    encoder = MatrixEncoder(settings)
    if settings.encoding in FRAME_ENCODINGS:
        encoder = FrameEncoder(settings, columns)
    elif engines:
        # cuDF gives no sparse matrix, and would take NaN for a null.
        on_host = settings.missing == "keep" or any(c.use == "text" for c in columns)
        allowed = engines[-1:] if on_host else engines
        encoder = Encoder(settings, next(e for e in allowed if "encoding" not in e.failures))
    return Pipeline([("impute", imputer), ("encode", encoder), ("pca", projection)])


def training_rows(table: Table, rows: Rows, settings: Preprocessing) -> Rows:
    """A model's own "drop" spares the test rows, so that its score compares with the others'."""
    if settings.missing != "drop":
        return rows
    if not len(complete := rows[table.features.take(rows).notna().all(axis=1).to_numpy()]):
        raise ValueError('missing = "drop" leaves no training row')
    return complete


def prepare_fold(table: Table, job: PrepareJob, threads: int) -> Iterator[object]:
    """The task: keeps the PreparedFold, and reports its record and the true test values."""
    yield step_deadline(job.engines, job.experiment.timeout)
    train, test = split_rows(table, job.experiment, job.fold)
    x, y, train = table.features, table.y, training_rows(table, train, job.settings)
    prepared = prepare(table.info, x.take(train), x.take(test), y[train], y[test], job)
    matrices = replace(prepared.matrices, weights=weights_of(table.weights, train))
    weights = weights_of(table.weights, test)
    clusters = test_clusters(table, job.experiment, job.fold, test)
    arrays = {"truth": prepared.y_test, "weights": weights, "clusters": clusters}
    stored = {name: StoredArray.of(array) for name, array in arrays.items() if array is not None}
    columns = {name: use.name for name, (use, _) in feature_names(table.info.columns).items()}
    is_first = job.fold == search_folds(job.experiment, job.experiment.holdout_seeds[0], 0)[0]
    keeps_raw_rows = is_first or len(test) < ENOUGH_TEST_ROWS
    yield Keep(
        replace(
            prepared,
            matrices=matrices,
            array_keys={name: array.key for name, array in stored.items()},
            test_weights=weights,
            validation=_validation(table, job, train, matrices),
            raw_rows=RawRows.of(x, test, clusters, columns) if keeps_raw_rows else None,
        )
    )
    yield from stored.values()
    yield prepared.record


def _validation(
    table: Table, job: PrepareJob, train: Rows, matrices: Matrices
) -> Validation | None:
    """The rows for learning a threshold, if one is wanted and both parts have both classes."""
    if not job.experiment.threshold or len(table.info.classes) != 2:
        return None
    if not (sides := validation_rows(table, job.experiment, job.fold, train, VALIDATION_SHARE)):
        return None
    # A rare class needs all its rows. Otherwise more would cost time, and hardly move a threshold.
    y = table.y[train]
    limit = max(MAX_VALIDATING_ROWS, MIN_RARE_ROWS * len(y) // int(np.bincount(y).min()))
    fit, held = (rows[sample_positions(len(rows), limit)] for rows in sides)
    return matrices.divided(fit, held) if np.ptp(y[fit]) and np.ptp(y[held]) else None


def prepare(
    info: DatasetInfo,
    train: pd.DataFrame,
    test: pd.DataFrame,
    y_train: NDArray[Any],
    y_test: NDArray[Any],
    job: PrepareJob,
) -> PreparedFold:
    """Fits the pipeline a step at a time, to time each and to keep the matrices before PCA."""
    pipeline = build_pipeline(job.settings, None, info.columns, job.engines, job.fold.seed)
    imputer, encoder = pipeline["impute"], pipeline["encode"]
    found: dict[str, Any] = {}
    if isinstance(imputer, CategoryImputer):
        train, test = imputer.fit_transform(train), imputer.transform(test)
        found |= {"mixtures": imputer.timed_, "bic": imputer.bic_}
    (x_train, x_test), encoding_timed = _encode(encoder, train, test, job.engines)
    matrices = Matrices.of(x_train, x_test, y_train, info.classes)
    if size := max((n for n in job.pca_sizes if n <= min(x_train.shape)), default=0):
        pca = Projection(size, job.engines)
        try:
            components = pca.fit_transform(x_train), pca.transform(x_test)
        except (ValueError, MemoryError) as error:
            if pca.step(x_train).engine.backend == "gpu":
                raise  # so that the next engine is tried
            matrices = replace(matrices, pca_failure=describe(error))  # the other cases can run
        else:
            matrices = replace(matrices, components=components)
            pipeline.set_params(pca=pca)
            variance = tuple(pca.explained_variance_ratio_.tolist())
            found |= {"pca": pca.timed_, "explained_variance": variance}
    record = Prepared(
        dataset=info.dataset,
        fold=job.fold,
        rows=info.rows,
        scale=job.settings.scale,
        **job.experiment.overrides(job.settings),
        train_rows=len(train),
        test_rows=len(test),
        width=x_train.shape[1],
        prepare=encoding_timed,
        correlated=tuple(encoder.correlated_),
        **found,
    )
    return PreparedFold(matrices, record, y_test, {}, info.positive, pickle.dumps(pipeline))


def _encode(
    encoder: MatrixEncoder, train: pd.DataFrame, test: pd.DataFrame, engines: Sequence[EngineSpec]
) -> tuple[tuple[Any, Any], Timed]:
    def encode(rows: int | None = None) -> tuple[Any, Any]:
        return encoder.fit_transform(train[:rows]), encoder.transform(test[:rows])

    engine = load_engine(encoder.engine if isinstance(encoder, Encoder) else engines[-1])
    if engine.frames is not pd:
        warm_up(engine, Request(STEPS["encoding"], "regression", {}, Shape(*train.shape)), encode)
    matrices, seconds = Clock(engine.synchronise).time(encode)
    note = "; ".join(spec.failures["encoding"] for spec in engines if "encoding" in spec.failures)
    return matrices, Timed(engine=engine.frames.__name__, seconds=seconds, note=note)
