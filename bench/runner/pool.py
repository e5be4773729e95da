"""The worker pool of a run: on this machine, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from backends.engines import backend_names, engines_of
from bench.errors import InputError, unknown
from bench.options import Options
from bench.records import machine
from bench.workers.local import LocalExecutor
from bench.workers.tasks import Executor

_PRELOAD = ("bench.measure.fit", "sklearn.model_selection")
# Any more start once there is work for them.
MAX_EARLY_WORKERS = 16


@contextmanager
def worker_pool(options: Options, *, lazy: bool = False) -> Iterator[Executor]:
    """Unless `lazy`, local workers start at once, so that their imports overlap the caller's."""
    for name in options.backends:
        if name not in backend_names():
            raise unknown("backend", name, backend_names())
    jobs = machine.usable_cores() if options.jobs is None else options.jobs
    if jobs < 1 or options.repeats < 1:
        raise InputError("--jobs and --repeats take a whole number from 1")
    if options.scheduler:
        with _cluster(options.scheduler) as executor:
            yield executor
        return
    with closing(LocalExecutor(jobs, machine.usable_cores(), _PRELOAD)) as local:
        on_gpu = all(map(_may_use_gpu, options.backends))
        if not lazy:
            local.start_workers(1 if on_gpu else min(jobs, MAX_EARLY_WORKERS))
        yield local


def _may_use_gpu(backend: str) -> bool:
    return any(spec.device == "gpu" and not spec.not_installed() for spec in engines_of(backend))


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    from bench.workers.cluster import ClusterExecutor

    with closing(ClusterExecutor(address, _PRELOAD)) as executor:
        ours = machine.library_versions()
        for worker, versions in executor.on_every_worker(machine.library_versions).items():
            for name, version in versions.items() - ours.items():
                raise InputError(f"the Dask worker {worker} has {name} {version}, not {ours[name]}")
        executor.start_workers()
        yield executor
