"""Refitting a stored run's configuration as a TableModel."""

import dataclasses
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from sklearn.pipeline import make_pipeline

from backends.boosters.booster import Booster
from backends.engines import REFERENCE
from backends.model_spec import Model
from bench.dataset.folds import split_rows
from bench.dataset.table import Table
from bench.errors import InputError, describe
from bench.measure.matrices import Matrices
from bench.measure.trial import ModelSetup, Trial
from bench.preprocess.frames import CategoryAdapter
from bench.preprocess.pipeline import build_pipeline, training_rows
from bench.records.schema import Config, Fold
from bench.refit.model import TableClassifier, TableModel, TableRegressor
from bench.refit.stored import TrainingData
from bench.runner.platform import Platform
from bench.splits import Rows


@dataclasses.dataclass(frozen=True)
class Refit:
    """One configuration, and where it may run. On scikit-learn alone, its models can be saved."""

    data: TrainingData
    config: Config
    model: Model
    platform: Platform

    def final(
        self, holdout: int | None, threshold: float | None
    ) -> tuple[TableModel, Rows, Callable[[], None]]:
        """The model of the rows outside a final hold-out or, with none, of all; and those rows.

        It can already check new rows. The function does the slow part, which fits its estimator.
        """
        experiment, table = self.data.dataset.experiment, self.data.dataset.table
        seed, rows = experiment.split.seeds[0], np.arange(len(table.y))
        if holdout is not None:
            seed = holdout
            rows, _ = split_rows(table, experiment, Fold(phase="final", holdout=holdout, seed=seed))
        failure = f"{self.config.model} cannot be refitted"
        with failing_as(failure):
            rows, model = self.usable(table, rows), self.unfitted(seed, threshold)
            preprocessed = model.fit_preprocessing(*model.read(*self.fit_arguments(rows)))

        def finish() -> None:
            with failing_as(failure):
                self.fit_estimator(model, seed, *preprocessed)

        return model, rows, finish

    def usable(self, table: Table, rows: Rows) -> Rows:
        settings = self.data.dataset.experiment.preprocessing(*self.config.input)
        return training_rows(table, rows, settings)

    def fit_arguments(self, rows: Rows) -> list[Any]:
        """X, y and any weights, as the source spells them."""
        cells = self.data.cells(rows)
        return [cells, *(cells[name] for name in self.outcome_columns)]

    @property
    def outcome_columns(self) -> list[str]:
        """The target, then any weight."""
        columns = self.data.dataset.table.info.columns
        return [use.name for role in ("target", "weight") for use in columns if use.use == role]

    def unfitted(self, seed: int, threshold: float | None) -> TableModel:
        """It still lacks its estimator, whose settings depend on the preprocessed rows."""
        config, experiment = self.config, self.data.dataset.experiment
        info, engines = self.data.dataset.table.info, self.platform.engines
        columns = [replace(use, note="", missing=0, levels=None) for use in info.columns]
        settings = experiment.preprocessing(*config.input)
        engines = () if engines == (REFERENCE,) else engines
        steps = build_pipeline(settings, config.pca, columns, engines, seed).steps
        steps = [step for _, step in steps if step != "passthrough"]
        if settings.encoding == "native" and (adapter := self.model.frame_adapter):
            given = {k: v for k, v in config.params.items() if k in self.model.adapter_parameters}
            function = partial(resolve_name(adapter), **given) if given else resolve_name(adapter)
            steps.append(CategoryAdapter(function))
        common: Any = {"null_levels": self.data.null_levels or None}
        if info.classes:
            classes = self.data.classes
            if threshold is not None and info.positive is not None:
                common |= {"positive": classes[info.positive], "threshold": threshold}
            return TableClassifier(None, make_pipeline(*steps), columns, classes, **common)
        standardise = self.model.name in experiment.standardise_target
        factor = experiment.clean.multiply_target or 1
        return TableRegressor(
            None, make_pipeline(*steps), columns, config.log_target, standardise, factor, **common
        )

    def fit_estimator(self, model: TableModel, seed: int, x: Any, y: Any, weights: Any) -> None:
        """Gives the model the estimator that the run would make for these rows, and fits that."""
        platform, labels = self.platform, self.data.dataset.table.info.classes
        matrices = dataclasses.replace(Matrices.of(x, x[:1], y, labels), weights=weights)
        setup = ModelSetup(
            self.model, platform.allowed_engines(self.model), platform.general_gpu_engine
        )
        config = replace(self.config, pca=None)  # an earlier step has done that
        cores = platform.machine.cores
        trial = Trial(matrices, config, seed, setup, min(config.threads or cores, cores))
        if trial.device.name != REFERENCE.name:
            estimator: Any = _OnEngine(trial)
        elif isinstance(estimator := trial.estimator(), Booster):
            estimator = estimator.standalone(x)
        model.estimator, model.layout = estimator, trial.layout
        model.float64 = self.model.needs_float64 and trial.engine.backend == "cpu"
        model.fit_estimator(x, y, weights)


class _OnEngine:
    """An estimator of another engine than scikit-learn, with its rows and answers on the host."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self._estimator = trial, trial.estimator()

    def fit(self, x: Any, y: Any) -> Self:
        self._trial.fitter(self._estimator)(*self._trial.move(x, y)[0])
        return self

    def __deepcopy__(self, _memo: object) -> "_OnEngine":
        return _OnEngine(self._trial)

    def __getattr__(self, name: str) -> Any:
        if name not in ("predict", "predict_proba", "decision_function"):
            raise AttributeError(name)
        method = getattr(self._estimator, name)
        return lambda x: self._trial.device.to_host(method(*self._trial.move(x)[0]))


@contextmanager
def failing_as(what: str) -> Iterator[None]:
    """Silences a model's warnings, and gives whatever it raises as one line."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # a user's model may raise anything
        raise InputError(f"{what}: {describe(error)}") from error
