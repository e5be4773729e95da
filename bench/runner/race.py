"""A race: every configuration on a sample, then the better ones on more rows and more splits.

Only scores decide who stays, so a race that has time enough is exactly repeatable.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import ceil, log, sqrt

import numpy as np
from msgspec.structs import replace

from backends.models import BASELINE
from bench.dataset.folds import check_folds, search_folds, split_rows
from bench.dataset.table import sample
from bench.errors import InputError
from bench.records.run import Run
from bench.records.schema import Config
from bench.runner.costs import SLOWER_GROWTH, Costs, Workload
from bench.runner.datasets import Dataset
from bench.runner.stage import Stage
from bench.stats import summary
from bench.stats.racing import is_behind, near_leader, race_ranking, survivors
from bench.stats.summary import Result

# The first round has about this many cells, so that the slowest family takes under a second.
FIRST_CELLS = 200_000
FIRST_ROWS = 400, 1_500
FIRST_ROWS_A_CLASS = 10
FIRST_RARE_ROWS = 20  # outside the commonest class
MIN_GROWTH, MAX_GROWTH = 1.4, 25  # of the rows, from one round to the next
# Where the splits were chosen for the data: more test rows than this seldom change the order.
ENOUGH_RACED_ROWS = 6_000
# Shares of the time left: for the first round, for one on some of the rows, and for any other.
FIRST_SHARE, MIDDLE_SHARE, LAST_SHARE = 0.7, 0.4, 0.9
TRIVIAL_S = 0.02
DIAGNOSTICS_SHARE = 0.08  # the most that is kept back to fit the winner for them
# A last checkpoint this many times the one before waits until that one has been scored.
LONG_STEP = 2
# A model that is this much cheaper than the winner is scored on all its splits too.
CHEAP_SHARE = 0.1
# For the time left: the share of a round's work that goes on to the next split, and to more rows.
USUAL_SHARE, USUAL_GROWING_SHARE = 0.55, 0.6


@dataclass
class Race:
    dataset: Dataset
    run: Run
    holdout: int | None
    costs: Costs
    left_s: Callable[[], float]

    def __post_init__(self) -> None:
        dataset = self.dataset
        self._ranking = summary.ranking(self.run, dataset.key)
        self._folds = search_folds(dataset.experiment, self.holdout, 0)
        self._all_rows = dataset.table.info.rows
        self._diagnostics_limit_s = DIAGNOSTICS_SHARE * self.left_s()
        favoured = [grid for grid in dataset.grids if grid.favoured]
        self._favoured = {c.unsized for c in dataset.configs(0, favoured or None)}

    def stages(self) -> Iterator[Stage]:
        rows, splits = first_rows(self.dataset), 1
        every = sorted(self.dataset.configs(rows), key=self._urgency)
        long_paths = self._long_paths(every)
        held_back = {path[-1].key for path in long_paths}
        entrants = [config for config in every if config.key not in held_back]
        favoured = [c for c in every if self._is_favoured(c)]
        later = self._later_s(favoured, rows, splits) / self._seconds(entrants)
        later *= (self._all_rows / rows) ** SLOWER_GROWTH  # nothing has been measured yet
        cases = product(entrants, self._folds[:1])
        yield Stage.of(cases, later=later, in_order=True, share=FIRST_SHARE)
        baseline = [config for config in entrants if config.model == BASELINE]
        self._ranking = race_ranking(self._standing(entrants, splits), self._ranking)
        first = standing = self._standing(entrants, splits)
        longer = {path[-2].key: path[-1] for path in long_paths if self._may_gain(path[-3:-1])}
        if longer and rows == self._all_rows:
            added = self._affordable([standing[0].config, *longer.values()], splits)
            later = self._later_s(favoured, rows, splits) / (self._seconds(added) or 1)
            cut = [(config, self._folds[0]) for config in longer.values() if config not in added]
            yield Stage.of(
                product(added, self._folds[:1]), later=later, share=MIDDLE_SHARE, cut=cut
            )
            standing, longer = self._standing([*entrants, *longer.values()], splits), {}
        while standing and not self._is_over(rows, splits):
            grows = rows < self._all_rows
            kept = survivors(self.run, standing, self._ranking, self._is_favoured, grows=grows)
            # Its time decides whether the round is run.
            anchor = kept[0].config
            if grows:
                near = (result.config for result in near_leader(kept, self._ranking))
                anchor = min(near, key=lambda c: self._seconds([c], self._all_rows))
                rows = self._next_rows(anchor)
            splits += not grows
            others = [r.config for r in kept[1:]]
            others += [longer[r.config.key] for r in kept if r.config.key in longer]
            others.sort(key=lambda c: self._seconds([c], rows))
            listed = (replace(c, rows=rows) for c in (anchor, kept[0].config, *others))
            wanted = list({config.key: config for config in listed}.values())
            going, fold = self._affordable(wanted, splits), self._folds[splits - 1]
            staying = {config.key for config in going}
            beside = [replace(config, rows=rows) for config in baseline if going]
            yield Stage.of(
                product([*going, *beside], [fold]),
                later=self._later_s(going, rows, splits, first) / (self._seconds(going) or 1),
                in_order=True,
                cut=[(config, fold) for config in wanted if config.key not in staying],
            )
            if not (ahead := self._standing(going, splits)):
                break
            standing = ahead
        if standing:
            folds = [case.fold for case in standing[0].cases]
            yield Stage.of(product(self._cheap_rivals(first, standing[0].config), folds))
            if self.dataset.experiment.table_of:
                yield from self._catch_up(first, standing[0])

    def _catch_up(self, first: Sequence[Result], winner: Result) -> Iterator[Stage]:
        """Each model's best, on the winner's rows and splits or as many as there is time for.

        Over many tables the models are ranked, which takes a round that all of them ran.
        """
        bests = [same[0].config for same in summary.by_model(first).values()]
        rows, least = winner.config.rows, first[0].config.rows
        for splits, fold in enumerate(self._folds[: len(winner.cases)], 1):
            while True:
                sized = [replace(config, rows=rows) for config in bests]
                unpaid = [config for config in sized if not self._is_done(config, splits)]
                if self._seconds(unpaid) <= max(LAST_SHARE * self.left_s(), 0):
                    break
                if splits > 1 or (rows := rows // 2) < MIN_GROWTH * least:
                    return
            yield Stage.of(product(sized, [fold]))

    def _long_paths(self, configs: Sequence[Config]) -> list[list[Config]]:
        """The warm-start paths whose last checkpoint takes most of their time."""
        paths = summary.grouped(configs, lambda c: self.costs.place(self.dataset, c)[0]).values()
        sized = ({self.costs.place(self.dataset, c)[1]: c for c in path} for path in paths)
        return [
            [path[size] for size in sizes]
            for path in sized
            if len(sizes := sorted(path)) > 2 and sizes[-1] >= LONG_STEP * sizes[-2]
        ]

    def _may_gain(self, checkpoints: Sequence[Config]) -> bool:
        """Whether the later of two is not seen to be worse, so that more rounds may be better."""
        found = [self._standing([config], 1) for config in checkpoints]
        return all(found) and not is_behind(self.run, found[1][0], found[0][0], self._ranking)

    def _is_favoured(self, config: Config) -> bool:
        return config.unsized in self._favoured

    def _urgency(self, config: Config) -> tuple[bool, float]:
        """If time is short: those that take next to none, then the favoured, then the rest."""
        estimate = self.costs.estimate(self.dataset, config)
        return not (estimate < TRIVIAL_S or self._is_favoured(config)), estimate

    def _standing(self, configs: Sequence[Config], splits: int) -> list[Result]:
        """Best first, on the first splits alone: an earlier attempt may have run more."""
        key, folds = self.dataset.key, self._folds[:splits]
        found = ([self.run.case(key, config, fold) for fold in folds] for config in configs)
        results = (Result([case for case in cases if case]) for cases in found if all(cases))
        ok = [result for result in results if result.status == "ok" and not result.is_baseline]
        # A split with one class has no ROC AUC, for any of them.
        return self._ranking.order(ok) or ok

    def _is_over(self, rows: int, splits: int) -> bool:
        return rows == self._all_rows and splits >= self._splits_wanted()

    def _splits_wanted(self) -> int:
        if not self.dataset.has_chosen_folds:
            return len(self._folds)
        overlap = self.dataset.experiment.splitter().overlap or 1
        a_split = self._all_rows * overlap / (1 + overlap)
        return min(len(self._folds), ceil(ENOUGH_RACED_ROWS / a_split - 1e-9))

    def _next_rows(self, anchor: Config) -> int:
        """The next step towards all the rows, or as much of it as there is time for."""
        rows = next_rows(anchor.rows, self._all_rows)
        while rows / 2 > MIN_GROWTH * anchor.rows and not self._affordable(
            [replace(anchor, rows=rows)], 1
        ):
            rows //= 2
        return rows

    def _affordable(self, configs: Sequence[Config], splits: int) -> list[Config]:
        """None unless the first fits. Time is kept back for its diagnostics and other splits."""
        first_s, checks = self._seconds(configs[:1]), len(check_folds(self.dataset.experiment))
        if self._is_done(configs[0], splits):
            first_s = 0
        left_s = self.left_s() - min(checks, 1) * first_s
        if self.dataset.experiment.diagnostics and first_s < self._diagnostics_limit_s:
            left_s -= first_s
        if first_s > max(LAST_SHARE * left_s, 0):
            return []
        left_s *= LAST_SHARE if configs[0].rows == self._all_rows else MIDDLE_SHARE
        first, *rest = configs
        work = Workload(self.costs, self.dataset, [] if self._is_done(first, splits) else [first])
        return [first, *(c for c in rest if self._is_done(c, splits) or work.add(c, left_s))]

    def _is_done(self, config: Config, splits: int) -> bool:
        case = self.run.case(self.dataset.key, config, self._folds[splits - 1])
        return case is not None and case.status == "ok"

    def _seconds(self, configs: Sequence[Config], rows: int | None = None) -> float:
        sized = [replace(config, rows=rows or config.rows) for config in configs]
        return Workload(self.costs, self.dataset, sized).seconds

    def _later_s(
        self, configs: Sequence[Config], rows: int, splits: int, first: Sequence[Result] = ()
    ) -> float:
        """The rounds to come if the usual share stays in each, and the fits that follow them."""
        if not configs:
            return 0
        total_s, share = 0.0, 1.0
        while not self._is_over(rows, splits):
            is_full = rows == self._all_rows
            splits, rows = splits + is_full, next_rows(rows, self._all_rows)
            share = max(share * (USUAL_SHARE if is_full else USUAL_GROWING_SHARE), 1 / len(configs))
            total_s += share * self._seconds(configs, rows)
        cheap = list(self._cheap_rivals(first, replace(configs[0], rows=rows)))
        total_s += splits * self._seconds(cheap)
        experiment = self.dataset.experiment
        refits = experiment.diagnostics + len(check_folds(experiment))
        return total_s + refits * self._seconds(configs, rows) / sqrt(len(configs))

    def _cheap_rivals(self, first: Sequence[Result], winner: Config) -> Iterator[Config]:
        """Those that nothing cheaper beat in the first round: the cheap end of the frontier."""
        limit = CHEAP_SHARE * self.costs.estimate(self.dataset, winner)
        for result in first:
            config = replace(result.config, rows=winner.rows)
            if (estimate := self.costs.estimate(self.dataset, config)) < limit:
                limit = estimate / 2
                yield config


def first_rows(dataset: Dataset) -> int:
    info, experiment = dataset.table.info, dataset.experiment
    if experiment.select.holdout:
        return info.rows  # a sample has a hold-out of its own, so it would show the real one's rows
    rows = int(np.clip(FIRST_CELLS // dataset.shape(info.rows).columns, *FIRST_ROWS))
    if info.classes:
        rare_share = 1 - max(info.class_counts) / info.rows
        rows = max(rows, FIRST_ROWS_A_CLASS * len(info.classes), ceil(FIRST_RARE_ROWS / rare_share))
    while MIN_GROWTH * rows < info.rows:
        first = search_folds(experiment, experiment.holdout_seeds[0], 0)[0]
        with suppress(InputError):  # a sample may have too few groups, times or classes
            split_rows(sample(dataset.table, rows), experiment, first)
            return rows
        rows *= 4
    return info.rows


def next_rows(rows: int, all_rows: int) -> int:
    """The next of the fewest equal steps."""
    steps = ceil(log(all_rows / rows, MAX_GROWTH))
    return all_rows if steps <= 1 else int(float(f"{rows * (all_rows / rows) ** (1 / steps):.2g}"))
