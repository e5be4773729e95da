"""Which columns are shown to matter, and the time that finding out may take."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot

from msgspec.structs import replace

from bench.records.run import Run
from bench.records.schema import ColumnImportance, Config, DatasetKey, Importances, Permuted
from bench.stats.uncertainty import ALPHA, Estimate

# Of a suite's time: for the importances, and for the figure of the chosen model's errors.
TIME_SHARE = 0.05
PANEL_S = 0.06
# The importances have this before the figure has any, since its summary can stand in for it.
FIRST_S = 0.03
# A run's wall time ends before its report, which takes at least this.
MIN_REPORT_S = 0.5


@dataclass(frozen=True)
class Importance:
    column: str
    loss: float  # how much worse the score is, in the metric's units
    interval: tuple[float, float] | None

    @property
    def matters(self) -> bool:
        return self.interval is not None and self.interval[0] > 0


def permuted_splits(run: Run, dataset: DatasetKey, config: Config) -> list[Importances]:
    """The first split's record, then each other that has its columns and its `permutations`."""
    records = run.importances.get(dataset, {}).get(config.key, {})
    if not (first := records.get(0)):
        return []
    wanted = first.asked, _by_name(first).keys()
    return [each for each in records.values() if (each.asked, _by_name(each).keys()) == wanted]


def pooled(splits: Sequence[Importances]) -> Importances:
    """As one record: means by rows, over folds whose test rows differ."""
    rows = sum(each.found.rows for each in splits)
    if len(splits) == 1 or not rows:
        return splits[0]
    parts = [(each.found.rows / rows, _by_name(each)) for each in splits]
    columns = tuple(
        ColumnImportance(
            name,
            sum(share * part[name].loss for share, part in parts),
            hypot(*(share * part[name].stderr for share, part in parts)),
        )
        for name in parts[0][1]
    )
    permutations = sum(each.found.rows * each.found.permutations for each in splits) / rows
    dof = sum(each.found.dof for each in splits) if all(each.found.dof for each in splits) else 0
    return replace(
        splits[0],
        found=Permuted(columns=columns, rows=rows, permutations=permutations, dof=dof),
        available_rows=sum(each.available_rows for each in splits),
        test_rows=sum(each.test_rows for each in splits),
        seconds=sum(each.seconds for each in splits),
    )


def _by_name(record: Importances) -> dict[str, ColumnImportance]:
    return {column.name: column for column in record.found.columns}


def ranked_columns(record: Importances) -> list[Importance]:
    """Those that matter first. By Bonferroni's correction, the intervals hold all together."""
    dof, ranked = record.found.dof, []
    widths = Estimate(0, 1, dof).quantile(ALPHA / 2 / record.column_count) if dof else 0
    for each in record.found.columns:
        interval = each.loss - widths * each.stderr, each.loss + widths * each.stderr
        ranked.append(Importance(each.name, each.loss, interval if dof else None))
    return sorted(ranked, key=lambda each: (not each.matters, -each.loss, each.column))


def permuting_seconds(run: Run, dataset: DatasetKey, wall_s: float) -> float:
    """What the importances get of the data set's share. One of many tables has no figure."""
    share_s, figure_s = _share_seconds(run, wall_s), _figure_seconds(run, dataset)
    is_drawn = share_s >= figure_s + FIRST_S and not run.experiment(dataset).table_of
    return share_s - figure_s if is_drawn else share_s


def affords_figure(run: Run, dataset: DatasetKey) -> bool:
    if run.experiment(dataset).permutations not in ("auto", 0):
        return True
    permuted = run.importances.get(dataset, {}).values()
    spent_s = sum(each.seconds for splits in permuted for each in splits.values())
    return _share_seconds(run, run.wall_s) >= _figure_seconds(run, dataset) + min(spent_s, FIRST_S)


def _figure_seconds(run: Run, dataset: DatasetKey) -> float:
    return PANEL_S * (2 if run.datasets[dataset].classes else 1)


def _share_seconds(run: Run, wall_s: float) -> float:
    return TIME_SHARE * (wall_s + MIN_REPORT_S) / len(run.datasets)
