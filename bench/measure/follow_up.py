"""What is measured from raw rows when a searched configuration is fitted again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from bench.measure.importance import Permuter, Permuting, rows_of
from bench.measure.latency import Batches, time_batches
from bench.measure.matrices import PreparedFold
from bench.measure.predictor import Predictor
from bench.measure.raw_rows import preprocessing_for
from bench.metrics import METRICS, Outcome
from bench.records.schema import Case, Config, Importances, Latency
from bench.resources import available_memory
from bench.workers.tasks import Deadline

# The raw rows, the float64 copies made in encoding them, and the model's input.
BYTES_A_CELL = 24


@dataclass(frozen=True)
class FollowUp:
    """For one checkpoint."""

    threshold: float | None = None  # that the search learnt on this fold
    batches: Sequence[Batches] = ()
    permuting: Permuting | None = None
    permuted: Config | None = None  # which of the checkpoint's configurations that is for


def follow_up(
    wanted: FollowUp,
    case: Case,
    configs: Sequence[Config],
    predictor: Predictor,
    outcome: Outcome,
    fold: PreparedFold,
    timeout_s: float,
) -> Iterator[object]:
    """Yields each record as it is ready, so that a time-out loses only later ones."""
    if not (wanted.batches or wanted.permuting):
        return
    raw, trial = fold.raw_rows, predictor.trial
    assert raw is not None
    frame = raw.frame()
    preprocessing = preprocessing_for(fold.pipeline, case.config.pca)

    def predicted(rows: pd.DataFrame) -> Any:
        return predictor.predict(trial.adapted(preprocessing.transform(rows)))

    def y_score(rows: pd.DataFrame) -> Any:
        return predictor.y_score(trial.adapted(preprocessing.transform(rows)))

    for batches in wanted.batches:
        yield Deadline(timeout_s + 2 * batches.seconds)
        note = _too_large(batches.rows, frame.shape[1], fold)
        timing = predicted, frame, batches, trial.device, trial.clock
        samples, waited = ((), 0) if note else time_batches(*timing)
        is_asked = case.fold.phase == "latency"
        for config in configs:
            yield Latency(case.dataset, config, batches.rows, samples, is_asked, waited, note)
    if (permuting := wanted.permuting) and wanted.permuted:
        yield Deadline(timeout_s + 2 * permuting.seconds)
        answer = y_score if METRICS[permuting.metric].needs == "y_score" else predicted
        outcome = replace(rows_of(outcome, raw.positions), clusters=raw.clusters)
        record = fold.record
        row_s = case.predict_s[0] / record.test_rows
        row_s += record.prepare.seconds / (record.train_rows + record.test_rows)
        permuter = Permuter(answer, frame, raw.features, outcome, permuting, row_s, trial.clock.now)
        found, seconds = trial.clock.time(permuter.run)
        yield Importances(
            dataset=case.dataset,
            config=wanted.permuted,
            split=case.fold.index,
            metric=permuting.metric,
            asked=permuting.permutations,
            found=found,
            column_count=len(raw.features),
            available_rows=len(frame),
            test_rows=record.test_rows,
            seconds=seconds,
        )


def _too_large(rows: int, features: int, fold: PreparedFold) -> str:
    shape = fold.matrices.shape
    needed = (
        BYTES_A_CELL * rows * max(features, shape.columns * (shape.density if shape.sparse else 1))
    )
    return f"it would take about {needed / 1e9:,.1f} GB" if needed > available_memory() / 2 else ""
