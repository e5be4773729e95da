"""Refitting a configuration into one scikit-learn Pipeline, from typed rows to predictions."""

from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from bench.dataset.folds import split_rows
from bench.measure.matrices import Matrices
from bench.measure.trial import ModelSetup, Trial
from bench.preprocess.pipeline import build_pipeline, training_rows
from bench.records.schema import Config, Fold
from bench.runner.datasets import Dataset
from bench.runner.platform import Platform


class EngineModel(BaseEstimator):
    """A model as a run fits it, as a pipeline's last step. Classes are the data set's codes."""

    def __init__(
        self, config: Config, setup: ModelSetup, labels: tuple[str, ...], seed: int, threads: int
    ) -> None:
        self.config, self.setup, self.labels = config, setup, labels
        self.seed, self.threads = seed, threads

    def fit(self, x: Any, y: NDArray[Any]) -> Self:
        data = Matrices.of(x, x[:1], y, self.labels)
        config = replace(self.config, pca=None)  # an earlier step has done that
        self.trial_ = trial = Trial(data, config, self.seed, self.setup, self.threads)
        self.estimator_ = trial.estimator()
        self.estimator_.fit(*trial.move(trial.x_train, trial.target.values)[0])
        return self

    def predict(self, x: Any) -> NDArray[Any]:
        return self.trial_.predict(self.estimator_, self.trial_.adapted(x))


def refit(
    dataset: Dataset, config: Config, setup: ModelSetup, holdout: int | None, platform: Platform
) -> Pipeline:
    """On the rows outside a final hold-out or, with none, on all rows."""
    experiment, table = dataset.experiment, dataset.table
    seed, train = experiment.split.seeds[0], np.arange(len(table.y))
    if holdout is not None:
        seed = holdout
        train, _ = split_rows(table, experiment, Fold(phase="final", holdout=holdout, seed=seed))
    settings = experiment.preprocessing(*config.input)
    train = training_rows(table, train, settings)
    pipeline = build_pipeline(settings, config.pca, table.info.columns, platform.engines, seed)
    model = EngineModel(config, setup, table.info.classes, seed, platform.machine.cores)
    pipeline.steps.append(("model", model))
    return pipeline.fit(table.features.take(train), table.y[train])
