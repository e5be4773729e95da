"""Refitting a run's recommended model and applying it to new rows."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from backends.engines import REFERENCE, is_pinned, load_engine
from backends.interface import Request, Shape
from backends.model_spec import Model
from bench.dataset.new_rows import NewRows, locate
from bench.errors import InputError
from bench.options import Options
from bench.read.names import unique_names
from bench.read.pieces import read_pieces
from bench.read.spool import Spool
from bench.records.machine import usable_cores
from bench.records.run import Run
from bench.records.schema import Config, DatasetInfo
from bench.refit.choice import Choice, chosen, listed_results, winner
from bench.refit.fitting import Refit, failing_as
from bench.refit.model import BATCH_CELLS, TableClassifier, TableModel
from bench.refit.stored import stored_model, training_data
from bench.refit.user_frames import frame_source
from bench.runner.parity import cleaning_checks, sweep_checks, verified
from bench.runner.platform import find_platform
from bench.runner.pool import worker_pool
from bench.runner.progress import Progress
from bench.stats import summary
from bench.stats.summary import Result
from bench.suite.grids import as_arguments
from bench.workers.inline import InlineExecutor


@dataclass(frozen=True)
class PredictOptions(Choice):
    spread: bool = False  # also refit for every other hold-out
    proba: bool = False
    backend: str | None = None  # otherwise the run's


def predict(run: Run, rows: Any, options: PredictOptions, progress: Progress) -> pd.DataFrame:
    """A prediction for each of `rows`, in their order, in a column named after the target."""
    models, new, info = _prepared(run, rows, options, progress)
    frame = pd.concat(_answers(models, new, info, options), ignore_index=True)
    return frame.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else frame


def predicted_rows(
    run: Run, file: Path, options: PredictOptions, progress: Progress
) -> Iterator[Iterable[Any]]:
    """As `predict`, a header and then a row at a time, with labels as the data spells them."""
    models, new, info = _prepared(run, file, options, progress)
    # Nothing is given until all is predicted, so that a late failure leaves no partial output.
    for place, frame in enumerate(Spool(_answers(models, new, info, options, info.classes))):
        if not place:
            yield frame.columns
        yield from frame.itertuples(index=False, name=None)


def _prepared(
    run: Run, rows: Any, options: PredictOptions, progress: Progress
) -> tuple[list[TableModel], NewRows, DatasetInfo]:
    """The model of each hold-out, and the new rows. What is quick to refuse comes first."""
    key, result, role = chosen(run, options, best=options.spread)
    experiment, info = run.experiment(key), run.datasets[key]
    first, *others = experiment.holdout_seeds
    if options.spread and not others:
        raise InputError("--spread needs a suite with several seeds in [select.holdout]")
    results = {first: result}
    if options.spread:
        results |= {h: result if options.row else winner(run, key, h) for h in others}
    models = {
        h: stored_model(run, each.config, options, progress.note) for h, each in results.items()
    }
    if options.proba:
        _require_probabilities(run, result, models[first], options)
    is_file = isinstance(rows, str | Path)
    pieces = read_pieces(rows) if is_file else [frame_source(rows, info.columns)[0]]
    locate(source := pieces[0], info.columns)

    backend = run.start.requested_backend
    backend = backend if run.start.backend == "gpu" or is_pinned(backend) else "cpu"
    backend, names = options.backend or backend, {r.config.model for r in results.values()}
    with worker_pool(Options(backend=[backend]), lazy=True) as workers:
        platform = find_platform(
            backend, InlineExecutor(usable_cores()), map(run.model_name, names)
        )
        platform = verified(platform, cleaning_checks([experiment]), workers, progress)
        data = training_data(run, key, options.data, platform, progress.note)
        platform = verified(platform, sweep_checks([data.dataset], names), workers, progress)

    new, fitted = None, []
    for holdout, each in results.items():
        refit = Refit(data, each.config, models[holdout], platform)
        model, _, finish = refit.final(holdout, each.threshold)
        if new is None:
            new = model.new_rows(pieces if is_file else rows)
            for note in (*source.notes, *new.notes):  # such as skipped rows, with no prediction
                progress.note(f"{source.name}: {note}")
            progress.refitting(result, role)
        finish()
        fitted.append(model)
    assert new
    return fitted, new, info


def _answers(
    models: Sequence[TableModel],
    new: NewRows,
    info: DatasetInfo,
    options: PredictOptions,
    labels: Sequence[str] = (),
) -> Iterator[pd.DataFrame]:
    """The first model's predictions and, if there are more, how far those differ."""
    step = BATCH_CELLS // max(len(info.classes), 1)  # bounds the probabilities
    for features in (part[at : at + step] for part in new for at in range(0, len(part), step)):
        with failing_as("the model cannot predict these rows"):
            columns = list(_columns(models, features, info, options.proba, labels))
        frame = pd.DataFrame(dict(enumerate(values for _, values in columns)))
        names = [name for name, _ in columns]
        yield frame.set_axis(names if len({*names}) == len(names) else unique_names(names), axis=1)


def _columns(
    models: Sequence[Any], features: pd.DataFrame, info: DatasetInfo, proba: bool, labels: Any
) -> Iterator[tuple[str, Any]]:
    name, model = info.dataset.target, models[0]
    if isinstance(model, TableClassifier):
        codes = np.array([each.class_codes(features) for each in models])
        yield name, (np.array(labels, object) if labels else model.labels_)[codes[0]]
        if proba:
            scores = model.class_scores(features)
            yield from ((f"proba_{info.classes[code]}", scores[:, code]) for code in model.order_)
        if models[1:]:
            yield f"{name}_agreement", (codes == codes[0]).mean(0)
        return
    values = np.array([each.predict_features(features) for each in models])
    yield name, values[0]
    if models[1:]:
        moves = {"lowest": values.min(0), "highest": values.max(0), "range": np.ptp(values, 0)}
        yield from ((f"{name}_{suffix}", each) for suffix, each in moves.items())


def _require_probabilities(run: Run, result: Result, model: Model, choice: Choice) -> None:
    key, classes = result.key[0], len(run.datasets[result.key[0]].classes)
    if not classes:
        raise InputError(f"{key.target!r} is a number to predict, so it has no probabilities")
    if _has_probabilities(model, result.config, classes):
        return
    rows = {each.key: row for row, each in enumerate(listed_results(run), 1)}
    remedy = "no model of this run does, so run one such as logistic"
    for other in summary.ranking(run, key).order(summary.results(run, key)):
        with suppress(InputError):  # a user's model that is not at hand
            model = stored_model(run, other.config, replace(choice, estimator=None), lambda _: None)
            if not other.is_baseline and _has_probabilities(model, other.config, classes):
                remedy = f"the best that does is {other.config.model}: use --row {rows[other.key]}"
                break
    raise InputError(f"{result.config.model} gives no probabilities; {remedy}")


def _has_probabilities(model: Model, config: Config, classes: int) -> bool:
    if reason := model.load_failure():
        raise InputError(reason)
    shape = Shape(config.rows, 1, classes)
    request = Request(model, "classification", as_arguments(config.params), shape)
    return hasattr(load_engine(REFERENCE).estimator(request), "predict_proba")
