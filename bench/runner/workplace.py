"""Opening the workers for a run: on this machine, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from bench.errors import InputError
from bench.records import machine
from bench.workers.local import LocalExecutor
from bench.workers.tasks import Executor

_PRELOAD = ("bench.measure.fit", "sklearn.model_selection")
# Any more start once there is work for them.
EARLY_WORKERS = 16


@contextmanager
def local_workers(jobs: int, early: int) -> Iterator[Executor]:
    with closing(LocalExecutor(jobs, machine.usable_cores(), _PRELOAD)) as executor:
        executor.start_workers(min(early, EARLY_WORKERS))
        yield executor


@contextmanager
def cluster_workers(address: str) -> Iterator[Executor]:
    from bench.workers.cluster import ClusterExecutor

    with closing(ClusterExecutor(address, _PRELOAD)) as executor:
        ours = machine.library_versions()
        for worker, versions in executor.on_every_worker(machine.library_versions).items():
            for name, version in versions.items() - ours.items():
                raise InputError(f"the Dask worker {worker} has {name} {version}, not {ours[name]}")
        yield executor
