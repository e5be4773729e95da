"""Which columns are shown to matter, and the time that finding out may take."""

from dataclasses import dataclass

from bench.records.run import Run
from bench.records.schema import DatasetKey, Importances
from bench.stats.uncertainty import ALPHA, Estimate

# Of a suite's time: for the importances, and for the figure of the chosen model's errors.
TIME_SHARE = 0.05
FIGURE_S = 0.1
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


def ranked_columns(record: Importances) -> list[Importance]:
    """Those that matter first. By Bonferroni's correction, the intervals hold all together."""
    dof, ranked = record.found.dof, []
    widths = Estimate(0, 1, dof).quantile(ALPHA / 2 / record.column_count) if dof else 0
    for each in record.found.columns:
        interval = each.loss - widths * each.stderr, each.loss + widths * each.stderr
        ranked.append(Importance(each.name, each.loss, interval if dof else None))
    return sorted(ranked, key=lambda each: (not each.matters, -each.loss, each.column))


def spare_seconds(wall_s: float, datasets: int) -> float:
    """What one data set's share of the time leaves after its figure."""
    return TIME_SHARE * (wall_s + MIN_REPORT_S) / datasets - FIGURE_S


def affords_figure(run: Run, dataset: DatasetKey) -> bool:
    is_asked = run.experiment(dataset).permutations not in ("auto", 0)
    return is_asked or spare_seconds(run.wall_s, len(run.datasets)) >= 0
