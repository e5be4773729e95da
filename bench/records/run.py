"""A run's records in memory, indexed for look-up."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from bench.records.schema import (
    AnyRecord,
    Case,
    Config,
    DatasetInfo,
    DatasetKey,
    End,
    Fold,
    Importances,
    Latency,
    Prepared,
    SkippedExperiment,
    Start,
)
from bench.suite.schema import Experiment, Suite

# Begins the reason of an attempt that could not go on; the cause follows.
FAILED = "failed: "
OUT_OF_TIME = "out of time"


@dataclass
class Run:
    folder: Path
    starts: list[Start] = field(default_factory=list)
    suites: list[Suite] = field(default_factory=list)  # one for each start
    versions: dict[str, str] = field(default_factory=dict)  # of all that any attempt used
    wall_s: float = 0  # of every attempt that was not killed, up to its report
    finished: bool = False  # its last attempt ran to the end, or to its budget
    failure: str | None = None  # why that could not go on, if it was not the user who stopped it
    datasets: dict[DatasetKey, DatasetInfo] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # experiment: reason
    fresh_failures: list[Case] = field(default_factory=list)  # of its last attempt, timeouts too
    # By Config.key, and then by batch size or by split.
    latencies: dict[DatasetKey, dict[Hashable, dict[int, Latency]]] = field(default_factory=dict)
    importances: dict[DatasetKey, dict[Hashable, dict[int, Importances]]] = field(
        default_factory=dict
    )
    _prepared: dict[DatasetKey, dict[Hashable, Prepared]] = field(default_factory=dict)
    _cases: dict[DatasetKey, dict[Hashable, Case]] = field(default_factory=dict)

    def add(self, record: AnyRecord) -> None:
        if not self.starts and not isinstance(record, Start):
            raise ValueError("the first record is not a start")
        match record:
            case Case() if record.dataset not in self.datasets:
                raise ValueError("a case has no dataset record")
            case Case():
                self._cases.setdefault(record.dataset, {})[record.config.key, record.fold] = record
                if record.status in ("failed", "timeout"):
                    self.fresh_failures.append(record)
            case Latency():
                timed = self.latencies.setdefault(record.dataset, {})
                timed.setdefault(record.config.key, {})[record.rows] = record
            case Importances():
                permuted = self.importances.setdefault(record.dataset, {})
                permuted.setdefault(record.config.key, {})[record.split] = record
            case Prepared():
                key = record.fold, record.rows, record.scale, record.encoding, record.missing
                self._prepared.setdefault(record.dataset, {})[key] = record
            case DatasetInfo():
                self.datasets[record.dataset] = record
                self.skipped.pop(record.dataset.experiment, None)
            case SkippedExperiment():
                self.skipped[record.experiment] = record.reason
            case Start():
                self.starts.append(record)
                self.versions |= record.versions
                self.suites.append(msgspec.convert(record.suite, Suite))
                self.finished, self.failure, self.fresh_failures = False, None, []
                for dataset, cases in self._cases.items():  # a new budget makes its own cuts
                    self._cases[dataset] = {k: c for k, c in cases.items() if not c.is_cut}
            case End():
                self.wall_s += record.wall_s
                self.finished = record.reason in ("finished", OUT_OF_TIME)
                if record.reason.startswith(FAILED):
                    self.failure = record.reason.removeprefix(FAILED)

    @property
    def start(self) -> Start:
        return self.starts[-1]

    @property
    def suite(self) -> Suite:
        return self.suites[-1]

    def experiment(self, dataset: DatasetKey) -> Experiment:
        experiments = (e for suite in reversed(self.suites) for e in suite.experiments)
        experiment = next(e for e in experiments if e.name == dataset.experiment)
        info = self.datasets.get(dataset)
        return experiment.with_split(info.split if info else None)

    @property
    def unread_tables(self) -> dict[str, str]:
        """Of many, those that the last attempt could not use, and why."""
        names = (e.name for e in self.suite.experiments if e.table_of)
        return {name: self.skipped[name] for name in names if name in self.skipped}

    def ranked_threads(self, dataset: DatasetKey) -> int:
        return self.experiment(dataset).ranked_threads(self.start.machine.cores)

    def model_name(self, label: str) -> str:
        """The catalogue's or the user's own, for the name that a model has in the results."""
        named = (suite.model_names for suite in reversed(self.suites))
        return next((names[label] for names in named if label in names), label)

    def cases(self, dataset: DatasetKey) -> list[Case]:
        return list(self._cases.get(dataset, {}).values())

    @property
    def has_cuts(self) -> bool:
        return any(case.is_cut for cases in self._cases.values() for case in cases.values())

    def case(self, dataset: DatasetKey, config: Config, fold: Fold) -> Case | None:
        return self._cases.get(dataset, {}).get((config.key, fold))

    def prepared(self, dataset: DatasetKey) -> list[Prepared]:
        return list(self._prepared.get(dataset, {}).values())
