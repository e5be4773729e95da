"""What a run found for one problem, worked out once for all who show it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from msgspec.structs import replace

from bench.metrics import METRICS
from bench.records.run import Run
from bench.records.schema import DatasetInfo, DatasetKey
from bench.report import wording
from bench.stats import summary
from bench.stats.choice import Choice, Question, choose, interval
from bench.stats.summary import BASELINE, Ranking, Result
from bench.suite.schema import Experiment

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups, and the items within each, in the order in which they come."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_model(results: Iterable[Result]) -> dict[str, list[Result]]:
    return grouped(results, lambda result: result.config.model)


@dataclass(frozen=True)
class Findings:
    run: Run
    dataset: DatasetKey
    question: Question
    _intervals: dict[Result, tuple[float, float] | None] = field(default_factory=dict)

    @property
    def info(self) -> DatasetInfo:
        return self.run.datasets[self.dataset]

    @cached_property
    def experiment(self) -> Experiment:
        return self.run.experiment(self.dataset)

    @cached_property
    def choice(self) -> Choice | None:
        return choose(self.run, self.dataset, self.question)

    @cached_property
    def ranking(self) -> Ranking:
        return self.choice.ranking if self.choice else summary.ranking(self.run, self.dataset)

    @property
    def metric(self) -> str:
        return self.ranking.metric

    @property
    def metric_name(self) -> str:
        return wording.metric_name(self.metric)

    @cached_property
    def searched(self) -> list[Result]:
        """A result for each configuration at each stage, within the first hold-out if any."""
        holdout = summary.holdout_seeds(self.run, self.dataset)[0]
        return summary.phase_results(self.run, self.dataset, "search", holdout)

    @cached_property
    def results(self) -> list[Result]:
        """Each configuration at its last stage, whatever its status."""
        return summary.last_stages(self.searched)

    @cached_property
    def first_stage(self) -> dict[str, list[Result]]:
        """Each model's results, best mean first, on the splits and rows that they share."""
        ranked = Ranking(self.metric).order(r for r in self.searched if r.stage == 0)
        return {
            model: grouped(results, lambda r: r.config.rows)[max(r.config.rows for r in results)]
            for model, results in by_model(ranked).items()
            if model != BASELINE
        }

    @cached_property
    def families(self) -> dict[str, list[Result]]:
        """Each model's ranked results, best first, without the baseline."""
        ranked = self.choice.ranked if self.choice else []
        return by_model(r for r in ranked if r.config.model != BASELINE)

    @cached_property
    def finalists(self) -> list[Result]:
        """Each model's best, or as many of its last stage as the suite asks for; best first."""
        count = self.experiment.select.finalists or 1
        return self.ranking.order(
            result
            for family in self.families.values()
            for result in family[:count]
            if result.stage == family[0].stage
        )

    @cached_property
    def sizes(self) -> list[int]:
        """The row counts; several make a scaling sweep."""
        return sorted({result.config.rows for result in self.results})

    @cached_property
    def _several_scales(self) -> set[str]:
        families = by_model(self.results).items()
        return {model for model, same in families if len({r.config.scale for r in same}) > 1}

    def label(self, result: Result) -> str:
        """Tells the configuration from every other of this problem."""
        config = result.config
        scale, rows = config.model in self._several_scales, len(self.sizes) > 1
        return wording.label(config, scale=scale, rows=rows)

    def short_labels(self, results: Sequence[Result], *, pca: bool = True) -> list[str]:
        """For a legend: each model with only what tells it from the others in `results`."""
        families, labels = by_model(results), []
        for result in results:
            config, kin = result.config, [r.config for r in families[result.config.model]]
            params = {
                name: value
                for name, value in config.params.items()
                if any(other.params.get(name, ...) != value for other in kin)
            }
            size = config.pca if pca and any(other.pca != config.pca for other in kin) else None
            scale = any(other.scale != config.scale for other in kin)
            labels.append(wording.label(replace(config, params=params, pca=size), scale=scale))
        return labels

    def interval(self, result: Result) -> tuple[float, float] | None:
        if result not in self._intervals:
            self._intervals[result] = interval(self.run, self.dataset, result, self.metric)
        return self._intervals[result]

    def score(self, result: Result, metric: str = "", *, train: bool = False) -> str:
        metric = metric or self.metric
        return wording.score(result.mean(metric, train=train), metric)

    def spread_score(self, result: Result, *, train: bool = False) -> str:
        """The mean and, given several splits, their standard deviation."""
        mean = self.score(result, train=train)
        if len(result.scores(self.metric, train=train)) < 2:
            return mean
        return f"{mean} ± {wording.score(result.deviation(self.metric, train=train), self.metric)}"

    def final(self, holdout: int | None) -> tuple[Result, Result | None] | None:
        """One search's winner, with its result on the hold-out once that has been scored."""
        winner = summary.winner(self.run, self.dataset, holdout)
        if winner is None:
            return None
        finals = summary.phase_results(self.run, self.dataset, "final", holdout)
        scored = (r for r in finals if r.config.key == winner.config.key and r.status == "ok")
        return winner, next(scored, None)


def findings_of(run: Run, question: Question) -> list[Findings]:
    return [Findings(run, dataset, question) for dataset in run.datasets]


def sign(ranking: Ranking) -> int:
    """Turns a merit back into the metric's own direction."""
    return -1 if not METRICS[ranking.metric].higher_is_better else 1


def ran_on(result: Result) -> str:
    return f"{result.ran_on('backend').upper()}, {result.ran_on('engine')}"
