"""How long a case will take. These estimates order and plan the work; no report shows them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from math import inf

from backends.model_spec import THREADED_ROWS, Model
from bench.records.schema import Case, Config, Prepared
from bench.runner.datasets import Dataset
from bench.runner.platform import Platform
from bench.runner.warm_starts import place_on_path

# What a case costs the harness, however trivial its model.
MIN_COST_S = 0.002
# Part of a fit is the same at any size, so its time grows more slowly than the model's formula: by
# this power of the rows.
SLOWER_GROWTH = -0.25
THREAD_GAIN = 0.6  # a power of the number of cores
# Splitting, copying and storing a fold, as a multiple of the encoding, which alone is timed.
PREPARING_FACTOR = 2
PREPARING_GROWTH = 0.9  # a power of the rows


class Costs:
    def __init__(
        self, model: Callable[[str, str], Model], platform: Platform, workers: int
    ) -> None:
        self._model, self._platform, self.workers = model, platform, workers
        self._last: dict[Hashable, tuple[Config, float]] = {}  # and its seconds
        self._prepared: dict[Hashable, tuple[int, float]] = {}  # the last rows and seconds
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

    def preparing_seconds(self, dataset: Dataset, config: Config) -> float:
        """Of its input on one fold; nothing until one has been measured."""
        rows, seconds = self._prepared.get((dataset.key, config.input), (1, 0))
        return PREPARING_FACTOR * seconds * (config.rows / rows) ** PREPARING_GROWTH

    def place(self, dataset: Dataset, config: Config) -> tuple[Hashable, int]:
        model, task = self._model(config.model, config.engine), dataset.table.info.task
        return place_on_path(config, model, task) if model.suits(task) else (config.key, 0)

    def is_threaded(self, dataset: Dataset, config: Config) -> bool:
        """Whether it runs alone. So does one thread, if a speed-up is measured from it."""
        if config.threads:
            return dataset.threads > 1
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

    def observe_fold(self, fold: Prepared) -> None:
        seconds = sum(step.seconds for step in (fold.prepare, fold.mixtures) if step)
        self._prepared[fold.dataset, (fold.scale, fold.encoding, fold.missing)] = fold.rows, seconds


class Workload:
    """Configurations on one fold, sharing what they can and side by side where they may."""

    def __init__(self, costs: Costs, dataset: Dataset, configs: Iterable[Config] = ()) -> None:
        self._costs, self._dataset = costs, dataset
        self._jobs: dict[Hashable, float] = {}
        self._alone_s = self._beside_s = self._longest_s = self.seconds = 0.0
        for config in configs:
            self.add(config)

    def add(self, config: Config, limit_s: float = inf) -> bool:
        """Unless the whole would then take longer than that."""
        costs, dataset = self._costs, self._dataset
        path, input_ = costs.place(dataset, config)[0], (config.rows, config.input)
        own_s = max(costs.seconds(dataset, config), self._jobs.get(path, 0))
        preparing_s = costs.preparing_seconds(dataset, config)
        alone_s, beside_s, longest_s = self._alone_s, self._beside_s, self._longest_s
        if input_ not in self._jobs:  # every fit waits for it
            alone_s += preparing_s / (costs.workers if self._jobs else 1)
        if costs.is_threaded(dataset, config):
            alone_s += own_s - self._jobs.get(path, 0)
        else:
            beside_s, longest_s = beside_s + own_s - self._jobs.get(path, 0), max(longest_s, own_s)
        if (seconds := alone_s + max(longest_s, beside_s / costs.workers)) > limit_s:
            return False
        self._alone_s, self._beside_s, self._longest_s = alone_s, beside_s, longest_s
        self._jobs[path], self._jobs[input_], self.seconds = own_s, preparing_s, seconds
        return True
