"""Tasks run in this process, for work that is not timed."""

from collections.abc import Iterable, Iterator

from bench.workers.tasks import Ended, Task


class InlineExecutor:
    def __init__(self, cores: int) -> None:
        self._cores = cores

    def share(self, value: object) -> object:
        return value

    def release(self, handle: object) -> None:
        pass

    def stop_spare_workers(self) -> None:
        pass

    def run(
        self, tasks: Iterable[Task], max_per_device: int | None = None
    ) -> Iterator[tuple[Task, object]]:
        for task in tasks:
            for event in (*task.function(task.shared, task.job, self._cores), Ended()):
                yield task, event
