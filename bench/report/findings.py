"""One data set's statistics, with the labels and cells that every section needs."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from bench.records.run import Run
from bench.records.schema import DatasetKey
from bench.report import wording
from bench.report.values import Value
from bench.stats.analysis import Analysis
from bench.stats.choice import Question
from bench.stats.summary import Result, by_model, varied_fields


class Findings(Analysis):
    def __init__(self, run: Run, dataset: DatasetKey, question: Question) -> None:
        super().__init__(run, dataset, question)
        self.metric_name = wording.metric_name(self.metric)
        self.metric_title = wording.metric_title(self.metric)
        self._varied = varied_fields(result.config for result in self.results)

    def label(self, result: Result, *, sized: bool = True, threads: bool = False) -> str:
        """A name that tells the configuration from every other of this data set."""
        config, shows_rows = result.config, sized and len(self.sizes) > 1
        if self.experiment.select.race:
            shows_rows &= config.rows < self.info.rows
            params = {name: config.params[name] for name in self._telling_params[config.key[:2]]}
            config = replace(config, params=params)
        varied = [*self._varied.get(config.model, []), *(["threads"] if threads else [])]
        return wording.label(config, varied, rows=shows_rows)

    @cached_property
    def _telling_params(self) -> dict[tuple[str, str], list[str]]:
        """For each model and its settings, the first few that tell it from the model's others."""
        telling = {}
        for same in by_model(self.results).values():
            settings = {r.config.key[:2]: r.config.params for r in same}
            for key, params in settings.items():
                names, alike = [], [other for other in settings.values() if other is not params]
                for name, value in params.items():
                    rest = [other for other in alike if other.get(name, ...) == value]
                    names += [name] if len(rest) < len(alike) else []
                    alike = rest
                telling[key] = names
        return telling

    def score(self, result: Result, metric: str = "") -> Value:
        return Value("score", result.mean(metric or self.metric), metric or self.metric)

    def spread(self, result: Result, *, train: bool = False) -> Value:
        """The mean score and, given several splits, their standard deviation."""
        mean = result.mean(self.metric, train=train)
        if len(result.scores(self.metric, train=train)) < 2:
            return Value("score", mean, self.metric)
        return Value("spread", (mean, result.deviation(self.metric, train=train)), self.metric)

    def bounds(self, result: Result) -> Value:
        return Value("interval", self.interval(result), self.metric)


def findings_of(run: Run, question: Question) -> list[Findings]:
    return [Findings(run, dataset, question) for dataset in run.datasets]


def short_labels(results: Sequence[Result], *, pca: bool = True) -> list[str]:
    """Names for a legend: each model with only what tells it from the others in `results`."""
    families, varied, labels = by_model(results), varied_fields(r.config for r in results), []
    for result in results:
        config, kin = result.config, [r.config for r in families[result.config.model]]
        params = {
            name: value
            for name, value in config.params.items()
            if any(other.params.get(name, ...) != value for other in kin)
        }
        size = config.pca if pca and any(other.pca != config.pca for other in kin) else None
        labels.append(wording.label(replace(config, params=params, pca=size), varied[config.model]))
    return labels
