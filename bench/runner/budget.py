"""The time that a command may take, and how much of it is left for cases."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from time import monotonic
from typing import TYPE_CHECKING

from bench.suite.grids import settings_of
from bench.suite.schema import Suite

if TYPE_CHECKING:
    from bench.runner.datasets import Dataset

# Generous figures for what follows the last case: the report, and recording what was cut.
REPORT_S = 0.7
DATASET_S = 0.3
RANKS_S, TABLE_S = 0.8, 0.1  # of many tables, which have no plots of their own
PLOT_S = 0.15
CONFIG_S = 5e-4
MIN_PLOTTED_SETTINGS = 4


@dataclass
class Budget:
    ends_at: float = inf  # by `time.monotonic`

    @classmethod
    def of(cls, suite: Suite, began: float) -> "Budget":
        """The least that any experiment allows."""
        given = (e.budget for e in suite.experiments if not isinstance(e.budget, str))
        return cls(began + min(given, default=inf))

    @property
    def left_s(self) -> float:
        return self.ends_at - monotonic()

    @contextmanager
    def paused(self) -> Iterator[None]:
        began = monotonic()
        yield
        self.ends_at += monotonic() - began

    def part(self, share: float, less_s: float = 0) -> "Budget":
        """That share of what is left after `less_s`."""
        return Budget(monotonic() + share * (self.left_s - less_s))


def report_seconds(datasets: Sequence["Dataset"]) -> float:
    has_ranks = any(dataset.experiment.table_of for dataset in datasets)
    return REPORT_S + (RANKS_S if has_ranks else 0) + sum(map(_dataset_seconds, datasets))


def _dataset_seconds(dataset: "Dataset") -> float:
    experiment, plots = dataset.experiment, 2 * len(dataset.experiment.plots)
    plots += experiment.diagnostics + bool(experiment.batch_sizes)
    if not experiment.select.race:
        plots += sum(len(settings_of(grid)) >= MIN_PLOTTED_SETTINGS for grid in dataset.grids)
    configs = dataset.config_count * len(dataset.sizes) * len(experiment.holdout_seeds)
    return (TABLE_S if experiment.table_of else DATASET_S + PLOT_S * plots) + CONFIG_S * configs
