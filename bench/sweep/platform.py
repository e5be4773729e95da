"""What a requested backend really is, on the machine that will do the work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from backends import registry
from backends.interface import Backend, Device, EngineUnavailableError
from backends.registry import EngineSource
from bench.errors import PinnedEngineError, unknown
from bench.execute.tasks import Deadline, Ended, Executor, Task
from bench.runs import machine
from bench.runs.records import Machine

# Importing cuML from a network drive can take a minute. A driver that takes this long has hung.
PROBE_TIMEOUT_S = 180


@dataclass(frozen=True)
class Platform:
    requested: str
    engines: tuple[EngineSource, ...]  # by preference; scikit-learn is last
    machine: Machine
    versions: dict[str, str]
    unavailable: dict[str, str]  # why each other engine that was wanted cannot run

    @property
    def backend(self) -> Backend:
        return "gpu" if len(self.engines) > 1 else "cpu"

    @property
    def pinned(self) -> bool:
        return self.requested in registry.PINNED

    @property
    def fallback(self) -> str | None:
        if self.requested != "gpu" or self.backend == "gpu":
            return None
        return "; ".join(dict.fromkeys(self.unavailable.values()))


def wanted_engines(backend: str) -> list[EngineSource]:
    if backend not in registry.GPU_ENGINES:
        raise unknown("backend", backend, registry.GPU_ENGINES)
    return [registry.SOURCES[name] for name in (*registry.GPU_ENGINES[backend], registry.CPU)]


def find_platform(backend: str, executor: Executor) -> Platform:
    """Asks a worker, so that this process never holds the GPU."""
    found = _probe_in_worker(backend, wanted_engines(backend), executor)
    if found.pinned and found.unavailable:
        raise PinnedEngineError(f"the {backend} engine cannot run: {found.unavailable[backend]}")
    return found


def _probe_in_worker(backend: str, wanted: Sequence[EngineSource], executor: Executor) -> Platform:
    task = Task(_probe, None, (backend, wanted, PROBE_TIMEOUT_S), threaded=True)
    events = [event for _, event in executor.run([task]) if not isinstance(event, Deadline)]
    found, ended = events[0], events[-1]
    if not isinstance(found, Platform):
        reason = ended.failure.reason if isinstance(ended, Ended) and ended.failure else ""
        if len(wanted) == 1:
            raise ChildProcessError(reason)
        # A broken driver or library can crash the worker. Each engine may be the one at fault.
        first, *rest = wanted
        found = _probe_in_worker(backend, rest, executor)
        found = replace(
            found, unavailable={first.name: first.not_installed() or reason, **found.unavailable}
        )
    return found


def survey(backend: str, wanted: Sequence[EngineSource], cores: int) -> Platform:
    """Loads the engines in this process."""
    devices: dict[EngineSource, Device] = {}
    unavailable = {}
    for source in wanted:
        try:
            devices[source] = registry.load(source).describe()
        except EngineUnavailableError as reason:
            unavailable[source.name] = str(reason)
    *gpus, cpu = devices.values()
    hardware = Machine(
        cpu=cpu.name,
        cores=cores,
        memory_bytes=cpu.memory_bytes,
        system=machine.system(),
        gpu=gpus[0].name if gpus else None,
        gpu_memory_bytes=gpus[0].memory_bytes if gpus else None,
    )
    versions = machine.library_versions() | {k: v for g in gpus for k, v in g.versions.items()}
    return Platform(backend, tuple(devices), hardware, versions, unavailable)


def _probe(_: None, job: tuple[str, Sequence[EngineSource], float], cores: int) -> Iterator[object]:
    backend, wanted, timeout_s = job
    yield Deadline(timeout_s)
    yield survey(backend, wanted, cores)
