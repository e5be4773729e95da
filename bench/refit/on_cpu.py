"""A run's model refitted on scikit-learn, so that it can be kept, and how that one scores."""

from dataclasses import dataclass, replace
from statistics import fmean

from backends.engines import REFERENCE
from bench.dataset.folds import split_rows
from bench.dataset.table import sample
from bench.measure.matrices import weights_of
from bench.metrics import METRICS, score
from bench.read.phrases import counted
from bench.records.machine import usable_cores
from bench.records.run import Run
from bench.records.schema import Case
from bench.refit.choice import Choice, chosen
from bench.refit.fitting import Refit, failing_as
from bench.refit.model import TableClassifier, TableModel, TableRegressor
from bench.refit.stored import stored_model, training_data
from bench.runner.platform import find_platform
from bench.runner.progress import Progress
from bench.splits import Rows
from bench.stats import summary
from bench.workers.inline import InlineExecutor


@dataclass(frozen=True)
class FittedModel:
    model: TableModel
    refit: Refit
    rows: Rows  # of the table, in the order fitted
    score: str  # a sentence, or ""


def refit_on_cpu(run: Run, choice: Choice, progress: Progress) -> FittedModel:
    key, result, role = chosen(run, choice)
    # A user's own GPU model has no counterpart, and stays as it is.
    entry = stored_model(run, result.config, choice, progress.note)
    entry = replace(entry, needs_gpu=False) if entry.needs_gpu else entry
    platform = find_platform("cpu", InlineExecutor(usable_cores()))
    data = training_data(run, key, choice.data, platform, progress.note)
    refit = Refit(data, result.config, entry, platform)
    progress.refitting(result, role)
    model, rows, finish = refit.final(run.experiment(key).holdout_seeds[0], result.threshold)
    finish()

    metric, own = summary.ranking(run, key).metric, entry.library or REFERENCE.name
    label, splits = METRICS[metric].label, counted(len(result.cases), "split")
    if (then := result.mean(metric)) is None:
        return FittedModel(model, refit, rows, "")
    if entry.is_users or (result.ran_on("engine"), result.ran_on("backend")) == (own, "cpu"):
        return FittedModel(
            model, refit, rows, f"Its {label} was {then:.4g} in the run, on {splits}."
        )
    where = f"{result.ran_on('engine')} ({result.ran_on('backend').upper()})"
    progress.note(
        f"It was chosen on {where}, and is refitted on {own} (CPU), as by `predict --backend cpu`."
    )
    with failing_as(f"{result.config.model} cannot be scored on the CPU"):
        now = fmean(s[metric] for case in result.cases if metric in (s := cpu_scores(refit, case)))
    sentence = f"Its {label} on the run's splits is {now:.4g}; it was {then:.4g} on {where}."
    progress.note(sentence)
    return FittedModel(model, refit, rows, sentence)


def cpu_scores(refit: Refit, case: Case) -> dict[str, float]:
    """On the case's own split, and with the threshold that it learnt."""
    dataset, seed = refit.data.dataset, case.fold.seed
    table = sample(dataset.table, case.config.rows)
    train, test = split_rows(table, dataset.experiment, case.fold)
    train, info, x = refit.usable(table, train), table.info, table.features.take(test)
    weights = None if table.weights is None else table.weights[train]
    typed = table.features.take(train), table.y[train], weights
    model = refit.unfitted(seed, case.threshold)
    refit.fit_estimator(model, seed, *model.fit_preprocessing(*typed))
    weights = weights_of(table.weights, test)
    if isinstance(model, TableRegressor):
        return score(table.y[test], model.counted_from_offset(x), 0, None, weights=weights)[0]
    assert isinstance(model, TableClassifier)
    is_probability, y_score = hasattr(model, "predict_proba"), None
    if dataset.experiment.ranks_by_y_score:
        y_score = model.class_scores(x, "predict_proba" if is_probability else "decision_function")
    rest = {"y_score": y_score, "is_probability": is_probability, "weights": weights}
    return score(table.y[test], model.class_codes(x), len(info.classes), info.positive, **rest)[0]
