"""The statistics of one data set of a run, each worked out once."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import median

from bench.metrics import METRICS
from bench.records.run import Run
from bench.records.schema import Case, DatasetInfo, DatasetKey
from bench.stats import summary
from bench.stats.choice import Choice, Question, choose
from bench.stats.summary import Ranking, Result, by_model, grouped
from bench.stats.uncertainty import interval
from bench.suite.schema import Experiment


@dataclass(frozen=True)
class Analysis:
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

    @cached_property
    def headline_metrics(self) -> list[str]:
        return [name for name, m in METRICS.items() if m.headline and m.task == self.info.task]

    @cached_property
    def searched(self) -> list[Result]:
        return summary.first_search(self.run, self.dataset)

    @cached_property
    def results(self) -> list[Result]:
        return summary.last_stages(self.searched)

    @cached_property
    def ordered(self) -> list[Result]:
        """The ok results, best first, whatever their rows and cost."""
        return self.ranking.order(self.results)

    @cached_property
    def first_stage(self) -> dict[str, list[Result]]:
        """Each model's results, best mean first, on the splits and rows that they share."""
        ranked = Ranking(self.metric).order(r for r in self.searched if r.stage == 0)
        return {
            model: grouped(results, lambda r: r.config.rows)[max(r.config.rows for r in results)]
            for model, results in by_model(r for r in ranked if not r.is_baseline).items()
        }

    @cached_property
    def families(self) -> dict[str, list[Result]]:
        """Each model's ranked results, best first, without the baseline."""
        return by_model(r for r in self.choice.ranked if not r.is_baseline) if self.choice else {}

    @cached_property
    def finalists(self) -> list[Result]:
        """Each model's best, or as many of its last stage as the suite asks for; best first."""
        count, families = self.experiment.select.finalists or 1, self.families.values()
        return self.ranking.order(r for f in families for r in f[:count] if r.stage == f[0].stage)

    @cached_property
    def sizes(self) -> list[int]:
        """The row counts; several make a scaling sweep."""
        return sorted({result.config.rows for result in self.results})

    @cached_property
    def diagnosed(self) -> dict[Result, Case]:
        """The top models, best first, each with its diagnostics."""
        cases = summary.diagnostics(self.run, self.dataset)
        return {r: cases[r.config.key] for r in self.ordered if r.config.key in cases}

    @cached_property
    def winners(self) -> dict[int, Result]:
        """The winner of each hold-out's search, by its seed."""
        seeds = (seed for seed in self.experiment.holdout_seeds if seed is not None)
        return {seed: w for seed in seeds if (w := summary.winner(self.run, self.dataset, seed))}

    @cached_property
    def finals(self) -> dict[int | None, Result]:
        """Each of those winners on its hold-out, once that has been scored."""
        return {
            seed: result
            for seed, winner in self.winners.items()
            for result in summary.phase_results(self.run, self.dataset, "final", seed)
            if result.config.key == winner.config.key and result.status == "ok"
        }

    @property
    def all_finals(self) -> Result:
        """The cases of every hold-out, for their mean and deviation."""
        return Result(tuple(case for final in self.finals.values() for case in final.cases))

    def interval(self, result: Result) -> tuple[float, float] | None:
        if result not in self._intervals:
            self._intervals[result] = interval(self.run, result, self.metric)
        return self._intervals[result]

    def splits_won(self, result: Result) -> int:
        """The number of splits on which no finalist scores better."""
        metric, sign = self.metric, self.ranking.sign
        rivals = (case for r in self.finalists for case in r.cases if metric in case.scores)
        folds = grouped(rivals, lambda case: case.fold)
        return sum(
            all(sign * (case.scores[metric] - c.scores[metric]) >= 0 for c in folds[case.fold])
            for case in result.cases
            if metric in case.scores
        )

    def throughput(self, result: Result) -> float | None:
        """The median number of test rows predicted in a second."""
        test_rows = {(p.fold, p.rows): p.test_rows for p in self.run.prepared(self.dataset)}
        rates = [
            test_rows[case.fold, case.config.rows] / sample
            for case in result.cases
            for sample in case.predict_s
            if sample > 0 and (case.fold, case.config.rows) in test_rows
        ]
        return median(rates) if rates else None
