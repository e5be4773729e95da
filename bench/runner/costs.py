"""How long a case will take. These estimates order and plan the work; no report shows them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from backends.model_spec import THREADED_ROWS, Model
from bench.records.schema import Case, Config
from bench.runner.datasets import Dataset
from bench.runner.platform import Platform
from bench.runner.warm_starts import warm_start_paths
from bench.stats.summary import grouped

# What a case costs the harness, however trivial its model.
MIN_COST_S = 0.002
# Part of a fit is the same at any size, so its time grows more slowly than the model's formula: by
# this power of the rows.
SLOWER_GROWTH = -0.25
THREAD_GAIN = 0.6  # a power of the number of cores


class Costs:
    def __init__(
        self, model: Callable[[str, str], Model], platform: Platform, workers: int
    ) -> None:
        self._model, self._platform, self.workers = model, platform, workers
        self._last: dict[Hashable, tuple[Config, float]] = {}  # and its seconds
        self._estimated: dict[Hashable, float] = defaultdict(float)  # totals for each model
        self._measured: dict[Hashable, float] = defaultdict(float)

    def estimate(self, dataset: Dataset, config: Config) -> float:
        """By the model's formula alone, and so the same in every run."""
        shape = dataset.shape(config.rows, config.pca)
        model = self._model(config.model, config.engine)
        return MIN_COST_S + model.estimated_cost(config.params, shape)

    def seconds(self, dataset: Dataset, config: Config) -> float:
        """From this configuration's last case or, failing that, from its model's other cases."""
        estimate = self.estimate(dataset, config)
        if last := self._last.get((dataset, config.unsized)):
            earlier, seconds = last
            seconds *= estimate / self.estimate(dataset, earlier)
            gains = self.is_threaded(dataset, config) - self.is_threaded(dataset, earlier)
            seconds /= self._platform.machine.cores ** (THREAD_GAIN * gains)
            return seconds * (config.rows / earlier.rows) ** SLOWER_GROWTH
        key = dataset, config.model
        return estimate * (self._measured[key] or 1) / (self._estimated[key] or 1)

    def wall_seconds(self, dataset: Dataset, configs: Iterable[Config]) -> float:
        """Of all these on one fold, sharing what they can and side by side where they may."""
        alone, beside = [0.0], [0.0]
        for (name, engine), same in grouped(configs, lambda c: (c.model, c.engine)).items():
            model, task = self._model(name, engine), dataset.table.info.task
            for path in warm_start_paths(same if model.suits(task) else [], model, task):
                last = path[-1][0]
                (alone if self.is_threaded(dataset, last) else beside).append(
                    self.seconds(dataset, last)
                )
        return sum(alone) + max(*beside, sum(beside) / self.workers)

    def is_threaded(self, dataset: Dataset, config: Config) -> bool:
        model = self._model(config.model, config.engine)
        shape = dataset.shape(config.rows, config.pca)
        always = self._platform.allowed_engines(model)[0].threads_every_model
        return (always and shape.rows >= THREADED_ROWS) or model.uses_threads(shape)

    def observe(self, dataset: Dataset, case: Case) -> None:
        if case.status != "ok" or case.fold.phase != "search":
            return
        # Scoring by y_score is a second prediction.
        predictions = 2 if "roc_auc" in case.scores else 1
        measured = MIN_COST_S + case.fit_s[0] + predictions * case.predict_s[0] + case.threshold_s
        self._last[dataset, case.config.unsized] = case.config, measured
        self._estimated[dataset, case.config.model] += self.estimate(dataset, case.config)
        self._measured[dataset, case.config.model] += measured
