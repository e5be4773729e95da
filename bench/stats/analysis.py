"""The statistics of one data set of a run, each worked out once."""

from functools import cached_property
from math import hypot
from statistics import median

from bench.metrics import METRICS
from bench.records.run import Run
from bench.records.schema import Case, DatasetKey
from bench.stats import summary
from bench.stats.baseline import AgainstBaseline, against_baseline
from bench.stats.choice import NEGLIGIBLE, Question, choose
from bench.stats.selection import Expected, expected_score
from bench.stats.summary import Ranking, Result, by_model, grouped
from bench.stats.threads import ThreadSweep, thread_sweeps
from bench.stats.uncertainty import interval

CHECK_PHASES = ("by_group", "by_time")


class Analysis:
    """What every medium needs is worked out at once, and the rest when it is first asked for."""

    def __init__(self, run: Run, dataset: DatasetKey, question: Question) -> None:
        self.run, self.dataset, self.question = run, dataset, question
        self.info, self.experiment = run.datasets[dataset], run.experiment(dataset)
        self.choice = choice = choose(run, dataset, question)
        self.ranking = choice.ranking if choice else summary.ranking(run, dataset)
        self.metric, task = self.ranking.metric, self.info.task
        self.headline_metrics = [m.name for m in METRICS.values() if m.headline and m.task == task]
        self.searched = summary.first_search(run, dataset)
        self.results = summary.last_stages(self.searched)
        self.other_thread_counts = summary.other_thread_counts(run, dataset)
        # The ok results, best first, whatever their rows and cost.
        self.ordered = self.ranking.order(self.results)
        # Those that ran, but on whose test rows the metric is undefined.
        self.unscored = [r for r in self.results if r.status == "ok" and not r.scores(self.metric)]
        # The row counts; several make a scaling sweep.
        self.sizes = sorted({result.config.rows for result in self.results})
        # Each model's ranked results, best first, without the baseline.
        self.families = by_model(r for r in choice.ranked if not r.is_baseline) if choice else {}
        self._intervals: dict[Result, tuple[float, float] | None] = {}

    @cached_property
    def finalists(self) -> list[Result]:
        """Each model's best, or as many of its last stage as the suite asks for; best first."""
        count, families = self.experiment.select.finalists or 1, self.families.values()
        return self.ranking.order(r for f in families for r in f[:count] if r.reach == f[0].reach)

    @cached_property
    def on_fewer_rows(self) -> list[Result]:
        """The best of each model that a race left behind on a sample."""
        if not self.experiment.select.race:
            return []
        top = max((r.config.rows for r in self.ordered if not r.is_baseline), default=0)
        by_rows = sorted(self.ordered, key=lambda r: -r.config.rows)
        firsts = (same[0] for same in by_model(by_rows).values())
        return [r for r in firsts if r.config.rows < top and not r.is_baseline]

    @cached_property
    def expected(self) -> Expected | None:
        """The best's score on new rows, where it was picked on the rows that score it."""
        if not self.choice or self.experiment.select.holdout or self.tried < 2:
            return None
        rivals = [r for r in self.choice.ranked if not r.is_baseline and r is not self.choice.best]
        return expected_score(self.run, self.choice.best, rivals, self.metric)

    @cached_property
    def tried(self) -> int:
        """How many configurations finished, at any number of rows."""
        return len({r.config.unsized for r in self.ordered if not r.is_baseline})

    @cached_property
    def other_splits(self) -> dict[str, Result]:
        """The best on each other kind of split that it was scored on, by phase."""
        if not self.choice:
            return {}
        key = self.choice.best.config.key
        cases = (c for c in self.run.cases(self.dataset) if c.config.key == key)
        checks = (c for c in cases if c.fold.phase in CHECK_PHASES and self.metric in c.scores)
        by_phase = grouped(checks, lambda case: str(case.fold.phase))
        return {phase: summary.results_of(same)[0] for phase, same in by_phase.items()}

    def differs_from(self, result: Result, other: Result) -> bool:
        """Whether their scores differ by enough to matter, and by more than chance."""
        low, high = sorted((result, other), key=lambda r: r.mean(self.metric) or 0)
        bottom, top = (r.mean(self.metric) or 0 for r in (low, high))
        # The halves of the two intervals that face each other, as in Newcombe's method.
        above = (self.interval(low) or (bottom, bottom))[1] - bottom
        below = top - (self.interval(high) or (top, top))[0]
        return top - bottom > max(hypot(above, below), self.ranking.in_units(NEGLIGIBLE, result))

    @cached_property
    def first_stage(self) -> dict[str, list[Result]]:
        """Each model's results, best mean first, on the splits and rows that they share."""
        ranked = Ranking(self.metric).order(r for r in self.searched if r.stage == 0)
        if self.experiment.select.race:  # only the first split, on the fewest rows, has them all
            firsts = (Result(r.cases[:1]) for r in ranked if r.config.rows == self.sizes[0])
            ranked = Ranking(self.metric).order(firsts)
        return {
            model: grouped(results, lambda r: r.config.rows)[max(r.config.rows for r in results)]
            for model, results in by_model(r for r in ranked if not r.is_baseline).items()
        }

    @cached_property
    def thread_sweeps(self) -> list[ThreadSweep]:
        """Best first."""
        if not self.other_thread_counts:
            return []
        ranked = dict.fromkeys([*self.ordered, *self.results])
        return thread_sweeps(ranked, self.other_thread_counts)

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

    @cached_property
    def final_against_baseline(self) -> AgainstBaseline | None:
        """On the first hold-out."""
        final = self.finals.get(self.experiment.holdout_seeds[0])
        return against_baseline(self.run, final, self.metric) if final else None

    @property
    def in_doubt(self) -> bool:
        """Whether the winner failed to beat the baseline, in the search and on any hold-out."""
        if not self.choice or self.choice.beats_baseline is not False:
            return False
        return not (self.final_against_baseline and self.final_against_baseline.beaten)

    @property
    def recommended(self) -> Result | None:
        """None if ties are unknown, or the winner may be no use."""
        choice = self.choice
        return choice.recommended if choice and choice.tested and not self.in_doubt else None

    @property
    def chosen(self) -> Result | None:
        """The recommended model or, where none is, the best; never the baseline."""
        result = self.recommended or (self.choice.best if self.choice else None)
        return None if result is None or result.is_baseline else result

    @property
    def all_finals(self) -> Result:
        """The cases of every hold-out, for their mean and deviation. `finals` must have some."""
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
