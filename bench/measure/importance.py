"""Permutation importance of the user's own columns. docs/diagnostics.md has the method."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, sqrt

import numpy as np
import pandas as pd

from bench.measure.matrices import weights_of
from bench.measure.raw_rows import MAX_CELLS, MAX_ROWS
from bench.metrics import METRICS, Array, Outcome
from bench.metrics.variance import dof_of, variance_of
from bench.records.schema import ColumnImportance, Permuted
from bench.splits import Rows

AUTO_PERMUTATIONS = 5
FIRST_ROWS = 50  # fewer could show next to nothing
# Of more than so many columns, all but a few may be left out to give the others enough rows.
MANY_COLUMNS, FEW_COLUMNS, ENOUGH_ROWS = 50, 5, 400
MARGIN = 0.9  # of the time left, since a round that does not end is wasted
SCREENED_CLASSES = 20


@dataclass(frozen=True)
class Permuting:
    metric: str
    permutations: int | None  # None for as many as `seconds` buys
    seconds: float
    # Of those seconds, within which it may use a row again. Another fold's rows tell more.
    repeat_share: float = 1


@dataclass
class Permuter:
    """Gives each of a sequence of rows another row's value, for one column at a time.

    It goes in growing rounds, so that every column has had the same rows when the time is up.
    """

    answer: Callable[[pd.DataFrame], Array]  # predictions or y_score, as the metric needs
    frame: pd.DataFrame
    features: Mapping[str, Sequence[str]]  # of each column
    outcome: Outcome  # of the frame's rows as they are
    wanted: Permuting
    row_s: float  # about what one row's answer costs
    now: Callable[[], float]

    def __post_init__(self) -> None:
        self._ends_at, self._metric = self.now() + self.wanted.seconds, METRICS[self.wanted.metric]
        rng, rows, count = np.random.default_rng(0), len(self.frame), self.wanted.permutations
        orders = np.array([rng.permutation(rows) for _ in range(count or AUTO_PERMUTATIONS)])
        # Each row takes the value of the next, so none keeps its own.
        self._takers, self._givers = orders.ravel(), np.roll(orders, -1, axis=1).ravel()
        self._total = orders.size if count else min(orders.size, MAX_ROWS)

    def run(self) -> Permuted:
        found, rows = Permuted(), len(self.frame)
        answers: dict[str, list[Array]] = {name: [] for name in self._columns()}
        done, step = 0, min(FIRST_ROWS, rows)
        # A round of a few rows is worth its fixed cost only if it ends a permutation.
        while rows > 1 and step >= min(FIRST_ROWS, rows - done % rows, self._total - done) > 0:
            began = self.now()
            new = self._round(list(answers), slice(done, done + step))
            if not new or (done and len(new) < len(answers)):
                break
            answers = {name: [*answers[name], answer] for name, answer in new.items()}
            done += step
            found = self._estimate(answers, done)
            self.row_s = max(self.now() - began, 1e-9) / step / len(answers)
            step = self._next_step(done, self.row_s * len(answers))
        return found

    def _next_step(self, done: int, row_s: float) -> int:
        rows, left_s = len(self.frame), self._ends_at - self.now()
        repeating_s = left_s - (1 - self.wanted.repeat_share) * self.wanted.seconds
        affordable = max(min(MARGIN * left_s / row_s, rows - done), MARGIN * repeating_s / row_s)
        # A round has a fixed cost, so a few rows get several permutations in one.
        return int(min(affordable, max(rows, ENOUGH_ROWS), self._total - done))

    def _columns(self) -> list[str]:
        """As many as there is time for: those that the predictions follow most closely first."""
        rows = min(ENOUGH_ROWS, self._total)
        count = max(FEW_COLUMNS, int(self.wanted.seconds / max(self.row_s, 1e-9) / rows))
        count = count if len(self.features) > MANY_COLUMNS else MANY_COLUMNS
        closeness = _closeness(self.frame, self.outcome)
        by_column = {
            name: max(closeness.get(feature, inf) for feature in features)
            for name, features in self.features.items()
        }
        return sorted(by_column, key=lambda name: -by_column[name])[:count]

    def _round(self, columns: list[str], part: slice) -> dict[str, Array]:
        """The answers for each of the first columns that there is time for."""
        takers, givers = self._takers[part], self._givers[part]
        answers: dict[str, Array] = {}
        column_s = max(self.row_s, 1e-9) * len(takers)
        most = max(MAX_CELLS // (len(takers) * self.frame.shape[1]), 1)
        # Several go in one call, which has a fixed cost; the first are few, as a trial of the pace.
        share = 0.25 if part.start == 0 else 1
        while columns and (affordable := (self._ends_at - self.now()) / column_s) >= 1:
            began, count = self.now(), max(int(min(share * affordable, most)), 1)
            together, columns = columns[:count], columns[count:]
            answered = self.answer(self._stacked(together, takers, givers))
            answers |= zip(together, np.split(answered, len(together)), strict=True)
            column_s, share = max(self.now() - began, 1e-9) / len(together), 1
        return answers

    def _stacked(self, columns: list[str], takers: Rows, givers: Rows) -> pd.DataFrame:
        """The rows once for each column, with that column's values changed."""
        rows = np.tile(takers, (len(columns), 1))
        stacked = self.frame.take(rows.ravel()).reset_index(drop=True)
        for place, column in enumerate(columns):
            rows[place] = givers
            for name in self.features[column]:
                stacked[name] = self.frame[name].take(rows.ravel()).reset_index(drop=True)
            rows[place] = takers
        return stacked

    def _estimate(self, answers: Mapping[str, list[Array]], done: int) -> Permuted:
        metric, takers, givers = self._metric, self._takers[:done], self._givers[:done]
        before, used = rows_of(self.outcome, takers), np.unique(takers)
        if (score := metric.value(before)) is None:
            return Permuted()
        own, distinct = metric.influences(before), rows_of(self.outcome, used)
        # No change in a few rows does not show that there is none, so allow for one row's worth.
        floor = 1 / max(metric.effective_rows(distinct), 1) ** 2 if metric.effective_rows else 0

        def importance(name: str) -> ColumnImportance | None:
            after = replace(before, **{metric.needs: np.concatenate(answers[name])})  # type: ignore[arg-type]
            if (permuted := metric.value(after)) is None:
                return None
            change = own - metric.influences(after)
            taking, giving = (
                np.bincount(rows, change, len(self.frame))[used] for rows in (takers, givers)
            )
            # A row counts as a taker and as a giver, which counts each change's own noise twice.
            both = variance_of(taking + giving, distinct) - change @ change
            stderr = sqrt(max(both, variance_of(taking, distinct)) + floor)
            loss = float(metric.sign * (score - permuted))
            is_finite = np.isfinite([loss, stderr]).all()
            return ColumnImportance(name, loss, stderr) if is_finite else None

        return Permuted(
            columns=tuple(filter(None, map(importance, answers))),
            rows=len(used),
            permutations=done / len(used),
            dof=min(dof_of(distinct), len(used) - 1),
        )


def rows_of(outcome: Outcome, rows: Rows) -> Outcome:
    clusters = outcome.clusters
    return replace(
        outcome,
        truth=outcome.truth[rows],
        predicted=outcome.predicted[rows],
        y_score=None if outcome.y_score is None else outcome.y_score[rows],
        weights=weights_of(outcome.weights, rows),
        clusters=None if clusters is None else np.unique(clusters[rows], return_inverse=True)[1],
    )


def _closeness(frame: pd.DataFrame, outcome: Outcome) -> dict[str, float]:
    """Of each number to the predictions, by correlation. The true values play no part."""
    numbers, predicted = frame.select_dtypes("number"), outcome.predicted[:, None]
    if outcome.classes:
        commonest = np.argsort(-np.bincount(outcome.predicted))[:SCREENED_CLASSES]
        predicted = predicted == commonest
    x, y = (_standardised(np.asarray(each, np.float64)) for each in (numbers, predicted))
    return dict(zip(numbers.columns, np.abs(x.T @ y).max(axis=1), strict=True))


def _standardised(values: Array) -> Array:
    """With 0 for a missing value, and for a constant column."""
    return np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))
