"""The prepared folds that workers share, within a limit on their size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from backends.registry import EngineSource
from bench.execute.tasks import Ended, Executor, Failure, Task
from bench.prepare.inputs import PrepareJob, prepare_fold
from bench.runs.records import Fold
from bench.suite.schema import Scale
from bench.sweep.fallback import after_failed_step
from bench.sweep.subjects import Subject
from bench.tables.table import sample

# Scratch space for prepared folds. One fold may be larger.
SHELF_BYTES = 2 << 30


@dataclass(frozen=True)
class InputKey:
    subject: Subject
    rows: int
    fold: Fold
    scale: Scale

    @property
    def size_bytes(self) -> int:
        return 8 * self.rows * self.subject.shape(self.rows).columns


def waves(keys: Iterable[InputKey]) -> Iterator[list[InputKey]]:
    """As many at a time as the shelf holds."""
    wave: list[InputKey] = []
    size = 0
    for key in keys:
        if wave and size + key.size_bytes > SHELF_BYTES:
            yield wave
            wave, size = [], 0
        wave.append(key)
        size += key.size_bytes
    if wave:
        yield wave


class Shelf:
    def __init__(self, executor: Executor, engines: Sequence[EngineSource], alone: bool) -> None:
        self._executor, self._engines, self._alone = executor, engines, alone
        self.handles: dict[InputKey, object] = {}

    def stock(
        self, keys: Sequence[InputKey], record: Callable[[object], None]
    ) -> dict[InputKey, Failure]:
        """Prepare those that are missing. Returns why any could not be."""
        missing = [key for key in keys if key not in self.handles]
        size = sum(key.size_bytes for key in (*self.handles, *missing))
        for key in [key for key in self.handles.keys() - set(keys) if size > SHELF_BYTES]:
            self._executor.release(self.handles.pop(key))
        tables = {
            (subject, rows): self._executor.share(sample(subject.table, rows))
            for subject, rows in dict.fromkeys((key.subject, key.rows) for key in missing)
        }
        tasks = {
            self._task(key, tables[key.subject, key.rows], len(missing)): key for key in missing
        }
        failures = {}
        while tasks:
            running, tasks = tasks, {}
            for task, event in self._executor.run(running):
                key = running[task]
                if not isinstance(event, Ended):
                    record(event)
                elif not event.failure:
                    self.handles[key] = event.kept
                elif engines := after_failed_step(task.job.engines, event.failure):
                    tasks[replace(task, job=replace(task.job, engines=engines))] = key
                else:
                    reason = f"preparing the data failed: {event.failure.reason}"
                    failures[key] = Failure("failed", reason)
        for handle in tables.values():
            self._executor.release(handle)
        return failures

    def clear(self) -> None:
        while self.handles:
            self._executor.release(self.handles.popitem()[1])

    def _task(self, key: InputKey, table: object, count: int) -> Task:
        experiment = key.subject.experiment
        grids = [g for g in experiment.models if (g.scale or experiment.scale) == key.scale]
        sizes = sorted({size for grid in grids for size in key.subject.pca_sizes(grid) if size})
        job = PrepareJob(experiment, key.fold, key.scale, sizes, self._engines)
        # Large folds go one at a time, or their copies together could exhaust memory.
        threaded = count == 1 or key.size_bytes > SHELF_BYTES / 4
        return Task(prepare_fold, table, job, threaded=threaded, alone=self._alone)
