"""Models over many tables: their mean ranks, wins, normalised scores and relative times."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean

import numpy as np

from bench.read.names import loosen
from bench.stats.analysis import Analysis
from bench.stats.summary import STEPS, Step, grouped
from bench.stats.tables.friedman import MIN_TABLES, critical_difference, friedman, ranks_of
from bench.stats.tables.standings import TableStandings, models_of
from bench.stats.uncertainty import ALPHA


@dataclass(frozen=True)
class Overall:
    """One model over some tables. Only one that suits them all is ranked and timed."""

    model: str
    mean_rank: float | None
    wins: int
    ties: int
    normalised: float | None
    relative_time: Mapping[Step, float]  # over that of each table's fastest; a geometric mean
    outcomes: Counter[str]

    @property
    def is_understated(self) -> bool:
        """It ranks last where it was cut, which says nothing of the model."""
        return bool(self.outcomes["cut"])


class Ranks:
    """Over every table, or those of one task."""

    def __init__(self, tables: Sequence[TableStandings], task: str = "") -> None:
        self.tables, self.task = tables, task
        suits = {
            model: [table.models[model].outcome != "unsuited" for table in tables]
            for model in (tables[0].models if tables else ())
        }
        self._names = names = [model for model, suited in suits.items() if all(suited)]
        scores = [[table.models[model].score for model in names] for table in tables]
        self.by_table = ranks_of(np.array(scores).reshape(len(tables), len(names)))
        every = [self._overall(model) for model, suited in suits.items() if any(suited)]
        # Best first.
        self.ranked = sorted((m for m in every if m.mean_rank), key=lambda m: m.mean_rank or 0)
        self.unranked = sorted((m for m in every if not m.mean_rank), key=lambda m: -m.wins)
        is_tested = len(names) > 1 and len(tables) >= MIN_TABLES
        self.p_value = friedman(self.by_table) if is_tested else None
        # None unless Friedman's test finds that the models differ.
        self.difference = None
        if self.p_value is not None and self.p_value <= ALPHA:
            self.difference = critical_difference(len(names), len(tables))

    def rank(self, table: TableStandings, model: str) -> float | None:
        if model not in self._names or table not in self.tables:
            return None
        return float(self.by_table[self.tables.index(table), self._names.index(model)])

    def beats(self, model: Overall, other: Overall) -> bool:
        if self.difference is None or other.is_understated:
            return False
        return (other.mean_rank or 0) - (model.mean_rank or np.inf) > self.difference

    def groups(self) -> Iterator[list[Overall]]:
        """The longest runs of models in which none is shown to beat another."""
        models, end = [model for model in self.ranked if not model.is_understated], 0
        for start, first in enumerate(models):
            alike = [other for other in models[start:] if not self.beats(first, other)]
            if start + len(alike) > end and len(alike) > 1:
                yield alike
            end = start + len(alike)

    def _overall(self, model: str) -> Overall:
        standings = [table.models[model] for table in self.tables]
        verdicts = Counter(standing.verdict for standing in standings)
        normalised = [s.normalised for s in standings if s.normalised is not None]
        is_ranked = model in self._names
        times = {step: list(self._time_ratios(model, step)) for step in STEPS if is_ranked}
        return Overall(
            model=model,
            mean_rank=fmean(self.by_table[:, self._names.index(model)]) if is_ranked else None,
            wins=verdicts["win"],
            ties=verdicts["tie"],
            normalised=fmean(normalised) if normalised and is_ranked else None,
            relative_time={step: geometric_mean(each) for step, each in times.items() if each},
            outcomes=Counter(standing.outcome for standing in standings),
        )

    def _time_ratios(self, model: str, step: Step) -> Iterator[float]:
        """Times meet only within a table, where they are of the same rows."""
        for table in self.tables:
            results = {name: table.models[name].result for name in self._names}
            times = {name: r.seconds[step] for name, r in results.items() if r and r.seconds[step]}
            if model in times:
                yield times[model] / min(times.values())


class ManyTables:
    """The tables that one experiment became."""

    def __init__(self, name: str, datasets: Sequence[Analysis]) -> None:
        self.name, self.run, models = name, datasets[0].run, models_of(datasets)
        self.tables = [TableStandings(found, models) for found in datasets]
        self.left_out = dict(self._left_out())  # of the ranks, and why
        counted = [table for table in self.tables if table not in self.left_out]
        self.overall = Ranks(counted)
        tasks = grouped(counted, lambda table: table.found.info.task)
        self.by_task = [Ranks(tasks[task], task) for task in sorted(tasks) if len(tasks) > 1]
        own = {e.name for e in self.run.suite.experiments if e.table_of == name}
        self.unread = {table: why for table, why in self.run.unread_tables.items() if table in own}

    def _left_out(self) -> Iterator[tuple[TableStandings, str]]:
        """The tests take each table for independent evidence."""
        first: dict[str, str] = {}
        targets = grouped(self.tables, lambda table: table.found.dataset.experiment)
        for table in self.tables:
            found, name = table.found, table.found.dataset.experiment
            is_asked = loosen(found.dataset.target) == loosen(found.experiment.targets[0])
            if not is_asked and len(targets[name]) > 1:
                yield table, "an earlier attempt's target"
            elif not table.leader:
                yield table, "no model has a result"
            elif first.setdefault(found.info.digest, name) != name:
                yield table, f"the same rows as {first[found.info.digest]}"


def many_tables(datasets: Sequence[Analysis]) -> list[ManyTables]:
    """One for each experiment of the run that was given two tables or more."""
    found = []
    for name, same in grouped(datasets, lambda each: each.experiment.table_of).items():
        if name and (len(same) > 1 or same[0].run.unread_tables):
            found.append(ManyTables(name, same))
    return found
