"""Refitting a configuration into one scikit-learn Pipeline, from typed rows to predictions."""

import dataclasses
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from bench.dataset.folds import split_rows
from bench.measure.matrices import Matrices, weights_of
from bench.measure.predictor import Predictor
from bench.measure.trial import ModelSetup, Trial
from bench.preprocess.pipeline import build_pipeline, training_rows
from bench.records.schema import Config, DatasetInfo, Fold
from bench.runner.datasets import Dataset
from bench.runner.platform import Platform


class EngineModel(BaseEstimator):
    """A model as a run fits it, as a pipeline's last step. Classes are the data set's codes."""

    def __init__(
        self,
        config: Config,
        threshold: float | None,
        setup: ModelSetup,
        info: DatasetInfo,
        seed: int,
        threads: int,
    ) -> None:
        self.config, self.threshold, self.setup, self.info = config, threshold, setup, info
        self.seed, self.threads = seed, threads

    def fit(self, x: Any, y: NDArray[Any], weights: NDArray[np.float64] | None = None) -> Self:
        data = dataclasses.replace(Matrices.of(x, x[:1], y, self.info.classes), weights=weights)
        config = replace(self.config, pca=None)  # an earlier step has done that
        trial = Trial(data, config, self.seed, self.setup, self.threads)
        estimator = trial.estimator()
        trial.fitter(estimator)(*trial.move(trial.x_train, trial.target.values)[0])
        self.predictor_ = Predictor(trial, estimator, self.info.positive, self.threshold)
        return self

    def predict(self, x: Any) -> NDArray[Any]:
        return self.predictor_.predict(self.predictor_.trial.adapted(x))


def refit(
    dataset: Dataset,
    config: Config,
    setup: ModelSetup,
    holdout: int | None,
    platform: Platform,
    threshold: float | None = None,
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
    model = EngineModel(config, threshold, setup, table.info, seed, platform.machine.cores)
    pipeline.steps.append(("model", model))
    weights = weights_of(table.weights, train)
    return pipeline.fit(table.features.take(train), table.y[train], model__weights=weights)
