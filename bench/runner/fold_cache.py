"""The prepared folds that workers share, within a limit on their size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf
from time import monotonic
from typing import Any

from backends.engines import EngineSpec
from bench.dataset.table import sample
from bench.preprocess.pipeline import PrepareJob, prepare_fold
from bench.records.schema import Fold
from bench.runner.datasets import Dataset
from bench.runner.fallback import after_failed_step
from bench.suite.schema import Preprocessing
from bench.workers.tasks import OUT_OF_TIME, Ended, Executor, Failure, Task

# Scratch space for prepared folds. One fold may be larger.
CACHE_BYTES = 2 << 30


@dataclass(frozen=True)
class FoldKey:
    dataset: Dataset
    rows: int
    fold: Fold
    preprocessing: Preprocessing  # all its PCA sizes are slices of one fit

    @property
    def size_bytes(self) -> int:
        return 8 * self.rows * self.dataset.shape(self.rows).columns


def batches(keys: Iterable[FoldKey]) -> Iterator[list[FoldKey]]:
    """Batches of folds that fit the cache."""
    batch: list[FoldKey] = []
    size = 0
    for key in keys:
        if batch and size + key.size_bytes > CACHE_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(key)
        size += key.size_bytes
    if batch:
        yield batch


class FoldCache:
    def __init__(self, executor: Executor, engines: Sequence[EngineSpec]) -> None:
        self._executor, self._engines = executor, engines
        self.handles: dict[FoldKey, object] = {}

    def fill(
        self, keys: Sequence[FoldKey], record: Callable[[Any], None], ends_at: float = inf
    ) -> dict[FoldKey, Failure]:
        """Prepare those that are missing, evicting others if need be. Returns any failures."""
        missing = [key for key in keys if key not in self.handles]
        if monotonic() >= ends_at:
            return dict.fromkeys(keys, OUT_OF_TIME)
        if sum(key.size_bytes for key in (*self.handles, *missing)) > CACHE_BYTES:
            self.evict(self.handles.keys() - set(keys))
        tables = {
            (dataset, rows): self._executor.share(sample(dataset.table, rows))
            for dataset, rows in dict.fromkeys((key.dataset, key.rows) for key in missing)
        }
        tasks = {
            self._task(key, tables[key.dataset, key.rows], len(missing), ends_at): key
            for key in missing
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
                elif event.failure == OUT_OF_TIME:
                    failures[key] = OUT_OF_TIME
                elif engines := after_failed_step(task.job.engines, event.failure):
                    tasks[replace(task, job=replace(task.job, engines=engines))] = key
                else:
                    reason = f"preparing the data failed: {event.failure.reason}"
                    if event.failure.status == "timeout":
                        reason += "; a larger --timeout gives it longer"
                    failures[key] = Failure(event.failure.status, reason)
        for handle in tables.values():
            self._executor.release(handle)
        return failures

    def evict(self, keys: Iterable[FoldKey]) -> None:
        for key in list(keys):
            self._executor.release(self.handles.pop(key))

    def _task(self, key: FoldKey, table: object, count: int, ends_at: float) -> Task:
        experiment, settings = key.dataset.experiment, key.preprocessing
        inputs = (each for grid in experiment.models for each in key.dataset.inputs(grid))
        sizes = sorted({size for size, before in inputs if size and before == settings})
        job = PrepareJob(experiment, key.fold, settings, sizes, self._engines)
        # Large folds go one at a time, or their copies together could exhaust memory.
        threaded = count == 1 or key.size_bytes > CACHE_BYTES / 4
        on_gpu = self._engines[0].device == "gpu"
        return Task(prepare_fold, table, job, threaded, on_gpu, ends_at, key.dataset.threads)
