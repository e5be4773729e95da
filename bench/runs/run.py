"""A run's records in memory, indexed for look-up."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path

from bench.runs.records import (
    AnyRecord,
    Case,
    Config,
    End,
    Fold,
    Prepared,
    Problem,
    SkippedExperiment,
    Start,
    TableInfo,
)
from bench.suite.schema import Experiment


@dataclass
class Run:
    folder: Path
    starts: list[Start] = field(default_factory=list)
    ends: list[End] = field(default_factory=list)
    finished: bool = False  # its last sitting ran to the end
    tables: dict[Problem, TableInfo] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # experiment: reason
    fresh_failures: list[Case] = field(default_factory=list)  # of its last sitting, timeouts too
    _prepared: dict[Problem, dict[Hashable, Prepared]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    _cases: dict[Problem, dict[Hashable, Case]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, record: AnyRecord) -> None:
        match record:
            case Case():
                self._cases[record.problem][record.config.key, record.fold] = record
                if record.status in ("failed", "timeout"):
                    self.fresh_failures.append(record)
            case Prepared():
                self._prepared[record.problem][record.fold, record.rows, record.scale] = record
            case TableInfo():
                self.tables[record.problem] = record
                self.skipped.pop(record.problem.experiment, None)
            case SkippedExperiment():
                self.skipped[record.experiment] = record.reason
            case Start():
                self.starts.append(record)
                self.finished, self.fresh_failures = False, []
            case End():
                self.ends.append(record)
                self.finished = not record.interrupted

    @property
    def start(self) -> Start:
        return self.starts[-1]

    @property
    def versions(self) -> dict[str, str]:
        """Of every library and plug-in that any sitting used."""
        return {name: v for start in self.starts for name, v in start.versions.items()}

    @property
    def wall_s(self) -> float:
        """The time of every sitting that was not killed, up to its report."""
        return sum(end.wall_s for end in self.ends)

    def experiment(self, problem: Problem) -> Experiment:
        experiments = (e for start in reversed(self.starts) for e in start.suite.experiments)
        return next(e for e in experiments if e.name == problem.experiment)

    def cases(self, problem: Problem) -> list[Case]:
        return list(self._cases[problem].values())

    def case(self, problem: Problem, config: Config, fold: Fold) -> Case | None:
        return self._cases[problem].get((config.key, fold))

    def prepared(self, problem: Problem) -> list[Prepared]:
        return list(self._prepared[problem].values())
